// Package walk traverses a tree breadth-first. The node type is generic, so one implementation supports directories on disk,
// the files of a skill and the catalog's scan tree.
package walk

import "skillmcp/internal/parallel"

// VisitSerially calls visit for roots and their descendants in breadth-first order, and reports whether the traversal completed.
// visit returns the children of node, and sets proceed to false to stop the traversal.
func VisitSerially[Node any](roots []Node, visit func(node Node) (children []Node, proceed bool)) bool {
	skipRead := func(level []Node) []struct{} { return make([]struct{}, len(level)) }
	return visitLevels(roots, skipRead, func(node Node, _ struct{}) ([]Node, bool) { return visit(node) })
}

// VisitInParallel is like [VisitSerially], but first calls read concurrently for all nodes of each level.
// visit receives each result in node order, on the caller's goroutine.
func VisitInParallel[Node, Result any](roots []Node, read func(Node) Result, visit func(Node, Result) ([]Node, bool)) bool {
	return visitLevels(roots, func(level []Node) []Result { return parallel.Map(level, read) }, visit)
}

// visitLevels calls read once for each level of the tree, starting with level, and then visit for each node of that level.
func visitLevels[Node, Result any](level []Node, read func([]Node) []Result, visit func(Node, Result) ([]Node, bool)) bool {
	for len(level) > 0 {
		var nextLevel []Node
		for i, result := range read(level) {
			children, proceed := visit(level[i], result)
			if !proceed {
				return false
			}
			nextLevel = append(nextLevel, children...)
		}
		level = nextLevel
	}
	return true
}
