package imagefit

import (
	"context"
	"image"
	"image/draw"
)

// scaleSize scales size proportionally, so that its longer side is edge pixels long.
func scaleSize(size image.Point, edge int) image.Point {
	sourceEdge := max(size.X, size.Y)
	return image.Pt(max(1, size.X*edge/sourceEdge), max(1, size.Y*edge/sourceEdge))
}

// padSize returns size with its short edge extended, if necessary, so that the aspect ratio is at most maxAspectRatio.
func padSize(size image.Point) image.Point {
	minEdge := (max(size.X, size.Y) + maxAspectRatio - 1) / maxAspectRatio
	return image.Pt(max(size.X, minEdge), max(size.Y, minEdge))
}

// drawImageOnCanvas returns img, translated by offset, on a white canvas of size. It returns img itself if img is nil or fills the canvas.
func drawImageOnCanvas(img image.Image, offset, size image.Point) image.Image {
	bounds := image.Rectangle{Max: size}
	if img == nil || img.Bounds().Add(offset) == bounds {
		return img
	}
	canvas := image.NewRGBA(bounds)
	draw.Draw(canvas, bounds, image.White, image.Point{}, draw.Src)
	draw.Draw(canvas, img.Bounds().Add(offset), img, img.Bounds().Min, draw.Over)
	return canvas
}

// newRaster returns a raster that reads img, composited on a white background.
func newRaster(img image.Image) raster {
	bounds := img.Bounds()
	row := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	return raster{bounds.Size(), func(y int, rgb []byte) error {
		draw.Draw(row, row.Rect, img, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		for x := range bounds.Dx() {
			pixel := row.Pix[4*x:][:4]
			background := 255 - pixel[3] // The colors are premultiplied by alpha.
			rgb[3*x], rgb[3*x+1], rgb[3*x+2] = pixel[0]+background, pixel[1]+background, pixel[2]+background
		}
		return nil
	}}
}

// scaleRaster downscales src to size by area averaging.
// It buffers one row at a time; a scaler from x/image/draw would allocate 32 bytes for each of size.X × src.size.Y pixels.
func scaleRaster(ctx context.Context, src raster, size image.Point) (*image.RGBA, error) {
	dst := image.NewRGBA(image.Rectangle{Max: size})
	row := make([]byte, 3*src.size.X)
	sums := make([]uint32, len(row))
	isCopy := size == src.size
	// Heights are in units in which a source row is size.Y high and an output row is src.size.Y high, so all weights are integers.
	y := 0
	remaining := src.size.Y
	for sourceY := range src.size.Y {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		err := src.readRow(sourceY, row)
		if err != nil {
			return nil, err
		}
		if isCopy {
			copyRow(dst.Pix[sourceY*dst.Stride:], row)
			continue
		}
		for height := size.Y; height > 0; {
			weight := min(height, remaining)
			for i, sample := range row {
				sums[i] += uint32(sample) * uint32(weight)
			}
			height -= weight
			remaining -= weight
			if remaining == 0 {
				scaleRow(dst.Pix[y*dst.Stride:][:dst.Stride], sums, src.size)
				clear(sums)
				y++
				remaining = src.size.Y
			}
		}
	}
	return dst, nil
}

// copyRow writes the pixels of rgb to rgba.
func copyRow(rgba, rgb []byte) {
	for ; len(rgb) >= 3; rgba, rgb = rgba[4:], rgb[3:] {
		*(*[4]byte)(rgba) = [4]byte{rgb[0], rgb[1], rgb[2], 255}
	}
}

// scaleRow writes to rgba the horizontal averages of sums, whose weights total sourceSize.Y.
func scaleRow(rgba []byte, sums []uint32, sourceSize image.Point) {
	width := len(rgba) / 4
	scale := 1 / float64(sourceSize.X*sourceSize.Y)
	available := width // the unused weight of the first source pixel in sums
	for ; len(rgba) > 0; rgba = rgba[4:] {
		var red, green, blue int64
		for remaining := sourceSize.X; remaining > 0; {
			weight := min(remaining, available)
			red += int64(sums[0]) * int64(weight)
			green += int64(sums[1]) * int64(weight)
			blue += int64(sums[2]) * int64(weight)
			remaining -= weight
			available -= weight
			if available == 0 {
				sums = sums[3:]
				available = width
			}
		}
		rgba[0], rgba[1], rgba[2] = byte(float64(red)*scale+0.5), byte(float64(green)*scale+0.5), byte(float64(blue)*scale+0.5)
		rgba[3] = 255
	}
}
