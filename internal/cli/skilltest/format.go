package skilltest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/ops/scripttest"
	"skillmcp/internal/ops/skillsearch"
	"skillmcp/internal/ops/triggertest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// The text report abbreviates long values, and says so. The JSON report is complete.
const (
	maxQueryBytes                 = 200
	maxPassedTerms, maxShownTerms = 3, 6
	maxShownWords                 = 15
	maxOutputLines                = 60
)

// formatter builds a text report.
type formatter struct {
	strings.Builder
	workingDir string
}

// FormatText returns s as lines of text. Paths are relative to workingDir if they are inside it.
func (s SkillReport) FormatText(workingDir string) string {
	f := &formatter{workingDir: workingDir}
	fmt.Fprintf(f, "%s (%s)\n", s.Name, f.formatPath(s.Path))
	for _, note := range s.Notes {
		f.writeItem("note", note)
	}
	for _, result := range s.Triggers {
		f.writeTriggerResult(result)
	}
	for _, result := range s.Tests {
		f.writeTestResult(result)
	}
	for _, problem := range s.Problems {
		label := "note"
		if problem.IsError {
			label = "ERROR"
		}
		f.writeItem(label, fmt.Sprintf("%s:%d: %s", f.formatPath(problem.Path), problem.Line, problem.Message))
	}
	for _, message := range s.Errors {
		f.writeItem("ERROR", message)
	}
	return f.String() + "\n"
}

func (f *formatter) formatPath(path string) string {
	if path != f.workingDir && safefs.IsWithinDir(f.workingDir, path) {
		path = safefs.TrimDirPrefix(f.workingDir, path)
	}
	return text.FormatPath(path)
}

// writeItem writes the lines of message, the first of them after label. It escapes control characters.
func (f *formatter) writeItem(label, message string) {
	for line := range strings.Lines(text.EscapeControls(text.NormalizeLineEndings(message))) {
		line = strings.TrimSuffix(line, "\n")
		fmt.Fprintln(f, strings.TrimRight(fmt.Sprintf("  %-5s %s", label, line), " "))
		label = ""
	}
}

func (f *formatter) writeDetail(format string, args ...any) {
	f.writeItem("", fmt.Sprintf(format, args...))
}

func (f *formatter) writeTriggerResult(r triggertest.Result) {
	heading := "should not trigger: "
	if r.ShouldTrigger {
		heading = "should trigger: "
	}
	heading += strconv.Quote(text.Truncate(text.CollapseWhitespace(r.Query), maxQueryBytes))
	isRivalFirst := r.Rival != nil && r.Rival.Name == r.Winner
	if r.Passed {
		detail := r.Reason
		if isRivalFirst {
			detail += "; first is " + formatScore(*r.Rival, maxPassedTerms)
		} else if r.Winner != "" {
			detail += "; " + formatScore(r.Skill, maxPassedTerms)
		}
		f.writeItem("ok", heading+"\n"+detail)
		return
	}
	f.writeItem("FAIL", heading)
	f.writeDetail("%s (%s:%d)", r.Reason, f.formatPath(r.Path), r.Line)
	if r.Skill.Score > 0 {
		f.writeDetail("this skill: %s", formatScore(r.Skill, maxShownTerms))
	}
	if isRivalFirst {
		f.writeDetail("first:      %s", formatScore(*r.Rival, maxShownTerms))
	} else if r.Rival != nil {
		f.writeDetail("second:     %s", formatScore(*r.Rival, maxShownTerms))
	}
	if r.ShouldTrigger {
		f.writeWords("words only in its body", r.BodyWords)
		f.writeWords("words that it lacks", r.MissingWords)
	} else {
		f.writeWords("words in its name or description", r.HeaderWords)
	}
}

func (f *formatter) writeWords(label string, words []string) {
	if len(words) > 0 {
		f.writeDetail("%s: %s", label, joinItems(words, maxShownWords))
	}
}

