package jpegdec

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/jpeg"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// loadSamples returns the files in testdata: one synthetic image of 67x45 pixels, in each mode of libjpeg-turbo.
func loadSamples(tb testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/*.jpg")
	if len(paths) == 0 {
		tb.Fatal("testdata has no samples")
	}
	samples := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		samples[filepath.Base(path)] = data
	}
	return samples
}

// measureError returns the mean difference between the samples of actual and the averages of factor × factor pixels of expected.
func measureError(actual *Image, expected image.Image, factor int) float64 {
	size := expected.Bounds().Size().Div(factor)
	row := make([]byte, 3*actual.Width)
	total := 0.0
	for y := range size.Y {
		actual.ReadRow(y, row)
		for x := range size.X {
			var sums [3]uint32
			for i := range factor * factor {
				red, green, blue, _ := expected.At(x*factor+i%factor, y*factor+i/factor).RGBA()
				sums = [3]uint32{sums[0] + red>>8, sums[1] + green>>8, sums[2] + blue>>8}
			}
			for channel, sum := range sums {
				total += math.Abs(float64(sum)/float64(factor*factor) - float64(row[3*x+channel]))
			}
		}
	}
	return total / float64(3*size.X*size.Y)
}

func TestDecodeMatchesStandardLibrary(t *testing.T) {
	for name, data := range loadSamples(t) {
		expected, err := jpeg.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(name, err)
		}
		// A reduced image also has reduced chroma, hence the larger tolerance.
		for factor, tolerance := range map[int]float64{1: 0.7, 2: 5, 4: 10} {
			actual, err := Decode(t.Context(), data, 67/factor)
			if err != nil {
				t.Fatal(name, err)
			}
			difference := measureError(actual, expected, factor)
			if actual.Width != divideRoundingUp(67, factor) || difference > tolerance {
				t.Errorf("%s at 1/%d: width %d, mean error %.2f", name, factor, actual.Width, difference)
			}
		}
	}
}

func TestDecodeRejectsTruncatedData(t *testing.T) {
	for name, data := range loadSamples(t) {
		for length := range len(data) {
			_, err := Decode(t.Context(), data[:length], 1)
			if err == nil {
				t.Fatalf("%s: the first %d of %d bytes were decoded", name, length, len(data))
			}
		}
		_, err := Decode(t.Context(), slices.Concat(data[:len(data)-20], []byte{0xFF, eoi}), 1)
		if err == nil {
			t.Errorf("%s: a short scan before the end marker was decoded", name)
		}
	}
}

func TestDecodeAcceptsOnlyZeroPaddingAfterLastBlock(t *testing.T) {
	data := loadSamples(t)["baseline.jpg"]
	for filler, isAccepted := range map[byte]bool{0: true, 'x': false} {
		_, err := Decode(t.Context(), slices.Concat(data[:len(data)-2], bytes.Repeat([]byte{filler}, 100), data[len(data)-2:]), 1)
		if (err == nil) != isAccepted {
			t.Errorf("100 bytes of %q: error = %v", filler, err)
		}
	}
}

func TestDecodeStopsOnCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Decode(ctx, loadSamples(t)["baseline.jpg"], 1)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, expected cancellation", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range loadSamples(f) {
		f.Add(data, uint8(30))
	}
	f.Fuzz(func(t *testing.T, data []byte, minEdge uint8) {
		header, err := ParseHeader(data)
		if err != nil || header.Width*header.Height > 1<<18 {
			return
		}
		img, err := Decode(t.Context(), data, 1+int(minEdge))
		if err != nil {
			return
		}
		if max(img.Width, img.Height) < min(1+int(minEdge), max(header.Width, header.Height)) {
			t.Fatalf("%dx%d became %dx%d", header.Width, header.Height, img.Width, img.Height)
		}
		row := make([]byte, 3*img.Width)
		for y := range img.Height {
			img.ReadRow(y, row)
		}
	})
}

// The two files contain the same coefficients. Package jpeg cannot decode with.jpg, which contains restart markers.
func TestDecodeSupportsRestartMarkersInSubsampledProgressiveFile(t *testing.T) {
	decodeRows := func(name string) (rows []byte) {
		data, err := os.ReadFile("testdata/restart/" + name)
		if err != nil {
			t.Fatal(err)
		}
		img, err := Decode(t.Context(), data, 67)
		if err != nil {
			t.Fatal(name, err)
		}
		row := make([]byte, 3*img.Width)
		for y := range img.Height {
			img.ReadRow(y, row)
			rows = append(rows, row...)
		}
		return rows
	}
	actual := decodeRows("with.jpg")
	if len(actual) != 3*67*45 || !bytes.Equal(actual, decodeRows("without.jpg")) {
		t.Error("restart markers change the pixels")
	}
}
