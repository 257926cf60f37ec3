//go:build cgo

package pdf_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/document/pdf"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/sandbox"
)

// testPage is a page whose size in points is its size in pixels at 72 dpi.
type testPage struct {
	size    image.Point
	content string
	// entries is added to the page dictionary.
	entries string
	// graphicsState contains the entries of the graphics state /G.
	graphicsState string
	// imageEntries and imageData are the dictionary and the samples of the image /I.
	imageEntries string
	imageData    []byte
}

// renderTestPages returns the images and the metadata of a PDF that consists of pages. MuPDF rebuilds its cross-reference table.
func renderTestPages(t *testing.T, options pdf.Options, pages ...testPage) ([]image.Image, []pdf.Page) {
	t.Helper()
	var kids, objects bytes.Buffer
	for i, page := range pages {
		var compressed bytes.Buffer
		writer, _ := zlib.NewWriterLevel(&compressed, zlib.BestSpeed)
		_, _ = writer.Write(page.imageData)
		_ = writer.Close()
		number := 3 + 3*i
		fmt.Fprintf(&kids, "%d 0 R ", number)
		fmt.Fprintf(&objects, "%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Contents %d 0 R%s", number, page.size.X, page.size.Y,
			number+1, page.entries)
		fmt.Fprintf(&objects, "/Resources<</XObject<</I %d 0 R>>/ExtGState<</G<<%s>>>>>>>> endobj\n", number+2, page.graphicsState)
		fmt.Fprintf(&objects, "%d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n", number+1, len(page.content), page.content)
		fmt.Fprintf(&objects, "%d 0 obj <</Subtype/Image/Filter/FlateDecode%s/Length %d>> stream\n%s\nendstream endobj\n", number+2,
			page.imageEntries, compressed.Len(), &compressed)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "test.pdf"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintf(file, "%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count %d/Kids[%s]>> endobj\n"+
		"%strailer <</Root 1 0 R>>\n", len(pages), &kids, &objects)

	images, results := make([]image.Image, len(pages)), make([]pdf.Page, len(pages))
	err = pdf.NewRenderer(environ.Capture(), new(sandbox.Runner)).Render(t.Context(), file, options, func(page pdf.Page) (err error) {
		results[page.Number-1] = page
		images[page.Number-1], err = jpeg.Decode(bytes.NewReader(page.JPEG))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return images, results
}

// assertPixel fails unless each component of the pixel of img at point is within 4 levels of expected.
func assertPixel(t *testing.T, label string, img image.Image, point image.Point, expected [3]int) {
	t.Helper()
	pixel := color.RGBAModel.Convert(img.At(point.X, point.Y)).(color.RGBA)
	actual := [3]int{int(pixel.R), int(pixel.G), int(pixel.B)}
	for i := range actual {
		if max(actual[i]-expected[i], expected[i]-actual[i]) > 4 {
			t.Errorf("%s: the pixel at %v is %v, expected %v", label, point, actual, expected)
			return
		}
	}
}

func TestRegionAndWidthSelectTheImage(t *testing.T) {
	t.Parallel()
	// The top half is red and green, and the bottom half is blue and white.
	page := testPage{size: image.Pt(400, 200), content: "1 0 0 rg 0 100 200 100 re f 0 1 0 rg 200 100 200 100 re f 0 0 1 rg 0 0 200 100 re f"}
	red, green, blue, white := [3]int{255, 0, 0}, [3]int{0, 255, 0}, [3]int{0, 0, 255}, [3]int{255, 255, 255}
	for _, test := range []struct {
		options              pdf.Options
		size                 image.Point
		topLeft, bottomRight [3]int
	}{
		{pdf.Options{Width: 300}, image.Pt(300, 150), red, white},
		{pdf.Options{DPI: 72, Region: pdf.Region{Left: 0.5, Width: 0.5, Height: 0.5}}, image.Pt(200, 100), green, green},
		{pdf.Options{Width: 500, Region: pdf.Region{Left: 0.25, Top: 0.5, Width: 0.5, Height: 0.25}}, image.Pt(500, 125), blue, white},
		{pdf.Options{Width: 500, Region: pdf.Region{Width: 0.05, Height: 1}}, image.Pt(200, 2000), red, blue},
	} {
		images, _ := renderTestPages(t, test.options, page)
		label := fmt.Sprintf("width %d, region %v", test.options.Width, test.options.Region)
		if size := images[0].Bounds().Size(); size != test.size {
			t.Errorf("%s: the size is %v, expected %v", label, size, test.size)
		}
		assertPixel(t, label, images[0], image.Pt(1, 1), test.topLeft)
		assertPixel(t, label, images[0], test.size.Sub(image.Pt(2, 2)), test.bottomRight)
	}
}

func TestBlendModesUseThePageGroup(t *testing.T) {
	t.Parallel()
	// Each page paints the left half cyan, and then the whole page red with the graphics state.
	tests := []struct {
		state       string
		left, right [3]int
	}{
		{"/ca 0.5/BM/Normal", [3]int{128, 128, 128}, [3]int{255, 128, 128}},
		{"/BM/Multiply", [3]int{0, 0, 0}, [3]int{255, 0, 0}},
		// The blank half is transparent, not white, so it does not invert the color.
		{"/BM/Difference", [3]int{255, 255, 255}, [3]int{255, 0, 0}},
		// This mode is detected only while the page is drawn.
		{"/BM[/Difference]", [3]int{255, 255, 255}, [3]int{255, 0, 0}},
	}
	for _, test := range tests {
		page := testPage{
			size: image.Pt(64, 32), content: "0 1 1 rg 0 0 32 32 re f /G gs 1 0 0 rg 0 0 64 32 re f",
			entries: "/Group<</S/Transparency/CS/DeviceRGB>>", graphicsState: test.state,
		}
		images, _ := renderTestPages(t, pdf.Options{DPI: 72}, page)
		assertPixel(t, test.state, images[0], image.Pt(16, 16), test.left)
		assertPixel(t, test.state, images[0], image.Pt(48, 16), test.right)
	}
}

func TestWorkerStartsBeforeSlowPackages(t *testing.T) {
	t.Parallel()
	platformtest.RequireGoCommand(t)
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	dependencies := strings.Fields(string(output))
	if err != nil || !slices.Contains(dependencies, "os") {
		t.Fatalf("go list failed: %v\n%s", err, output)
	}
	if slices.Contains(dependencies, "net/netip") {
		t.Error("package pdf depends on net/netip, which delays the start of the worker; see workerinit.go")
	}
}
