package layout

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"skillmcp/internal/document/pdf/glyph"
)

// fragment is a sequence of adjacent glyphs on one baseline, from left to right, or a formatted table.
type fragment struct {
	Box
	glyphs         []Glyph
	baseline, size float32 // of the largest glyph
	order          int     // the index of the first glyph in drawing order
	maxCharacter   rune    // lets a search for a script skip the fragment
	table          string
}

func newFragment(glyphs []Glyph, order int) *fragment {
	base := &glyphs[0]
	left, right := base.X, base.X
	var maxCharacter rune
	for i := range glyphs {
		g := &glyphs[i]
		maxCharacter = max(maxCharacter, g.Character)
		if g.Size > 1.1*base.Size {
			base = g
		}
		if g.GetRight() > right {
			right = g.GetRight()
		}
	}
	return &fragment{
		Box:    Box{left, base.Y - 0.7*base.Size, right, base.Y + 0.1*base.Size},
		glyphs: slices.Clip(glyphs), baseline: base.Y, size: base.Size, order: order, maxCharacter: maxCharacter,
	}
}

// getText returns the characters of f in visual order, with no markup.
func (f *fragment) getText() string { return joinGlyphs(f.glyphs) }

func joinGlyphs(glyphs []Glyph) string {
	var text strings.Builder
	text.Grow(len(glyphs) * 5 / 4)
	for i := range glyphs {
		if glyphs[i].HasSpaceBefore && i > 0 {
			text.WriteByte(' ')
		}
		text.WriteRune(glyphs[i].Character)
		text.WriteString(glyphs[i].Suffix)
	}
	return text.String()
}

// splitAt returns the parts of f before and after x. A part is nil if it has no glyph.
func (f *fragment) splitAt(x float32) (before, after *fragment) {
	index := sort.Search(len(f.glyphs), func(i int) bool { return f.glyphs[i].GetCenterX() >= x })
	switch index {
	case 0:
		return nil, f
	case len(f.glyphs):
		return f, nil
	}
	return newFragment(f.glyphs[:index], f.order), newFragment(f.glyphs[index:], f.order+index)
}

// getDominantSize returns the font size of the median glyph of fragments.
func getDominantSize(fragments []*fragment) float32 {
	const defaultSize = 10
	sorted := slices.Clone(fragments)
	sortByKey(sorted, func(f *fragment) float32 { return f.size })
	remaining := countGlyphs(fragments)
	for _, f := range sorted {
		if remaining -= 2 * len(f.glyphs); remaining < 0 {
			return f.size
		}
	}
	return defaultSize
}

func countGlyphs(fragments []*fragment) (count int) {
	for _, f := range fragments {
		count += len(f.glyphs)
	}
	return count
}

func getBounds(fragments []*fragment) Box {
	bounds := fragments[0].Box
	for _, f := range fragments[1:] {
		bounds = bounds.unite(f.Box)
	}
	return bounds
}

func sortByBaseline(fragments []*fragment) {
	sortByKey(fragments, func(f *fragment) float32 { return f.baseline })
}

func sortByLeft(fragments []*fragment) {
	sortByKey(fragments, func(f *fragment) float32 { return f.Left })
}

// selectBaselines returns the fragments of l whose baselines are from top to bottom.
func (l *layer) selectBaselines(top, bottom float32) []*fragment {
	start := sort.Search(len(l.fragments), func(i int) bool { return l.fragments[i].baseline >= top })
	rest := l.fragments[start:]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].baseline > bottom })]
}

// buildFragments sets l.fragments from l.glyphs, and reports whether it omitted ruby.
func (l *layer) buildFragments() (hasRuby bool) {
	glyphs := glyph.RemoveLeaders(l.glyphs)
	if l.horizontalRules != nil {
		glyph.FlattenFractions(glyphs, l.removeFractionBar)
	}
	glyph.ShrinkDropCaps(glyphs)
	glyph.JoinPaddedLabels(glyphs)
	glyph.MarkCellStarts(glyphs)
	order := 0
	for _, run := range splitWhere(glyphs, func(_, i int) bool {
		return !isAdjacent(&glyphs[i-1], &glyphs[i]) && !continuesRun(&glyphs[i-1], &glyphs[i])
	}) {
		l.fragments = append(l.fragments, newFragment(run, order))
		order += len(run)
	}
	l.fragments = joinJustifiedWords(l.fragments, glyphs)
	sortByBaseline(l.fragments)
	hasRuby = l.removeRuby()
	runs := l.fragments
	l.fragments = nil
	for _, row := range splitWhere(runs, func(start, i int) bool { return runs[i].baseline-runs[start].baseline > 0.15*runs[i].size }) {
		sortByLeft(row)
		count := len(l.fragments)
		l.fragments = appendMergedRuns(l.fragments, resolveOverlaps(row))
		markRowSpaces(l.fragments[count:])
	}
	sortByBaseline(l.fragments)
	l.splitAroundScripts()
	return hasRuby
}

