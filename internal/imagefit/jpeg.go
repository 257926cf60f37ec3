package imagefit

import (
	"context"
	"image"

	"skillmcp/internal/imagefit/jpegdec"
)

func parseJPEG(data []byte) (source, error) {
	header, err := jpegdec.ParseHeader(data)
	if err != nil {
		return source{}, err
	}
	return source{
		size:        image.Pt(header.Width, header.Height),
		isPortable:  !header.IsCMYK(), // Some decoders invert or reject CMYK images.
		memoryBytes: header.EstimateMemory(MaxEdge),
		decode: func(ctx context.Context, minEdge int) (raster, error) {
			img, err := jpegdec.Decode(ctx, data, minEdge)
			if err != nil {
				return raster{}, err
			}
			return raster{image.Pt(img.Width, img.Height), func(y int, rgb []byte) error {
				img.ReadRow(y, rgb)
				return nil
			}}, nil
		},
	}, nil
}
