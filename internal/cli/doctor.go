package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"skillmcp/internal/config"
	"skillmcp/internal/doctor"
	"skillmcp/internal/environ"
	"skillmcp/internal/text"
)

func newDoctorCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation and suggest fixes",
		Long: `Check the settings, sources, skills, sandbox, interpreters, fonts and client registrations.
Then start a server and send it one request. Pass the same flags that the server uses.
The exit code is 1 if a check fails. Warnings do not change the exit code.`,
		Example:           "  skillmcp doctor\n  skillmcp doctor --skills ~/skills --json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addServerFlags(cmd, env, nil)
	asJSON := addJSONFlag(cmd)
	cmd.RunE = wrapAction(func(cmd *cobra.Command, _ []string) error {
		argv, err := flags.buildServeArgv()
		if err != nil {
			return err
		}
		defer cancelOnSignal(cmd)()
		target := doctor.Target{Startup: flags.startup, Command: argv, Version: version, ParseServeArgs: parseServeArgs}
		findings := doctor.Run(cmd.Context(), target)
		counts := map[doctor.Status]int{}
		for _, f := range findings {
			counts[f.Status]++
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), findings)
		} else {
			err = printFindings(cmd.OutOrStdout(), findings, counts)
		}
		if err == nil && counts[doctor.Failed] > 0 {
			return errReported
		}
		return err
	})
	return cmd
}

// parseServeArgs parses args, the arguments of a registered server, with the flags of the serve command. It ignores environment
// variables. If args is invalid, it returns the options parsed before the error.
func parseServeArgs(args []string) (config.Options, error) {
	if len(args) == 0 || args[0] != "serve" {
		return config.Options{}, errors.New("the first argument must be serve")
	}
	cmd := &cobra.Command{Use: "serve"}
	emptyEnv := &environ.Env{}
	addLogLevelFlag(cmd, emptyEnv)
	flags := addServeFlags(cmd, emptyEnv)
	if err := cmd.ParseFlags(args[1:]); err != nil {
		return flags.options, err
	}
	_, err := parseLogLevel(cmd, emptyEnv)
	return flags.options, cmp.Or(cobra.NoArgs(cmd, cmd.Flags().Args()), err)
}

// printFindings writes findings to w, grouped by area, and then the numbers of failures and warnings from counts.
func printFindings(w io.Writer, findings []doctor.Finding, counts map[doctor.Status]int) error {
	out := bufio.NewWriter(w)
	for i, f := range findings {
		if i == 0 || f.Area != findings[i-1].Area {
			fmt.Fprintln(out, f.Area)
		}
		fmt.Fprintf(out, "  %-8s %s\n", f.Status, f.Message)
		if f.Fix != "" {
			fmt.Fprintf(out, "  %-8s fix: %s\n", "", f.Fix)
		}
	}
	fmt.Fprintf(out, "\n%s, %s\n", text.FormatCount(counts[doctor.Failed], "failure"), text.FormatCount(counts[doctor.Warning], "warning"))
	return out.Flush()
}
