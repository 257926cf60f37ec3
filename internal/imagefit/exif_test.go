package imagefit

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"
)

func buildExifSegment(orientation byte) []byte {
	return []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" +
		string(orientation) + "\x00\x00\x00\x00\x00\x00")
}

func TestFitAppliesExifOrientation(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 2200, 40))
	draw.Draw(stored, image.Rect(0, 0, 200, 20), image.White, image.Point{}, draw.Src) // This marks the top left corner.
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, stored, nil); err != nil {
		t.Fatal(err)
	}
	for orientation, corner := range map[byte]image.Point{1: {2, 2}, 3: {1997, 33}, 6: {33, 2}, 8: {2, 1997}} {
		fitted, err := NewFitter().FitToLimits(t.Context(), slices.Concat(encoded.Bytes()[:2], buildExifSegment(orientation), encoded.Bytes()[2:]))
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := jpeg.Decode(bytes.NewReader(fitted.Data))
		if err != nil {
			t.Fatal(err)
		}
		if red, _, _, _ := decoded.At(corner.X, corner.Y).RGBA(); red < 0xE000 {
			t.Errorf("with orientation %d the white corner of %v is not at %v", orientation, decoded.Bounds(), corner)
		}
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(buildExifSegment(6))
	f.Fuzz(func(t *testing.T, data []byte) {
		if size := applyOrientation(image.NewRGBA(image.Rect(0, 0, 2, 3)), readOrientation(data)).Rect.Size(); size.X*size.Y != 6 {
			t.Fatalf("the image became %v", size)
		}
	})
}
