// Package imagefit converts image files to a format and size that model APIs accept. Start at [Fitter.FitToLimits].
//
// A model API rejects a corrupt image and every later turn of that conversation, so each image is decoded before it is sent.
package imagefit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"net/http"
	"strings"
)

const (
	// MaxBytes limits the image size so that its base64 encoding is below 1 MB, the size at which Claude Desktop fails.
	MaxBytes = 700_000
	// MaxEdge is the largest edge, in pixels, that model APIs accept in a request with many images.
	MaxEdge = 2000
	// maxAspectRatio is the largest aspect ratio that the Qwen and GLM vision models accept.
	maxAspectRatio = 200

	maxPixels     = 64_000_000
	maxSourceEdge = 65_535
)

var errTruncated = errors.New("the file is truncated")

// Image is an image in a format that every model API accepts.
type Image struct {
	MIMEType string
	Data     []byte
	// Note describes how Data differs from the file. It is empty if the visible content is unchanged.
	Note string
	// IsScaled is true if Data has a lower resolution than the file.
	IsScaled bool
}

// source is an image file whose header has been parsed.
type source struct {
	size image.Point
	// isPortable is true if every model API accepts the file's format.
	isPortable bool
	isAnimated bool
	// hasMorePages is true if the file contains further images, which are not decoded.
	hasMorePages bool
	// memoryBytes estimates the bytes that decode allocates.
	memoryBytes int64
	// decode starts decoding the image, at its full size or with a long edge of at least minEdge.
	decode func(ctx context.Context, minEdge int) (raster, error)
}

// raster is a decoded image on a white background.
type raster struct {
	size image.Point
	// readRow writes row y to rgb, with 3 bytes for each pixel. It is called for each row in order.
	readRow func(y int, rgb []byte) error
}

var parsers = map[string]func(data []byte) (source, error){
	"image/png": parsePNG, "image/jpeg": parseJPEG, "image/gif": parseGIF, "image/webp": parseWebP,
	"image/bmp": parseBMP, "image/tiff": parseTIFF,
}

// detectMIMEType returns the type of the file that starts with data.
func detectMIMEType(data []byte) string {
	mimeType := http.DetectContentType(data)
	switch {
	case hasTIFFSignature(data):
		return "image/tiff"
	case mimeType == "image/bmp" && !hasBMPHeader(data):
		return "application/octet-stream"
	}
	return mimeType
}

// parseImage returns the source for data and its MIME type. It returns an error if the image is too large to decode.
func parseImage(data []byte) (s source, mimeType string, err error) {
	mimeType = detectMIMEType(data)
	if parsers[mimeType] == nil {
		return s, "", errors.New("the content is not a PNG, JPEG, GIF, WebP, BMP or TIFF image")
	}
	s, err = parsers[mimeType](data)
	if err != nil {
		return s, "", newDecodeError(err)
	}
	return s, mimeType, checkSize(s)
}

// IsImage reports whether data starts with the signature of a format that [Fitter.FitToLimits] accepts.
func IsImage(data []byte) bool { return parsers[detectMIMEType(data)] != nil }

// FitToLimits converts the image in data if a client or a model API might reject it, and otherwise returns it unchanged.
// It blocks while the memory budget is exhausted.
func (f *Fitter) FitToLimits(ctx context.Context, data []byte) (Image, error) {
	return f.fitImage(ctx, data, true)
}

// FitTrustedToLimits is like [Fitter.FitToLimits], but decodes data only if it must be converted.
// Use it only for the output of this program's encoder.
func (f *Fitter) FitTrustedToLimits(ctx context.Context, data []byte) (Image, error) {
	return f.fitImage(ctx, data, false)
}

