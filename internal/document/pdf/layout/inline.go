package layout

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"skillmcp/internal/document/pdf/glyph"
)

// token is a cluster or a white-space character of the output.
type token struct {
	character rune
	style     glyph.Style
	suffix    string
}

// tokenBuffers contains the *[]token that pages reuse.
var tokenBuffers = sync.Pool{New: func() any { return new([]token) }}

func (t *token) isSpace() bool { return t.character == ' ' && t.suffix == "" || t.character == '\n' }

// formatLines returns the Markdown of lines. separator follows each line that is not wrapped.
func (f *formatter) formatLines(lines []line, separator rune) string {
	return f.formatTokens(f.buildTokens(lines, separator))
}

// formatPlainText returns the text of fragments on one line, with no markup.
func (f *formatter) formatPlainText(fragments []*fragment) string {
	return string(appendCharacters(nil, f.buildTokens(groupLines(fragments), ' ')))
}

// buildTokens returns the tokens of lines in logical order. The result is valid until the next call.
func (f *formatter) buildTokens(lines []line, separator rune) []token {
	isReversed := isMostlyRightToLeft(listFragments(lines))
	tokens := f.tokens[:0]
	for i := range lines {
		end := len(tokens)
		if i == 0 {
			tokens = appendLineTokens(tokens, &lines[i], isReversed)
			continue
		}
		tokens = appendLineTokens(append(tokens, token{character: separator}), &lines[i], isReversed)
		before, after := tokens[end-1].character, tokens[end+1].character
		isWrapped := lines[i-1].isWrapped
		switch {
		case isDividedCode(tokens, end) && !lines[i].startsWithListMarker(), isWrapped && endsWithSign(lines, i):
			tokens = slices.Delete(tokens, end, end+1)
		case glyph.IsHyphen(before) && end > 1 && !tokens[end-2].isSpace() && !lines[i].startsWithListMarker():
			tokens = f.joinHyphenatedWord(tokens, end, isWrapped)
		case isWrapped && (glyph.IsUnspaced(before) || glyph.IsUnspaced(after) || glyph.WrapsWithoutSpace(before) && glyph.WrapsWithoutSpace(after)),
			before == '/' && tokens[end-1].style.LinkNumber != 0 && tokens[end-1].style == tokens[end+1].style:
			tokens = slices.Delete(tokens, end, end+1)
		case isWrapped:
			tokens[end].character = ' '
		}
	}
	f.tokens = tokens
	return tokens
}

// appendLineTokens appends the tokens of l in logical order. isReversed is true if its paragraph runs from right to left.
func appendLineTokens(tokens []token, l *line, isReversed bool) []token {
	start := len(tokens)
	needsReordering := false
	var previous *Glyph
	var baseline, size float32 // of the last glyph that is not a superscript or subscript
	for _, part := range l.fragments {
		if previous == nil || part.Left-previous.GetRight() > 0.3*size || part.size > 0.9*size {
			baseline, size = part.baseline, part.size
		}
		for i := range part.glyphs {
			g := &part.glyphs[i]
			if i > 0 && g.HasSpaceBefore || i == 0 && previous != nil && glyph.IsWordBoundary(previous, g, 0) {
				tokens = append(tokens, token{character: ' '})
			}
			tokens = append(tokens, token{})
			t := &tokens[len(tokens)-1]
			t.character, t.style, t.suffix = g.Character, g.Style, g.Suffix
			if g.Y != baseline {
				t.style.Script = getScriptPosition(g, baseline, size)
			}
			if t.style.Script == glyph.OnBaseline && g.Size > 0.85*part.size {
				baseline, size = g.Y, g.Size
			}
			previous = g
		}
		needsReordering = needsReordering || part.maxCharacter > unicode.MaxLatin1 && glyph.ContainsCharacter(part.glyphs, glyph.IsRightToLeft)
	}
	if needsReordering {
		endsInLatin := slices.ContainsFunc(tokens[max(start, len(tokens)-2):], func(t token) bool { return isLeftToRightLetter(t.character) })
		isLatinSentence := isLeftToRightLetter(tokens[start].character) && endsInLatin
		reorderLogically(tokens[start:], isReversed && !isLatinSentence || isMostlyRightToLeft(l.fragments))
	}
	return tokens
}

