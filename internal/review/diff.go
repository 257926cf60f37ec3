package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"skillmcp/internal/safefs"
)

// ListChangedFiles returns the sorted paths of the files that were added, changed or removed, and of those that are newly served.
func ListChangedFiles(previous, current Version) []string {
	names := slices.DeleteFunc(append(current.listDifferentFiles(previous), previous.listDifferentFiles(current)...), func(name string) bool {
		file := previous.Files[name]
		file.IsOutside = true
		return file == current.Files[name]
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// DiffFile returns the unified diff of the file at name between previous and current, with secrets redacted. For a file that cannot
// be compared as text, it returns a header and the reason. The cost is O(n log n) in the number of lines.
func DiffFile(previous, current Version, name string) string {
	oldFile, isInPrevious := previous.Files[name]
	newFile, isInCurrent := current.Files[name]
	if isInCurrent && oldFile.IsOutside && !newFile.IsOutside { // the whole file is new to the model
		return DiffFile(Version{}, current, name)
	}
	oldName, newName := "/dev/null", "/dev/null"
	if isInPrevious {
		oldName = "a/" + name
	}
	if isInCurrent {
		newName = "b/" + name
	}
	header := fmt.Sprintf("--- %s\n+++ %s\n", oldName, newName)
	if isInCurrent && oldFile.IsExecutable != newFile.IsExecutable {
		header += fmt.Sprintf("\\ Executable: %t\n", newFile.IsExecutable)
	}
	if oldFile.Hash == newFile.Hash && oldFile.IsSymlink == newFile.IsSymlink {
		return header
	}
	oldText, _ := previous.readText(name) // all lines of current are shown if previous cannot be read
	newText, reason := current.readText(name)
	if reason != "" {
		return header + "\\ Not shown: " + reason + "\n"
	}
	lines := strings.SplitAfterN(string(diff.Diff("", []byte(oldText), "", []byte(newText))), "\n", 4) // the diff has 3 header lines
	if len(lines) < 4 {
		return header + "\\ No line differs: the file is empty or binary, or only its encoding or line endings changed\n"
	}
	var hunks strings.Builder
	for line := range strings.Lines(lines[3]) {
		hunks.WriteString(line[:1] + Redact(line[1:]))
	}
	return header + hunks.String()
}

// readText returns the text of the file at name, or the reason why it has none.
func (v Version) readText(name string) (content, reason string) {
	data, err := v.readFile(name)
	if err != nil {
		return "", safefs.UnwrapPathError(err).Error()
	}
	content, facts := decodeFile(name, data)
	if content == "" && facts != nil {
		return "", "the file " + facts[0].Message
	}
	return content, ""
}
