package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"skillmcp/internal/cli/progress"
	"skillmcp/internal/clients"
	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
	"skillmcp/internal/watch"
)

// serverFlags contains the flags that configure a server. Each flag has a corresponding environment variable.
type serverFlags struct {
	env          *environ.Env
	flagSet      *pflag.FlagSet
	options      config.Options
	startup      *config.StartupConfig // set by resolveConfig
	stopProgress func()                // set by wrapServiceAction
}

// addServerFlags adds the server flags to cmd, and resolves them before cmd runs. If addExtraFlags is not nil, the flags that it
// registers are also read from environment variables.
func addServerFlags(cmd *cobra.Command, env *environ.Env, addExtraFlags func(*pflag.FlagSet)) *serverFlags {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	s := &serverFlags{env: env, flagSet: f}
	o := &s.options
	f.StringArrayVar(&o.Skills, "skills", nil,
		"serve the skills in `PATH`: a directory tree, one skill or a plugin (repeatable, highest precedence first)")
	f.StringArrayVar(&o.Locks, "lock", nil, "serve the skills in the lock `FILE`, with the same precedence as --skills (repeatable)")
	o.Bare = f.Bool("bare", false, "serve only --skills and --lock; exclude the default directories and the bundled skills")
	f.StringArrayVar(&o.Exclude, "exclude", nil, "exclude `SOURCE`: a path, tool:NAME, or one of "+strings.Join(config.ExcludableNames, ", ")+
		"; a client name excludes the skills that the client loads itself, edit_file and run_command (repeatable)")
	f.StringVar(&o.Project, "project", "",
		"the project `DIR`, which tools can read (default: "+config.ProjectVariable+" or the current directory, but never the home directory)")
	f.StringArrayVar(&o.AllowRead, "allow-read", nil, "also allow tools to read `DIR` (repeatable)")
	f.StringArrayVar(&o.AllowWrite, "allow-write", nil, "also allow tools and commands to read and write `DIR` (repeatable)")
	f.StringVar(&o.Workspace, "workspace", "",
		"the `DIR` in which tools create files (default: "+config.DefaultWorkspace+" in the project, or else in the home directory)")
	f.Bool("no-sandbox", false, "run scripts and injected commands without the sandbox, with all your permissions")
	for _, n := range config.IntSettings {
		f.Int(n.Key, n.Default, n.Usage)
	}
	if addExtraFlags != nil {
		addExtraFlags(f)
	}
	cmd.Flags().AddFlagSet(f)
	for _, name := range []string{"project", "allow-read", "allow-write", "workspace"} {
		_ = cmd.MarkFlagDirname(name) // MarkFlagDirname fails only if the flag does not exist.
	}
	excludeValues := slices.Concat(config.ExcludableNames, addToolPrefix(config.ToolNames))
	_ = cmd.RegisterFlagCompletionFunc("exclude", cobra.FixedCompletions(excludeValues, cobra.ShellCompDirectiveDefault))
	cmd.PreRunE = func(*cobra.Command, []string) error { return s.resolveConfig() }
	return s
}

// addToolPrefix returns the value of --exclude for each of toolNames.
func addToolPrefix(toolNames []string) (values []string) {
	for _, name := range toolNames {
		values = append(values, config.ToolPrefix+name)
	}
	return values
}

