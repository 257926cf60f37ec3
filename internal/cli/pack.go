package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/lint"
	"skillmcp/internal/pack"
)

func newPackCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pack SKILL",
		Short: "Lint a skill and write it to a .skill archive",
		Long: `Write SKILL, a path or a name, to a reproducible zip archive that skillmcp add installs.
Tests, evals, secret files, caches and editor files are left out, and listed. If lint finds
an error in the remaining files, nothing is written and the exit code is 1.`,
		Example: "  skillmcp pack skills/minutes -o dist/minutes-1.0.0.skill",
		Args:    cobra.MatchAll(requireSkillName, cobra.MaximumNArgs(1)),
	}
	var options pack.Options
	cmd.Flags().StringVarP(&options.Output, "output", "o", "", "write the archive to `FILE` (default: NAME.skill)")
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace a file that is not an archive of this skill")
	cmd.Flags().BoolVar(&options.NoTopDir, "no-top-dir", false, "put SKILL.md at the root of the archive, for a site's index")
	ignored := addIgnoreFlag(cmd)
	asJSON := addJSONFlag(cmd)
	cmd.RunE = wrapAction(func(cmd *cobra.Command, args []string) error {
		options.IgnoredRules = *ignored
		startup, err := config.Resolve(env, config.Options{})
		if err = cmp.Or(lint.ValidateRuleIDs(*ignored), err); err != nil {
			return usageError{err}
		}
		defer cancelOnSignal(cmd)()
		result, err := pack.WriteArchive(cmd.Context(), startup, args[0], options)
		if result == nil {
			return err
		}
		if *asJSON {
			return cmp.Or(printJSON(cmd.OutOrStdout(), result), err)
		}
		_, printErr := fmt.Fprintln(cmd.OutOrStdout(), result)
		return cmp.Or(printErr, err)
	})
	return cmd
}
