package filepreview

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/document/pdf"
	"skillmcp/internal/text"
)

// maxPageCount limits the images of one call, so that a result fits in Claude Code's limit of 25,000 tokens.
const maxPageCount = 12

// selection is the parsed pages parameter.
type selection struct {
	ranges    []pdf.PageRange // sorted by First
	isDefault bool
}

func parseSelection(input string) (selection, error) {
	isDefault := strings.TrimSpace(input) == ""
	ranges, err := pdf.ParsePageRanges(input)
	slices.SortFunc(ranges, func(a, b pdf.PageRange) int { return cmp.Compare(a.First, b.First) })
	return selection{ranges, isDefault}, err
}

// listRanges returns the disjoint ranges of the selected pages from first to last.
func (s selection) listRanges(first, last int) (ranges []pdf.PageRange) {
	for _, r := range s.ranges {
		r = pdf.PageRange{First: max(r.First, first), Last: min(r.Last, last)}
		if r.First <= r.Last {
			ranges = append(ranges, r)
			first = r.Last + 1
		}
	}
	return ranges
}

// listNumbers returns the first maxPageCount selected pages of a file with totalCount pages. unit is the noun for a page.
func (s selection) listNumbers(totalCount int, unit string) (numbers []int, err error) {
	if number := s.ranges[len(s.ranges)-1].First; number > totalCount {
		return nil, fmt.Errorf("%s %d does not exist; the file has %s", unit, number, text.FormatCount(totalCount, unit))
	}
	for _, r := range s.listRanges(1, totalCount) {
		for number := r.First; number <= r.Last && len(numbers) < maxPageCount; number++ {
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}

// formatRanges returns ranges in the syntax of the pages parameter.
func formatRanges(ranges []pdf.PageRange) string {
	items := make([]string, len(ranges))
	for i, r := range ranges {
		items[i] = strconv.Itoa(r.First)
		if r.Last > r.First {
			items[i] += "-" + strconv.Itoa(r.Last)
		}
	}
	return strings.Join(items, ",")
}

// region is a part of a page, in fractions of its width and height.
type region pdf.Region

var wholePage = region{Width: 1, Height: 1}

// parseRegion parses "left,top,right,bottom" in percent. Percentages stay valid if a client resizes the image that the model sees.
// If no value is over 1, the values are fractions. An empty input selects the whole page.
func parseRegion(input string) (region, error) {
	fields := strings.FieldsFunc(text.Fold(input), func(r rune) bool { return strings.ContainsRune(" ,、%[]()", r) })
	if len(fields) == 0 {
		return wholePage, nil
	}
	var values []float64
	for _, field := range fields {
		value, err := strconv.ParseFloat(field, 64)
		if err == nil && value >= 0 && value <= 100 {
			values = append(values, value)
		}
	}
	const minFraction = 1e-4
	if len(fields) == 4 && len(values) == 4 {
		unit := 100.0
		if slices.Max(values) <= 1 {
			unit = 1
		}
		r := region{Left: values[0] / unit, Top: values[1] / unit, Width: (values[2] - values[0]) / unit, Height: (values[3] - values[1]) / unit}
		if math.Min(r.Width, r.Height) >= minFraction {
			return r, nil
		}
	}
	return region{}, fmt.Errorf(`region is %s, but must be left,top,right,bottom in percent of the page, from 0 to 100, `+
		`with right over left and bottom over top; "50,0,100,50" is the top right quarter`, text.Quote(input))
}
