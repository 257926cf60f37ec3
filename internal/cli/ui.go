package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
	"skillmcp/internal/httpserver"
	"skillmcp/internal/tools"
	"skillmcp/internal/watch"
	"skillmcp/internal/web"
)

func newUICommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Preview skills in a browser",
		Long: `Serve a read-only web page on loopback. Use it to search and browse skills, render a skill
with test arguments, try its trigger queries with a draft description, and view its files,
its lint findings and all that a model receives at the start. The page updates when you
save a file. It does not run scripts or commands.`,
		Example:           "  skillmcp ui\n  skillmcp ui --skills ./skills --port 8090 --no-open",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addServerFlags(cmd, env, nil)
	port := cmd.Flags().Uint16("port", 0, "listen on `PORT` (default: any free port)")
	noOpen := cmd.Flags().Bool("no-open", false, "only print the URL; by default, on a terminal, the command also opens a browser")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, _ []string) error {
		defer cancelOnSignal(cmd)()
		ctx := cmd.Context()
		watcher := watch.New(ctx, false)
		service, err := tools.NewService(ctx, flags.startup, watcher)
		if err != nil {
			return err
		}
		defer service.Close()
		token, err := flags.startup.EnsureToken()
		if err != nil {
			return err
		}
		handler := web.New(service, watcher)
		l, err := httpserver.Listen(strconv.Itoa(int(*port)), httpserver.Access{Token: token.Value, AuthorizeBrowser: handler.AuthorizeRequest})
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "skillmcp shows its skills at %s\nThe URL contains a secret, so do not share it. Press Ctrl-C to stop.\n",
			l.URL+handler.GetHomePath())
		if !*noOpen && isTerminal(cmd.ErrOrStderr()) {
			go web.OpenBrowser(env, l.URL+handler.GetOneTimePath())
		}
		return l.Serve(ctx, handler)
	})
	return cmd
}
