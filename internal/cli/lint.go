package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/lint"
	"skillmcp/internal/lint/sarif"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/safefs"
)

func newLintCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Check skills for errors and suggest fixes",
		Long: `Check the skills in each PATH (default: the current directory). A PATH is a directory tree
of skills, one skill, a SKILL.md file, a plugin, or a .skill or .zip archive. The command
parses scripts but runs none, and reads no config files. The exit code is 1 if the command
finds an error or finds no skill.`,
		Example: "  skillmcp lint\n  skillmcp lint --strict --ignore size --json skills\n  skillmcp lint --sarif >lint.sarif",
	}
	asJSON := addJSONFlag(cmd)
	asSARIF := cmd.Flags().Bool("sarif", false, "print SARIF 2.1.0, for code scanning")
	strict := cmd.Flags().Bool("strict", false, "also fail on warnings")
	ignored := addIgnoreFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "sarif")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, paths []string) error {
		workingDir := safefs.ResolveSymlinks(env.WorkingDir)
		sources := slices.Clone(paths)
		if len(paths) == 0 {
			sources = []string{"."}
		}
		startup, err := config.Resolve(env, config.Options{Skills: sources})
		if err = cmp.Or(lint.ValidateRuleIDs(*ignored), err); err != nil {
			return usageError{err}
		}
		if len(paths) == 0 && safefs.IsHomeOrAncestor(workingDir, startup.Home) {
			return usageError{errors.New("specify the skills to check, for example: skillmcp lint ~/.claude/skills")}
		}
		defer cancelOnSignal(cmd)()
		report := preview.LintSkills(cmd.Context(), startup)
		report.PrepareOutput(*ignored, workingDir)
		switch {
		case cmd.Context().Err() != nil:
			err = context.Cause(cmd.Context())
		case *asSARIF:
			rootDir, _ := startup.FindTrustRoot(workingDir) // If it is unknown, the paths are absolute.
			err = printJSON(cmd.OutOrStdout(), sarif.BuildLog(report.Findings, cmd.Root().Version, workingDir, rootDir))
		case *asJSON:
			err = printJSON(cmd.OutOrStdout(), report.Findings)
		default:
			err = printLines(cmd.OutOrStdout(), report.Findings)
		}
		if err != nil {
			return err
		}
		hasErrors := report.CountFindings(lint.Error) > 0
		if report.SkillCount == 0 && !hasErrors {
			return errors.New("no skill was found; run skillmcp new NAME to create one")
		}
		fmt.Fprintln(cmd.ErrOrStderr(), report.FormatSummary())
		if hasErrors || *strict && report.CountFindings(lint.Warning) > 0 {
			return errReported
		}
		return nil
	})
	return cmd
}

func addIgnoreFlag(cmd *cobra.Command) *[]string {
	ignored := cmd.Flags().StringSlice("ignore", nil, "skip `RULE`: "+strings.Join(lint.RuleIDs, ", ")+" (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("ignore", cobra.FixedCompletions(lint.RuleIDs, cobra.ShellCompDirectiveNoFileComp))
	return ignored
}
