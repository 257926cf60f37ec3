package imagefit

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/image/tiff"
)

const tiffHeaderSize, tiffEntrySize = 8, 12

func hasTIFFSignature(data []byte) bool {
	return bytes.HasPrefix(data, []byte("II*\x00")) || bytes.HasPrefix(data, []byte("MM\x00*"))
}

// parseTIFF returns a source for the first page of the TIFF in data.
func parseTIFF(data []byte) (source, error) {
	config, err := tiff.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return source{}, err
	}
	const bytesPerPixel = 8 // This covers the image and one decompressed strip.
	s := newLibrarySource(data, config, bytesPerPixel, tiff.Decode)
	_, _, s.hasMorePages = readFirstDirectory(data)
	return s, nil
}

// readFirstDirectory returns the byte order and the entries of the first image file directory in data, a TIFF file or an Exif block.
// hasNext is true if another directory follows. entries is empty if data is truncated before them.
func readFirstDirectory(data []byte) (order binary.ByteOrder, entries []byte, hasNext bool) {
	order = binary.BigEndian
	if len(data) < tiffHeaderSize {
		return order, nil, false
	}
	if data[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := data[min(uint64(len(data)-2), uint64(order.Uint32(data[4:]))):]
	end := min(len(directory), 2+tiffEntrySize*int(order.Uint16(directory)))
	return order, directory[2:end], len(directory) >= end+4 && order.Uint32(directory[end:]) != 0
}
