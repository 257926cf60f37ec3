//go:build cgo

package pdf_test

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"skillmcp/internal/document/pdf"
)

// newImagePage returns a page of pageSize that is covered by an image of imageSize, with the dictionary entries and the samples data.
func newImagePage(pageSize, imageSize image.Point, entries string, data []byte) testPage {
	return testPage{
		size:         pageSize,
		content:      fmt.Sprintf("%d 0 0 %d 0 0 cm /I Do", pageSize.X, pageSize.Y),
		imageEntries: fmt.Sprintf("/Width %d/Height %d%s", imageSize.X, imageSize.Y, entries),
		imageData:    data,
	}
}

func TestCMYKColorsMatchTheColorProfile(t *testing.T) {
	t.Parallel()
	// The expected values are from unmodified MuPDF with its default CMYK profile.
	colors := []struct {
		inks [4]byte
		rgb  [3]int
	}{
		{[4]byte{0, 0, 0, 0}, [3]int{255, 255, 255}},
		{[4]byte{255, 0, 0, 0}, [3]int{0, 174, 239}},
		{[4]byte{0, 255, 0, 0}, [3]int{236, 0, 140}},
		{[4]byte{0, 0, 255, 0}, [3]int{255, 242, 0}},
		{[4]byte{0, 0, 0, 255}, [3]int{35, 31, 32}},
		{[4]byte{255, 255, 255, 255}, [3]int{0, 0, 0}},
		{[4]byte{0, 0, 0, 128}, [3]int{147, 149, 152}},
		{[4]byte{200, 90, 20, 10}, [3]int{36, 133, 184}},
		{[4]byte{30, 140, 220, 70}, [3]int{169, 104, 46}},
		{[4]byte{90, 10, 130, 170}, [3]int{74, 96, 69}},
	}
	// Each color is a horizontal band.
	var vectorContent string
	var palette []byte
	for i, c := range colors {
		palette = append(palette, c.inks[:]...)
		for _, ink := range c.inks {
			vectorContent += fmt.Sprintf("%f ", float64(ink)/255)
		}
		vectorContent += fmt.Sprintf("k 0 %d 512 64 re f ", 64*(len(colors)-1-i))
	}
	pageSize := image.Pt(512, 64*len(colors))
	newBandsPage := func(size image.Point, entries string, encodePixel func(index int) []byte) testPage {
		var data []byte
		for i := range colors {
			data = append(data, bytes.Repeat(encodePixel(i), size.X*size.Y/len(colors))...)
		}
		return newImagePage(pageSize, size, "/BitsPerComponent 8"+entries, data)
	}
	getInks := func(i int) []byte { return colors[i].inks[:] }
	labels := []string{"vector", "CMYK page group", "enlarged image", "reduced image", "inverted image", "indexed image"}
	images, _ := renderTestPages(t, pdf.Options{DPI: 72},
		testPage{size: pageSize, content: vectorContent},
		testPage{size: pageSize, content: vectorContent, entries: "/Group<</S/Transparency/CS/DeviceCMYK>>"},
		newBandsPage(pageSize.Mul(3).Div(4), "/ColorSpace/DeviceCMYK", getInks),
		newBandsPage(pageSize.Mul(5).Div(4), "/ColorSpace/DeviceCMYK", getInks),
		newBandsPage(pageSize.Mul(2), "/ColorSpace/DeviceCMYK/Decode[1 0 1 0 1 0 1 0]", func(i int) []byte {
			inks := colors[i].inks
			return []byte{^inks[0], ^inks[1], ^inks[2], ^inks[3]}
		}),
		newBandsPage(pageSize.Mul(3).Div(4), fmt.Sprintf("/ColorSpace[/Indexed/DeviceCMYK %d<%x>]", len(colors)-1, palette),
			func(i int) []byte { return []byte{byte(i)} }),
	)
	for i, img := range images {
		for band, c := range colors {
			assertPixel(t, fmt.Sprint(labels[i], c.inks), img, image.Pt(256, 64*band+32), c.rgb)
		}
	}
}

func TestCMYKPageGroupKeepsOpacity(t *testing.T) {
	t.Parallel()
	page := testPage{
		size: image.Pt(64, 32), content: "/G gs 1 0 0 0 k 0 0 32 32 re f",
		entries: "/Group<</S/Transparency/CS/DeviceCMYK>>", graphicsState: "/ca 0.5",
	}
	images, _ := renderTestPages(t, pdf.Options{DPI: 72}, page)
	assertPixel(t, "the mean of cyan and white", images[0], image.Pt(16, 16), [3]int{128, 215, 247})
	assertPixel(t, "the blank half", images[0], image.Pt(48, 16), [3]int{255, 255, 255})
}

// scanPattern is a bilevel image of strokes that are from one to six pixels wide, like the small print of a 600 dpi scan.
type scanPattern struct {
	size                      image.Point
	isBlackColumn, isBlackRow []bool
}

func newScanPattern(random *rand.Rand, size image.Point) scanPattern {
	generateStrokes := func(length int) []bool {
		isBlack := make([]bool, length)
		for start := 0; start < length; start += 8 + random.IntN(24) {
			for i := range min(1+random.IntN(6), length-start) {
				isBlack[start+i] = true
			}
		}
		return isBlack
	}
	return scanPattern{size, generateStrokes(size.X), generateStrokes(size.Y)}
}

