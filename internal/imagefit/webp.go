package imagefit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	"golang.org/x/image/webp"
)

const (
	riffHeaderSize, chunkHeaderSize = 12, 8
	// frameHeaderSize is the header size of an ANMF chunk: 3 bytes each for x, y, width, height and duration, and 1 for flags.
	frameHeaderSize = 16
)

// parseWebP returns a source for the WebP image in data, or for the first frame of an animation.
func parseWebP(data []byte) (source, error) {
	end := chunkHeaderSize + int64(binary.LittleEndian.Uint32(data[4:]))
	if end > int64(len(data)) || end < riffHeaderSize {
		return source{}, errTruncated
	}
	chunks, err := indexRIFFChunks(data[riffHeaderSize:end])
	if err != nil {
		return source{}, err
	}
	config, err := webp.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return source{}, err
	}
	if chunks["ANMF"] != nil {
		return parseWebPFrame(chunks["ANMF"], config)
	}
	s := newLibrarySource(data, config, estimateWebPBytesPerPixel(chunks), webp.Decode)
	s.isPortable = true
	return s, nil
}

func estimateWebPBytesPerPixel(chunks map[string][]byte) int64 {
	switch {
	case chunks["ALPH"] != nil:
		return 9
	case chunks["VP8L"] != nil:
		return 6 // With a palette, the decoder allocates the packed indexes in addition to the pixels.
	}
	return 2
}

// indexRIFFChunks returns the payload of the first chunk of each type in data.
func indexRIFFChunks(data []byte) (map[string][]byte, error) {
	const maxChunkTypes = 100
	chunks := map[string][]byte{}
	for len(data) >= chunkHeaderSize {
		size := int64(binary.LittleEndian.Uint32(data[4:]))
		payload := data[chunkHeaderSize:]
		if size > int64(len(payload)) {
			return nil, errTruncated
		}
		if chunks[string(data[:4])] == nil && len(chunks) < maxChunkTypes {
			chunks[string(data[:4])] = payload[:size]
		}
		data = payload[min(size+size&1, int64(len(payload))):]
	}
	return chunks, nil
}

// parseWebPFrame returns a source for frame, an ANMF payload, composited on canvas.
// It wraps frame as a still image, because package webp does not decode animations.
func parseWebPFrame(frame []byte, canvas image.Config) (source, error) {
	if len(frame) < frameHeaderSize {
		return source{}, errTruncated
	}
	chunks, err := indexRIFFChunks(frame[frameHeaderSize:])
	if err != nil {
		return source{}, err
	}
	readUint24 := func(offset int) int { return int(binary.LittleEndian.Uint32(frame[offset:]) & 0xFFFFFF) }
	offset := image.Pt(2*readUint24(0), 2*readUint24(3))
	if offset.X+readUint24(6) >= canvas.Width || offset.Y+readUint24(9) >= canvas.Height {
		return source{}, errors.New("the first frame is outside the canvas")
	}
	flags := byte(0)
	if chunks["ALPH"] != nil {
		flags = 0x10
	}
	body := slices.Concat([]byte("WEBPVP8X\x0a\x00\x00\x00"), []byte{flags, 0, 0, 0}, frame[6:12])
	header := binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(len(body)+len(frame)-frameHeaderSize))
	const canvasBytesPerPixel = 4
	bytesPerPixel := estimateWebPBytesPerPixel(chunks) + canvasBytesPerPixel
	s := newLibrarySource(frame[frameHeaderSize:], canvas, bytesPerPixel, func(reader io.Reader) (image.Image, error) {
		img, err := webp.Decode(io.MultiReader(bytes.NewReader(header), bytes.NewReader(body), reader))
		return drawImageOnCanvas(img, offset, image.Pt(canvas.Width, canvas.Height)), err
	})
	s.isAnimated = true
	return s, nil
}
