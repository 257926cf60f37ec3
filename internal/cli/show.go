package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/engine"
	"skillmcp/internal/environ"
	"skillmcp/internal/ops/load"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

func newShowCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show NAME [ARGS...]",
		Short: "Print a skill as the model receives it",
		Long: `Print a skill as the model receives it, with ARGS substituted. Pass ARGS as one quoted
string or as separate arguments. If an argument starts with a dash, put -- before ARGS.`,
		Example: "  skillmcp show slide-converter deck.pdf\n  skillmcp show --skills ./skills review -- --strict main.go",
		Args:    requireSkillName,
	}
	flags := addServerFlags(cmd, env, nil)
	asJSON := addJSONFlag(cmd)
	cmd.RunE = flags.wrapServiceAction(func(service *tools.Service, args []string) error {
		skillArgs := render.JoinArgs(args[1:])
		if len(args) == 2 {
			skillArgs = render.ParseArgs(args[1])
		}
		defer cancelOnSignal(cmd)()
		params := load.Params{Name: args[0], Args: skillArgs, Invoker: engine.Author}
		rendered, err := service.Loader.RenderSkill(cmd.Context(), service.GetPartialView(nil), params)
		flags.stopProgress()
		_ = printLines(cmd.ErrOrStderr(), service.GetListView(nil).ListUnreachableSources())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), rendered)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSuffix(rendered.Text, "\n"))
		return err
	})
	cmd.ValidArgsFunction = flags.completeSkillName
	return cmd
}

// completeSkillName returns the skill names that start with prefix, as shell completions for the first argument.
func (s *serverFlags) completeSkillName(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if err := s.resolveConfig(); err != nil { // cobra does not call PreRunE for a completion.
		return nil, cobra.ShellCompDirectiveError
	}
	service, err := tools.NewService(cmd.Context(), s.startup, nil)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	defer service.Close()
	for _, entry := range service.GetView(nil).Entries {
		if strings.HasPrefix(entry.Name, prefix) {
			names = append(names, cobra.CompletionWithDesc(entry.Name, text.Truncate(entry.FormatSummary(), 80)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
