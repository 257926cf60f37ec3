package layout

import (
	"math"
	"slices"

	"skillmcp/internal/document/pdf/glyph"
)

// These constants limit the search for columns, so that its cost is proportional to the number of fragments.
const maxRegionDepth, maxGutterCandidates = 24, 24

// band contains the fragments between two horizontal strips of white space, sorted by Left.
type band struct {
	Box
	fragments []*fragment
}

// gutter is a vertical strip of white space through the bands from index start up to index end.
type gutter struct {
	left, right float32
	start, end  int
}

// addRegion appends the blocks of fragments to f.blocks in reading order. depth is the number of enclosing regions.
func (f *formatter) addRegion(fragments []*fragment, depth int) {
	if len(fragments) == 0 {
		return
	}
	bands := groupBands(fragments)
	size := getDominantSize(fragments)
	var gutters []gutter
	if depth < maxRegionDepth {
		gutters = findGutters(bands, glyph.MaxWordGap*size)
	}
	for _, candidate := range gutters {
		g, isFound := f.findColumnSection(bands, trimGutter(bands, candidate, size))
		if !isFound {
			continue
		}
		first, second := g.splitSides(bands)
		if isMostlyRightToLeft(fragments) {
			first, second = second, first
		}
		for _, part := range [][]*fragment{joinBands(bands[:g.start]), first, second, joinBands(bands[g.end:])} {
			f.addRegion(part, depth+1)
		}
		return
	}
	f.addLines(groupLines(fragments))
}

func groupBands(fragments []*fragment) (bands []band) {
	sortByKey(fragments, func(f *fragment) float32 { return f.Top })
	bottom := fragments[0].Bottom
	for _, part := range splitWhere(fragments, func(_, i int) bool {
		bottom = max(bottom, fragments[i-1].Bottom)
		return fragments[i].Top >= bottom
	}) {
		sortByLeft(part)
		bands = append(bands, band{getBounds(part), part})
	}
	return bands
}

func joinBands(bands []band) (fragments []*fragment) {
	for _, b := range bands {
		fragments = append(fragments, b.fragments...)
	}
	return fragments
}

// listGaps returns the horizontal intervals of at least minWidth that b leaves free, including the two margins.
func (b *band) listGaps(minWidth float32) (gaps []gutter) {
	left := float32(-math.MaxFloat32)
	for _, f := range b.fragments {
		if f.Left-left >= minWidth {
			gaps = append(gaps, gutter{left: left, right: f.Left})
		}
		left = max(left, f.Right)
	}
	return append(gaps, gutter{left: left, right: math.MaxFloat32})
}

// findGutters returns the gutters of at least minWidth that have text on both sides, starting with the tallest.
func findGutters(bands []band, minWidth float32) (gutters []gutter) {
	var open, next []gutter // sorted from left to right
	for i := 0; i <= len(bands); i++ {
		var gaps []gutter
		if i < len(bands) {
			gaps = bands[i].listGaps(minWidth)
		}
		next = next[:0]
		first := 0
		for _, gap := range gaps {
			count := len(next)
			for first < len(open) && open[first].right <= gap.left {
				first++
			}
			for j := first; j < len(open) && open[j].left < gap.right; j++ {
				if left, right := max(gap.left, open[j].left), min(gap.right, open[j].right); right-left >= minWidth {
					next = append(next, gutter{left, right, open[j].start, i + 1})
					open[j].end = 0 // It continues.
				}
			}
			if len(next) == count {
				next = append(next, gutter{gap.left, gap.right, i, i + 1})
			}
		}
		for _, g := range open {
			if g.end > 0 && g.left > -math.MaxFloat32 && g.right < math.MaxFloat32 {
				gutters = append(gutters, g)
			}
		}
		open, next = next, open
	}
	sortByKey(gutters, func(g gutter) float32 { return bands[g.start].Top - bands[g.end-1].Bottom })
	gutters = gutters[:min(len(gutters), maxGutterCandidates)]
	for i := range gutters {
		g := &gutters[i]
		for g.start > 0 && !slices.ContainsFunc(bands[g.start-1].fragments, func(f *fragment) bool { return f.Left < g.right && f.Right > g.left }) {
			g.start--
		}
	}
	return gutters
}

