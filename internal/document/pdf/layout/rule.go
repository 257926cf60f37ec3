package layout

import (
	"sort"

	"skillmcp/internal/document/pdf/glyph"
)

// rulePoints is the distance in points within which rules touch or coincide.
const rulePoints = 2.5

// collectRules sets the rules of l from shapes, and joins the segments of each rule.
func (l *layer) collectRules(shapes []Shape) {
	if l.angle%90 != 0 {
		return
	}
	var horizontal, transposed []Box
	for _, shape := range shapes {
		if shape.Kind != Rule {
			continue
		}
		if box := rotateBox(l.rotation, shape.Box); box.getWidth() >= box.getHeight() {
			horizontal = append(horizontal, box)
		} else {
			transposed = append(transposed, box.transpose())
		}
	}
	l.horizontalRules = joinSegments(horizontal)
	for _, rule := range joinSegments(transposed) {
		l.verticalRules = append(l.verticalRules, rule.transpose())
	}
}

func (b Box) transpose() Box { return Box{b.Top, b.Left, b.Bottom, b.Right} }

// joinSegments returns the rules that the horizontal segments form, with no thickness and sorted by Top.
func joinSegments(segments []Box) (rules []Box) {
	const minLengthPoints = 3
	sortByKey(segments, Box.getCenterY)
	for _, row := range splitWhere(segments, func(start, i int) bool { return segments[i].getCenterY()-segments[start].getCenterY() > 1 }) {
		y := row[len(row)/2].getCenterY()
		sortByKey(row, func(b Box) float32 { return b.Left })
		for i := 0; i < len(row); {
			rule := Box{row[i].Left, y, row[i].Right, y}
			for i++; i < len(row) && row[i].Left <= rule.Right+rulePoints; i++ {
				rule.Right = max(rule.Right, row[i].Right)
			}
			if rule.getWidth() >= minLengthPoints {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// findRuleRange returns the range of indexes of the horizontal rules of l that are from top to bottom.
func (l *layer) findRuleRange(top, bottom float32) (start, end int) {
	rules := l.horizontalRules
	start = sort.Search(len(rules), func(i int) bool { return rules[i].Top >= top })
	return start, max(start, sort.Search(len(rules), func(i int) bool { return rules[i].Top > bottom }))
}

// countSpanningRules returns the number of horizontal rules of l that cross the whole width of area.
func (l *layer) countSpanningRules(area Box) int {
	start, end := l.findRuleRange(area.Top, area.Bottom)
	return countFunc(l.horizontalRules[start:end], func(rule Box) bool { return rule.Left <= area.Left && rule.Right >= area.Right })
}

// removeFractionBar reports whether l has a rule from about left to about right, between top and bottom.
// It reduces that rule to a point, which cannot be a strike line.
func (l *layer) removeFractionBar(left, top, right, bottom float32) bool {
	start, end := l.findRuleRange(top, bottom)
	for i := start; i < end; i++ {
		if rule := &l.horizontalRules[i]; max(glyph.Abs(rule.Left-left), glyph.Abs(rule.Right-right)) < rulePoints/2 {
			rule.Right = rule.Left
			return true
		}
	}
	return false
}

// markStrikeLines marks the glyphs as deleted that a rule crosses at half their height. The rule must start and end at the text,
// unlike the grid line of a chart.
func (l *layer) markStrikeLines() {
	const maxSizePoints = 48
	var covered []*Glyph
	for _, rule := range l.horizontalRules {
		covered = covered[:0]
		left, right := rule.Right, rule.Left
		for _, f := range l.selectBaselines(rule.Top, rule.Top+maxSizePoints/2) {
			if height := (f.baseline - rule.Top) / f.size; height < 0.15 || height > 0.5 || !f.overlapsHorizontally(rule) {
				continue
			}
			for i := range f.glyphs {
				g := &f.glyphs[i]
				if x := g.GetCenterX(); x > rule.Left && x < rule.Right && g.Y-rule.Top > 0.1*g.Size && g.Y-rule.Top < 0.55*g.Size {
					covered = append(covered, g)
					left = min(left, g.X)
					right = max(right, g.GetRight())
				}
			}
		}
		if len(covered) == 0 || max(left-rule.Left, rule.Right-right) > 0.9*covered[0].Size {
			continue
		}
		for _, g := range covered {
			g.Style.IsDeleted = true
		}
	}
}
