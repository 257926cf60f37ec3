package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
	"skillmcp/internal/store"
)

func newAddCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Fetch skills and pin them in a lock file",
		Long: `Fetch skills, show what they download, run, read and hide, and pin them in skillmcp.lock
after you confirm. SOURCE is owner/repo or owner/repo@skill on GitHub, a git URL, the URL
of a directory on GitHub or GitLab, a site that publishes an index of skills, an archive,
or a local directory. The command runs no code from SOURCE. A running server serves the
new skills immediately.`,
		Example: `  skillmcp add anthropics/skills --skill pdf
  skillmcp add git@example.com:team/skills.git --ref v2 --scope project
  skillmcp add ~/Downloads/report.skill`,
		Args: cobra.ExactArgs(1),
	}
	l := addLockFlags(cmd, env, "user")
	review := addReviewFlags(cmd)
	var r store.AddRequest
	cmd.Flags().StringArrayVar(&r.Skills, "skill", nil, "add only the skill or plugin called `NAME`, which may contain * (repeatable)")
	cmd.Flags().StringVar(&r.Ref, "ref", "", "fetch `REF`, a branch, tag or commit; update uses the same ref")
	cmd.Flags().StringVar(&r.Path, "path", "", "use only the subdirectory `DIR` of the source")
	cmd.Flags().StringVar(&r.Encoding, "encoding", "", "decode the file names in a zip archive with `NAME`, such as shift_jis")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, args []string) error {
		r.Spec = args[0]
		return l.editLock(*review, func(approve store.ApproveFunc) error { return l.store.AddSource(cmd.Context(), l.lockPath, r, approve) })
	})
	return cmd
}

func newUpdateCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update [SOURCE... | SKILL...]",
		Short: "Update added sources to their latest version, or pin one skill",
		Long: `Fetch each SOURCE again (default: all sources in the lock file) and print the changes.
The command asks for confirmation if a file changed. It updates either all of the sources
or none.

With --ref, the command pins each SKILL to that ref, and the other skills of its source do
not change. Later updates hold the skill back until you pass --unpin.`,
		Example: `  skillmcp update
  skillmcp update team-skills --scope project
  skillmcp update report --ref v1
  skillmcp update report --unpin`,
	}
	l := addLockFlags(cmd, env, "user")
	review := addReviewFlags(cmd)
	ref := cmd.Flags().String("ref", "", "pin each SKILL to `REF`, a branch, tag or commit, or make each SOURCE follow it")
	isUnpin := cmd.Flags().Bool("unpin", false, "serve each SKILL at the commit of its source again")
	cmd.MarkFlagsMutuallyExclusive("ref", "unpin")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, names []string) error {
		switch {
		case cmd.Flags().Changed("ref") && *ref == "":
			return usageError{errors.New("--ref must be a branch, tag or commit")}
		case len(names) == 0 && (*ref != "" || *isUnpin):
			return usageError{errors.New("--ref and --unpin need the name of a skill or a source")}
		}
		return l.editLock(*review, func(approve store.ApproveFunc) error {
			switch {
			case *ref != "":
				return l.store.SetRef(cmd.Context(), l.lockPath, names, *ref, approve)
			case *isUnpin:
				return l.store.UnpinSkills(cmd.Context(), l.lockPath, names, approve)
			}
			return l.store.UpdateSources(cmd.Context(), l.lockPath, names, approve)
		})
	})
	return cmd
}

func newRemoveCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove SOURCE...",
		Short: "Remove added sources or single skills from a lock file",
		Long: `Remove a source or one of its skills from a lock file. Specify a source by its name or by
the SOURCE that you added, and a skill by its name. The stored copy is deleted unless another
lock file uses it. The original source is not changed.`,
		Example: "  skillmcp remove anthropics/skills\n  skillmcp remove pdf --scope project",
		Args:    cobra.MinimumNArgs(1),
	}
	l := addLockFlags(cmd, env, "user")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, names []string) error {
		return l.editLock(reviewFlags{assumeYes: true}, func(approve store.ApproveFunc) error {
			return l.store.RemoveSources(cmd.Context(), l.lockPath, names, approve)
		})
	})
	return cmd
}