// joinItems returns the first limit elements of items, and the count of the others.
func joinItems(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// formatScore returns the name and score of skill, with its limit largest contributions.
func formatScore(skill skillsearch.ScoredSkill, limit int) string {
	var terms []string
	if skill.NameBonus > 0 {
		terms = append(terms, fmt.Sprintf("similar name %.1f", skill.NameBonus))
	}
	for _, contribution := range skill.Contributions {
		if strings.Contains(contribution.Text, " ") {
			contribution.Text = strconv.Quote(contribution.Text)
		}
		terms = append(terms, fmt.Sprintf("%s %.1f", contribution.Text, contribution.Score))
	}
	return fmt.Sprintf("%s, score %.1f (%s)", skill.Name, skill.Score, joinItems(terms, limit))
}

func (f *formatter) writeTestResult(r scripttest.Result) {
	label := map[scripttest.Status]string{scripttest.Passed: "ok", scripttest.Failed: "FAIL", scripttest.Skipped: "skip"}[r.Status]
	f.writeItem(label, fmt.Sprintf("%s (%s): %s", text.FormatPath(r.Name), r.Runner, r.Reason))
	if r.Status != scripttest.Failed {
		return
	}
	lines := slices.Collect(strings.Lines(strings.TrimSpace(r.Output)))
	if omittedCount := len(lines) - maxOutputLines; omittedCount > 0 {
		f.writeDetail("[%s omitted, which --json prints]", text.FormatCount(omittedCount, "line"))
		lines = lines[omittedCount:]
	}
	f.writeItem("", strings.Join(lines, ""))
	f.writeItem("", strings.Join(r.Notes, "\n"))
}

// tally counts the results of one kind.
type tally struct{ passedCount, totalCount int }

func (t *tally) addResult(passed bool) {
	t.totalCount++
	if passed {
		t.passedCount++
	}
}

// FormatSummary returns the lines that follow the reports of the skills. top is the option with which r was created.
func (r *Report) FormatSummary(top int) string {
	var positives, negatives, testFiles tally
	var firstCount, fileCount int
	for _, skill := range r.Skills {
		fileCount += len(skill.TriggerFiles)
		for _, result := range skill.Triggers {
			if !result.ShouldTrigger {
				negatives.addResult(result.Passed)
				continue
			}
			positives.addResult(result.Passed)
			if result.Passed && result.Rank == 1 {
				firstCount++
			}
		}
		for _, result := range skill.Tests {
			testFiles.addResult(result.Status == scripttest.Passed)
		}
	}
	f := &formatter{}
	if fileCount > 0 {
		fmt.Fprintf(f, "Searched the %s that a model can load, with the queries in %s.\n", text.FormatCount(r.CatalogSize, "skill"), text.FormatCount(fileCount, "file"))
		fmt.Fprintf(f, "  should trigger:     %d of %d passed by being in the top %d, and %d ranked first\n",
			positives.passedCount, positives.totalCount, cmp.Or(top, triggertest.DefaultTop), firstCount)
		fmt.Fprintf(f, "  should not trigger: %d of %d passed\n%s\n", negatives.passedCount, negatives.totalCount, r.Disclaimer)
	}
	if positives.passedCount < positives.totalCount {
		fmt.Fprintln(f, "To raise a rank, add the words that fit the skill to its description, where they count more than in the body.")
	}
	if negatives.passedCount < negatives.totalCount {
		fmt.Fprintln(f, `To lower a rank, remove words from the description; "not for X" also matches X. Or add the right skill with --skills.`)
	}
	if testFiles.totalCount > 0 {
		fmt.Fprintf(f, "Test files: %d of %d passed.\n", testFiles.passedCount, testFiles.totalCount)
	}
	if len(r.Untested) > 0 && len(r.Skills) > 0 {
		fmt.Fprintf(f, "Nothing to test in %s: %s.\n", text.FormatCount(len(r.Untested), "skill"), joinItems(r.Untested, maxShownWords))
	}
	return f.String()
}
