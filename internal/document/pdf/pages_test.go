package pdf

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSelectPagesParsesRanges(t *testing.T) {
	for input, expected := range map[string]string{
		"": "[1 2 3 4 5]", "all": "[1 2 3 4 5]", "2": "[2]", "4-": "[4 5]", "3, 1-2, 2": "[1 2 3]", "4-99": "[4 5]",
		"１〜２、５": "[1 2 5]", "4 - , 1": "[1 4 5]", "2~3": "[2 3]",
	} {
		if pages, err := selectPages(input, 5, 5); fmt.Sprint(pages) != expected || err != nil {
			t.Errorf("%q: got %v, %v; expected %s", input, pages, err, expected)
		}
	}
}

func TestSelectPagesRejectsInvalidRanges(t *testing.T) {
	const syntaxError = "must be like"
	for input, expected := range map[string]string{
		"0": syntaxError, "3-2": syntaxError, "a": syntaxError, "1,,2": syntaxError, "-2": syntaxError,
		"6": "page 6 does not exist; the PDF has 5 pages", "6-": "page 6 does not exist",
		"": `pages="1-3"`, "1-2,4-5": "the limit per call is 3",
	} {
		if pages, err := selectPages(input, 5, 3); pages != nil || err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, %v; expected the error %q", input, pages, err, expected)
		}
	}
}

func FuzzSelectPages(f *testing.F) {
	f.Add("1-3,7,10-", uint16(12))
	f.Fuzz(func(t *testing.T, input string, pageCount uint16) {
		pages, err := selectPages(input, int(pageCount), maxImagePages)
		if err != nil {
			return
		}
		if len(pages) == 0 || len(pages) > maxImagePages || !slices.IsSorted(pages) || pages[0] < 1 || slices.Max(pages) > int(pageCount) {
			t.Fatalf("%q with %d pages: got %v", input, pageCount, pages)
		}
	})
}
