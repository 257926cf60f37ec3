// Package cli implements the skillmcp command line. Start at [Run].
package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
	"skillmcp/internal/text"
)

// version is a variable because the linker sets it in a release build.
var version = "0.1.0"

const (
	exitFailure = 1
	exitUsage   = 2
)

// commandError is a runtime error of a command with valid arguments. Every other error is a usage error.
type commandError struct{ error }

// exitCode is an error that sets the process exit status and prints no message, for example to propagate a script's status.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// errReported sets the exit status to exitFailure. A command returns it after printing its own error message.
const errReported = exitCode(exitFailure)

// usageError is an error in the command line that is detected only after the command has started.
type usageError struct{ error }

// wrapAction wraps each error from run in a commandError, unless it is a usageError.
// [Run] can then distinguish these errors from cobra's errors, which are all usage errors.
func wrapAction(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, isUsageError := errors.AsType[usageError](err); err == nil || isUsageError {
			return err
		}
		return commandError{err}
	}
}

// requireSkillName returns an error if args does not contain a skill name. It implements [cobra.PositionalArgs].
func requireSkillName(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("%s needs the name of a skill; run skillmcp list to see the names", cmd.Name())
	}
	return nil
}

// newRootCommand returns the command tree. It stops at the subcommand that args names, because all flags take 1 ms to register.
func newRootCommand(env *environ.Env, args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "skillmcp",
		Short: "Serve Agent Skills to any MCP client",
		Long: `skillmcp serves Agent Skills to any MCP client.

Each flag that configures the server has an environment variable, and so does --log-level.
For example, SKILLMCP_ALLOW_READ sets --allow-read. Separate multiple paths as in PATH.
Flags override environment variables. Environment variables override config.yaml.

The exit code is 0 for success, 1 for a failure and 2 for an invalid command line.`,
		Example:       "  skillmcp list\n  skillmcp install claude-code --skills ~/skills",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addLogLevelFlag(root, env)
	for _, newCommand := range []func(*environ.Env) *cobra.Command{
		newServeCommand, newListCommand, newShowCommand, newSearchCommand, newRunCommand, newExtractCommand,
		newSetupCommand, newPackagesCommand, newStateCommand, newInspectCommand, newTrustCommand, newScaffoldCommand,
		newLintCommand, newTestCommand, newDoctorCommand, newUICommand, newInstallCommand, newUninstallCommand, newMCPBCommand,
		newAddCommand, newUpdateCommand, newRemoveCommand, newSyncCommand, newGrantCommand, newUsageCommand, newPackCommand,
	} {
		command := newCommand(env)
		root.AddCommand(command)
		if len(args) > 0 && command.Name() == args[0] {
			break
		}
	}
	return root
}

// Run executes the command in args, which excludes the program name, and returns the exit code.
func Run(args []string, env *environ.Env, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand(env, args)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteC()
	commandErr, isCommandError := errors.AsType[commandError](err)
	code, hasExitCode := errors.AsType[exitCode](commandErr.error)
	switch {
	case err == nil:
		return 0
	case hasExitCode:
		return int(code)
	case !isCommandError:
		fmt.Fprintf(stderr, "skillmcp: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(stderr, "skillmcp:", text.EscapeControls(err.Error()))
	return exitFailure
}
