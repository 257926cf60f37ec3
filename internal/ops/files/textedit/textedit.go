// Package textedit replaces exact text in the content of a file, and describes the change or the mismatch. Start at [Apply].
package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/text"
)

// maxReplacements bounds the memory of one edit.
const maxReplacements = 500_000

// Edit replaces OldText with NewText. Every line ending in OldText matches CRLF, LF and CR.
type Edit struct {
	OldText, NewText string
	// ReplacesAll allows more than one match.
	ReplacesAll bool
	// Encoding is the label for [text.DecodeAs].
	Encoding string
	// MaxSize is the maximum size of the resulting text in bytes.
	MaxSize int
}

// Result is the outcome of an [Edit].
type Result struct {
	Data       []byte
	MatchCount int
	// Excerpt contains the changed lines, with line numbers and context.
	Excerpt string
}

// Apply returns data, the content of a file, after edit. The bytes outside the changed text stay identical.
func Apply(data []byte, edit Edit) (Result, error) {
	oldText := text.NormalizeLineEndings(edit.OldText)
	newText := text.NormalizeLineEndings(edit.NewText)
	switch {
	case strings.ContainsRune(newText, 0):
		return Result{}, errors.New("new_text contains U+0000, which would make the file binary; remove that character")
	case oldText == "":
		return Result{}, errors.New("old_text is empty; to create a file or append to one, use write_file")
	case oldText == newText:
		return Result{}, errors.New("new_text equals old_text, except for any line endings, which edit_file keeps; pass the changed text")
	}
	file, err := text.DecodeAs(data, edit.Encoding)
	if err != nil {
		return Result{}, err
	}
	content := text.NormalizeLineEndings(file.Text)
	firstOffset := strings.Index(content, oldText)
	matchCount := strings.Count(content, oldText)
	switch {
	case matchCount == 0:
		return Result{}, explainMismatch(content, oldText, newText)
	case !edit.ReplacesAll && strings.Contains(content[firstOffset+1:], oldText):
		return Result{}, explainAmbiguity(content, oldText)
	case matchCount > maxReplacements:
		return Result{}, fmt.Errorf("old_text has %d matches, which is over the limit of %d; use a script", matchCount, maxReplacements)
	case len(content)+matchCount*(len(newText)-len(oldText)) > edit.MaxSize:
		return Result{}, fmt.Errorf("the result would be over the limit of %s; use a script", text.FormatSize(int64(edit.MaxSize)))
	}
	replacements := listReplacements(content, oldText, newText)
	data, err = file.EncodeReplacements(restoreLineEndings(file.Text, replacements))
	if err != nil {
		return Result{}, err
	}
	return Result{Data: data, MatchCount: matchCount, Excerpt: formatChanges(content, replacements)}, nil
}

// listReplacements returns a replacement for each non-overlapping match of oldText in content. It omits the prefix and the suffix
// that oldText and newText share, so that text that is passed only as context keeps its bytes.
func listReplacements(content, oldText, newText string) (replacements []text.Replacement) {
	prefixLength := measureCommonPrefix(oldText, newText)
	suffixLength := measureCommonSuffix(oldText[prefixLength:], newText[prefixLength:])
	insertedText := newText[prefixLength : len(newText)-suffixLength]
	for offset := 0; ; {
		index := strings.Index(content[offset:], oldText)
		if index < 0 {
			return replacements
		}
		start := offset + index
		offset = start + len(oldText)
		replacements = append(replacements, text.Replacement{Start: start + prefixLength, End: offset - suffixLength, Text: insertedText})
	}
}

// measureCommonPrefix returns the length in bytes of the characters with which both a and b start.
func measureCommonPrefix(a, b string) (length int) {
	for length < len(a) {
		_, size := utf8.DecodeRuneInString(a[length:])
		if !strings.HasPrefix(b[length:], a[length:length+size]) {
			break
		}
		length += size
	}
	return length
}

// measureCommonSuffix returns the length in bytes of the characters with which both a and b end.
func measureCommonSuffix(a, b string) (length int) {
	for length < len(a) {
		end := len(a) - length
		_, size := utf8.DecodeLastRuneInString(a[:end])
		if !strings.HasSuffix(b[:len(b)-length], a[end-size:end]) {
			break
		}
		length += size
	}
	return length
}

// restoreLineEndings converts replacements, which apply to original with normalized line endings, so that they apply to original.
// The new lines take the endings of the lines that they replace, in order. Additional lines take the ending of the last such line.
func restoreLineEndings(original string, replacements []text.Replacement) []text.Replacement {
	restored := make([]text.Replacement, len(replacements))
	cursor := lineCursor{original: original, ending: "\n"}
	cursor.startLine(0)
	for i, replacement := range replacements {
		start := cursor.advanceTo(replacement.Start)
		var inserted strings.Builder
		for line := range strings.Lines(replacement.Text) {
			line, hasEnding := strings.CutSuffix(line, "\n")
			inserted.WriteString(line)
			if hasEnding {
				inserted.WriteString(cursor.ending)
				cursor.advanceTo(min(cursor.getNextLineOffset(), replacement.End))
			}
		}
		restored[i] = text.Replacement{Start: start, End: cursor.advanceTo(replacement.End), Text: inserted.String()}
	}
	return restored
}

// lineCursor maps increasing offsets in the normalized text to offsets in original.
type lineCursor struct {
	original string
	// ending is the ending of the current line, or of the previous line if the current line has none.
	ending string
	// lineEnd is the offset in original of the end of the current line.
	lineEnd int
	// crlfCount is the number of CRLFs before the current line.
	crlfCount int
}

func (c *lineCursor) startLine(start int) {
	length, ending := text.FindLineEnding(c.original[start:])
	c.lineEnd = start + length
	c.ending = cmp.Or(ending, c.ending)
}

// getNextLineOffset returns the offset of the next line in the normalized text.
func (c *lineCursor) getNextLineOffset() int { return c.lineEnd - c.crlfCount + 1 }

// advanceTo moves c to the line that contains normalizedOffset, and returns the corresponding offset in c.original.
func (c *lineCursor) advanceTo(normalizedOffset int) int {
	for normalizedOffset >= c.getNextLineOffset() {
		c.crlfCount += len(c.ending) - 1
		c.startLine(c.lineEnd + len(c.ending))
	}
	return normalizedOffset + c.crlfCount
}
