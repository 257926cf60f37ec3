package imagefit

import (
	"context"
	"image"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// ReadSize returns the size in pixels at which the image in data is displayed, with its Exif orientation applied.
func ReadSize(data []byte) (image.Point, error) {
	s, _, err := parseImage(data)
	return readOrientation(data).transposePoint(s.size), err
}

// CropImage returns one image for each of rects, reduced by scale, which is at most 1. It decodes data once.
// rects must be non-empty and inside the result of [ReadSize]. After scaling, none may have an edge over MaxEdge.
func (f *Fitter) CropImage(ctx context.Context, data []byte, rects []image.Rectangle, scale float64) ([]Image, error) {
	s, mimeType, err := parseImage(data)
	if err != nil {
		return nil, err
	}
	var bounds image.Rectangle
	for _, rect := range rects {
		bounds = bounds.Union(rect)
	}
	scaledSize := scaleRect(bounds.Sub(bounds.Min), scale).Max
	if mimeType == "image/jpeg" { // The estimate is for decoding at MaxEdge, and each decoded pixel needs up to 3 coefficients of 2 bytes.
		s.memoryBytes = max(s.memoryBytes, int64(6*float64(s.size.X*s.size.Y)*scale*scale))
	}
	release, err := f.reserveDecodeMemory(ctx, s, scaledSize)
	if err != nil {
		return nil, err
	}
	defer release()
	o := readOrientation(data)
	scaled, err := decodeRect(ctx, s, o.findStoredRect(bounds, s.size), scale, o.transposePoint(scaledSize))
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, newDecodeError(err)
	}
	scaled = applyOrientation(scaled, o)
	images := make([]Image, len(rects))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, rect := range rects {
		group.Go(func() (err error) {
			part := scaled.SubImage(scaleRect(rect.Sub(bounds.Min), scale)).(*image.RGBA)
			part.Rect = part.Rect.Sub(part.Rect.Min)
			partSource := source{size: part.Rect.Size(), isAnimated: s.isAnimated, hasMorePages: s.hasMorePages}
			images[i], err = encodeImageWithinLimit(ctx, partSource, part, mimeType != "image/jpeg" && scale == 1)
			return err
		})
	}
	return images, group.Wait()
}

// scaleRect multiplies rect by scale, and rounds outward so that the result is not empty.
func scaleRect(rect image.Rectangle, scale float64) image.Rectangle {
	const tolerance = 1e-9 // An exact product must not be rounded up because of a floating-point error.
	roundDown := func(value int) int { return int(float64(value)*scale + tolerance) }
	roundUp := func(value int) int { return int(math.Ceil(float64(value)*scale - tolerance)) }
	return image.Rect(roundDown(rect.Min.X), roundDown(rect.Min.Y), roundUp(rect.Max.X), roundUp(rect.Max.Y))
}

// decodeRect decodes the part rect of s at no less than scale, and resizes it to size.
func decodeRect(ctx context.Context, s source, rect image.Rectangle, scale float64, size image.Point) (*image.RGBA, error) {
	edge := max(s.size.X, s.size.Y)
	decoded, err := s.decode(ctx, int(math.Ceil(float64(edge)*scale)))
	if err != nil {
		return nil, err
	}
	decodedScale := float64(max(decoded.size.X, decoded.size.Y)) / float64(edge)
	rect = scaleRect(rect, decodedScale)
	rect = rect.Sub(image.Pt(max(0, rect.Max.X-decoded.size.X), max(0, rect.Max.Y-decoded.size.Y))).Intersect(image.Rectangle{Max: decoded.size})
	row := make([]byte, 3*decoded.size.X)
	nextY := 0
	return scaleRaster(ctx, raster{rect.Size(), func(y int, rgb []byte) error {
		for ; nextY <= rect.Min.Y+y; nextY++ {
			if err := decoded.readRow(nextY, row); err != nil {
				return err
			}
		}
		copy(rgb, row[3*rect.Min.X:])
		return nil
	}}, size)
}
