package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
)

// newMCPBCommand returns the variant of serve that packaging/manifest.json starts. An MCP bundle cannot repeat or omit a flag, so
// each flag of this command accepts zero or more directories, or "true" or "false" for a switch.
func newMCPBCommand(env *environ.Env) *cobra.Command {
	return &cobra.Command{
		Use:                "mcpb",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: wrapAction(func(cmd *cobra.Command, args []string) error {
			serveArgs := []string{"serve"}
			bundleEnv := *env
			bundleEnv.IsFromBundle = true
			var flag string
			for _, arg := range args {
				// Claude Desktop does not expand ${HOME} in a default value, or the ${user_config.*} placeholder of an empty setting.
				if rest, ok := strings.CutPrefix(arg, "${HOME}"); ok {
					arg = "~" + rest
				}
				switch {
				case strings.HasPrefix(arg, "--"):
					flag = arg
				case flag == "--commands":
					bundleEnv.BundleEnablesCommands = arg == "true"
				case flag == "--no-sandbox":
					if arg == "true" { // Otherwise the config files decide.
						serveArgs = append(serveArgs, flag)
					}
				case arg != "" && !strings.HasPrefix(arg, "${user_config."):
					serveArgs = append(serveArgs, flag, arg)
				}
			}
			return exitCode(Run(serveArgs, &bundleEnv, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()))
		}),
	}
}
