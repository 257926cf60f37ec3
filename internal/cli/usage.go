package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
	"skillmcp/internal/tools"
	"skillmcp/internal/usage"
)

func newUsageCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage [LOG...]",
		Short: "Show which skills are used, and which are not",
		Long: `Print the loads, runs and failures of each skill, the skills that were never loaded, and the
names and searches that found nothing. Without LOG, the command reads the usage log of your
personal servers. A LOG is the audit log of a shared server, or - for standard input. Pass
that server's --bare, --skills and --lock, so that the command knows its skills.`,
		Example: "  skillmcp usage --since 30d\n  skillmcp usage --bare --lock /srv/skillmcp.lock audit.log audit.log.1.gz",
	}
	flags := addServerFlags(cmd, env, nil)
	asJSON := addJSONFlag(cmd)
	since := cmd.Flags().String("since", "", "ignore the events before `TIME`: a date such as 2027-01-31, or a duration such as 30d")
	printsAll := cmd.Flags().Bool("all", false, "print every item of each list")
	cmd.RunE = flags.wrapServiceAction(func(service *tools.Service, paths []string) (err error) {
		defer flags.stopProgress()
		var counter usage.Counter
		counter.Since, err = usage.ParseSince(*since, time.Now())
		if err != nil {
			return usageError{err}
		}
		isPersonal := len(paths) == 0
		if isPersonal {
			paths = usage.ListPersonalLogs(flags.startup.GetStateDir())
		}
		if err := counter.ReadFiles(paths, cmd.InOrStdin()); err != nil {
			return err
		}
		view := service.GetView(nil)
		flags.stopProgress()
		_ = printLines(cmd.ErrOrStderr(), view.ListUnreachableSources())
		if isPersonal && view.Settings.DisablesUsageLog {
			fmt.Fprintln(cmd.ErrOrStderr(), "A config file sets usage-log: false, so no new use is recorded.")
		}
		report := counter.BuildReport(view.ListSkillNames())
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), report)
		}
		return report.PrintText(cmd.OutOrStdout(), *printsAll)
	})
	return cmd
}
