package inspect

import (
	"fmt"
	"io"
	"strings"

	"skillmcp/internal/cli/table"
	"skillmcp/internal/text"
)

// PrintText writes r to w for a person.
func (r *Report) PrintText(w io.Writer) error {
	fmt.Fprintln(w, text.CollapseWhitespace(fmt.Sprintf("%s %s, protocol %s", r.Server, r.Version, r.Protocol)))
	fmt.Fprintf(w, "Context before any call: %d bytes, about %d tokens, including %d tokens of instructions\n",
		r.Context.Bytes, r.Context.Tokens, r.Instructions.Cost.Tokens)
	for _, list := range []struct {
		title string
		items []Item
	}{
		{"Tools", r.Tools}, {"Prompts", r.Prompts}, {"Resources", r.Resources},
		{"Resource templates", r.Templates}, {"Skills extension", r.Skills},
	} {
		const maxItems = 40
		fmt.Fprintf(w, "\n%s (%d)\n", list.title, len(list.items))
		var rows []table.Row
		for _, item := range list.items[:min(len(list.items), maxItems)] {
			row := table.Row{Name: item.Name, Description: item.Description}
			if item.Arguments != nil {
				row.Name += "(" + strings.Join(item.Arguments, ", ") + ")"
			}
			if item.Cost.Bytes > 0 {
				row.Description = fmt.Sprintf("%d tokens: %s", item.Cost.Tokens, item.Description)
			}
			rows = append(rows, row)
		}
		if omittedCount := len(list.items) - maxItems; omittedCount > 0 {
			rows = append(rows, table.Row{Name: "…", Description: fmt.Sprintf("--json shows the other %d", omittedCount)})
		}
		if err := table.PrintRows(w, "  ", rows); err != nil {
			return err
		}
	}
	return nil
}
