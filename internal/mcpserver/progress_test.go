package mcpserver

import (
	"slices"
	"testing"
)

func TestProgressIncreasesAcrossPhases(t *testing.T) {
	var actual []int
	report := renumberProgress(func(done, _ int, _ string) { actual = append(actual, done) })
	report(1, 0, "reading documents")
	report(2, 0, "reading documents")
	report(1, 0, "embedding passages")
	report(7, 10, "")
	if expected := []int{1, 2, 3, 7}; !slices.Equal(actual, expected) {
		t.Errorf("the progress values are %v; expected %v", actual, expected)
	}
}
