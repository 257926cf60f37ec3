package layout

import (
	"slices"
	"strings"

	"skillmcp/internal/document/pdf/glyph"
)

// block is a paragraph, which has lines, or a formatted table or listing.
type block struct {
	lines []line
	text  string
}

// addLines appends the tables, listings and paragraphs of one column to f.blocks.
func (f *formatter) addLines(lines []line) {
	cells := make([][]line, len(lines))
	for i := range lines {
		if !lines[i].isTable() {
			cells[i] = lines[i].splitCells()
		}
	}
	bounds := getBounds(listFragments(lines))
	start := 0 // of the lines that are not yet in a block
	var listingEnd, tableEnd int
	for i := 0; i < len(lines); {
		text, count := lines[i].fragments[0].table, 1
		if text == "" && i >= listingEnd {
			text, count = f.formatListing(lines[i:], cells[i:])
			listingEnd = i + count
		}
		if text == "" && i >= tableEnd {
			text, count = f.formatUnruledTable(lines[i:], cells[i:])
			tableEnd = i + count
		}
		if text == "" {
			i++
			continue
		}
		f.addParagraphs(lines[start:i], bounds)
		f.blocks = append(f.blocks, block{text: text})
		i += count
		start = i
	}
	f.addParagraphs(lines[start:], bounds)
}

// addParagraphs divides lines, which are in the column at bounds, into paragraphs and appends them to f.blocks.
func (f *formatter) addParagraphs(lines []line, bounds Box) {
	const maxPitch = 2.3
	lines = separateTextBoxes(lines)
	pitches := []float32{maxPitch}
	for i := 1; i < len(lines); i++ {
		if pitch := getPitch(&lines[i-1], &lines[i]); pitch > 0.9 {
			pitches = append(pitches, pitch)
		}
	}
	slices.Sort(pitches)
	linePitch := pitches[(len(pitches)-1)/4]
	for _, paragraph := range splitWhere(lines, func(_, i int) bool {
		previous, next := &lines[i-1], &lines[i]
		indent := (next.Left - previous.Left) / next.size
		pitch := getPitch(previous, next)
		mayEnd := previous.getWidth() < bounds.getWidth()-2*next.size && endsSentence(previous.getLastGlyph().Character)
		return pitch > 1.2*linePitch+0.05 || pitch < -0.5 || mayEnd && (pitch > 1.9 || indent > 0.8 && indent < 4) ||
			!previous.expand(5*next.size, 0).overlapsHorizontally(next.Box) ||
			glyph.Abs(previous.size-next.size) > 0.14*next.size && !next.getFirstGlyph().IsInvisible && !next.startsLowercase()
	}) {
		markWrappedLines(paragraph, bounds, false)
		if last := len(f.blocks) - 1; last >= 0 && continuesParagraph(f.blocks[last].lines, &paragraph[0]) {
			f.blocks[last].lines[len(f.blocks[last].lines)-1].isWrapped = true
			f.blocks[last].lines = append(f.blocks[last].lines, paragraph...)
		} else {
			f.blocks = append(f.blocks, block{lines: paragraph})
		}
	}
}

// getPitch returns the distance between the baselines of previous and next, in ems.
func getPitch(previous, next *line) float32 {
	return (next.baseline - previous.baseline) / min(previous.size, next.size)
}

func endsSentence(r rune) bool { return strings.ContainsRune(".!?:。！？」", r) }

// continuesParagraph reports whether next, the first line of a column, continues a sentence of paragraph, the last of the previous column.
func continuesParagraph(paragraph []line, next *line) bool {
	if len(paragraph) < 2 {
		return false
	}
	last := &paragraph[len(paragraph)-1]
	character := last.getLastGlyph().Character
	isFull := paragraph[len(paragraph)-2].isWrapped && glyph.Abs(last.Right-paragraph[len(paragraph)-2].Right) < last.size/2
	continuesWord := next.startsLowercase() && glyph.IsHyphen(character)
	continuesSentence := isFull && !endsSentence(character) && (next.startsLowercase() || glyph.IsUnspaced(character))
	return glyph.Abs(last.size-next.size) < 0.1*last.size && next.baseline < last.baseline && (continuesWord || continuesSentence)
}

