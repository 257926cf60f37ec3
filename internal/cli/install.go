package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/clients"
	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// installFlags contains the flags shared by the install and uninstall commands.
type installFlags struct {
	clients.Request
	asJSON *bool
}

func addInstallFlags(cmd *cobra.Command) *installFlags {
	r := &installFlags{asJSON: addJSONFlag(cmd)}
	cmd.Long += "\n\nCLIENT is one of " + strings.Join(clients.ListNames(), ", ") + "."
	cmd.ValidArgs = clients.ListNames()
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("specify exactly one client: %s", strings.Join(clients.ListNames(), ", "))
		}
		return nil
	}
	cmd.Flags().StringVar((*string)(&r.Scope), "scope", string(clients.UserScope),
		"the `SCOPE`: user for all your projects, or project for this project")
	cmd.Flags().StringVar(&r.Name, "name", "skills", "the server's `NAME` in the client")
	cmd.Flags().BoolVar(&r.DryRun, "dry-run", false, "print the changes without writing them")
	registerScopeCompletion(cmd)
	return r
}

func registerScopeCompletion(cmd *cobra.Command) {
	scopes := []string{string(clients.UserScope), string(clients.ProjectScope)}
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions(scopes, cobra.ShellCompDirectiveNoFileComp))
}

// resolveClient sets r.Startup to startup and returns the client called name. It returns a usageError if name is unknown or
// r.Request is invalid for that client.
func (r *installFlags) resolveClient(name string, startup *config.StartupConfig) (*clients.Client, error) {
	r.Startup = startup
	client, err := clients.FindByName(name)
	if err == nil {
		err = client.ValidateRequest(r.Request)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return client, nil
}

func newInstallCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install CLIENT",
		Short: "Register the server in a client",
		Long: `Register the server in a client's config file, with the server flags that you pass here.
The server excludes the skills that the client loads itself. The command writes a backup
and preserves the rest of the file. Run it again to change the flags, or to forward the
environment variables of a new grant.`,
		Example: `  skillmcp install claude-code
  skillmcp install claude-desktop --allow-read ~/Downloads
  skillmcp install codex --scope project --skills ~/skills --dry-run`,
	}
	r := addInstallFlags(cmd)
	flags := addServerFlags(cmd, env, nil)
	cmd.RunE = wrapAction(func(cmd *cobra.Command, args []string) error {
		client, err := r.resolveClient(args[0], flags.startup)
		if err != nil {
			return err
		}
		argv, settings, err := flags.buildClientArgv(client.ExcludeValue)
		if err != nil {
			return err
		}
		var notes []string
		if downloads := suggestDownloadsDir(client, settings); downloads != "" {
			question := client.Title + " has no project directory. Let the tools read " + text.FormatPath(downloads) + "?"
			if !*r.asJSON && askConfirmation(cmd, question, true) {
				argv = append(argv, "--allow-read", downloads)
			} else {
				notes = append(notes, "The tools cannot read any of your directories. To allow your downloads, run this command again with "+
					text.FormatShellCommand("--allow-read", downloads))
			}
		}
		for _, path := range slices.Concat(settings.Flags.Skills, settings.Flags.Locks, settings.Flags.AllowRead, settings.Flags.AllowWrite) {
			if _, err := os.Stat(path); safefs.IsNotExist(err) {
				notes = append(notes, text.FormatPath(path)+" does not exist yet.")
			}
		}
		r.GrantedVariables = settings.ListRequiredVariables()
		change, err := client.InstallEntry(r.Request, argv)
		if err != nil {
			return err
		}
		change.Notes = append(notes, change.Notes...)
		return r.printResult(cmd.OutOrStdout(), client, change)
	})
	return cmd
}

// suggestDownloadsDir returns the Downloads directory if client has no projects and s configures neither
// allow-read nor a project. Otherwise it returns "".
func suggestDownloadsDir(client *clients.Client, s *config.Settings) string {
	if client.HasProjects() || len(s.AllowRead) > 0 || s.Flags.Project != "" {
		return ""
	}
	return safefs.ResolveSymlinks(filepath.Join(s.Home, "Downloads"))
}

func newUninstallCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall CLIENT",
		Short:   "Remove the server from a client",
		Long:    "Remove the server from a client's config file. The command writes a backup and preserves\nthe rest of the file.",
		Example: "  skillmcp uninstall claude-code\n  skillmcp uninstall cursor --scope project",
	}
	r := addInstallFlags(cmd)
	var options config.Options
	cmd.Flags().StringVar(&options.Project, "project", "", projectFlagUsage)
	cmd.RunE = wrapAction(func(cmd *cobra.Command, args []string) error {
		startup, err := config.Resolve(env, options)
		if err != nil {
			return usageError{err}
		}
		client, err := r.resolveClient(args[0], startup)
		if err != nil {
			return err
		}
		change, err := client.UninstallEntry(r.Request)
		if err != nil {
			return err
		}
		return r.printResult(cmd.OutOrStdout(), client, change)
	})
	return cmd
}

const projectFlagUsage = "the project `DIR` for --scope project (default: " + config.ProjectVariable + " or the current directory)"

// printResult writes change and the user's next step to out.
func (r *installFlags) printResult(out io.Writer, client *clients.Client, change *clients.Change) error {
	if *r.asJSON {
		return printJSON(out, struct {
			*clients.Change
			Next string `json:"next,omitempty"`
		}{change, client.DescribeNextStep(change)})
	}
	_, err := io.WriteString(out, client.FormatChange(change))
	return err
}
