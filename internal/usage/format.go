package usage

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"skillmcp/internal/text"
)

const (
	// defaultListLength is the number of items that are printed for each list.
	defaultListLength = 20
	// maxPrintedDetails is the number of commits, and of failing scripts, that are printed for each skill.
	maxPrintedDetails = 3
	rowFormat         = "%8v %8v %8v %8v  %-10s  %s\n"
)

// printer writes a [Report] as text.
type printer struct {
	*bufio.Writer
	maxListLength, maxDetails int
}

// PrintText writes r to w for a person. Unless printsAll is true, it shortens each list and says how many items it omitted.
func (r Report) PrintText(w io.Writer, printsAll bool) error {
	p := printer{bufio.NewWriter(w), defaultListLength, maxPrintedDetails}
	if printsAll {
		p.maxListLength = math.MaxInt
		p.maxDetails = math.MaxInt
	}
	if r.FirstTime.IsZero() {
		fmt.Fprintln(p, "No load, run or search is recorded.")
	} else {
		fmt.Fprintf(p, "From %s to %s\n", formatDate(r.FirstTime), formatDate(r.LastTime))
		p.printSkills(r.Skills)
		p.printNeverLoaded(r)
		p.printMisses(r.MissingNames, "Names that were not found: "+text.FormatCount(r.MissingNames.Count, "request"),
			"The log has no name for %d, because it was not a valid name or the server was older.")
		p.printMisses(r.EmptySearches, fmt.Sprintf("Searches with no close match: %d of %d", r.EmptySearches.Count, r.SearchCount),
			"The log has no text for %d. To record it, set log-searches: true.")
	}
	if r.SkippedLineCount > 0 {
		fmt.Fprintf(p, "\nSkipped %s with no event.\n", text.FormatCount(r.SkippedLineCount, "line"))
	}
	return p.Flush()
}

func (p printer) printSkills(skills []Skill) {
	if len(skills) == 0 {
		return
	}
	fmt.Fprintf(p, "\n"+rowFormat, "LOADS", "RUNS", "FAILED", "DENIED", "LAST USED", "SKILL")
	printedCount := 0
	for _, skill := range skills {
		// A rarely used skill is printed if it fails.
		if printedCount >= p.maxListLength && (skill.Failures == 0 || printedCount/2 >= p.maxListLength) {
			continue
		}
		printedCount++
		label := formatText(skill.Name)
		if !skill.IsServed {
			label += " (not served)"
		}
		if len(skill.FailureSources) > 0 {
			label += "  failed: " + p.formatFailures(skill.FailureSources)
		}
		p.printRow(skill.Counts, label)
		if len(skill.Commits) > 1 && skill.Failures > 0 {
			p.printCommits(skill.Commits)
		}
	}
	p.printOmittedCount(len(skills) - printedCount)
}

func (p printer) printCommits(commits []Commit) {
	for _, commit := range commits[:min(len(commits), p.maxDetails)] {
		p.printRow(commit.Counts, fmt.Sprintf("  at %.12s", formatText(commit.Commit)))
	}
	if omittedCount := len(commits) - p.maxDetails; omittedCount > 0 {
		fmt.Fprintf(p, rowFormat, "", "", "", "", "", "  and "+text.FormatCount(omittedCount, "earlier commit"))
	}
}

func (p printer) printRow(counts Counts, label string) {
	fmt.Fprintf(p, rowFormat, counts.Loads, counts.Runs, counts.Failures, counts.Denials, formatDate(counts.LastTime), label)
}

func (p printer) formatFailures(sources []Frequency) string {
	var items []string
	for _, source := range sources[:min(len(sources), p.maxDetails)] {
		items = append(items, fmt.Sprint(formatText(source.Text), " ", source.Count))
	}
	if omittedCount := len(sources) - len(items); omittedCount > 0 {
		items = append(items, fmt.Sprintf("and %d more", omittedCount))
	}
	return strings.Join(items, ", ")
}

func (p printer) printNeverLoaded(r Report) {
	fmt.Fprintf(p, "\nNever loaded in this period: %d of %s\n", len(r.NeverLoaded), text.FormatCount(r.ServedCount, "served skill"))
	if len(r.NeverLoaded) == 0 {
		return
	}
	for _, name := range r.NeverLoaded[:min(len(r.NeverLoaded), p.maxListLength)] {
		fmt.Fprintln(p, " ", formatText(name))
	}
	p.printOmittedCount(len(r.NeverLoaded) - p.maxListLength)
	fmt.Fprintln(p, "  A client that loads a skill by itself, without skillmcp, leaves no record.")
}

// printMisses writes heading and the texts of misses, unless it is empty. unrecordedFormat explains the requests without a text.
func (p printer) printMisses(misses Misses, heading, unrecordedFormat string) {
	if misses.Count == 0 {
		return
	}
	fmt.Fprintf(p, "\n%s\n", heading)
	unrecordedCount := misses.Count
	for i, frequency := range misses.Texts {
		unrecordedCount -= frequency.Count
		if i < p.maxListLength {
			fmt.Fprintf(p, "%8d  %s\n", frequency.Count, formatText(frequency.Text))
		}
	}
	p.printOmittedCount(len(misses.Texts) - p.maxListLength)
	if misses.IsPartial {
		fmt.Fprintln(p, "  There were too many to keep, so rare ones are missing and the counts are lower bounds.")
	} else if unrecordedCount > 0 {
		fmt.Fprintf(p, "  "+unrecordedFormat+"\n", unrecordedCount)
	}
}

func (p printer) printOmittedCount(omittedCount int) {
	if omittedCount > 0 {
		fmt.Fprintf(p, "  and %d more; pass --all to print them\n", omittedCount)
	}
}

// formatText returns s, which comes from a log. It quotes s if it has a character that a terminal could interpret.
func formatText(s string) string {
	if !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(s)
	}
	return s
}

func formatDate(timestamp time.Time) string {
	if timestamp.IsZero() {
		return "never"
	}
	return timestamp.Local().Format(time.DateOnly)
}