// splitListVariable splits value like PATH, but keeps each tool:NAME as one item.
func splitListVariable(value string) (items []string) {
	for _, item := range filepath.SplitList(value) {
		if last := len(items) - 1; last >= 0 && items[last]+":" == config.ToolPrefix && !strings.ContainsAny(item, `/\`) {
			items[last] = config.ToolPrefix + item
		} else {
			items = append(items, item)
		}
	}
	return items
}

// getVariableName returns the name of the environment variable for the flag flagName.
func getVariableName(flagName string) string {
	return "SKILLMCP_" + strings.ToUpper(strings.ReplaceAll(flagName, "-", "_"))
}

// resolveConfig sets s.startup from the flags and, for absent flags, from their environment variables.
func (s *serverFlags) resolveConfig() (err error) {
	isSet := map[string]bool{}
	s.flagSet.VisitAll(func(flag *pflag.Flag) {
		variable := getVariableName(flag.Name)
		values := []string{s.env.Get(variable)}
		isSet[flag.Name] = flag.Changed || values[0] != ""
		if flag.Value.Type() == "stringArray" {
			values = splitListVariable(values[0])
		}
		for _, value := range values {
			if flag.Changed || value == "" {
				continue
			}
			if setErr := flag.Value.Set(value); setErr != nil {
				err = fmt.Errorf("%s is %s, which is not a valid value for --%s", variable, text.Quote(value), flag.Name)
			}
		}
	})
	if err != nil {
		return err
	}
	// Unset options are read from the config files.
	options := s.options
	if !isSet["bare"] {
		options.Bare = nil
	}
	if noSandbox, _ := s.flagSet.GetBool("no-sandbox"); isSet["no-sandbox"] {
		options.Sandbox = new(!noSandbox)
	}
	options.Ints = map[string]int{}
	for _, n := range config.IntSettings {
		if isSet[n.Key] {
			options.Ints[n.Key], _ = s.flagSet.GetInt(n.Key)
		}
	}
	s.startup, err = config.Resolve(s.env, options)
	return err
}

// wrapServiceAction returns a cobra action that calls run with a service that does not watch files, and wraps errors with
// [wrapAction]. The action prints the service's progress until s.stopProgress is called.
func (s *serverFlags) wrapServiceAction(run func(*tools.Service, []string) error) func(*cobra.Command, []string) error {
	return wrapAction(func(cmd *cobra.Command, args []string) error {
		service, err := tools.NewService(cmd.Context(), s.startup, nil)
		if err != nil {
			return err
		}
		defer service.Close()
		s.stopProgress = progress.Start(cmd.ErrOrStderr(), isTerminal(cmd.ErrOrStderr()), service.DescribeProgress)
		return run(service, args)
	})
}

// buildServeArgv returns the argv of a server that uses s.startup on stdio from any working directory.
// The server writes no usage log, because its calls are tests.
func (s *serverFlags) buildServeArgv() ([]string, error) {
	program, err := os.Executable()
	return append([]string{program, "serve", "--no-usage-log"}, s.formatFlags()...), err
}

// formatFlags returns the options from flags and environment variables as arguments, with absolute paths.
func (s *serverFlags) formatFlags() (args []string) {
	options := s.startup.Flags
	addFlag := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	addFlag("--skills", options.Skills...)
	addFlag("--lock", options.Locks...)
	addFlag("--exclude", options.Exclude...)
	addFlag("--allow-read", options.AllowRead...)
	addFlag("--allow-write", options.AllowWrite...)
	addFlag("--project", options.Project)
	addFlag("--workspace", options.Workspace)
	if options.Bare != nil {
		args = append(args, strings.TrimSuffix("--bare="+strconv.FormatBool(*options.Bare), "=true"))
	}
	if options.Sandbox != nil {
		args = append(args, strings.TrimSuffix("--no-sandbox="+strconv.FormatBool(!*options.Sandbox), "=true"))
	}
	for _, setting := range config.IntSettings {
		if value, isSet := options.Ints[setting.Key]; isSet {
			addFlag("--"+setting.Key, strconv.Itoa(value))
		}
	}
	return args
}

// buildClientArgv returns the server argv to register in a client. The argv excludes nativeSource, the skill source that the
// client loads natively. The returned settings omit the project config, because the server loads that file at startup.
func (s *serverFlags) buildClientArgv(nativeSource string) ([]string, *config.Settings, error) {
	program, err := clients.FindExecutable(s.env)
	if err != nil {
		return nil, nil, err
	}
	withoutProject := *s.startup
	withoutProject.Project = ""
	settings, err := withoutProject.LoadSettings(&watch.Inputs{})
	if err != nil {
		return nil, nil, err
	}
	argv := append([]string{program, "serve"}, s.formatFlags()...)
	if nativeSource == "" || slices.Contains(settings.Exclude, nativeSource) {
		return argv, settings, nil
	}
	values := []string{nativeSource}
	if settings.Bare { // The user has selected the skills, so only the tools that the client has are excluded.
		values = addToolPrefix(slices.DeleteFunc(slices.Clone(config.NativeToolNames), settings.ExcludesTool))
	}
	// --exclude overrides the list in the config file, so each configured entry is passed again.
	for _, excluded := range slices.Concat(settings.Exclude[len(settings.Flags.Exclude):], values) {
		argv = append(argv, "--exclude", excluded)
	}
	return argv, settings, nil
}

// findChangedFlag returns the name of a server flag that was set on the command line, or "" if no server flag was set.
func (s *serverFlags) findChangedFlag() (name string) {
	s.flagSet.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}
