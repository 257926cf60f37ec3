package imagefit

import (
	"bytes"
	"fmt"
	"image"
	"image/gif"
	"io"
)

// parseGIF returns a source for the first frame of the GIF in data.
// The source is never portable, because Gemini rejects every GIF and OpenAI rejects animated GIFs.
func parseGIF(data []byte) (source, error) {
	config, err := gif.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return source{}, err
	}
	frameCount, err := countGIFFrames(data)
	// The frame and its copy without interlacing use one byte per pixel each, and the canvas uses four.
	s := newLibrarySource(data, config, 6, func(reader io.Reader) (image.Image, error) {
		frame, err := gif.Decode(reader)
		return drawImageOnCanvas(frame, image.Point{}, image.Pt(config.Width, config.Height)), err
	})
	s.isAnimated = frameCount > 1
	return s, err
}

// countGIFFrames returns the number of frames in data. It reads the block headers up to the trailer,
// and thereby detects a truncated animation without decoding each frame.
func countGIFFrames(data []byte) (frameCount int, err error) {
	const headerSize, descriptorSize = 13, 10
	const extensionBlock, imageBlock, trailer = 0x21, 0x2C, 0x3B
	getPaletteSize := func(flags byte) int { return int(flags>>7) * 3 << (1 + flags&7) }
	for offset := headerSize + getPaletteSize(data[10]); offset < len(data); offset++ {
		switch data[offset] {
		case trailer:
			return frameCount, nil
		case extensionBlock:
			offset += 2
		case imageBlock:
			if offset+descriptorSize > len(data) {
				return 0, errTruncated
			}
			frameCount++
			offset += descriptorSize + getPaletteSize(data[offset+descriptorSize-1]) + 1 // The last byte is the LZW code size.
		case 0: // Some encoders write padding between blocks.
			continue
		default:
			return 0, fmt.Errorf("unknown GIF block type 0x%02X", data[offset])
		}
		for offset < len(data) && data[offset] != 0 {
			offset += 1 + int(data[offset])
		}
	}
	return 0, errTruncated
}
