package run

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"skillmcp/internal/text"
)

// getProgressPattern matches a percentage, a ratio, a duration or an ellipsis.
var getProgressPattern = text.NewLazyRegexp(`\d ?%|\d ?(/|of) ?\d|\d:\d\d|\.\.\.|…`)

// convertCRLineEndings replaces each CR in line with LF, unless the CRs redraw a progress indicator. Only the last byte of line
// can be LF.
func convertCRLineEndings(line string) string {
	content := strings.TrimRight(line, "\r\n")
	if !strings.Contains(content, "\r") || isProgressIndicator(content) {
		return line
	}
	return strings.ReplaceAll(strings.Replace(line, "\r\n", "\n", 1), "\r", "\n")
}

// isProgressIndicator reports whether the CR-separated segments of line are states of a progress indicator, and not lines of a file.
// That is the case if line has an escape sequence, or if most segments resemble their predecessor and also start with CR or
// show progress.
func isProgressIndicator(line string) bool {
	if strings.Contains(line, "\x1b") {
		return true
	}
	var previous string
	var pairCount, similarCount, progressCount int
	for segment := range strings.SplitSeq(line, "\r") {
		if strings.TrimSpace(segment) == "" {
			continue
		}
		if previous != "" {
			pairCount++
			if areSimilarStates(previous, segment) {
				similarCount++
			}
			if line[0] == '\r' || getProgressPattern().MatchString(previous) {
				progressCount++
			}
		}
		previous = segment
	}
	return 2*min(similarCount, progressCount) >= pairCount
}

// areSimilarStates reports whether a and b have the same length or the same first word.
func areSimilarStates(a, b string) bool {
	return utf8.RuneCountInString(a) == utf8.RuneCountInString(b) || findFirstWord(a) == findFirstWord(b)
}

// findFirstWord returns the first run of letters in s, or "" if s has no letter.
func findFirstWord(s string) string {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return word
	}
	return ""
}
