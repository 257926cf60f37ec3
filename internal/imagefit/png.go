package imagefit

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image/png"
	"io"
)

const pngSignatureSize = 8

// pngChannelCounts maps the PNG color types gray, RGB, gray with alpha, and RGBA to their number of channels.
var pngChannelCounts = map[byte]int{0: 1, 2: 3, 4: 2, 6: 4}

// parsePNG returns a source for the PNG in data. The common PNG variants are decoded row by row,
// because package png would allocate up to 8 bytes for each pixel.
func parsePNG(data []byte) (source, error) {
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return source{}, err
	}
	hasColorKey, err := checkPNGChunks(data)
	if err != nil {
		return source{}, err
	}
	depth, colorType, isInterlaced := int(data[24]), data[25], data[28] != 0 // These are fields of the IHDR chunk.
	bytesPerPixel := int64(4 * max(1, depth/8))
	if pngChannelCounts[colorType] == 0 || depth < 8 && !hasColorKey { // Each pixel is a palette index or a gray level.
		bytesPerPixel = 1
	}
	if isInterlaced {
		bytesPerPixel *= 2
	}
	s := newLibrarySource(data, config, bytesPerPixel, png.Decode)
	s.isPortable = true
	if pngChannelCounts[colorType] == 0 || depth < 8 || isInterlaced || hasColorKey {
		return s, nil
	}
	s.memoryBytes = int64(config.Width) * 32
	s.decode = func(context.Context, int) (raster, error) {
		stream, err := zlib.NewReader(&idatReader{chunks: data[pngSignatureSize:]})
		d := &pngDecoder{stream: stream, height: config.Height, channelCount: pngChannelCounts[colorType], sampleSize: depth / 8}
		d.row = make([]byte, 1+config.Width*d.channelCount*d.sampleSize)
		d.previousRow = make([]byte, len(d.row))
		return raster{s.size, d.readRow}, err
	}
	return s, nil
}

// cutPNGChunk returns the type and payload of the first PNG chunk in chunks. rest contains the subsequent chunks.
func cutPNGChunk(chunks []byte) (chunkType string, payload, rest []byte, err error) {
	const overhead = 12 // the size of the length, type and checksum fields
	if len(chunks) < overhead || int64(binary.BigEndian.Uint32(chunks)) > int64(len(chunks)-overhead) {
		return "", nil, nil, errTruncated
	}
	end := 8 + int(binary.BigEndian.Uint32(chunks))
	return string(chunks[4:8]), chunks[8:end], chunks[end+4:], nil
}

// checkPNGChunks verifies the checksum of each chunk in data up to IEND, and reports whether data contains a tRNS
// (transparency) chunk.
func checkPNGChunks(data []byte) (hasColorKey bool, err error) {
	for chunks := data[pngSignatureSize:]; ; {
		chunkType, payload, rest, err := cutPNGChunk(chunks)
		switch {
		case err != nil:
			return false, err
		case crc32.ChecksumIEEE(chunks[4:8+len(payload)]) != binary.BigEndian.Uint32(chunks[8+len(payload):]):
			return false, fmt.Errorf("the PNG chunk %q has a wrong checksum", chunkType)
		case len(chunks) == len(data)-pngSignatureSize && chunkType != "IHDR":
			return false, fmt.Errorf("the first PNG chunk is %q, expected IHDR", chunkType)
		case chunkType == "IEND":
			return hasColorKey, nil
		}
		hasColorKey = hasColorKey || chunkType == "tRNS"
		chunks = rest
	}
}

// idatReader reads the payloads of the IDAT chunks.
type idatReader struct{ chunks, payload []byte }

func (r *idatReader) Read(p []byte) (int, error) {
	for len(r.payload) == 0 {
		chunkType, payload, rest, err := cutPNGChunk(r.chunks)
		if err != nil {
			return 0, err
		}
		r.chunks = rest
		if chunkType == "IDAT" {
			r.payload = payload
		}
	}
	count := copy(p, r.payload)
	r.payload = r.payload[count:]
	return count, nil
}

// pngDecoder decodes a non-interlaced PNG with 8 or 16 bits per sample, one row at a time.
type pngDecoder struct {
	stream                           io.Reader
	height, channelCount, sampleSize int
	row, previousRow                 []byte // Each row starts with its filter type.
}

// readRow implements [raster.readRow].
func (d *pngDecoder) readRow(y int, rgb []byte) error {
	d.row, d.previousRow = d.previousRow, d.row
	_, err := io.ReadFull(d.stream, d.row)
	if err != nil {
		return fmt.Errorf("row %d: %w", y, err)
	}
	pixelSize := d.channelCount * d.sampleSize
	err = unfilterRow(d.row[0], d.row[1:], d.previousRow[1:], pixelSize)
	if err != nil {
		return err
	}
	// A 16-bit sample is big-endian, so its first byte is the high byte.
	colorStep := d.sampleSize * (d.channelCount / 3)
	for pixels := d.row[1:]; len(pixels) > 0; pixels, rgb = pixels[pixelSize:], rgb[3:] {
		rgb[0], rgb[1], rgb[2] = pixels[0], pixels[colorStep], pixels[2*colorStep]
		alpha := int(pixels[pixelSize-d.sampleSize])
		if d.channelCount%2 == 0 && alpha < 255 {
			for i := range 3 {
				rgb[i] = byte(int(rgb[i])*alpha/255 + 255 - alpha)
			}
		}
	}
	if y < d.height-1 {
		return nil
	}
	_, err = io.ReadFull(d.stream, make([]byte, 1)) // Reading to the end verifies the zlib checksum.
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, errors.New("the PNG has more rows than its header declares"))
}

// unfilterRow reverses the PNG filter of type filter on row, in place. above is the previous row, already unfiltered.
func unfilterRow(filter byte, row, above []byte, pixelSize int) error {
	const none, sub, up, average, paeth = 0, 1, 2, 3, 4
	switch filter {
	case none:
	case sub:
		for i := pixelSize; i < len(row); i++ {
			row[i] += row[i-pixelSize]
		}
	case up:
		for i := range row {
			row[i] += above[i]
		}
	case average:
		for channel := range pixelSize {
			left := 0
			for i := channel; i < len(row); i += pixelSize {
				row[i] += byte((left + int(above[i])) / 2)
				left = int(row[i])
			}
		}
	case paeth:
		for channel := range pixelSize {
			left, corner := 0, 0
			for i := channel; i < len(row); i += pixelSize {
				row[i] += byte(predictPaeth(left, int(above[i]), corner))
				left, corner = int(row[i]), int(above[i])
			}
		}
	default:
		return fmt.Errorf("unknown PNG filter type %d", filter)
	}
	return nil
}

// predictPaeth returns the neighbor that is nearest to left + above - corner.
func predictPaeth(left, above, corner int) int {
	nearest := left
	distance := max(above-corner, corner-above)
	aboveDistance := max(left-corner, corner-left)
	if aboveDistance < distance {
		nearest, distance = above, aboveDistance
	}
	if max(left+above-2*corner, 2*corner-left-above) < distance {
		return corner
	}
	return nearest
}