// getScriptPosition returns the position of g relative to text of the given baseline and size.
func getScriptPosition(g *Glyph, baseline, size float32) glyph.ScriptPosition {
	rise := baseline - g.Y
	isSmaller := g.Size < 0.92*size
	switch {
	case glyph.Abs(rise) < 0.07*size || g.IsInvisible || g.IsField || g.IsVertical || isGraphicBullet(g.Character):
		return glyph.OnBaseline
	case rise > 0.17*size && isSmaller, rise > 0.25*size && unicode.IsDigit(g.Character):
		return glyph.Superscript
	case rise < 0 && isSmaller:
		return glyph.Subscript
	}
	return glyph.OnBaseline
}

// isGraphicBullet reports whether r is a bullet that is never part of a superscript.
func isGraphicBullet(r rune) bool { return r > '~' && r != '–' && r != '※' && glyph.IsBullet(r) }

// formatTokens returns the Markdown of tokens.
func (f *formatter) formatTokens(tokens []token) string {
	output := make([]byte, 0, len(tokens)+len(tokens)/8)
	plainCount := 0
	for plainCount < len(tokens) && tokens[plainCount].style == (glyph.Style{}) {
		plainCount++
	}
	if plainCount == len(tokens) {
		return string(appendCharacters(output, tokens))
	}
	for i := 1; i+1 < len(tokens); i++ { // A space has the properties that both of its neighbors have.
		if t := &tokens[i]; t.isSpace() && tokens[i-1].style != (glyph.Style{}) {
			before, after := tokens[i-1].style, tokens[i+1].style
			t.style.IsDeleted = before.IsDeleted && after.IsDeleted
			if before.LinkNumber == after.LinkNumber {
				t.style.LinkNumber = before.LinkNumber
			}
			if before == after && t.character == ' ' {
				t.style = before
			}
		}
	}
	for _, run := range splitWhere(tokens, func(start, i int) bool { return tokens[i].style.LinkNumber != tokens[start].style.LinkNumber }) {
		if run[0].style.LinkNumber == 0 {
			output = appendStyledText(output, run)
			continue
		}
		target := strings.NewReplacer(" ", "%20", "\n", "", "\r", "").Replace(f.annotations[run[0].style.LinkNumber-1].Text)
		label := strings.ReplaceAll(string(appendStyledText(nil, run)), "\n", " ")
		if compact := strings.ReplaceAll(label, " ", ""); target == compact || target == compact+"/" || target == "mailto:"+compact {
			output = append(output, compact...)
		} else {
			output = append(output, "["+label+"]("+target+")"...)
		}
	}
	return string(output)
}

// appendStyledText appends tokens with the markup for deletions, superscripts and subscripts.
func appendStyledText(output []byte, tokens []token) []byte {
	for _, span := range splitWhere(tokens, func(start, i int) bool { return tokens[i].style.IsDeleted != tokens[start].style.IsDeleted }) {
		delimiter := ""
		if span[0].style.IsDeleted {
			delimiter = "~~"
		}
		output = append(output, delimiter...)
		runs := splitWhere(span, func(start, i int) bool { return span[i].style.Script != span[start].style.Script })
		for i, run := range runs {
			var next rune
			if i+1 < len(runs) {
				next = runs[i+1][0].character
			}
			output = appendScript(output, run, next)
		}
		output = append(output, delimiter...)
	}
	return output
}

// appendScript appends run, whose tokens have one script position. next is the character after it, or 0.
func appendScript(output []byte, run []token, next rune) []byte {
	if run[0].style.Script == glyph.OnBaseline {
		return appendCharacters(output, run)
	}
	text := string(appendCharacters(nil, run))
	previous, _ := utf8.DecodeLastRune(output)
	isOrdinal := unicode.IsDigit(previous) && slices.Contains([]string{"st", "nd", "rd", "th", "er", "ère", "ème"}, text)
	// A formula such as CO2 stays one word for search.
	isFormula := run[0].style.Script == glyph.Subscript && unicode.IsLetter(previous) && strings.Trim(text, "0123456789") == ""
	if isOrdinal || isFormula || !strings.ContainsFunc(text, isAlphanumeric) {
		return append(output, text...)
	}
	if isAlphanumeric(next) || strings.ContainsFunc(strings.TrimLeft(text, "-−+"), func(r rune) bool { return !isAlphanumeric(r) }) {
		text = "(" + text + ")"
	}
	if run[0].style.Script == glyph.Superscript {
		return append(output, "^"+text...)
	}
	return append(output, "_"+text...)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func appendCharacters(output []byte, tokens []token) []byte {
	for i := range tokens {
		character := tokens[i].character
		if character == glyph.SoftHyphen { // The glyph is visible, and was not at a line break.
			character = '-'
		}
		output = utf8.AppendRune(output, character)
		if tokens[i].suffix != "" {
			output = append(output, tokens[i].suffix...)
		}
	}
	return output
}
