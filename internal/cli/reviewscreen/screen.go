// Package reviewscreen prints the planned changes of add and update within one screen. Start at [PrintChanges].
package reviewscreen

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"skillmcp/internal/store"
	"skillmcp/internal/text"
)

// The size of the screen, in lines and columns. A terminal's height applies between minHeight and maxHeight.
const (
	minHeight    = 24
	maxHeight    = 40
	minWidth     = 60
	defaultWidth = 140
)

// screen collects the sections of a review, and selects the items that fit.
type screen struct {
	width, height int
	// showsAll disables the limits of width and height.
	showsAll bool
	sections []*section
	// header is the parent of the sections that are added next.
	header *section
}

// section is a list of items under an optional heading.
type section struct {
	// parent, if set, is a section with one item, which is shown if any item of this section is.
	parent  *section
	heading string
	// noun names an item in the count of omitted items. If it is empty, the count excludes the section.
	noun string
	// isOutside is true if the items concern files outside the served skills.
	isOutside bool
	// getRank returns the rank of the item at index. Items with a lower rank are selected first, and those with a negative rank always.
	getRank func(index int) int
	// items contains the lines of the items that can be shown. totalCount also counts the other items.
	items      [][]string
	totalCount int
	shownCount int
}

// rankLinearly returns a function for section.getRank.
func rankLinearly(firstRank, step int) func(int) int {
	return func(index int) int { return firstRank + index*step }
}

// PrintChanges writes the review of changes to w. Unless showsAll is true, it omits the items that do not fit on one screen, and
// prints their number. It escapes all control characters.
func PrintChanges(w io.Writer, changes []store.Change, showsAll bool) {
	s := &screen{width: defaultWidth, height: maxHeight, showsAll: showsAll}
	if file, isFile := w.(*os.File); isFile {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			s.width = max(width, minWidth)
			s.height = min(max(height, minHeight), maxHeight)
		}
	}
	s.addChanges(changes)
	var footer []string
	if slices.ContainsFunc(changes, func(c store.Change) bool { return c.NeedsApproval }) {
		footer = []string{"Rules find only some of what a skill does. Read its text, which --diff prints."}
	}
	const promptHeight = 1
	// The first pass finds the height of the line about omitted items.
	s.selectItems(s.height - promptHeight - len(footer))
	s.selectItems(s.height - promptHeight - len(footer) - s.countRows(s.describeOmissions()))
	var lines []string
	for _, section := range s.sections {
		if section.shownCount > 0 && section.heading != "" {
			lines = append(lines, section.heading)
		}
		lines = append(lines, slices.Concat(section.items[:section.shownCount]...)...)
	}
	if lines = slices.Concat(lines, s.describeOmissions(), footer); len(lines) > 0 {
		fmt.Fprintln(w, strings.Join(lines, "\n"))
	}
}

// addSection appends a section with the items of list to s. formatItem returns the lines of an item, and is called for at most
// limit items unless s.showsAll is true.
func addSection[T any](s *screen, properties section, list []T, limit int, formatItem func(T) []string) {
	properties.totalCount = len(list)
	properties.parent = s.header
	if !s.showsAll {
		list = list[:min(len(list), limit)]
	}
	for _, item := range list {
		properties.items = append(properties.items, formatItem(item))
	}
	s.sections = append(s.sections, &properties)
}

// addLine appends a section that has only line.
func (s *screen) addLine(rank int, line string) {
	s.sections = append(s.sections, &section{parent: s.header, getRank: rankLinearly(rank, 0), items: [][]string{{escapeLine(line)}}})
}

// selectItems sets the shownCount of each section, so that the shown items have at most rowCount rows. If the items that are always
// shown leave under minItemRows rows, the review exceeds rowCount.
func (s *screen) selectItems(rowCount int) {
	const minItemRows = 12
	type candidate struct {
		*section
		index, rank int
	}
	var candidates []candidate
	for _, section := range s.sections {
		section.shownCount = 0
		rank := alwaysShown
		for i := range section.items {
			rank = max(rank, section.getRank(i)) // the shown items are a prefix of the section
			candidates = append(candidates, candidate{section, i, rank})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	for _, c := range candidates {
		neededRows := s.countRows(c.items[c.index])
		if c.index == 0 && c.heading != "" {
			neededRows++
		}
		if c.parent != nil && c.parent.shownCount == 0 {
			neededRows += s.countRows(c.parent.items[0])
		}
		switch {
		case c.index != c.shownCount:
			continue
		case c.rank < 0 || s.showsAll:
			rowCount = max(rowCount-neededRows, minItemRows)
		case neededRows <= rowCount:
			rowCount -= neededRows
		default:
			continue
		}
		c.shownCount++
		if c.parent != nil {
			c.parent.shownCount = 1
		}
	}
}

// countRows returns the number of rows that lines use after the terminal wraps them.
func (s *screen) countRows(lines []string) (rowCount int) {
	for _, line := range lines {
		rowCount += 1 + (measureWidth(line)-1)/s.width
	}
	return rowCount
}

// describeOmissions returns a line with the number of omitted items of each kind, or nil if all are shown.
func (s *screen) describeOmissions() []string {
	var nouns, counts []string
	countByNoun := map[string]int{}
	outsideCount := 0
	for _, section := range s.sections {
		switch omittedCount := section.totalCount - section.shownCount; {
		case omittedCount <= 0:
		case section.isOutside:
			outsideCount += omittedCount
		case section.noun != "":
			if countByNoun[section.noun] == 0 {
				nouns = append(nouns, section.noun)
			}
			countByNoun[section.noun] += omittedCount
		}
	}
	for _, noun := range nouns {
		counts = append(counts, text.FormatCount(countByNoun[noun], noun))
	}
	if outsideCount > 0 {
		counts = append(counts, text.FormatCount(outsideCount, "item")+" outside the served skills")
	}
	if counts == nil {
		return nil
	}
	return []string{"Not shown: " + strings.Join(counts, ", ") + ". Pass --all to list them."}
}
