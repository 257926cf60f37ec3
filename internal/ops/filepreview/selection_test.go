package filepreview

import (
	"fmt"
	"image"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSelectionLimitsPagesAndListsTheRest(t *testing.T) {
	for input, expected := range map[string]string{
		"": "[1 2 3 4 5 6 7 8 9 10 11 12] 13-30", "9, 2-3, 3": "[2 3 9] ", "1-11,28-,20": "[1 2 3 4 5 6 7 8 9 10 11 20] 28-30", "29-99": "[29 30] ",
	} {
		s, _ := parseSelection(input)
		numbers, err := s.listNumbers(30, "slide")
		if actual := fmt.Sprint(numbers, " ", formatRanges(s.listRanges(numbers[len(numbers)-1]+1, 30))); actual != expected || err != nil {
			t.Errorf("%q: got %q, %v; expected %q", input, actual, err, expected)
		}
	}
}

func TestParseRegionAcceptsPercentagesAndFractions(t *testing.T) {
	for _, input := range []string{"50,0,100,25", "[50%, 0%, 100%, 25%]", "0.5 0 1 0.25", "５０、０、１００、２５"} {
		if actual, err := parseRegion(input); actual != (region{Left: 0.5, Width: 0.5, Height: 0.25}) || err != nil {
			t.Errorf("%q: got %v, %v", input, actual, err)
		}
	}
	for _, input := range []string{"0,0,640,360", "50,50,20,20", "1,2,3", "NaN,0,5,5", "-1,0,5,5", "1,2,3,4,x"} {
		if _, err := parseRegion(input); !strings.Contains(fmt.Sprint(err), "in percent") {
			t.Errorf("%q: got the error %v", input, err)
		}
	}
}

func FuzzRegionStaysInsideImage(f *testing.F) {
	f.Add("99.9,0,100,0.5", uint16(3), uint16(7))
	f.Fuzz(func(t *testing.T, input string, width, height uint16) {
		bounds := image.Rect(5, 5, 6+int(width), 6+int(height))
		if r, err := parseRegion(input); err == nil && (r.cropRect(bounds).Empty() || !r.cropRect(bounds).In(bounds)) {
			t.Errorf("%q of %v is %v", input, bounds, r.cropRect(bounds))
		}
	})
}

func TestPartsOverlapAndCoverImage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		bounds := image.Rect(0, 0, 1+random.IntN(20_000), 1+random.IntN(20_000))
		var covered image.Rectangle
		for i, part := range splitImage(bounds.Max) {
			if i > 0 && (!part.Overlaps(covered) || part.In(covered)) {
				t.Fatalf("the part %v of %v does not continue %v", part, bounds, covered)
			}
			covered = covered.Union(part)
		}
		if covered != bounds {
			t.Fatalf("the parts of %v cover %v", bounds, covered)
		}
	}
}
