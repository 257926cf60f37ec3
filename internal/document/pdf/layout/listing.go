package layout

import (
	"slices"
	"strings"

	"skillmcp/internal/document/pdf/glyph"
)

// fixedSpacing is the letter spacing, in advances, that is allowed for in a monospaced font. TeX pads the words of a listing.
const fixedSpacing = 0.4

// measureFixedAdvance returns the advance that the Latin glyphs of fragments share, or 0 if they differ.
// isCertain is true if they are the majority and include both a narrow and a wide character, which differ in any proportional font.
func measureFixedAdvance(fragments ...*fragment) (advance float32, isCertain bool) {
	var hasNarrow, hasWide bool
	otherCount := 0
	for _, f := range fragments {
		for i := range f.glyphs {
			g := &f.glyphs[i]
			if g.Character > '~' || g.Suffix != "" {
				otherCount++
				continue
			}
			if advance == 0 {
				advance = g.Advance
			}
			if glyph.Abs(g.Advance-advance) > 0.02*advance || g.IsInvisible {
				return 0, false
			}
			hasNarrow = hasNarrow || strings.ContainsRune("ijlI.,:;'|", g.Character)
			hasWide = hasWide || strings.ContainsRune("abcdeghkmnopqsuvwxyABCDEGHMNOPRSTUW", g.Character)
		}
	}
	return advance, hasNarrow && hasWide && 3*otherCount < countGlyphs(fragments)
}

// formatListing returns a code block for the first count of lines, which are in a monospaced font. cells contains the cells of
// each line. If text is "", those lines are not a listing, and no listing starts among them.
func (f *formatter) formatListing(lines []line, cells [][]line) (text string, count int) {
	const maxPitch = 4
	advance, _ := measureFixedAdvance(lines[0].fragments...)
	isMonospaced := false
	for ; advance > 0 && count < len(lines) && !lines[count].isTable(); count++ {
		lineAdvance, isCertain := measureFixedAdvance(lines[count].fragments...)
		if glyph.Abs(lineAdvance-advance) > 0.02*advance || count > 0 && getPitch(&lines[count-1], &lines[count]) > maxPitch {
			break
		}
		isMonospaced = isMonospaced || isCertain
	}
	if count < 2 || !isMonospaced {
		return "", count
	}
	lines = lines[:count]
	text = f.formatFixedLines(lines, advance)
	codeCount := countFunc([]byte(text), func(c byte) bool { return strings.IndexByte("{}[]=<>_#\\;", c) >= 0 })
	if 100*codeCount < len(text) { // The text may be from a typewriter or a line printer.
		recordCount := countFunc(cells[:count], func(row []line) bool { return len(row) > 1 && row[len(row)-1].isNumeric() })
		hasHyphenation := slices.ContainsFunc(lines[:count-1], func(l line) bool { return l.endsWithHyphenatedWord() })
		if recordCount >= 2 && 2*recordCount > count || recordCount >= 4 && 3*recordCount > count || hasHyphenation {
			return "", count
		}
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + text + "\n" + fence, count
}

// endsWithHyphenatedWord reports whether l ends with a lowercase letter and a hyphen.
func (l *line) endsWithHyphenatedWord() bool {
	word := l.getFirstWord(true)
	return len(word) > 2 && glyph.IsHyphen(word[len(word)-1].Character) && word[len(word)-2].Character >= 'a'
}

// formatFixedLines returns the text of lines with their indentation, gaps and blank lines, for characters of the given advance.
func (f *formatter) formatFixedLines(lines []line, advance float32) string {
	const maxSpaceCount = 200
	left := getBounds(listFragments(lines)).Left
	linePitch := getPitch(&lines[0], &lines[1])
	for i := 2; i < len(lines); i++ {
		linePitch = min(linePitch, getPitch(&lines[i-1], &lines[i]))
	}
	tokens := f.tokens[:0]
	for i := range lines {
		if i > 0 {
			tokens = append(tokens, token{character: '\n'})
			if getPitch(&lines[i-1], &lines[i]) > 1.5*linePitch {
				tokens = append(tokens, token{character: '\n'})
			}
		}
		right := left
		for _, part := range lines[i].fragments {
			for range min(int((part.Left-right)/advance+0.3), maxSpaceCount) {
				tokens = append(tokens, token{character: ' '})
			}
			glyph.MarkSpaces(part.glyphs, fixedSpacing*advance)
			single := newLine([]*fragment{part})
			tokens = appendLineTokens(tokens, &single, false)
			right = part.Right
		}
	}
	return f.formatTokens(tokens)
}
