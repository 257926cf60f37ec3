package imagefit

import (
	"bytes"
	"context"
	"image"
	"io"
)

// newLibrarySource returns a source that decodes data with decode, a library decoder that allocates bytesPerPixel
// bytes for every pixel of the image.
func newLibrarySource(data []byte, config image.Config, bytesPerPixel int64, decode func(io.Reader) (image.Image, error)) source {
	return source{
		size:        image.Pt(config.Width, config.Height),
		memoryBytes: int64(config.Width) * int64(config.Height) * bytesPerPixel,
		decode: func(ctx context.Context, _ int) (raster, error) {
			img, err := decode(contextReader{ctx, bytes.NewReader(data)})
			if err != nil {
				return raster{}, err
			}
			return newRaster(img), nil
		},
	}
}

// contextReader is a reader that fails once ctx is done, which cancels a decoder that has no context parameter.
type contextReader struct {
	ctx    context.Context
	reader io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.reader.Read(p)
}
