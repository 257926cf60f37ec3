package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/cli/table"
	"skillmcp/internal/environ"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/skillsearch"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

func newSearchCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search WORDS...",
		Short: "Search for skills by keywords",
		Long: `Search the names, descriptions and bodies of the skills, and print the best match first.
The model's search uses the same ranking. A message on standard error says if no skill
matches closely, and which words matched no skill.`,
		Example:           "  skillmcp search review a pull request\n  skillmcp search --limit 3 --json 議事録",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addServerFlags(cmd, env, nil)
	asJSON := addJSONFlag(cmd)
	limit := cmd.Flags().Int("limit", 10, "print at most `N` skills (maximum 500)")
	var query string
	cmd.Args = func(_ *cobra.Command, args []string) error {
		query = strings.TrimSpace(strings.Join(args, " "))
		if query == "" || *limit < 1 {
			return errors.New("search needs a query and a --limit of at least 1; run skillmcp list to see all skills")
		}
		return nil
	}
	cmd.RunE = flags.wrapServiceAction(func(service *tools.Service, _ []string) error {
		view := service.GetView(nil)
		found, err := skillsearch.FindSkills(cmd.Context(), view, skillsearch.Request{Query: query, Limit: *limit}, ops.Call{})
		if err != nil {
			return err
		}
		flags.stopProgress()
		_ = printLines(cmd.ErrOrStderr(), view.ListUnreachableSources())
		skills := []skillJSON{}
		var rows []table.Row
		for _, hit := range found.Hits {
			skill := newSkillJSON(hit.Entry)
			skill.Copies = hit.DuplicateCount
			skills = append(skills, skill)
			rows = append(rows, table.Row{Name: hit.Name, Description: hit.Description + hit.DescribeDuplicates()})
		}
		if found.MatchCount == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "No skill matches %s (searched %s).\n", text.Quote(query), text.FormatCount(found.InstalledCount, "skill"))
		} else {
			fmt.Fprint(cmd.ErrOrStderr(), found.FormatNotes())
		}
		if found.Note != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), found.Note)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), skills)
		}
		return table.PrintRows(cmd.OutOrStdout(), "", rows)
	})
	return cmd
}