// encodeSamples returns the rows of p with bitsPerPixel, which is 1 or a multiple of 8. Black has the value 0 unless isInverted.
func (p scanPattern) encodeSamples(bitsPerPixel int, isInverted bool) (data []byte) {
	rows := map[bool][]byte{}
	for _, isBlackRow := range []bool{false, true} {
		rows[isBlackRow] = make([]byte, (p.size.X*bitsPerPixel+7)/8)
		for bit := range p.size.X * bitsPerPixel {
			if (isBlackRow || p.isBlackColumn[bit/bitsPerPixel]) == isInverted {
				rows[isBlackRow][bit/8] |= 0x80 >> (bit % 8)
			}
		}
	}
	for _, isBlackRow := range p.isBlackRow {
		data = append(data, rows[isBlackRow]...)
	}
	return data
}

// computeWhiteFractions divides isBlack into count equal intervals, and returns the white fraction of each.
func computeWhiteFractions(isBlack []bool, count int) []float64 {
	fractions := make([]float64, count)
	for i := range len(isBlack) * count {
		if !isBlack[i/count] {
			fractions[i/len(isBlack)] += 1 / float64(len(isBlack))
		}
	}
	return fractions
}

// computeError returns the root mean square difference between the luma of img and the exact area average of p.
func (p scanPattern) computeError(img *image.YCbCr) float64 {
	columns := computeWhiteFractions(p.isBlackColumn, img.Rect.Dx())
	rows := computeWhiteFractions(p.isBlackRow, img.Rect.Dy())
	sum := 0.0
	for y, row := range rows {
		for x, column := range columns {
			difference := float64(img.Y[img.YOffset(x, y)]) - 255*row*column
			sum += difference * difference
		}
	}
	return math.Sqrt(sum / float64(len(rows)*len(columns)))
}

func TestReducedScanKeepsThinStrokes(t *testing.T) {
	t.Parallel()
	const gray = "/ColorSpace/DeviceGray/BitsPerComponent "
	formats := []struct {
		entries      string
		bitsPerPixel int
		isInverted   bool
	}{
		{gray + "1", 1, false},
		{gray + "1/Decode[1 0]", 1, true},
		{"/ImageMask true", 1, false},
		{"/ImageMask true/Decode[1 0]", 1, true},
		{"/ColorSpace[/Indexed/DeviceRGB 1<FFFFFF000000>]/BitsPerComponent 1", 1, true},
		{gray + "8", 8, false},
		{gray + "16", 16, false},
		{"/ColorSpace/DeviceRGB/BitsPerComponent 8", 24, false},
	}
	random := rand.New(rand.NewPCG(1, 2))
	// JPEG compression causes an error of about 5. A ratio that is not a power of two needs a second averaging step.
	for _, test := range []struct{ ratio, maxError float64 }{{4, 7}, {1.7, 7}, {3.3, 20}} {
		var patterns []scanPattern
		var pages []testPage
		for _, format := range formats {
			pageSize := image.Pt(int(520/test.ratio)+random.IntN(20), int(520/test.ratio)+random.IntN(20))
			// The size is even, because MuPDF's own decoder stretches an odd size by half a pixel.
			pattern := newScanPattern(random, pageSize.Mul(int(test.ratio*10)).Div(20).Mul(2))
			patterns = append(patterns, pattern)
			pages = append(pages, newImagePage(pageSize, pattern.size, format.entries, pattern.encodeSamples(format.bitsPerPixel, format.isInverted)))
		}
		images, results := renderTestPages(t, pdf.Options{DPI: 72}, pages...)
		for i, img := range images {
			if actual := patterns[i].computeError(img.(*image.YCbCr)); actual > test.maxError || results[i].IsDamaged {
				t.Errorf("%s at ratio %g: the error is %.1f and IsDamaged is %t, expected at most %g and false",
					formats[i].entries, test.ratio, actual, results[i].IsDamaged, test.maxError)
			}
		}
	}
}

func TestTruncatedScanIsReported(t *testing.T) {
	t.Parallel()
	page := newImagePage(image.Pt(200, 200), image.Pt(800, 800), "/ColorSpace/DeviceGray/BitsPerComponent 8", bytes.Repeat([]byte{200}, 800*400))
	images, results := renderTestPages(t, pdf.Options{DPI: 72}, page)
	assertPixel(t, "top half", images[0], image.Pt(100, 50), [3]int{200, 200, 200})
	if !results[0].IsDamaged {
		t.Error("IsDamaged is false for an image with half of its rows")
	}
}

func TestReducedScanAppliesThePredictor(t *testing.T) {
	t.Parallel()
	// The first byte of a row selects the PNG filter Up, so each row is one level lighter than the previous one.
	row := append([]byte{2}, bytes.Repeat([]byte{1}, 2000)...)
	entries := "/ColorSpace/DeviceGray/BitsPerComponent 8/DecodeParms<</Predictor 15/Columns 2000>>"
	images, _ := renderTestPages(t, pdf.Options{DPI: 72}, newImagePage(image.Pt(500, 50), image.Pt(2000, 200), entries, bytes.Repeat(row, 200)))
	assertPixel(t, "row 30", images[0], image.Pt(250, 30), [3]int{122, 122, 122})
}
