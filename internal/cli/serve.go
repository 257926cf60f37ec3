package cli

import (
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"skillmcp/internal/cli/banner"
	"skillmcp/internal/cli/gctune"
	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/httpserver"
	"skillmcp/internal/httpserver/multitenant"
	"skillmcp/internal/logqueue"
	"skillmcp/internal/mcpserver"
	"skillmcp/internal/ops/filelink"
	"skillmcp/internal/safefs"
	"skillmcp/internal/tools"
	"skillmcp/internal/transfer"
	"skillmcp/internal/watch"
)

// serveFlags contains all flags of the serve command.
type serveFlags struct {
	*serverFlags
	http             httpFlags
	poll, noUsageLog bool
}

func addServeFlags(cmd *cobra.Command, env *environ.Env) *serveFlags {
	f := &serveFlags{}
	f.serverFlags = addServerFlags(cmd, env, func(flagSet *pflag.FlagSet) {
		flagSet.BoolVar(&f.poll, "poll", false, "poll for file changes instead of using file system events, for example on a network share")
		flagSet.BoolVar(&f.noUsageLog, "no-usage-log", false, "do not record loads and runs for skillmcp usage")
		f.http.registerFlags(flagSet)
	})
	return f
}

func newServeCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the MCP server on stdio or HTTP",
		Long: `Run the MCP server. By default it uses stdio, and a client starts it. With --http it
listens at /mcp and requires a bearer token. The token is the value of ` + config.TokenVariable + `.
If that is not set, the server generates a token and stores it in a private file.

The server runs in shared mode on a non-loopback address, or with --allow-host or
--server-config. A shared server serves only the sources that you specify, runs no
scripts unless you enable them, and writes an audit log to standard output.`,
		Example:           "  skillmcp serve --exclude claude-code\n  skillmcp serve --skills ~/skills --http 8080",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = wrapAction(addServeFlags(cmd, env).runServer)
	return cmd
}

// runServer runs the MCP server until the process receives a termination signal or, on stdio, standard input is closed.
func (f *serveFlags) runServer(cmd *cobra.Command, _ []string) error {
	gctune.DelayFirstCollection(f.env)
	// Redirect slog and net/http logs to a queue, so that a blocked standard error cannot block the server.
	stderr := logqueue.New(cmd.ErrOrStderr())
	log.SetOutput(stderr)

	listener, tokenFile, err := f.http.openListener(f.startup)
	if err != nil {
		return err
	}
	f.startup.ServesHTTP = listener != nil
	f.startup.RecordsUsage = !f.noUsageLog
	defer cancelOnSignal(cmd)()
	ctx := cmd.Context()
	service, err := tools.NewService(ctx, f.startup, watch.New(ctx, f.poll))
	if err != nil {
		return err
	}
	defer service.Close()
	go service.Runner.ProbeSandbox(f.startup)
	gctune.Start(f.env, service.Engine)
	catchBrokenPipe()

	b := banner.Banner{
		Version: version, Args: f.formatFlags(), Listener: listener, TokenFile: tokenFile,
		OnTerminal: isTerminal(cmd.InOrStdin()) || isTerminal(cmd.ErrOrStderr()),
	}
	bannerDone := make(chan struct{})
	go func() { // The banner waits for the initial scan, which must not delay the client.
		defer close(bannerDone)
		b.View = service.GetView(nil)
		b.Print(stderr)
		service.RemoveAbandonedFiles()
	}()
	server := mcpserver.New(service, version)
	if listener != nil {
		return serveHTTP(cmd, listener, service, server)
	}
	safefs.ReleaseWorkingDir()
	err = server.ServeStdio(ctx, cmd.InOrStdin(), cmd.OutOrStdout())
	select {
	case <-bannerDone:
	case <-ctx.Done():
	}
	return err
}

// serveHTTP serves MCP, the workspace files and their links on listener, until the context of cmd is done.
func serveHTTP(cmd *cobra.Command, listener *httpserver.Listener, service *tools.Service, server *mcpserver.Server) error {
	ctx := cmd.Context()
	files := &transfer.Handler{Engine: service.Engine, Signer: service.Signer}
	endpoint := files.Route(server.NewHTTPHandler(ctx))
	listener.ServeLink = files.ServeLink
	listener.LinkPathPrefix = filelink.PathPrefix
	if listener.Shared {
		files.Tenants = multitenant.NewHandler(service.Engine, endpoint, listener.Token, cmd.OutOrStdout())
		return listener.Serve(ctx, files.Tenants)
	}
	return listener.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { endpoint(w, r, nil) }))
}

// catchBrokenPipe handles SIGPIPE, so that a write to a closed standard output returns an error instead of terminating the
// process. Running calls can then remove their temporary files. The pipe closes when the client, or a reader such as head, exits.
func catchBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// cancelOnSignal replaces the context of cmd with one that is canceled by the first termination signal, or by calling stop. A
// second signal terminates the process.
func cancelOnSignal(cmd *cobra.Command) (stop func()) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores SIGHUP.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	context.AfterFunc(ctx, stop)
	cmd.SetContext(ctx)
	return stop
}
