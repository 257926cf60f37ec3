package textedit

import (
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/pathmatch"
	"skillmcp/internal/text"
)

const (
	maxListedMatches = 20
	// minPartialMatch is the minimum length in bytes of a partial match that is reported.
	minPartialMatch = 6
	// maxQuotedBytes limits the quoted text at the first difference.
	maxQuotedBytes = 30
	// foldChunkSize is the number of bytes that findSourceOffset folds at once.
	foldChunkSize = 4096
)

// explainAmbiguity returns an error that lists the positions of oldText in content, including those of overlapping matches.
func explainAmbiguity(content, oldText string) error {
	var positions []string
	count := strings.Count(content, oldText)
	for offset := 0; len(positions) < maxListedMatches; offset++ {
		index := strings.Index(content[offset:], oldText)
		if index < 0 {
			break
		}
		offset += index
		line, column := findPosition(content, offset)
		position := strconv.Itoa(line)
		if sharesLine(content, oldText, offset) {
			position += fmt.Sprintf(" (column %d)", column)
		}
		positions = append(positions, position)
	}
	list := strings.Join(positions, ", ")
	if count > len(positions) {
		list += fmt.Sprintf(" and %d more", count-len(positions))
	}
	return fmt.Errorf("old_text has %d matches, at lines %s; add surrounding text to select one, or set replace_all",
		max(count, len(positions)), list)
}

// sharesLine reports whether another match of oldText starts on the line of the match at offset.
func sharesLine(content, oldText string, offset int) bool {
	lineStart := strings.LastIndexByte(content[:offset], '\n') + 1
	nextIndex := strings.Index(content[offset+1:], oldText)
	return lineStart+strings.Index(content[lineStart:], oldText) < offset ||
		nextIndex >= 0 && !strings.Contains(content[offset:offset+1+nextIndex], "\n")
}

// A folding removes one kind of difference between two texts.
type folding struct {
	difference string
	fold       func(string) string
}

// foldings is sorted from the most specific to the least specific.
var foldings = []folding{
	{"white space", removeWhitespace},
	{"Unicode normalization", norm.NFD.String},
	{"typography (quotes, dashes, character width or invisible characters)", pathmatch.FoldTypography},
	{"letter case", strings.ToLower},
	{"white space, typography or letter case", func(s string) string { return removeWhitespace(pathmatch.FoldTypographyAndCase(s)) }},
}

func removeWhitespace(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, s)
}

// explainMismatch returns an error that shows the text in content that is nearest to oldText, which content does not contain.
func explainMismatch(content, oldText, newText string) error {
	message := "old_text was not found"
	if index := strings.Index(content, newText); index >= 0 && len(newText) >= minPartialMatch && !strings.Contains(oldText, newText) {
		line, _ := findPosition(content, index)
		message += fmt.Sprintf(", but line %d already has new_text", line)
	}
	nearest, description := findNearestText(content, oldText)
	if description == "" {
		return errors.New(message + "; read the file, and copy the text exactly")
	}
	return fmt.Errorf("%s. %s. Copy the text exactly, without the line numbers:\n%s", message, description, formatExcerpt(content, nearest))
}

// findNearestText returns the span of content that is most similar to oldText, and a description of the difference.
// The description is empty if no text is similar.
func findNearestText(content, oldText string) (nearest span, description string) {
	for _, f := range foldings {
		folded := f.fold(oldText)
		index := strings.Index(f.fold(content), folded)
		if index < 0 || folded == "" {
			continue
		}
		nearest = span{f.findSourceOffset(content, index), f.findSourceOffset(content, index+len(folded))}
		line, _ := findPosition(content, nearest.start)
		description = fmt.Sprintf("The text at line %d differs only in %s", line, f.difference)
		return nearest, description + quoteFirstDifference(content[nearest.start:], oldText)
	}
	prefixLength := sort.Search(len(oldText), func(n int) bool { return !strings.Contains(content, oldText[:n+1]) })
	suffixLength := sort.Search(len(oldText), func(n int) bool { return !strings.Contains(content, oldText[len(oldText)-n-1:]) })
	if max(prefixLength, suffixLength) < minPartialMatch {
		return span{}, ""
	}
	start := strings.Index(content, oldText[:prefixLength])
	difference := quoteFirstDifference(content[start:], oldText)
	if suffixLength > prefixLength {
		start = strings.Index(content, oldText[len(oldText)-suffixLength:]) + suffixLength - len(oldText)
		difference = ""
	}
	nearest = span{text.FindRuneStart(content, max(0, start)), text.FindRuneStart(content, min(len(content), start+len(oldText)))}
	line, _ := findPosition(content, nearest.start)
	return nearest, fmt.Sprintf("The nearest text is at line %d%s", line, difference)
}

// quoteFirstDifference returns a clause that quotes actual and oldText from their first difference. The quotes escape non-ASCII
// characters, because the difference may be invisible.
func quoteFirstDifference(actual, oldText string) string {
	actual = strings.TrimLeftFunc(actual, unicode.IsSpace)
	oldText = strings.TrimLeftFunc(oldText, unicode.IsSpace)
	offset := measureCommonPrefix(oldText, actual)
	if offset == len(oldText) {
		return ", before the text"
	}
	quote := func(s string) string {
		return strconv.QuoteToASCII(s[offset:text.FindRuneStart(s, min(len(s), offset+maxQuotedBytes))])
	}
	return fmt.Sprintf(": the file has %s where old_text has %s", quote(actual), quote(oldText))
}

// findSourceOffset returns the offset in content of the text that is at foldedOffset in f.fold(content).
func (f folding) findSourceOffset(content string, foldedOffset int) (offset int) {
	for _, step := range []int{foldChunkSize, 0} {
		for offset < len(content) {
			end := text.FindRuneStart(content, min(len(content), offset+step))
			end += norm.NFKC.NextBoundaryInString(content[end:], true)
			length := len(f.fold(content[offset:end]))
			if length > foldedOffset {
				break
			}
			foldedOffset -= length
			offset = end
		}
	}
	return offset
}
