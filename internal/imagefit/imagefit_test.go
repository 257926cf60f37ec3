package imagefit

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"
)

var red, blue = color.RGBA{255, 0, 0, 255}, color.RGBA{0, 0, 255, 255}

func newRedImage(width, height int) *image.Paletted {
	return image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{red, blue})
}

func requireNoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func encodePNG(tb testing.TB, img image.Image) []byte {
	var out bytes.Buffer
	requireNoError(tb, png.Encode(&out, img))
	return out.Bytes()
}

// loadSamples returns images of 40x30 pixels whose first frame is red in the center.
func loadSamples(tb testing.TB) map[string][]byte {
	first := newRedImage(40, 30)
	second := image.NewPaletted(first.Rect, color.Palette{blue, red})
	trueColor := image.NewRGBA(first.Rect)
	draw.Draw(trueColor, first.Rect, first, image.Point{}, draw.Src)
	var photo, still, animation bytes.Buffer
	requireNoError(tb, jpeg.Encode(&photo, first, nil))
	requireNoError(tb, gif.Encode(&still, first, nil))
	requireNoError(tb, gif.EncodeAll(&animation, &gif.GIF{Image: []*image.Paletted{first, second}, Delay: []int{1, 1}}))
	samples := map[string][]byte{
		"palette.png": encodePNG(tb, first), "rgb.png": encodePNG(tb, trueColor), "photo.jpg": photo.Bytes(),
		"still.gif": still.Bytes(), "animated.gif": animation.Bytes(),
	}
	for _, name := range []string{"cmyk.jpg", "lossy.webp", "lossless.webp", "animated.webp", "animated-alpha.webp"} {
		data, err := os.ReadFile("testdata/" + name)
		requireNoError(tb, err)
		samples[name] = data
	}
	return samples
}

func TestFitReturnsPortableFormats(t *testing.T) {
	convertedTypes := map[string]string{
		"still.gif": "image/png", "animated.gif": "image/png",
		"animated.webp": "image/png", "animated-alpha.webp": "image/png", "cmyk.jpg": "image/jpeg",
	}
	for name, data := range loadSamples(t) {
		fitted, err := NewFitter().FitToLimits(t.Context(), data)
		if err != nil {
			t.Fatal(name, err)
		}
		img, format, err := image.Decode(bytes.NewReader(fitted.Data))
		requireNoError(t, err)
		expectedType, isConverted := convertedTypes[name]
		if fitted.MIMEType != "image/"+format || isConverted && fitted.MIMEType != expectedType || isConverted == bytes.Equal(fitted.Data, data) {
			t.Errorf("%s became %s, as %s", name, format, fitted.MIMEType)
		}
		r, g, b, _ := img.At(20, 15).RGBA()
		if r < 0xE000 || max(g, b) > 0x2000 || img.Bounds().Size() != image.Pt(40, 30) || img.ColorModel() == color.CMYKModel {
			t.Errorf("%s has the size %v and the color %v", name, img.Bounds(), img.At(20, 15))
		}
		if strings.Contains(fitted.Note, "first frame") != strings.HasPrefix(name, "animated") {
			t.Errorf("%s has the note %q", name, fitted.Note)
		}
	}
}

func TestFitRejectsEveryTruncation(t *testing.T) {
	for name, data := range loadSamples(t) {
		for length := range len(data) {
			_, err := NewFitter().FitToLimits(t.Context(), data[:length])
			if err == nil {
				t.Errorf("%s: the first %d of %d bytes were accepted", name, length, len(data))
			}
		}
	}
}

// setPNGSize returns a copy of the PNG in data with width and height in its IHDR chunk, and an updated checksum.
func setPNGSize(data []byte, width, height uint32) []byte {
	data = bytes.Clone(data)
	binary.BigEndian.PutUint32(data[16:], width)
	binary.BigEndian.PutUint32(data[20:], height)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return data
}

func TestFitRejectsCorruptImages(t *testing.T) {
	samples := loadSamples(t)
	flipped := bytes.Clone(samples["rgb.png"])
	flipped[len(flipped)-20] ^= 1
	emptyGIF := bytes.Clone(samples["still.gif"])
	clear(emptyGIF[6:10])
	for _, c := range []struct {
		data     []byte
		expected string
	}{
		{flipped, "checksum"},
		{setPNGSize(samples["rgb.png"], 40, 31), "damaged"},
		{setPNGSize(samples["rgb.png"], 40, 29), "more rows"},
		{setPNGSize(samples["rgb.png"], 0, 30), "damaged"},
		{setPNGSize(samples["rgb.png"], 9000, 9000), "64 megapixels"},
		{emptyGIF, "0x0"},
		{[]byte("<svg/>"), "not a PNG"},
	} {
		_, err := NewFitter().FitToLimits(t.Context(), c.data)
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("error %v, expected %q", err, c.expected)
		}
	}
}

