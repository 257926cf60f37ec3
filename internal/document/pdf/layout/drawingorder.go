package layout

import (
	"cmp"
	"math"
	"slices"
)

// splitByDrawingOrder divides items, which are sorted from top to bottom, wherever everything above was drawn before everything below.
func splitByDrawingOrder[T any](items []T, getFragments func(T) []*fragment) [][]T {
	minOrders := make([]int, len(items)+1) // the first glyph of the items from each index on
	minOrders[len(items)] = math.MaxInt
	for i, item := range slices.Backward(items) {
		minOrders[i] = minOrders[i+1]
		for _, f := range getFragments(item) {
			minOrders[i] = min(minOrders[i], f.order)
		}
	}
	maxOrder := 0
	return splitWhere(items, func(_, i int) bool {
		for _, f := range getFragments(items[i-1]) {
			maxOrder = max(maxOrder, f.order)
		}
		return maxOrder < minOrders[i]
	})
}

// countSwitches returns the number of times that the drawing order changes between left and right.
func countSwitches(left, right []*fragment) (count int) {
	keys := make([]int, 0, len(left)+len(right)) // the order, with the side in the lowest bit
	for side, fragments := range [][]*fragment{left, right} {
		for _, f := range fragments {
			keys = append(keys, f.order*2+side)
		}
	}
	slices.Sort(keys)
	for i := 1; i < len(keys); i++ {
		count += (keys[i] ^ keys[i-1]) & 1
	}
	return count
}

// separateTextBoxes returns lines, with those that cross several boxes of text replaced by the lines of each box in turn.
// It prevents interleaved sentences where neither columns nor a table were recognized.
func separateTextBoxes(lines []line) []line {
	const maxBoxCount, minProseLength = 6, 20
	if !slices.ContainsFunc(lines, func(l line) bool { return len(l.fragments) > 1 }) {
		return lines
	}
	var result []line
	for _, section := range splitByDrawingOrder(lines, func(l line) []*fragment { return l.fragments }) {
		if len(section) == 1 {
			result = append(result, section...)
			continue
		}
		fragments := listFragments(section)
		slices.SortStableFunc(fragments, func(a, b *fragment) int { return cmp.Compare(a.order, b.order) })
		boxes := splitWhere(fragments, func(_, i int) bool { return fragments[i].Bottom < fragments[i-1].Top }) // The text moves up.
		areBoxes := len(boxes) > 1 && len(boxes) <= maxBoxCount
		hasProse := false
		for i := 0; areBoxes && i < len(boxes); i++ {
			hasProse = hasProse || countFunc(boxes[i], func(f *fragment) bool { return len(f.glyphs) >= minProseLength }) > 1
			// A number or a value that is drawn apart from its label still belongs on the line of the label.
			areBoxes = 2*countFunc(boxes[i], (*fragment).isLabelOrValue) < len(boxes[i]) &&
				(i == 0 || isBeside(boxes[i], boxes[i-1]))
		}
		if !areBoxes || !hasProse {
			result = append(result, section...)
			continue
		}
		for _, box := range boxes {
			result = append(result, groupLines(box)...)
		}
	}
	return result
}

// isBeside reports whether box is to the right of those fragments of other that are at its height.
func isBeside(box, other []*fragment) bool {
	bounds := getBounds(box)
	return !slices.ContainsFunc(other, func(f *fragment) bool { return f.Bottom > bounds.Top && f.Top < bounds.Bottom && f.Right > bounds.Left })
}

func (f *fragment) isLabelOrValue() bool { return len(f.glyphs) <= 3 || f.isNumeric() }
