package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"skillmcp/internal/cli/skilltest"
	"skillmcp/internal/environ"
	"skillmcp/internal/ops/skillsearch"
	"skillmcp/internal/ops/triggertest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/tools"
)

func newTestCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [SKILL...]",
		Short: "Run a skill's trigger queries and tests",
		Long: `Search all served skills with each SKILL's trigger queries, and run its tests/ in the sandbox.
A SKILL is a name or a path (default: the current directory). The queries are in files such as
` + triggertest.DefaultFile + `. ` + triggertest.Disclaimer + `
The exit code is 1 if a test fails, a file is invalid, or a SKILL has nothing to test.`,
		Example: "  skillmcp test\n  skillmcp test meeting-minutes --skills ~/team-skills --only triggers",
	}
	flags := addServerFlags(cmd, env, nil)
	asJSON := addJSONFlag(cmd)
	var options skilltest.Options
	cmd.Flags().IntVar(&options.Top, "top", triggertest.DefaultTop, "pass a query that should trigger if the skill is in the first `N` results")
	cmd.Flags().StringVar(&options.Only, "only", "", "run only one `KIND` of test: triggers or scripts")
	cmd.ValidArgsFunction = flags.completeSkillName
	cmd.Args = func(_ *cobra.Command, args []string) error {
		options.Arguments = args
		if options.Top < 1 || options.Top > skillsearch.MaxRank {
			return fmt.Errorf("--top must be from 1 to %d", skillsearch.MaxRank)
		}
		if options.Only != "" && options.Only != skilltest.OnlyTriggers && options.Only != skilltest.OnlyScripts {
			return errors.New("--only must be triggers or scripts")
		}
		return nil
	}
	cmd.RunE = flags.wrapServiceAction(func(service *tools.Service, _ []string) error {
		defer cancelOnSignal(cmd)()
		catchBrokenPipe()
		options.OnSkill = func(skill skilltest.SkillReport) {
			flags.stopProgress()
			if !*asJSON {
				fmt.Fprint(cmd.OutOrStdout(), skill.FormatText(safefs.ResolveSymlinks(env.WorkingDir)))
			}
		}
		report, err := skilltest.RunTests(cmd.Context(), service, options)
		flags.stopProgress()
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), report)
		} else {
			_, err = fmt.Fprint(cmd.OutOrStdout(), report.FormatSummary(options.Top))
		}
		return errors.Join(err, report.GetError())
	})
	return cmd
}