func (f *Fitter) fitImage(ctx context.Context, data []byte, mustVerify bool) (Image, error) {
	s, mimeType, err := parseImage(data)
	if err != nil {
		return Image{}, err
	}
	edge := max(s.size.X, s.size.Y)
	isAccepted := s.isPortable && len(data) <= MaxBytes && edge <= MaxEdge && padSize(s.size) == s.size
	if isAccepted && !mustVerify {
		return Image{MIMEType: mimeType, Data: data}, nil
	}
	// If the image requires only verification, it is decoded and scaled to one pixel.
	targetEdge := 1
	if !isAccepted {
		targetEdge = min(edge, MaxEdge)
	}
	release, err := f.reserveDecodeMemory(ctx, s, scaleSize(s.size, targetEdge))
	if err != nil {
		return Image{}, err
	}
	defer release()
	scaled, err := decodeScaledImage(ctx, s, targetEdge)
	switch {
	case ctx.Err() != nil:
		return Image{}, context.Cause(ctx)
	case err != nil:
		return Image{}, newDecodeError(err)
	case isAccepted:
		return Image{MIMEType: mimeType, Data: data}, nil
	}
	isLossless := mimeType != "image/jpeg" && targetEdge == edge && (len(data) <= MaxBytes || !s.isPortable)
	return encodeImageWithinLimit(ctx, s, applyOrientation(scaled, readOrientation(data)), isLossless)
}

func newDecodeError(err error) error {
	return fmt.Errorf("the image is damaged or uses an unsupported feature: %w", err)
}

// checkSize returns an error if s is empty or too large to decode.
func checkSize(s source) error {
	width, height := s.size.X, s.size.Y
	switch {
	case width <= 0 || height <= 0:
		return newDecodeError(fmt.Errorf("invalid size %dx%d", width, height))
	case max(width, height) > maxSourceEdge || int64(width)*int64(height) > maxPixels:
		return fmt.Errorf("the image is %dx%d, over the limit of %d megapixels or %d pixels per side",
			width, height, maxPixels/1_000_000, maxSourceEdge)
	}
	return nil
}

// decodeScaledImage decodes s and scales it so that its longer side is edge pixels long.
func decodeScaledImage(ctx context.Context, s source, edge int) (*image.RGBA, error) {
	decoded, err := s.decode(ctx, edge)
	if err != nil {
		return nil, err
	}
	return scaleRaster(ctx, decoded, scaleSize(s.size, edge))
}

// encodeImageWithinLimit encodes img, the decoded form of s, in at most MaxBytes, and scales it down if necessary.
// It tries PNG first if isLossless is true.
func encodeImageWithinLimit(ctx context.Context, s source, img *image.RGBA, isLossless bool) (Image, error) {
	for {
		size := img.Rect.Size()
		padded := drawImageOnCanvas(img, image.Point{}, padSize(size))
		var out bytes.Buffer
		var err error
		mimeType := "image/jpeg"
		if isLossless {
			mimeType = "image/png"
			out.Write(encodeUnfilteredPNG(padded.(*image.RGBA)))
		} else {
			err = jpeg.Encode(&out, padded, &jpeg.Options{Quality: 80})
		}
		if err != nil || out.Len() <= MaxBytes {
			isScaled := max(size.X, size.Y) < max(s.size.X, s.size.Y)
			return Image{MIMEType: mimeType, Data: out.Bytes(), Note: describeChanges(s, size), IsScaled: isScaled}, err
		}
		if !isLossless {
			img, err = scaleRaster(ctx, newRaster(img), scaleSize(size, max(size.X, size.Y)*3/4))
		}
		if err != nil {
			return Image{}, err
		}
		isLossless = false
	}
}

// describeChanges returns the [Image.Note] for s after it is scaled to size.
func describeChanges(s source, size image.Point) string {
	var changes []string
	if s.isAnimated {
		changes = append(changes, "the first frame of an animation")
	}
	if s.hasMorePages {
		changes = append(changes, "only the first page of several")
	}
	edge := max(size.X, size.Y)
	sourceEdge := max(s.size.X, s.size.Y)
	if edge < sourceEdge {
		changes = append(changes, fmt.Sprintf("shown at %d%% of its %dx%d pixels, to fit the client's limits",
			100*edge/sourceEdge, s.size.X, s.size.Y))
	}
	if padSize(size) != size {
		changes = append(changes, "with a white margin added")
	}
	return strings.Join(changes, ", ")
}