// markWrappedLines sets isWrapped on each line after which the first word of the next line would not have fit.
// column is the area that is available to lines. If isCell, lines may be narrow.
func markWrappedLines(lines []line, column Box, isCell bool) {
	if len(lines) < 2 {
		return
	}
	fragments := listFragments(lines)
	bounds := getBounds(fragments)
	if isCell {
		bounds = column
	}
	width := bounds.getWidth() / lines[0].size
	fillsColumn := bounds.getWidth() > 0.8*column.getWidth()
	fullCount := countFunc(lines, func(l line) bool { return bounds.Right-l.Right < 0.1*l.size })
	isJustified := width > 18 && fullCount > max(1, len(lines)/2)
	isProse := 3*countFunc(lines, func(l line) bool { return l.startsLowercase() }) >= len(lines)
	isParagraph := isProse && len(lines) > 3 && len(fragments) == len(lines)
	hasPunctuation := slices.ContainsFunc(fragments, func(f *fragment) bool {
		return f.maxCharacter >= '、' && glyph.ContainsCharacter(f.glyphs, func(r rune) bool { return r == '。' || r == '、' || r == '，' })
	})
	for i := range len(lines) - 1 {
		l, next := &lines[i], &lines[i+1]
		isReversed := isMostlyRightToLeft(l.fragments) && isMostlyRightToLeft(next.fragments)
		word := next.getFirstWord(isReversed)
		last, first := l.getLastGlyph().Character, word[0].Character
		slack, needed := bounds.Right-l.Right, word[len(word)-1].GetRight()-word[0].X+l.size
		if isReversed {
			slack = l.Left - bounds.Left
		}
		var isWide, isContinued bool
		if glyph.WrapsWithoutSpace(last) || glyph.WrapsWithoutSpace(first) {
			// A punctuation mark moves to the next line together with the character before it.
			needed = min(needed+0.5*l.size, 8*l.size)
			hasNoFullStop := glyph.WrapsWithoutSpace(last) && glyph.WrapsWithoutSpace(first) && !glyph.IsUnspaced(first) // as in Thai
			isWide = width > 30 || width > 8 && (fillsColumn || hasNoFullStop) || hasPunctuation
			isContinued = !next.startsWithNumberLabel() && (!l.startsWithFieldLabel() || !next.startsWithFieldLabel())
		} else {
			isWide = (width > 18 || fillsColumn || width > 12 && isParagraph && !l.fragments[0].hasOperator()) &&
				(isReversed || isJustified && isProse && len(l.fragments) == 1 && slack < 0.1*l.size || l.isSentence())
			isCaseless := isReversed || first > 0x900
			isContinued = next.startsLowercase() || i > 0 && lines[i-1].isWrapped || isJustified && slack < 0.1*l.size ||
				(isProse || isCaseless) && !endsSentence(last)
		}
		l.isWrapped = slack < needed && (isWide || isCell) && isContinued && !next.startsWithListMarker() && (!l.hasWideGap() || l.hasHangingLabel(next))
	}
}

// isSentence reports whether l has several words and no character that is typical of a command or of source code.
func (l *line) isSentence() bool {
	wordCount := 0
	for _, f := range l.fragments {
		wordCount++
		for i := range f.glyphs {
			switch g := &f.glyphs[i]; {
			case g.Character == '{' || g.Character == '}' || g.Character == '\\' || g.Character == '_' || g.Character == '|':
				return false
			case g.HasSpaceBefore && i > 0:
				wordCount++
			}
		}
	}
	return wordCount >= 4
}

// hasWideGap reports whether l has a gap that justification does not explain.
func (l *line) hasWideGap() bool {
	for i := 1; i < len(l.fragments); i++ {
		if l.fragments[i].Left-l.fragments[i-1].Right > 3*l.size {
			return true
		}
	}
	return false
}

// hasHangingLabel reports whether l is a short label and then text that is aligned with next.
func (l *line) hasHangingLabel(next *line) bool {
	return len(l.fragments) == 2 && len(next.fragments) == 1 && l.fragments[0].isLabelOrValue() && glyph.Abs(l.fragments[1].Left-next.Left) < 0.2*l.size
}

// formatBlocks returns the text of each block of f. A short paragraph in large type is a heading.
func (f *formatter) formatBlocks() []string {
	const maxHeadingLines, maxHeadingBytes = 3, 200
	const maxHeadingGlyphs = 400 // A size with more glyphs is that of the body, on a page that is mostly footnotes.
	glyphCounts := map[float32]int{}
	for _, part := range f.layers[0].fragments {
		glyphCounts[part.size] += len(part.glyphs)
	}
	texts := make([]string, len(f.blocks))
	for i, b := range f.blocks {
		if b.lines == nil {
			texts[i] = b.text
			continue
		}
		texts[i] = f.formatLines(b.lines, '\n')
		first := &b.lines[0]
		isLarge := first.size > 1.15*f.bodySize && glyphCounts[first.size] < maxHeadingGlyphs && !first.getFirstGlyph().IsInvisible
		isShort := len(b.lines) <= maxHeadingLines && len(texts[i]) <= maxHeadingBytes
		if isLarge && isShort && countGlyphs(first.fragments) > 1 &&
			!first.isNumeric() && !glyph.IsBullet(first.getFirstGlyph().Character) && !first.hasWideGap() {
			markWrappedLines(b.lines, getBounds(listFragments(b.lines)), true)
			texts[i] = "## " + f.formatLines(b.lines, ' ')
		}
	}
	return texts
}
