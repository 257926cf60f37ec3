package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/catalog"
	"skillmcp/internal/cli/table"
	"skillmcp/internal/environ"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

// skillJSON is a skill in the JSON output of list and search.
type skillJSON struct {
	Name        string         `json:"name"`
	Title       string         `json:"title"`
	Description string         `json:"description"`
	Path        string         `json:"path"`
	Source      string         `json:"source"`
	Origin      string         `json:"origin"`
	Commit      string         `json:"commit,omitempty"`
	PinnedRef   string         `json:"pinnedRef,omitempty"` // the ref of a skill that is pinned apart from its source
	Shadows     []shadowedJSON `json:"shadows,omitempty"`
	Copies      int            `json:"copies,omitempty"` // the number of duplicates that search merged into this result
}

type shadowedJSON struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func newListCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the skills, and the files that cannot be served",
		Long: `List the skills, with the source of each skill and the skills that it shadows. Each file
that was skipped, renamed or repaired is reported on standard error, with the line and
the cause. The exit code is 1 if a source that you specified cannot be read.`,
		Example:           "  skillmcp list\n  skillmcp list --bare --skills ./skills --problems --json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addServerFlags(cmd, env, nil)
	asJSON := addJSONFlag(cmd)
	onlyProblems := cmd.Flags().Bool("problems", false, "print only the problems with files, on standard output")
	cmd.RunE = flags.wrapServiceAction(func(service *tools.Service, _ []string) (err error) {
		snapshot := service.GetView(nil).DiscoverNestedSkills().Snapshot
		out := cmd.OutOrStdout()
		flags.stopProgress()
		diagnostics := snapshot.FindAllDiagnostics()
		switch {
		case *onlyProblems && *asJSON:
			err = printJSON(out, append([]catalog.Diagnostic{}, diagnostics...))
		case *onlyProblems:
			err = printLines(out, diagnostics)
		case *asJSON:
			err = printJSON(out, buildSkillsJSON(snapshot))
		default:
			err = printSkills(out, snapshot)
		}
		if !*onlyProblems {
			_ = printLines(cmd.ErrOrStderr(), diagnostics)
		}
		if err == nil && len(snapshot.ListUnreachableSources()) > 0 {
			return errReported
		}
		return err
	})
	return cmd
}

func newSkillJSON(e *catalog.Entry) skillJSON {
	result := skillJSON{
		Name: e.Name, Title: e.GetTitle(), Description: e.Description,
		Path: skilluri.FormatMainPath(e), Source: e.Source.Path, Origin: e.Source.Origin.String(), Commit: e.GetCommit(),
	}
	if e.Source.Pin != nil {
		result.PinnedRef = e.Source.Pin.Ref
	}
	return result
}

func buildSkillsJSON(snapshot *catalog.Snapshot) []skillJSON {
	skills := make([]skillJSON, len(snapshot.Entries))
	for i, e := range snapshot.Entries {
		skills[i] = newSkillJSON(e)
		for _, shadowedEntry := range snapshot.ListShadowedSkills(e) {
			skills[i].Shadows = append(skills[i].Shadows, shadowedJSON{shadowedEntry.Name, skilluri.FormatMainPath(shadowedEntry)})
		}
	}
	return skills
}

// printSkills writes the skills in snapshot to w, grouped by source. If w is a terminal, it writes a heading for each group.
// Otherwise it appends the source to each line as extra columns.
func printSkills(w io.Writer, snapshot *catalog.Snapshot) error {
	rows := map[*catalog.Source][]table.Row{}
	onTerminal := isTerminal(w)
	for _, e := range snapshot.Entries {
		row := table.Row{Name: e.Name, Description: e.Description}
		labels := strings.Join(preview.ListLabels(snapshot, e), "; ")
		if !onTerminal {
			row.ExtraColumns = []string{e.Source.Origin.String(), e.Source.Path, labels}
		} else if labels != "" {
			row.Description = "(" + labels + ") " + row.Description
		}
		rows[e.Source] = append(rows[e.Source], row)
	}
	for _, source := range snapshot.Sources {
		if rows[source] == nil {
			continue
		}
		indent := ""
		if onTerminal {
			indent = "  "
			fmt.Fprintln(w, strings.TrimSuffix(source.Origin.String()+": "+text.FormatPath(source.Path), ": bundled"))
		}
		if err := table.PrintRows(w, indent, rows[source]); err != nil {
			return err
		}
	}
	return nil
}
