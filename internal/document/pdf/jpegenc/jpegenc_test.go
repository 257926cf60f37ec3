package jpegenc

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"testing"
)

// computePSNR returns the peak signal-to-noise ratio of encoded against original, in dB.
// The result is capped at 50, above which differences are invisible.
func computePSNR(t *testing.T, encoded []byte, original *image.RGBA) float64 {
	t.Helper()
	decoded, err := jpeg.Decode(bytes.NewReader(encoded))
	if err != nil || decoded.Bounds() != original.Rect {
		t.Fatalf("an image of %v does not decode to its size: %v", original.Rect, err)
	}
	sum := 0.0
	for y := range original.Rect.Dy() {
		for x := range original.Rect.Dx() {
			a, b := original.RGBAAt(x, y), color.RGBAModel.Convert(decoded.At(x, y)).(color.RGBA)
			for _, d := range []int{int(a.R) - int(b.R), int(a.G) - int(b.G), int(a.B) - int(b.B)} {
				sum += float64(d * d)
			}
		}
	}
	return min(50, 10*math.Log10(255*255*float64(3*original.Rect.Dx()*original.Rect.Dy())/sum))
}

func TestEncodeMatchesStandardEncoderQuality(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, getColor := range map[string]func(x, y int) color.RGBA{
		"uniform":  func(int, int) color.RGBA { return color.RGBA{255, 0, 0, 255} },
		"gradient": func(x, y int) color.RGBA { return color.RGBA{uint8(3 * x), uint8(3 * y), uint8(x + y), 255} },
		"text": func(x, y int) color.RGBA {
			v := uint8(255 * min(1, (x*x+y)%11))
			return color.RGBA{v, v, v, 255}
		},
		// A block with one different byte must not be classified as uniform or gray.
		"outliers": func(x, y int) color.RGBA {
			c := [3]uint8{255, 255, 255}
			if n := x/8 + y/8*10; x%8 == n%8 && y%8 == n/3%8 {
				c[n%3] = 0
			}
			return color.RGBA{c[0], c[1], c[2], 255}
		},
		"tiles": func(x, y int) color.RGBA { return color.RGBA{uint8(x / 8 % 2 * 255), 0, uint8(y / 8 % 2 * 255), 255} },
		// Some rows of MCUs have a single color.
		"bands": func(_, y int) color.RGBA { return color.RGBA{uint8(y / 24 * 70), 200, 90, 255} },
		"noise": func(int, int) color.RGBA {
			return color.RGBA{uint8(r.Uint32()), uint8(r.Uint32()), uint8(r.Uint32()), 255}
		},
	} {
		for _, size := range []image.Point{{1, 1}, {7, 33}, {16, 16}, {17, 15}, {80, 41}, {1, 300}, {301, 2}} {
			img := image.NewRGBA(image.Rectangle{Max: size})
			var rgb []byte
			for y := range size.Y {
				for x := range size.X {
					c := getColor(x, y)
					img.SetRGBA(x, y, c)
					rgb = append(rgb, c.R, c.G, c.B)
				}
			}
			var standard bytes.Buffer
			if err := jpeg.Encode(&standard, img, &jpeg.Options{Quality: Quality}); err != nil {
				t.Fatal(err)
			}
			encoded := Encode(nil, rgb, size.X, size.Y, 1)
			if !bytes.Equal(Encode(nil, rgb, size.X, size.Y, 3), encoded) {
				t.Errorf("%s at %v: the result depends on threadCount", name, size)
			}
			actual := computePSNR(t, encoded, img)
			expected := computePSNR(t, standard.Bytes(), img)
			if actual < expected-1.5 {
				t.Errorf("%s at %v: %.1f dB, expected %.1f", name, size, actual, expected)
			}
		}
	}
}

func TestBlockClassificationChecksEveryByte(t *testing.T) {
	p := region{bytes.Repeat([]byte{9}, 8*24), 24}
	if !p.isUniform() || !p.isGray() {
		t.Fatal("a block of one gray level is not classified as uniform and gray")
	}
	for i := range p.rgb {
		p.rgb[i]++
		if p.isUniform() || p.isGray() {
			t.Errorf("a change to byte %d is not detected", i)
		}
		p.rgb[i]--
	}
	copy(p.rgb, bytes.Repeat([]byte{1, 2, 3}, 64))
	if !p.isUniform() {
		t.Error("a block of one color is not classified as uniform")
	}
	for i := range p.rgb {
		p.rgb[i] = byte(i / 3)
	}
	if !p.isGray() {
		t.Error("a block of several gray levels is not classified as gray")
	}
}