// trimGutter removes a running header and footer from g: a line or two that a large gap separates from the rest.
func trimGutter(bands []band, g gutter, size float32) gutter {
	const minGap, maxHeight = 1.4, 3.2
	top, bottom := bands[g.start].Top, bands[g.end-1].Bottom
	trimmed := g
	for i := g.start + 1; i < g.end; i++ {
		gap := bands[i].Top - bands[i-1].Bottom
		isLarge := func(other int) bool {
			return gap > minGap*size && (other <= g.start || other >= g.end || gap > 1.5*(bands[other].Top-bands[other-1].Bottom))
		}
		if bands[i-1].Bottom-top < maxHeight*size && bottom-bands[i].Top > maxHeight*size && isLarge(i+1) {
			trimmed.start = i
		} else if bottom-bands[i].Top < maxHeight*size && i > trimmed.start && isLarge(i-1) {
			trimmed.end = i
			break
		}
	}
	return trimmed
}

func (g gutter) splitSides(bands []band) (left, right []*fragment) {
	for _, b := range bands[g.start:g.end] {
		for _, f := range b.fragments {
			if f.Right <= g.left {
				left = append(left, f)
			} else {
				right = append(right, f)
			}
		}
	}
	return left, right
}

// splitSections divides g wherever everything above was drawn before everything below, and returns the parts that have text
// on both sides. Columns that are drawn in reading order are one section, but each row of a table is a section.
func (g gutter) splitSections(bands []band) (sections []gutter) {
	section := g
	section.end = g.start
	for _, part := range splitByDrawingOrder(bands[g.start:g.end], func(b band) []*fragment { return b.fragments }) {
		section.start = section.end
		section.end += len(part)
		if slices.ContainsFunc(part, func(b band) bool { return b.Left < g.left }) &&
			slices.ContainsFunc(part, func(b band) bool { return b.Right > g.right }) {
			sections = append(sections, section)
		}
	}
	return sections
}

// findColumnSection returns the part of g that separates two columns of text, as opposed to two columns of a table.
func (f *formatter) findColumnSection(bands []band, g gutter) (gutter, bool) {
	sections := g.splitSections(bands)
	if sections == nil {
		return g, false
	}
	getHeight := func(s gutter) float32 { return bands[s.end-1].Bottom - bands[s.start].Top }
	tallest := slices.MaxFunc(sections, func(a, b gutter) int { return int(getHeight(a) - getHeight(b)) })
	g.start = sections[0].start
	isDominant := len(sections) == 1 || getHeight(tallest) > 0.7*(bands[sections[len(sections)-1].end-1].Bottom-bands[g.start].Top)
	if leftFragments, rightFragments := tallest.splitSides(bands); tallest.end > tallest.start+1 || isDominant {
		left, right := measureSide(leftFragments), measureSide(rightFragments)
		if countSwitches(leftFragments, rightFragments) <= max(2, min(len(left.lines), len(right.lines))/5) {
			if areColumns := areSequentialColumns(left, right, isDominant); areColumns || isDominant {
				return tallest, areColumns
			}
		}
	}
	leftFragments, rightFragments := g.splitSides(bands)
	left, right := measureSide(leftFragments), measureSide(rightFragments)
	if left.hasTable && right.hasTable || (left.hasTable || right.hasTable) && (left.isProse() || right.isProse()) {
		return g, true
	}
	// A table is drawn cell by cell, so it changes sides less often than columns that are drawn row by row.
	lineCount := min(len(left.lines), len(right.lines))
	if len(sections) > 1 && 10*countSwitches(leftFragments, rightFragments) < 12*lineCount {
		return g, false
	}
	ruleCount := f.layer.countSpanningRules(Box{g.left, bands[g.start].Bottom, g.right, bands[g.end-1].Top})
	return g, areInterleavedColumns(left, right, ruleCount)
}
