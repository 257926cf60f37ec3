package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
	"skillmcp/internal/scaffold"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

func newScaffoldCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Create a skill from a template",
		Long: `Create a skill from a template, in a directory that the server scans by default. In a
project, the command uses the project's skills directory. With --user or outside a project,
it uses ~/.agents/skills.`,
		Example: `  skillmcp new meeting-minutes --description '会議のメモから議事録を作る'
  skillmcp new --user --tool word-count`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var skeleton scaffold.Skeleton
	asJSON := addJSONFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&skeleton.Description, "description", "", "the `TEXT` that describes what the skill does and when to use it")
	flags.BoolVar(&skeleton.Script, "script", false, "add a Python script")
	flags.BoolVar(&skeleton.Tool, "tool", false, "add a script, and a tools.yaml that defines it as a typed tool")
	dir := flags.String("dir", "", "create the skill's directory in `DIR`")
	user := flags.Bool("user", false, "create the skill for all your projects")
	cmd.MarkFlagsMutuallyExclusive("dir", "user")
	_ = cmd.MarkFlagDirname("dir")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, args []string) error {
		skeleton.Name = args[0]
		if err := skeleton.Validate(); err != nil {
			return usageError{err}
		}
		startup, err := config.Resolve(env, config.Options{})
		if err != nil {
			return err
		}
		switch {
		case *dir != "":
			*dir, err = startup.Env.MakeAbsolute(config.ExpandHome(*dir, startup.Home))
		case *user || startup.Project == "":
			*dir = startup.ResolveUserDir("", "~/.agents/skills")
			if *dir == "" {
				err = errors.New("the home directory is unknown; pass --dir")
			}
		default:
			*dir = findProjectSkillsDir(startup)
		}
		if err != nil {
			return err
		}
		result, err := skeleton.Write(*dir)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), result)
		}
		printNextSteps(cmd.OutOrStdout(), startup, result, *dir)
		return nil
	})
	return cmd
}

// findProjectSkillsDir returns the directory for a new project skill: the nearest enclosing directory named skills, or else the
// skills subdirectory of the repository root. If neither ancestor exists, it returns the skills subdirectory of startup.Project.
func findProjectSkillsDir(startup *config.StartupConfig) string {
	for dir := startup.Project; !safefs.IsHomeOrAncestor(dir, startup.Home); dir = filepath.Dir(dir) {
		if safefs.Exists(filepath.Join(dir, ".git")) {
			return filepath.Join(dir, "skills")
		}
		if filepath.Base(dir) == "skills" {
			return dir
		}
	}
	return filepath.Join(startup.Project, "skills")
}

// printNextSteps writes the files in result and suggested commands to w. It scans the catalog configured by startup to determine
// the served name of the new skill, and whether dir requires a --skills flag.
func printNextSteps(w io.Writer, startup *config.StartupConfig, result scaffold.Result, dir string) {
	for _, file := range result.Files {
		fmt.Fprintln(w, "Created", text.FormatPath(file))
	}
	service, err := tools.NewService(context.Background(), startup, nil)
	if err != nil {
		fmt.Fprintln(w, "\nNo skills are served until you fix", err)
		return
	}
	defer service.Close()
	entry := service.GetView(nil).FindByFile(safefs.ResolveSymlinks(result.Files[0]))
	name := result.Name
	var flags []string
	if entry == nil {
		flags = []string{"--skills", dir}
		fmt.Fprintln(w, "\nTo serve the skill, start the server with", text.FormatShellCommand(flags...))
	} else if entry.Name != name {
		name = entry.Name
		fmt.Fprintf(w, "\nAnother skill has that name, so the new skill is served as %s.\n", name)
	}
	printStep := func(command string, args ...string) {
		fmt.Fprintln(w, " ", text.FormatShellCommand(slices.Concat([]string{"skillmcp", command}, flags, args)...))
	}
	fmt.Fprintf(w, "\nEdit the skill, and then run:\n  skillmcp lint %s\n", text.QuoteCommandArg(filepath.Dir(result.Files[0])))
	printStep("test", name)
	printStep("show", name, "some words")
	if result.Script != "" {
		if entry != nil && entry.Source.IsUntrusted {
			fmt.Fprintln(w, "  skillmcp trust    # required before a project's scripts can run")
		}
		printStep("run", name, "scripts/"+result.Script, "some words")
	}
	printStep("ui")
}
