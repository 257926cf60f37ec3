package search

import (
	"slices"
	"strings"
	"testing"
)

var testNames = []string{"pdf", "pdf-tools", "docs:deploy", "deploy-app", "Code-Reviewer", "議事録"}

func TestEditDistanceCountsEachOperationOnce(t *testing.T) {
	const maxDistance = 2
	for target, expected := range map[string]int{
		"deploy": 0, "deploys": 1, "deply": 1, "dexloy": 1, "dpeloy": 1, "déploy": 1, "edplyo": 2, "depl": 2,
		"dep": maxDistance + 1, "yolped": maxDistance + 1, "": maxDistance + 1,
	} {
		if actual := min(newFuzzyMatcher("deploy", maxDistance).computeEditDistance(target), maxDistance+1); actual != expected {
			t.Errorf("the distance from deploy to %q is %d, expected %d", target, actual, expected)
		}
	}
}

func TestSimilarNamesAreOrderedBySimilarity(t *testing.T) {
	for _, test := range []struct {
		query    string
		limit    int
		expected string
	}{
		{"PDF", 5, "pdf pdf-tools"},
		{"pdf", 1, "pdf"},
		{"deploy", 5, "docs:deploy deploy-app"},
		{"deplyo", 5, "docs:deploy"},
		{"/code reviewr", 5, "Code-Reviewer"},
		{"tools", 5, "pdf-tools"},
		{"plugin:pdf", 5, "pdf"},
		{"議事緑", 5, "議事録"},
		{"zebra", 5, ""},
		{"", 5, ""},
	} {
		if actual := strings.Join(FindSimilarNames(test.query, testNames, test.limit), " "); actual != test.expected {
			t.Errorf("%+v: the result is %q", test, actual)
		}
	}
}

func TestClosestNameAllowsMoreEditsInLongerQueries(t *testing.T) {
	names := []string{"pdf", "deploy", "reviewers", "reviewer"}
	for query, expected := range map[string]string{
		"ＰＤＦ": "pdf", "pfd": "", "deplyo": "deploy", "dpelyo": "", "reveiwer": "reviewer", "erviewre": "reviewer", "ervieerw": "",
	} {
		if actual := FindClosestName(query, names); actual != expected {
			t.Errorf("the closest name to %q is %q, expected %q", query, actual, expected)
		}
	}
}

func TestFindByPrefixIgnoresCaseAndWidth(t *testing.T) {
	index := NewNameIndex(testNames)
	for prefix, expected := range map[string][]int{"ＰＤ": {0, 1}, "code": {4}, "tools": nil, "": {0, 1, 2, 3, 4, 5}} {
		if actual := index.FindNamesByPrefix(prefix); !slices.Equal(actual, expected) {
			t.Errorf("prefix %q matches %v, expected %v", prefix, actual, expected)
		}
	}
}
