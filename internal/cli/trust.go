package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/text"
)

func newTrustCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Trust a project, revoke trust, or list trusted projects",
		Long: `Trust the repository that contains DIR (default: the current directory). A trusted project's
` + config.ProjectFile + ` can relax your settings, and symlinks in its skills can resolve outside
the project. Trust is stored in your config directory. A running server applies it immediately.`,
		Example:           "  skillmcp trust\n  skillmcp trust --revoke ~/work/app\n  skillmcp trust --list",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	asJSON := addJSONFlag(cmd)
	revoke := cmd.Flags().Bool("revoke", false, "stop trusting the project")
	list := cmd.Flags().Bool("list", false, "print the trusted projects")
	cmd.MarkFlagsMutuallyExclusive("revoke", "list")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, args []string) error {
		if *list {
			return printTrustedProjects(config.NewStartupConfig(env), cmd.OutOrStdout(), *asJSON)
		}
		startup, err := config.Resolve(env, config.Options{})
		if err != nil {
			return err
		}
		root, err := startup.FindTrustRoot(cmp.Or(append(args, env.Get(config.ProjectVariable), ".")...))
		if err != nil {
			return err
		}
		status := "is trusted; to undo this, run skillmcp trust --revoke"
		if *revoke {
			var wasTrusted bool
			wasTrusted, err = startup.RevokeTrust(root)
			status = "was not trusted"
			if wasTrusted {
				status = "is no longer trusted"
			}
		} else {
			err = startup.TrustProject(root)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), struct {
				Project string `json:"project"`
				Trusted bool   `json:"trusted"`
			}{root, !*revoke})
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), text.FormatPath(root), status)
		return err
	})
	return cmd
}

func printTrustedProjects(startup *config.StartupConfig, out io.Writer, asJSON bool) error {
	projects, err := startup.ListTrustedProjects()
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(out, projects)
	}
	for _, project := range projects {
		fmt.Fprintln(out, text.FormatPath(project))
	}
	return nil
}
