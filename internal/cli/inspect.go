package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/mcpserver/inspect"
	"skillmcp/internal/text"
)

type inspectFlags struct {
	server                 *serverFlags
	asJSON                 *bool
	tool, prompt, resource string
	arguments              []string
	token                  string
	legacy                 bool
	timeout                time.Duration
}

func newInspectCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [URL | -- COMMAND...]",
		Short: "Connect to an MCP server, and list or call its features",
		Long: `Connect to a server as an MCP client. Print the server's tools, prompts and resources, and
their size in a model's context. By default the command starts skillmcp with the flags that
you pass. To inspect another server, pass its URL, or the COMMAND that starts it.`,
		Example: `  skillmcp inspect --skills ./skills
  skillmcp inspect --tool load_skill --arg name=slide-converter
  skillmcp inspect --prompt slide-converter --arg arguments=deck.pdf
  skillmcp inspect http://127.0.0.1:8080/mcp --resource skill://slide-converter/SKILL.md`,
	}
	f := inspectFlags{server: addServerFlags(cmd, env, nil), asJSON: addJSONFlag(cmd)}
	cmd.PreRunE = nil // resolveTarget calls resolveConfig, and only for the default server.
	flags := cmd.Flags()
	flags.StringVar(&f.tool, "tool", "", "call the tool `NAME`")
	flags.StringVar(&f.prompt, "prompt", "", "get the prompt `NAME`")
	flags.StringVar(&f.resource, "resource", "", "read the resource at `URI` and print its exact bytes")
	flags.StringArrayVar(&f.arguments, "arg", nil, "pass the argument `KEY=VALUE` to the tool or prompt (repeatable)")
	flags.StringVar(&f.token, "token", "", "the bearer `TOKEN` for a URL (default: on loopback, the token that serve uses)")
	flags.BoolVar(&f.legacy, "legacy", false, "use protocol revision 2025-11-25, like Claude Desktop")
	flags.DurationVar(&f.timeout, "timeout", 2*time.Minute, "the maximum time to wait for the server")
	cmd.MarkFlagsMutuallyExclusive("tool", "prompt", "resource")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, args []string) error {
		arguments, err := f.parseArguments()
		if err != nil {
			return usageError{err}
		}
		target, err := f.resolveTarget(cmd, args)
		if err != nil {
			return usageError{err}
		}
		target.UseLegacyProtocol = f.legacy
		target.Stderr = cmd.ErrOrStderr()
		defer cancelOnSignal(cmd)()
		ctx, cancel := context.WithTimeout(cmd.Context(), f.timeout)
		defer cancel()
		client, err := inspect.Connect(ctx, target, version)
		if err == nil {
			defer client.Close()
			err = f.runRequest(ctx, client, arguments, cmd.OutOrStdout())
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("the server did not respond in %s; raise --timeout to wait longer", f.timeout)
		}
		return err
	})
	return cmd
}

func (f *inspectFlags) parseArguments() (map[string]string, error) {
	arguments := map[string]string{}
	for _, pair := range f.arguments {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || f.tool == "" && f.prompt == "" {
			return nil, fmt.Errorf("invalid --arg %s: the value must be KEY=VALUE, and --tool or --prompt is required", text.Quote(pair))
		}
		arguments[key] = value
	}
	return arguments, nil
}

// resolveTarget returns the server that args specifies: a URL, a command after "--" or, by default, this program.
func (f *inspectFlags) resolveTarget(cmd *cobra.Command, args []string) (target inspect.Target, err error) {
	if len(args) == 0 {
		if err := f.server.resolveConfig(); err != nil {
			return target, err
		}
		target.Command, err = f.server.buildServeArgv()
		if logLevel := cmd.Flag(logLevelFlag); logLevel.Changed {
			target.Command = append(target.Command, "--"+logLevelFlag, logLevel.Value.String())
		}
		return target, err
	}
	if name := f.server.findChangedFlag(); name != "" {
		return target, fmt.Errorf("--%s configures the server that inspect starts by default, so it cannot be used with a URL or a command", name)
	}
	if cmd.ArgsLenAtDash() == 0 {
		return inspect.Target{Command: args}, nil
	}
	serverURL, err := url.Parse(args[0])
	if err != nil || len(args) > 1 || serverURL.Scheme != "http" && serverURL.Scheme != "https" {
		return target, errors.New("specify one URL that starts with http:// or https://, or a command after --")
	}
	target = inspect.Target{URL: args[0], Token: f.token}
	if target.Token == "" && config.IsLoopback(serverURL.Hostname()) { // Never send the local token to a remote host.
		// If no token is found and the server requires one, the server reports the error.
		localToken, _ := config.NewStartupConfig(f.server.env).FindToken()
		target.Token = localToken.Value
	}
	return target, nil
}

// runRequest sends the request that the flags select and writes the response to out. By default it writes an [inspect.Report].
func (f *inspectFlags) runRequest(ctx context.Context, client *inspect.Client, arguments map[string]string, out io.Writer) (err error) {
	var result inspect.Result
	switch {
	case f.tool != "":
		result, err = client.CallTool(ctx, f.tool, arguments)
	case f.prompt != "":
		result, err = client.GetPrompt(ctx, f.prompt, arguments)
	case f.resource != "":
		result, err = client.ReadResource(ctx, f.resource)
	default:
		report, err := client.FetchReport(ctx)
		if err != nil {
			return err
		}
		if *f.asJSON {
			return printJSON(out, report)
		}
		return report.PrintText(out)
	}
	if err != nil {
		return err
	}
	if *f.asJSON {
		err = printJSON(out, result.Raw)
	} else {
		_, err = out.Write(result.Output)
	}
	if err == nil && result.IsError {
		return errReported
	}
	return err
}
