package layout

import (
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/document/pdf/glyph"
)

// reorderLogically converts the tokens of a line from visual to logical order. isReversed is true if the paragraph runs from right
// to left. It inverts the Unicode bidirectional algorithm for text without explicit embeddings.
func reorderLogically(tokens []token, isReversed bool) {
	if isReversed {
		reverseRun(tokens)
		return
	}
	for start := 0; start < len(tokens); start++ {
		if !glyph.IsRightToLeft(tokens[start].character) {
			continue
		}
		end := start + 1
		for i := end; i < len(tokens) && !isLeftToRightLetter(tokens[i].character); i++ {
			if glyph.IsRightToLeft(tokens[i].character) {
				end = i + 1
			}
		}
		reverseRun(tokens[start:end])
		start = end - 1
	}
}

func isLeftToRightLetter(r rune) bool { return unicode.IsLetter(r) && !glyph.IsRightToLeft(r) }

// reverseRun reverses the right-to-left text tokens, except within its numbers and left-to-right phrases.
func reverseRun(tokens []token) {
	isEmbedded := make([]bool, len(tokens))
	for start := 0; start < len(tokens); start++ {
		if end := findEmbeddedEnd(tokens, start); end > start {
			slices.Reverse(tokens[start:end])
			for i := start; i < end; i++ {
				isEmbedded[len(tokens)-1-i] = true
			}
			start = end - 1
		}
	}
	slices.Reverse(tokens)
	// A PDF maps a mirrored bracket either to its character or to its shape, so the context decides.
	const openingBrackets, closingBrackets = "([{«", ")]}»"
	const mirrorPairs = "()([][{}{«»«"
	for i := range tokens {
		character := tokens[i].character
		followsSpace := i == 0 || tokens[i-1].isSpace()
		precedesWord := i+1 < len(tokens) && isAlphanumeric(tokens[i+1].character)
		if !isEmbedded[i] && (followsSpace && precedesWord && strings.ContainsRune(closingBrackets, character) ||
			!followsSpace && !precedesWord && strings.ContainsRune(openingBrackets, character)) {
			tokens[i].character, _ = glyph.LookUpPair(mirrorPairs, character)
		}
	}
}

// findEmbeddedEnd returns the end of the number or left-to-right phrase at index start of tokens, which are in visual order.
// It returns start if there is none.
func findEmbeddedEnd(tokens []token, start int) int {
	isDigitAt := func(i int) bool { return i < len(tokens) && unicode.IsDigit(tokens[i].character) }
	first := tokens[start].character
	if !isLeftToRightLetter(first) && !isDigitAt(start) && (!unicode.Is(unicode.Sc, first) && first != '#' || !isDigitAt(start+1)) {
		return start
	}
	end := start + 1
	hasLetter := isLeftToRightLetter(first)
	for i := end; i < len(tokens) && !glyph.IsRightToLeft(tokens[i].character); i++ {
		character := tokens[i].character
		switch {
		case isLeftToRightLetter(character):
			hasLetter = true
			end = i + 1
		case isDigitAt(i), i == end && isDigitAt(i-1) && (character == '%' || unicode.Is(unicode.Sc, character)):
			end = i + 1
		case !hasLetter && (!strings.ContainsRune(".,:/-+٫٬", character) || !isDigitAt(i+1)):
			return end
		}
	}
	return end
}
