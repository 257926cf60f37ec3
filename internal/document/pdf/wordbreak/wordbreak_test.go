package wordbreak

import (
	"slices"
	"strings"
	"testing"
)

func TestIsDividedCode(t *testing.T) {
	for text, expected := range map[string]bool{
		"https://example.com/terms/ delivery.html":  true,
		"https://example.com/rates? year=2027":      true,
		"https://example. com/terms":                true,
		"https://example.com/ today.":               false,
		"https://example.com/ and/or":               false,
		"https://example.com/ https://example.org/": false,
		"https://example.com. Node.js":              false,
		"2019– 2024":                                true,
		"never— more":                               true,
		"– 20":                                      false,
		"12,0 00":                                   true,
		"12, 000":                                   true,
		"1,234,56 7":                                true,
		"12, 345":                                   false,
		"1,5 20":                                    false,
		"1,50 0,25":                                 false,
		"1,200 300":                                 false,
	} {
		head, tail, _ := strings.Cut(text, " ")
		if actual := IsDividedCode(head, tail); actual != expected {
			t.Errorf("IsDividedCode(%q, %q) = %t, expected %t", head, tail, actual, expected)
		}
	}
}

// paragraphCases contains two pages and their expected texts. A form feed separates the pages.
var paragraphCases = map[string]string{
	"ask for reim-\n\n1\fRules 2\n\nbursement, and wait": "ask for reimbursement,\n\n1\fRules 2\n\nand wait",
	"a price-\n\n^(1)A note.\n\ndetermining factor\f":    "a price-determining\n\n^(1)A note.\n\nfactor\f",
	"for reim-\n\niv\fbursement today":                   "for reimbursement\n\niv\ftoday",
	"the pre-\fand post-war years":                       "the pre-\fand post-war years",
	"a grade of A-\fand so on":                           "a grade of A-\fand so on",
	"for reim-\fbursement.":                              "for reim-\fbursement.",
	"the last cut-\fAnother page":                        "the last cut-\fAnother page",
	"```\nrun count-\n\nexit now\n```\f":                 "```\nrun count-\n\nexit now\n```\f",
}

func TestJoinAcrossParagraphs(t *testing.T) {
	for text, expected := range paragraphCases {
		page, nextPage, _ := strings.Cut(text, "\f")
		page, nextPage = JoinAcrossParagraphs(page, nextPage)
		if actual := page + "\f" + nextPage; actual != expected {
			t.Errorf("text %q: got %q, expected %q", text, actual, expected)
		}
	}
}

// FuzzJoinAcrossParagraphs checks that only hyphens and white space are removed, and that nothing is added.
func FuzzJoinAcrossParagraphs(f *testing.F) {
	for text := range paragraphCases {
		page, nextPage, _ := strings.Cut(text, "\f")
		f.Add(page, nextPage)
	}
	sortBytes := func(text string) []byte {
		return slices.Sorted(slices.Values([]byte(strings.NewReplacer("-", "", " ", "", "\n", "").Replace(text))))
	}
	f.Fuzz(func(t *testing.T, page, nextPage string) {
		joinedPage, joinedNextPage := JoinAcrossParagraphs(page, nextPage)
		if !slices.Equal(sortBytes(page+nextPage), sortBytes(joinedPage+joinedNextPage)) {
			t.Errorf("pages %q and %q became %q and %q", page, nextPage, joinedPage, joinedNextPage)
		}
	})
}
