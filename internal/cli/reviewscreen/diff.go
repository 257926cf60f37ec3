package reviewscreen

import (
	"fmt"
	"io"

	"skillmcp/internal/store"
	"skillmcp/internal/text"
)

// PrintDiffs writes the changed lines of changes to w, with all control characters escaped. [store.Change.GenerateDiffs] describes
// showsAll.
func PrintDiffs(w io.Writer, changes []store.Change, showsAll bool) {
	for _, c := range changes {
		if c.NeedsApproval {
			fmt.Fprintf(w, "\n=== %s\n", escapeLine(formatName(c.Source)))
		}
		for diff := range c.GenerateDiffs(showsAll) {
			fmt.Fprint(w, text.EscapeControls(diff))
		}
	}
}
