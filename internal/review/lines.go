package review

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/skill"
)

// ChangedLine is a line that was added to or removed from a served file.
type ChangedLine struct {
	Path string
	// Number refers to the previous version if IsRemoved is true.
	Number    int
	IsRemoved bool
	// Text is the part of the line that changed, without secrets.
	Text string
}

// The limits of [ListChangedLines]: the total size in bytes of the compared files, and the number of lines of a file that are ranked.
const (
	maxComparedSize = 32 << 20
	maxLinesPerFile = 50
)

// ListChangedLines returns at most limit added and removed lines of served files, and the number of all such lines. isComplete is
// false if the files are too large to count them all. It ignores renamed files, indentation, lines without a word, and the lines of
// facts. Rare lines precede those that changed in several files, and each file's first line precedes any file's second.
func ListChangedLines(previous, current Version, facts []Fact, limit int) (lines []ChangedLine, totalCount int, isComplete bool) {
	type candidate struct {
		ChangedLine
		indexInFile int
	}
	isQuoted := map[location]bool{}
	for _, f := range facts {
		if !f.IsRoutine() {
			isQuoted[location{f.Path, f.Line}] = true
		}
	}
	var candidates []candidate
	countByWording := map[string]int{}
	removedLines := map[string][]ChangedLine{}
	remainingSize := maxComparedSize
	for _, name := range listEditedFiles(previous, current) {
		if remainingSize < 0 {
			break
		}
		oldText, _ := previous.readText(name)
		newText, _ := current.readText(name)
		oldText = selectValue(previous.Files[name].IsOutside, "", oldText)
		remainingSize -= len(oldText) + len(newText)
		added, removed := subtractLines(name, newText, oldText, false), subtractLines(name, oldText, newText, true)
		removedLines[name] = slices.Clone(removed[:min(len(removed), maxLinesPerFile)])
		removed = slices.DeleteFunc(removed, func(line ChangedLine) bool { return isEdited(line, added) })
		changed := append(slices.DeleteFunc(added, func(line ChangedLine) bool { return isQuoted[location{name, line.Number}] }), removed...)
		totalCount += len(changed)
		for i, line := range changed[:min(len(changed), maxLinesPerFile)] {
			countByWording[removeDigits(line.Text)]++
			candidates = append(candidates, candidate{line, i})
		}
	}
	candidates = sortByKey(candidates, func(c candidate) sortKey {
		return sortKey{countByWording[removeDigits(c.Text)], c.indexInFile, convertToInt(path.Base(c.Path) != skill.MainFile)}
	})
	isListed := map[string]bool{}
	for _, c := range candidates {
		if len(lines) < limit && !isListed[c.Text] {
			isListed[c.Text] = true
			c.Text = quoteDifference(c.Text, selectValue(c.IsRemoved, "", findSimilarLine(c.Text, removedLines[c.Path])))
			lines = append(lines, c.ChangedLine)
		}
	}
	return lines, totalCount, remainingSize >= 0
}

// listEditedFiles returns the served files of current that differ from previous, except those that were only renamed.
func listEditedFiles(previous, current Version) []string {
	isRemoved := map[File]bool{}
	for name, file := range previous.Files {
		if _, exists := current.Files[name]; !exists {
			isRemoved[file] = true
		}
	}
	return slices.DeleteFunc(current.listDifferentFiles(previous), func(name string) bool {
		_, isInPrevious := previous.Files[name]
		file := current.Files[name]
		return file.IsOutside || file.IsSymlink || !isInPrevious && isRemoved[file]
	})
}

// subtractLines returns the lines of content that have a word and no counterpart in other.
func subtractLines(name, content, other string, isRemoved bool) (lines []ChangedLine) {
	otherCounts := map[string]int{}
	for line := range strings.Lines(other) {
		otherCounts[strings.TrimSpace(line)]++
	}
	lineNumber := 0
	for line := range strings.Lines(content) {
		lineNumber++
		line = strings.TrimSpace(line)
		isCodeFence := strings.HasPrefix(line, "```") && !strings.Contains(line, " ")
		if otherCounts[line] > 0 {
			otherCounts[line]--
		} else if !isCodeFence && strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			lines = append(lines, ChangedLine{name, lineNumber, isRemoved, line})
		}
	}
	return lines
}

// isEdited reports whether one of the first lines in added is probably a new version of the line removed.
func isEdited(removed ChangedLine, added []ChangedLine) bool {
	return slices.ContainsFunc(added[:min(len(added), maxLinesPerFile)], func(line ChangedLine) bool {
		return line.Number == removed.Number || measureCommonPrefix(line.Text, removed.Text) >= min(len(removed.Text), 12)
	})
}

// findSimilarLine returns the text of the element of candidates that has the longest common prefix with line, or "" if there is none.
func findSimilarLine(line string, candidates []ChangedLine) string {
	if len(candidates) == 0 {
		return ""
	}
	return slices.MaxFunc(candidates, func(a, b ChangedLine) int {
		return cmp.Compare(measureCommonPrefix(line, a.Text), measureCommonPrefix(line, b.Text))
	}).Text
}
