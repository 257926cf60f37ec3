package pdf

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/text"
)

// separatorNormalizer replaces alternative range and list separators, such as Japanese ones, with "-" and ",".
var separatorNormalizer = strings.NewReplacer("~", "-", "〜", "-", "–", "-", "ー", "-", "−", "-", "、", ",")

// PageRange is a range of page numbers that includes both ends. Last is [math.MaxInt] if the range has no end.
type PageRange struct{ First, Last int }

// ParsePageRanges parses input, a list such as "1-3,7,10-". An empty input selects all pages.
func ParsePageRanges(input string) (ranges []PageRange, err error) {
	list := separatorNormalizer.Replace(strings.TrimSpace(text.Fold(input)))
	if list == "" || list == "all" {
		list = "1-"
	}
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		} else if strings.TrimSpace(to) == "" {
			to = strconv.Itoa(math.MaxInt)
		}
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(to))
		if cmp.Or(firstErr, lastErr) != nil || first < 1 || last < first {
			return nil, fmt.Errorf(`pages is %s, but must be like "1-3,7,10-", counted from 1`, text.Quote(input))
		}
		ranges = append(ranges, PageRange{first, last})
	}
	return ranges, nil
}

// selectPages returns at most maxPages sorted page numbers that input, a list for [ParsePageRanges], selects from pageCount pages.
// A range that extends past the last page is truncated.
func selectPages(input string, pageCount, maxPages int) ([]int, error) {
	ranges, err := ParsePageRanges(input)
	if err != nil {
		return nil, err
	}
	selected := map[int]bool{}
	for _, r := range ranges {
		if r.First > pageCount {
			return nil, fmt.Errorf("page %d does not exist; the PDF has %s", r.First, text.FormatCount(pageCount, "page"))
		}
		for page := r.First; page <= min(r.Last, pageCount); page++ {
			selected[page] = true
			if len(selected) > maxPages {
				return nil, fmt.Errorf(`the PDF has %d pages and the limit per call is %d; select fewer, such as pages="1-%[2]d"`,
					pageCount, maxPages)
			}
		}
	}
	return slices.Sorted(maps.Keys(selected)), nil
}
