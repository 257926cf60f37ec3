package imagefit

import (
	"bytes"
	"image"
)

// readOrientation returns the Exif orientation of the JPEG or TIFF in data, or 1 if it has none.
// Cameras store pixels in sensor order, and re-encoding drops the tag, so the orientation must be applied to the pixels.
func readOrientation(data []byte) orientation {
	const orientationTag = 0x0112
	tiff := data
	if !hasTIFFSignature(data) {
		_, tiff, _ = bytes.Cut(data[:min(len(data), 1<<16)], []byte("Exif\x00\x00"))
	}
	order, entries, _ := readFirstDirectory(tiff)
	for ; len(entries) >= tiffEntrySize; entries = entries[tiffEntrySize:] {
		if order.Uint16(entries) == orientationTag {
			return orientation(order.Uint16(entries[8:]))
		}
	}
	return 1
}

// orientation is an Exif orientation. The stored image is first mirrored and then transposed.
type orientation int

func (o orientation) isTransposed() bool { return o >= 5 && o <= 8 }
func (o orientation) flipsX() bool       { return o == 2 || o == 3 || o == 7 || o == 8 }
func (o orientation) flipsY() bool       { return o == 3 || o == 4 || o == 6 || o == 7 }

// transposePoint returns point with its coordinates exchanged if o transposes the image.
func (o orientation) transposePoint(point image.Point) image.Point {
	if o.isTransposed() {
		return image.Pt(point.Y, point.X)
	}
	return point
}

// findStoredRect returns the part of the stored image of storedSize that is displayed at rect.
func (o orientation) findStoredRect(rect image.Rectangle, storedSize image.Point) image.Rectangle {
	rect = image.Rectangle{o.transposePoint(rect.Min), o.transposePoint(rect.Max)}
	if o.flipsX() {
		rect.Min.X, rect.Max.X = storedSize.X-rect.Max.X, storedSize.X-rect.Min.X
	}
	if o.flipsY() {
		rect.Min.Y, rect.Max.Y = storedSize.Y-rect.Max.Y, storedSize.Y-rect.Min.Y
	}
	return rect
}

// applyOrientation returns src rotated and mirrored as o specifies.
func applyOrientation(src *image.RGBA, o orientation) *image.RGBA {
	if o < 2 || o > 8 {
		return src
	}
	width, height := src.Rect.Dx(), src.Rect.Dy()
	dst := image.NewRGBA(image.Rectangle{Max: o.transposePoint(src.Rect.Size())})
	for y := range height {
		for x := range width {
			to := image.Pt(x, y)
			if o.flipsX() {
				to.X = width - 1 - x
			}
			if o.flipsY() {
				to.Y = height - 1 - y
			}
			to = o.transposePoint(to)
			dst.SetRGBA(to.X, to.Y, src.RGBAAt(x, y))
		}
	}
	return dst
}
