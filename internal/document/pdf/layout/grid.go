package layout

import (
	"slices"
	"sort"
)

// A page with more rules than maxRuleCount in one direction is a drawing. Its tables are found from their alignment.
const maxRuleCount = 3000

// minCellPoints is the smallest width and height of a cell. Rules that are closer are one double rule.
const minCellPoints = 4

// grid is a set of connected rules.
type grid struct {
	Box
	horizontalRules, verticalRules []Box
	xs, ys                         []float32 // the edges of the columns and rows
	// hasLeftRule and hasTopRule are indexed by row and column.
	hasLeftRule, hasTopRule [][]bool
}

// extractGrids returns the fragments of f.layer, with those in each ruled table replaced by one fragment for the table.
// It moves the text of otherLayers that is inside a table to that table.
func (f *formatter) extractGrids(otherLayers []*layer) []*fragment {
	l := f.layer
	isInTable := map[*fragment]bool{}
	var tables []*fragment
	for _, g := range l.findGrids() {
		var content []*fragment
		for _, part := range l.selectBaselines(g.Top, g.Bottom+rulePoints) {
			if !isInTable[part] && g.contains(part.getCenterX(), part.getCenterY()) {
				content = append(content, part)
			}
		}
		if len(content) < 2 || !g.findEdges() {
			continue
		}
		rows := f.buildGridRows(g, content, otherLayers)
		if rows == nil {
			continue
		}
		table := &fragment{Box: g.expand(0, -1), baseline: g.Top + 1, size: f.bodySize, order: content[0].order, table: f.formatTable(rows)}
		for _, part := range content {
			isInTable[part] = true
			table.order = min(table.order, part.order)
		}
		tables = append(tables, table)
	}
	return append(slices.DeleteFunc(slices.Clone(l.fragments), func(part *fragment) bool { return isInTable[part] }), tables...)
}

// findGrids returns the sets of connected rules of l, starting with the smallest.
func (l *layer) findGrids() (grids []*grid) {
	if max(len(l.horizontalRules), len(l.verticalRules)) > maxRuleCount {
		return nil
	}
	rules := slices.Concat(l.horizontalRules, l.verticalRules)
	parents := make([]int, len(rules))
	for i := range parents {
		parents[i] = i
	}
	findRoot := func(i int) int {
		for parents[i] != i {
			parents[i] = parents[parents[i]]
			i = parents[i]
		}
		return i
	}
	for i := len(l.horizontalRules); i < len(rules); i++ {
		start, end := l.findRuleRange(rules[i].Top-rulePoints, rules[i].Bottom+rulePoints)
		for j := start; j < end; j++ {
			if rules[i].Left > rules[j].Left-rulePoints && rules[i].Left < rules[j].Right+rulePoints {
				parents[findRoot(j)] = findRoot(i)
			}
		}
	}
	gridOfRoot := make([]*grid, len(rules))
	for i, rule := range rules {
		g := gridOfRoot[findRoot(i)]
		if g == nil {
			g = &grid{Box: rule}
			gridOfRoot[findRoot(i)] = g
			grids = append(grids, g)
		}
		g.Box = g.unite(rule)
		if i < len(l.horizontalRules) {
			g.horizontalRules = append(g.horizontalRules, rule)
		} else {
			g.verticalRules = append(g.verticalRules, rule)
		}
	}
	grids = slices.DeleteFunc(grids, func(g *grid) bool { return len(g.horizontalRules) < 2 || g.verticalRules == nil })
	sortByKey(grids, func(g *grid) float32 { return g.getWidth() * g.getHeight() })
	return grids
}

// findEdges sets the columns and rows of g, and reports whether it has an acceptable number of columns.
func (g *grid) findEdges() bool {
	listEdges := func(rules []Box, first, last float32, getPosition func(Box) float32) []float32 {
		edges := []float32{first}
		for _, rule := range rules {
			if position := getPosition(rule); position-edges[len(edges)-1] > minCellPoints && last-position > minCellPoints {
				edges = append(edges, position)
			}
		}
		return append(edges, last)
	}
	g.xs = listEdges(g.verticalRules, g.Left, g.Right, Box.getCenterX)
	g.ys = listEdges(g.horizontalRules, g.Top, g.Bottom, Box.getCenterY)
	if len(g.xs) < 3 || len(g.xs) > maxColumnCount+1 {
		return false
	}
	for range g.ys {
		g.hasLeftRule = append(g.hasLeftRule, make([]bool, len(g.xs)))
		g.hasTopRule = append(g.hasTopRule, make([]bool, len(g.xs)))
	}
	for _, rule := range g.verticalRules {
		column := findInterval(g.xs, rule.Left)
		for row := findInterval(g.ys, rule.Top); row+1 < len(g.ys) && (g.ys[row]+g.ys[row+1])/2 <= rule.Bottom; row++ {
			if (g.ys[row]+g.ys[row+1])/2 >= rule.Top && rule.Left-g.xs[column] <= minCellPoints {
				g.hasLeftRule[row][column] = true
			}
		}
	}
	for _, rule := range g.horizontalRules {
		row := findInterval(g.ys, rule.Top)
		for column := findInterval(g.xs, rule.Left); column+1 < len(g.xs) && (g.xs[column]+g.xs[column+1])/2 <= rule.Right; column++ {
			if (g.xs[column]+g.xs[column+1])/2 >= rule.Left && rule.Top-g.ys[row] <= minCellPoints {
				g.hasTopRule[row][column] = true
			}
		}
	}
	return true
}

// findInterval returns the index of the interval between edges that contains position, or of the nearest interval.
func findInterval(edges []float32, position float32) int {
	return sort.Search(len(edges)-2, func(i int) bool { return edges[i+1] > position })
}
