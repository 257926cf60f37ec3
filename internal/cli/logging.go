package cli

import (
	"cmp"
	"fmt"
	"log"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
	"skillmcp/internal/text"
)

const logLevelFlag = "log-level"

var logLevelNames = []string{"debug", "info", "warn", "error"}

// addLogLevelFlag adds --log-level to root and all its subcommands. Before a command runs, the flag sets the level
// of the default slog logger, which writes to standard error through package log.
func addLogLevelFlag(root *cobra.Command, env *environ.Env) {
	root.PersistentFlags().String(logLevelFlag, "info",
		"write log messages of `LEVEL` or higher to standard error: "+strings.Join(logLevelNames, ", "))
	_ = root.RegisterFlagCompletionFunc(logLevelFlag, cobra.FixedCompletions(logLevelNames, cobra.ShellCompDirectiveNoFileComp))
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		level, err := parseLogLevel(cmd, env)
		if err != nil {
			return err
		}
		log.SetOutput(cmd.ErrOrStderr())
		slog.SetLogLoggerLevel(level)
		return nil
	}
}

// parseLogLevel returns the level in the --log-level flag of cmd or, if the flag is absent, in SKILLMCP_LOG_LEVEL.
func parseLogLevel(cmd *cobra.Command, env *environ.Env) (level slog.Level, err error) {
	flag := cmd.Flag(logLevelFlag)
	source := "--" + logLevelFlag
	name := flag.Value.String()
	if !flag.Changed {
		source = getVariableName(logLevelFlag)
		name = cmp.Or(env.Get(source), name)
	}
	if !slices.Contains(logLevelNames, strings.ToLower(name)) {
		return 0, fmt.Errorf("%s must be one of %s, not %s", source, strings.Join(logLevelNames, ", "), text.Quote(name))
	}
	err = level.UnmarshalText([]byte(name))
	return level, err
}
