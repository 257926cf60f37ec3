package layout

import (
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/document/pdf/glyph"
	"skillmcp/internal/document/pdf/wordbreak"
)

// joinHyphenatedWord removes the line break at index end of tokens, which follows a hyphen. It also removes the hyphen
// if it only divides a word.
func (f *formatter) joinHyphenatedWord(tokens []token, end int, isWrapped bool) []token {
	isLetter := func(t token) bool { return unicode.IsLetter(t.character) }
	start, stop := end-1, end+1
	for start > 0 && end-start < maxWordLength && isLetter(tokens[start-1]) {
		start--
	}
	for stop < len(tokens) && isLetter(tokens[stop]) {
		stop++
	}
	head, tail := string(appendCharacters(nil, tokens[start:end-1])), string(appendCharacters(nil, tokens[end+1:stop]))
	isInCompound := start > 0 && glyph.IsHyphen(tokens[start-1].character) || stop+1 < len(tokens) && glyph.IsHyphen(tokens[stop].character)
	isInURL := start > 0 && strings.ContainsRune("/._@", tokens[start-1].character)
	switch {
	case head == "" || tail == "":
		if !isWrapped && !unicode.IsDigit(tokens[end-2].character) && head == "" {
			return tokens
		}
	case tokens[end-1].character == glyph.SoftHyphen && !f.getWords()[strings.ToLower(head+"-"+tail)]:
		return slices.Delete(tokens, end-1, end+1)
	case f.getWords().IsSuspendedHyphen(head, tail):
		tokens[end].character = ' '
		return tokens
	case !isInURL && f.getWords().IsDividedWord(head, tail, isInCompound):
		return slices.Delete(tokens, end-1, end+1)
	}
	return slices.Delete(tokens, end, end+1)
}

const maxWordLength = 64

// getWords returns the vocabulary of the page.
func (f *formatter) getWords() wordbreak.Vocabulary {
	if f.words == nil {
		f.words = wordbreak.Vocabulary{}
		for _, part := range f.layers[0].fragments {
			f.words.AddLine(part.getText())
		}
	}
	return f.words
}

// isDividedCode reports whether the line break at index end of tokens is inside a URL, a number or a range.
func isDividedCode(tokens []token, end int) bool {
	const maxCodeLength = 300
	if unicode.IsLetter(tokens[end-1].character) {
		return false
	}
	start, stop := end, end+1
	for start > 0 && end-start < maxCodeLength && !tokens[start-1].isSpace() && !glyph.IsUnspaced(tokens[start-1].character) {
		start--
	}
	for stop < len(tokens) && !tokens[stop].isSpace() && !glyph.IsUnspaced(tokens[stop].character) {
		stop++
	}
	return wordbreak.IsDividedCode(string(appendCharacters(nil, tokens[start:end])), string(appendCharacters(nil, tokens[end+1:stop])))
}

// endsWithSign reports whether the line before index ends with the sign of a number that starts the line at index.
// A dash differs from a sign only by the space after it, so the PDF must draw the spaces at the ends of its lines.
func endsWithSign(lines []line, index int) bool {
	const maxDistance = 8
	first := lines[index].getFirstGlyph()
	return glyph.IsHyphen(lines[index-1].getLastGlyph().Character) && unicode.IsDigit(first.Character) && !first.HasSpaceBefore &&
		slices.ContainsFunc(lines[max(1, index-maxDistance):min(len(lines), index+maxDistance)], func(l line) bool { return l.getFirstGlyph().HasSpaceBefore })
}
