package walk

import (
	"strings"
	"testing"
)

func TestTraversalIsBreadthFirstAndStopsOnRequest(t *testing.T) {
	children := map[string][]string{"a": {"c", "d"}, "b": {"e"}, "c": {"f"}}
	for _, test := range []struct {
		roots              []string
		stopNode, expected string
	}{
		{nil, "", ""},
		{[]string{"a", "b"}, "", "abcdef"},
		{[]string{"b", "a"}, "", "baecdf"},
		{[]string{"a", "b"}, "a", "a"},
		{[]string{"a", "b"}, "d", "abcd"},
	} {
		var visited string
		visitNode := func(node string) ([]string, bool) {
			visited += node
			return children[node], node != test.stopNode
		}
		isComplete := VisitSerially(test.roots, visitNode)
		if visited != test.expected || isComplete != (test.stopNode == "") {
			t.Errorf("Serial visited %q and returned %t, expected %+v", visited, isComplete, test)
		}
		visited = ""
		isComplete = VisitInParallel(test.roots, strings.ToUpper, func(node, result string) ([]string, bool) {
			if result != strings.ToUpper(node) {
				t.Errorf("node %q received the result %q", node, result)
			}
			return visitNode(node)
		})
		if visited != test.expected || isComplete != (test.stopNode == "") {
			t.Errorf("Parallel visited %q and returned %t, expected %+v", visited, isComplete, test)
		}
	}
}