func TestFitLimitsAspectRatio(t *testing.T) {
	for size, expected := range map[image.Point]image.Point{{1000, 1}: {1000, 5}, {3, 30_000}: {10, 2000}, {400, 2}: {400, 2}, {1, 1}: {1, 1}} {
		fitted, err := NewFitter().FitToLimits(t.Context(), encodePNG(t, newRedImage(size.X, size.Y)))
		requireNoError(t, err)
		config, _, err := image.DecodeConfig(bytes.NewReader(fitted.Data))
		requireNoError(t, err)
		if image.Pt(config.Width, config.Height) != expected {
			t.Errorf("%v became %dx%d, expected %v", size, config.Width, config.Height, expected)
		}
	}
}

func TestPNGRowsMatchStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bounds := image.Rect(0, 0, 37, 300)
	for _, isOpaque := range []bool{true, false} {
		for _, img := range []draw.Image{image.NewGray(bounds), image.NewGray16(bounds), image.NewNRGBA(bounds), image.NewNRGBA64(bounds)} {
			for i := range 37 * 300 { // Gradients with varying noise cause the encoder to use every filter type.
				x, y := i%37, i/37
				generateNoise := func() int { return random.IntN(1 + y%5*y/8) }
				pixel := color.NRGBA{byte(x*(y/30) + generateNoise()), byte(3*y + generateNoise()), byte(x*y/9 + generateNoise()), 255}
				if !isOpaque {
					pixel.A = byte(7 * x)
				}
				img.Set(x, y, pixel)
			}
			s, err := parsePNG(encodePNG(t, img))
			requireNoError(t, err)
			actual, err := decodeScaledImage(t.Context(), s, 300)
			requireNoError(t, err)
			expected, err := scaleRaster(t.Context(), newRaster(img), bounds.Size())
			requireNoError(t, err)
			for i, sample := range expected.Pix {
				if max(sample, actual.Pix[i])-min(sample, actual.Pix[i]) > 2 {
					t.Fatalf("%T: sample %d is %d, expected %d", img, i, actual.Pix[i], sample)
				}
			}
		}
	}
}

func TestScaleAveragesArea(t *testing.T) {
	img := &image.Gray{Pix: []byte{0, 90, 180, 0, 90, 180, 30, 120, 210}, Stride: 3, Rect: image.Rect(0, 0, 3, 3)}
	scaled, err := scaleRaster(t.Context(), newRaster(img), image.Pt(2, 2))
	requireNoError(t, err)
	actual := [4]byte{scaled.Pix[0], scaled.Pix[4], scaled.Pix[8], scaled.Pix[12]}
	if actual != [4]byte{30, 150, 50, 170} {
		t.Errorf("the samples are %v", actual)
	}
}

func TestWaitForMemoryEndsOnCancellation(t *testing.T) {
	data := loadSamples(t)["photo.jpg"]
	synctest.Test(t, func(t *testing.T) {
		fitter := NewFitter()
		release, err := fitter.decodeMemory.Acquire(t.Context(), decodeBudget)
		requireNoError(t, err)
		_, err = fitter.FitTrustedToLimits(t.Context(), data) // This call does not decode, so it reserves no memory.
		requireNoError(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error)
		go func() {
			_, err := fitter.FitToLimits(ctx, data)
			result <- err
		}()
		synctest.Wait()
		cancel()
		err = <-result
		if !errors.Is(err, context.Canceled) {
			t.Errorf("error %v, expected cancellation", err)
		}
		release()
		_, err = NewFitter().FitToLimits(t.Context(), data)
		requireNoError(t, err)
	})
}

func FuzzFitToLimits(f *testing.F) {
	for _, data := range loadSamples(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		config, _, _ := image.DecodeConfig(bytes.NewReader(data))
		if config.Width*config.Height > 1<<20 {
			return
		}
		fitted, err := NewFitter().FitToLimits(t.Context(), data)
		if err == nil && (fitted.MIMEType == "image/gif" || !IsImage(fitted.Data) || len(fitted.Data) > MaxBytes) {
			t.Fatalf("the result is %s of %d bytes", fitted.MIMEType, len(fitted.Data))
		}
	})
}
