package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"skillmcp/internal/cli/reviewscreen"
	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// maxListItems limits the printed lists of files and notes.
const maxListItems = 40

func formatVersion(s lockfile.Source) string { return reviewscreen.FormatVersion(s) }

// printTruncatedList writes heading and at most maxListItems items of list. It writes nothing if list is empty.
func printTruncatedList[T any](w io.Writer, heading string, list []T, formatItem func(T) string) {
	if len(list) > 0 && heading != "" {
		fmt.Fprintln(w, " ", heading)
	}
	for _, item := range list[:min(len(list), maxListItems)] {
		fmt.Fprintln(w, "   ", text.EscapeControls(formatItem(item)))
	}
	if len(list) > maxListItems {
		fmt.Fprintf(w, "    and %d more; pass --json to see all\n", len(list)-maxListItems)
	}
}

// printSummary writes the applied changes and the user's next step to w.
func (l *lockFlags) printSummary(w io.Writer, changes []store.Change) {
	formats := map[store.Action]string{
		store.Added:   "Added %s to %s\n",
		store.Updated: "Updated %s in %s\n",
		store.Removed: "Removed %s from %s\n",
	}
	var lines []string
	for _, c := range changes {
		if format := formats[c.Action]; format != "" {
			lines = append(lines, fmt.Sprintf(format, c.Source.Name, text.FormatPath(l.lockPath)))
		}
	}
	fmt.Fprint(w, strings.Join(slices.Compact(lines), "")) // each pinned skill of a source is a separate change
	const commitHint = "Commit the lock file; skillmcp sync restores its skills on other machines."
	inProject := slices.Contains(l.settings.ListProjectLockPaths(), l.lockPath)
	switch {
	case len(changes) == 0 && !inProject && slices.ContainsFunc(l.settings.ListProjectLockPaths(), safefs.Exists):
		fmt.Fprintf(w, "%s has no sources. To use the project's lock file, pass --scope project.\n", text.FormatPath(l.lockPath))
	case len(changes) == 0:
		fmt.Fprintf(w, "%s has no sources; run skillmcp add to add one.\n", text.FormatPath(l.lockPath))
	case changes[0].Action != store.Added:
	case !slices.ContainsFunc(l.settings.ListLocks(), func(lock config.Lock) bool { return lock.Path == l.lockPath }):
		fmt.Fprintln(w, "Your bare or exclude setting excludes this lock file, so its skills are not served.")
	case inProject && !l.settings.Trusted:
		fmt.Fprintln(w, commitHint, "Scripts and commands in the skills cannot run until you run skillmcp trust.")
	case inProject:
		fmt.Fprintln(w, commitHint)
	}
}
