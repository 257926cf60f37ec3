package markup

import (
	"cmp"
	"slices"
)

// Bounds is a rectangle on a slide, in any unit. The zero value means that the position is unknown.
type Bounds struct{ X, Y, Width, Height int }

// Frame is content with a position.
type Frame struct {
	Bounds Bounds
	Blocks []Block
}

// ArrangeFrames returns the content of frames in reading order. Frames without a position follow the others in their given order.
func ArrangeFrames(frames []Frame) []Block {
	var positioned, unpositioned []Frame
	for _, frame := range frames {
		if frame.Bounds == (Bounds{}) {
			unpositioned = append(unpositioned, frame)
		} else if len(frame.Blocks) > 0 {
			positioned = append(positioned, frame)
		}
	}
	sortFrames(positioned, 0)
	var blocks []Block
	for _, frame := range append(positioned, unpositioned...) {
		blocks = append(blocks, frame.Blocks...)
	}
	return blocks
}

// sortFrames is a recursive XY-cut. It splits frames into bands at horizontal gaps, and each band into columns at vertical gaps.
func sortFrames(frames []Frame, depth int) {
	const maxDepth = 8
	if len(frames) < 2 {
		return
	}
	groups := splitAtGaps(frames, Bounds.getVerticalRange)
	if len(groups) == 1 {
		groups = splitAtGaps(frames, Bounds.getHorizontalRange)
	} else {
		groups = joinColumnBands(frames, groups)
	}
	if len(groups) == 1 || depth == maxDepth {
		slices.SortStableFunc(frames, func(a, b Frame) int {
			return cmp.Or(cmp.Compare(a.Bounds.Y, b.Bounds.Y), cmp.Compare(a.Bounds.X, b.Bounds.X))
		})
		return
	}
	for _, group := range groups {
		sortFrames(group, depth+1)
	}
}

// joinColumnBands splits a band of headings and the band of taller frames below it by column, so that each heading precedes its own text.
// bands are consecutive subslices of frames. Bands of similar height stay rows, as in a grid of labels and values.
func joinColumnBands(frames []Frame, bands [][]Frame) (groups [][]Frame) {
	for index := 0; index < len(bands); index++ {
		band := bands[index]
		if index+1 < len(bands) && isHeadingBand(band, bands[index+1]) {
			index++
			band = frames[:len(band)+len(bands[index])]
			groups = append(groups, splitAtGaps(band, Bounds.getHorizontalRange)...)
		} else {
			groups = append(groups, band)
		}
		frames = frames[len(band):]
	}
	return groups
}

func isHeadingBand(upper, lower []Frame) bool {
	return len(upper) > 1 && len(upper) == len(lower) && 2*lower[0].Bounds.Height > 3*upper[0].Bounds.Height &&
		len(splitAtGaps(slices.Concat(upper, lower), Bounds.getHorizontalRange)) == len(upper)
}

// The ranges omit a margin, because adjacent text boxes often overlap slightly.
func (b Bounds) getVerticalRange() (start, end int) {
	return b.Y + b.Height/8, b.Y + b.Height - b.Height/8
}
func (b Bounds) getHorizontalRange() (start, end int) {
	return b.X + b.Width/16, b.X + b.Width - b.Width/16
}

// splitAtGaps sorts frames along an axis, and returns the subslices whose ranges do not overlap.
func splitAtGaps(frames []Frame, getRange func(Bounds) (start, end int)) (groups [][]Frame) {
	slices.SortStableFunc(frames, func(a, b Frame) int {
		startA, _ := getRange(a.Bounds)
		startB, _ := getRange(b.Bounds)
		return cmp.Compare(startA, startB)
	})
	first := 0
	_, groupEnd := getRange(frames[0].Bounds)
	for index, frame := range frames {
		start, end := getRange(frame.Bounds)
		if index > 0 && start > groupEnd {
			groups = append(groups, frames[first:index])
			first = index
		}
		groupEnd = max(groupEnd, end)
	}
	return append(groups, frames[first:])
}
