package imagefit

import (
	"bytes"

	"golang.org/x/image/bmp"
)

// hasBMPHeader reports whether data has the header size of a BMP, which is below 256. Text can also start with the signature "BM".
func hasBMPHeader(data []byte) bool {
	return len(data) >= 18 && string(data[15:18]) == "\x00\x00\x00"
}

func parseBMP(data []byte) (source, error) {
	config, err := bmp.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return source{}, err
	}
	return newLibrarySource(data, config, 4, bmp.Decode), nil
}