// splitAroundScripts divides each fragment of l that has a gap into which a superscript or subscript was drawn later.
func (l *layer) splitAroundScripts() {
	const maxScriptLength = 8
	var added []*fragment
	for _, script := range l.fragments {
		if len(script.glyphs) > maxScriptLength {
			continue
		}
		for _, f := range l.selectBaselines(script.baseline-0.6*script.size, script.baseline+0.9*script.size) {
			if f.Left >= script.Left || f.Right <= script.Right || f.size < 1.1*script.size {
				continue
			}
			if before, after := f.splitAt(script.getCenterX()); before != nil && after != nil && after.Left-before.Right > script.getWidth()/2 {
				before.baseline, after.baseline = f.baseline, f.baseline // This keeps l.fragments sorted.
				*f = *after
				added = append(added, before)
			}
		}
	}
	if added != nil {
		l.fragments = append(l.fragments, added...)
		sortByBaseline(l.fragments)
	}
}

// isAdjacent is the usual case of continuesRun, in a form that the compiler can inline.
func isAdjacent(last, next *Glyph) bool {
	gap := next.X - last.X - last.Advance
	return next.Y == last.Y && gap < glyph.MaxWordGap*last.Size && gap > -0.5*last.Advance && !next.IsCellStart && last.Character != '_'
}

// continuesRun reports whether next directly follows last, on its baseline or as a superscript or subscript.
func continuesRun(last, next *Glyph) bool {
	size, shift := last.Size, glyph.Abs(next.Y-last.Y)
	if next.Size > size {
		size = next.Size
	}
	gap := next.X - last.GetRight()
	if gap >= glyph.MaxWordGap*size || next.IsCellStart || endsBlank(last, next) {
		return false
	}
	if shift < 0.1*size {
		return next.X > last.X+0.3*last.Advance || last.Advance == 0 && next.X >= last.X
	}
	// A subscript and a superscript of one base start at about the same position.
	return shift < 0.55*size && gap > -0.3*size && gap < 0.4*size && min(last.Size, next.Size) > 0.35*size
}

// endsBlank reports whether last ends a line of underscores, over which a value may be drawn later.
func endsBlank(last, next *Glyph) bool {
	return last.Character == '_' && next.Character != '_' && next.HasSpaceBefore
}

// appendMergedRuns appends the fragments of row, which is sorted by Left, to fragments. It merges adjacent ones, which were not
// drawn in sequence or are the widely spaced letters of one word.
func appendMergedRuns(fragments, row []*fragment) []*fragment {
	const maxLetterGap = 1.25
	isSpacedHeading := countFunc(row, func(f *fragment) bool { return len(f.glyphs) == 1 && unicode.IsUpper(f.glyphs[0].Character) }) > len(row)/2
	isLetter := func(f *fragment) bool {
		return len(f.glyphs) == 1 && (isSpacedHeading || unicode.IsLetter(f.glyphs[0].Character))
	}
	for _, runs := range splitWhere(row, func(_, i int) bool {
		previous, next := row[i-1], row[i]
		gap := (next.Left - previous.Right) / min(previous.size, next.size)
		isClose := gap < glyph.MaxWordGap || gap < maxLetterGap && isLetter(previous) && isLetter(next)
		const minPhraseLength = 12
		if gap > 0.15 && min(len(previous.glyphs), len(next.glyphs), next.order-previous.order-len(previous.glyphs)) >= minPhraseLength {
			next.glyphs[0].IsCellStart = true // Other lines were drawn between the two phrases.
		}
		return !isClose || gap < -0.3 || next.glyphs[0].IsCellStart || endsBlank(&previous.glyphs[len(previous.glyphs)-1], &next.glyphs[0])
	}) {
		if len(runs) == 1 {
			fragments = append(fragments, runs[0])
			continue
		}
		glyphs := make([]Glyph, 0, countGlyphs(runs))
		order := runs[0].order
		for i, run := range runs {
			if i > 0 && run.order < runs[i-1].order { // The space was drawn before the run, but need not be on its left.
				run.glyphs[0].HasSpaceBefore = false
			}
			glyphs = append(glyphs, run.glyphs...)
			order = min(order, run.order)
		}
		fragments = append(fragments, newFragment(glyphs, order))
	}
	return fragments
}

// removeRuby removes the small kana directly above kanji from l.fragments, and reports whether there were any.
func (l *layer) removeRuby() bool {
	isRuby := map[*fragment]bool{}
	for _, f := range l.fragments {
		if slices.ContainsFunc(f.glyphs, func(g Glyph) bool { return !glyph.IsKana(g.Character) }) {
			continue
		}
		if text := f.getText(); text == "ふりがな" || text == "フリガナ" { // These are the labels of form fields.
			continue
		}
		for _, base := range l.selectBaselines(f.baseline+f.size, f.baseline+3.2*f.size) {
			if f.size > 0.66*base.size || base.baseline-f.baseline > 1.4*base.size || !base.overlapsHorizontally(f.Box) {
				continue
			}
			if slices.ContainsFunc(base.glyphs, func(g Glyph) bool { return glyph.IsHan(g.Character) && g.X < f.Right && g.GetRight() > f.Left }) {
				isRuby[f] = true
				// A long reading widens the gaps around its base.
				base.Left = min(base.Left, f.Left)
				base.Right = max(base.Right, f.Right)
			}
		}
	}
	l.fragments = slices.DeleteFunc(l.fragments, func(f *fragment) bool { return isRuby[f] })
	return len(isRuby) > 0
}
