package imagefit

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

func TestCropImageReturnsSelectedPixelsInEachFormat(t *testing.T) {
	black := image.Rect(40, 160, 80, 240)
	img := image.NewRGBA(image.Rect(0, 0, 80, 240))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, black, image.Black, image.Point{}, draw.Src)
	for format, encode := range map[string]func(io.Writer, image.Image) error{
		"png": png.Encode, "bmp": bmp.Encode,
		"jpeg": func(w io.Writer, img image.Image) error { return jpeg.Encode(w, img, nil) },
		"tiff": func(w io.Writer, img image.Image) error { return tiff.Encode(w, img, nil) },
	} {
		var file bytes.Buffer
		if err := encode(&file, img); err != nil {
			t.Fatal(err)
		}
		for _, scale := range []float64{1, 0.25} {
			parts, err := NewFitter().CropImage(t.Context(), file.Bytes(), []image.Rectangle{black.Sub(image.Pt(0, 80)), black}, scale)
			if err != nil {
				t.Fatalf("%s: %v", format, err)
			}
			for i, part := range parts {
				decoded, _, err := image.Decode(bytes.NewReader(part.Data))
				if err != nil || decoded.Bounds().Size() != image.Pt(int(40*scale), int(80*scale)) {
					t.Fatalf("%s at %v: part %d has the wrong size or the error %v", format, scale, i, err)
				}
				for _, corner := range []image.Point{{}, decoded.Bounds().Max.Sub(image.Pt(1, 1))} {
					if red, _, _, _ := decoded.At(corner.X, corner.Y).RGBA(); red < 0x8000 != (i == 1) {
						t.Errorf("%s at %v: part %d has the value %d at %v", format, scale, i, red, corner)
					}
				}
			}
		}
	}
}

func TestStoredRectIsDisplayedAtRect(t *testing.T) {
	stored := image.NewRGBA(image.Rect(0, 0, 7, 5))
	_, _ = rand.NewChaCha8([32]byte{}).Read(stored.Pix)
	for o := orientation(1); o <= 8; o++ {
		point := o.findStoredRect(image.Rect(1, 3, 2, 4), stored.Rect.Max).Min
		if applyOrientation(stored, o).At(1, 3) != stored.At(point.X, point.Y) {
			t.Errorf("orientation %d: the stored pixel %v is not displayed at (1,3)", o, point)
		}
	}
}

func TestTextThatStartsWithBMPSignatureIsNotImage(t *testing.T) {
	if IsImage([]byte("BMW \x82\xcc\x8e\xd4 in Shift-JIS text")) {
		t.Error("IsImage returned true")
	}
}
