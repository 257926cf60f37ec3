package document

import (
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/document/pdf"
)

func TestPageRangesAreSortedAndMerged(t *testing.T) {
	for expected, pages := range map[string][]int{"4": {4}, "1-2": {2, 1}, "1,3": {1, 3}, "1-3,7,9-10": {10, 7, 3, 1, 2, 9}} {
		if actual := FormatPageRanges(pages); actual != expected {
			t.Errorf("FormatPageRanges(%v) = %s, expected %s", pages, actual, expected)
		}
	}
}

func TestWarningsSummarizeAllPages(t *testing.T) {
	for _, c := range []struct {
		pages    []pdf.Page
		suffixes []string
	}{
		{[]pdf.Page{{Number: 1}}, nil},
		{[]pdf.Page{{IsRepaired: true}, {}}, []string{"parts of them may be missing."}},
		{[]pdf.Page{{Number: 1, IsDamaged: true}, {Number: 2}, {Number: 3, IsDamaged: true}}, []string{"may be missing: 1,3"}},
		{
			[]pdf.Page{{Number: 2, MissingCharacters: "語本"}, {Number: 1, MissingCharacters: "語"}},
			[]string{"characters: 1-2", "has: U+672C '本', U+8A9E '語'"},
		},
		{[]pdf.Page{{Number: 2, FormValues: []string{"a\nb"}}}, []string{`missing: page 2: "a\nb"`}},
		{[]pdf.Page{{UnmappedFonts: []string{"B"}}, {UnmappedFonts: []string{"B", "A"}}}, []string{`fonts: "A", "B"`}},
	} {
		var warnings Warnings
		for _, page := range c.pages {
			warnings.AddPage(page)
		}
		if lines := warnings.FormatLines(); !slices.EqualFunc(lines, c.suffixes, strings.HasSuffix) {
			t.Errorf("the warnings are %q, expected the suffixes %q", lines, c.suffixes)
		}
	}
}
