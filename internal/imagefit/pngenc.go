package imagefit

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
)

// encodeUnfilteredPNG returns the opaque img as a PNG. Package png tries five filters on each row, which takes most of its time,
// and makes a screenshot of text larger.
func encodeUnfilteredPNG(img *image.RGBA) []byte {
	const bitDepth, colorTypeRGB = 8, 2
	size := img.Rect.Size()
	var compressed bytes.Buffer
	stream := zlib.NewWriter(&compressed)
	row := make([]byte, 1+3*size.X) // The first byte is the filter type, 0.
	for y := range size.Y {
		pixels := img.Pix[y*img.Stride:]
		for x := range size.X {
			*(*[3]byte)(row[1+3*x:]) = [3]byte(pixels[4*x:])
		}
		_, _ = stream.Write(row) // A bytes.Buffer returns no error.
	}
	_ = stream.Close()
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(size.X)), uint32(size.Y))
	data := appendPNGChunk([]byte("\x89PNG\r\n\x1A\n"), "IHDR", append(header, bitDepth, colorTypeRGB, 0, 0, 0))
	return appendPNGChunk(appendPNGChunk(data, "IDAT", compressed.Bytes()), "IEND", nil)
}

func appendPNGChunk(data []byte, chunkType string, payload []byte) []byte {
	data = binary.BigEndian.AppendUint32(data, uint32(len(payload)))
	start := len(data)
	data = append(append(data, chunkType...), payload...)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data[start:]))
}
