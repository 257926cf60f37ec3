package jpegenc

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"math"
	"sync"
)

// Quality is the JPEG quality of every image.
const Quality = 85

// The second bytes of JPEG markers. markerRestart is the first of eight, which alternate.
const markerRestart, markerEndOfImage, markerRestartInterval = 0xD0, 0xD9, 0xDD

type huffmanCode struct {
	bits   uint16
	length uint8
}

// tables contains the constant data of the encoder. In each pair, index 0 is for luma and index 1 for chroma.
type tables struct {
	header     []byte         // the segments before the scan header
	scanHeader []byte         // the segment before the first coded block
	sizeOffset int            // the offset of the height and width in header
	scale      [2][64]float32 // the factors that quantize the output of transformRows, in zigzag order
	dc, ac     [2][256]huffmanCode
}

// loadTables extracts the header, including the standard quantization and
// Huffman tables, from the output of image/jpeg for a one-pixel image.
var loadTables = sync.OnceValue(func() *tables {
	var sample bytes.Buffer
	if err := jpeg.Encode(&sample, image.NewRGBA(image.Rect(0, 0, 1, 1)), &jpeg.Options{Quality: Quality}); err != nil {
		panic(err) // A write to a bytes.Buffer cannot fail.
	}
	t := &tables{}
	data := sample.Bytes()
	for offset := 2; t.header == nil; {
		end := offset + 2 + int(binary.BigEndian.Uint16(data[offset+2:]))
		switch segment := data[offset+4 : end]; data[offset+1] {
		case 0xDB: // DQT
			t.parseQuantizationTables(segment)
		case 0xC4: // DHT
			t.parseHuffmanTables(segment)
		case 0xC0: // SOF0
			t.sizeOffset = offset + 5
		case 0xDA: // SOS
			t.header, t.scanHeader = data[:offset], data[offset:end]
		}
		offset = end
	}
	return t
})

// appendHeader appends to dst the bytes before the first coded block of an image of width by height pixels.
func (t *tables) appendHeader(dst []byte, width, height int) []byte {
	dst = append(dst, t.header...)
	size := dst[len(dst)-len(t.header)+t.sizeOffset:]
	binary.BigEndian.PutUint16(size, uint16(height))
	binary.BigEndian.PutUint16(size[2:], uint16(width))
	dst = append(dst, 0xFF, markerRestartInterval, 0, 4)
	dst = binary.BigEndian.AppendUint16(dst, uint16((width+mcuSide-1)/mcuSide))
	return append(dst, t.scanHeader...)
}

// zigzag maps a zigzag index to the row-major index in a block.
var zigzag = func() (order [64]uint8) {
	n := 0
	for diagonal := range 15 {
		for i := max(0, diagonal-7); i <= min(7, diagonal); i++ {
			row := i
			if diagonal%2 == 0 {
				row = diagonal - i
			}
			order[n] = uint8(row*8 + diagonal - row)
			n++
		}
	}
	return order
}()

func (t *tables) parseQuantizationTables(segment []byte) {
	// computeGain returns the factor by which transformRows scales frequency k.
	computeGain := func(k uint8) float64 {
		if k == 0 {
			return 1
		}
		return math.Cos(float64(k)*math.Pi/16) * math.Sqrt2
	}
	for ; len(segment) > 0; segment = segment[65:] {
		for i, step := range segment[1:65] {
			t.scale[segment[0]][i] = float32(1 / (float64(step) * 8 * computeGain(zigzag[i]/8) * computeGain(zigzag[i]%8)))
		}
	}
}

func (t *tables) parseHuffmanTables(segment []byte) {
	for len(segment) > 0 {
		table := &t.dc[segment[0]&1]
		if segment[0]>>4 == 1 {
			table = &t.ac[segment[0]&1]
		}
		counts, symbols := segment[1:17], segment[17:]
		var next uint16
		for i, count := range counts {
			for _, symbol := range symbols[:count] {
				table[symbol] = huffmanCode{next, uint8(i + 1)}
				next++
			}
			symbols = symbols[count:]
			next <<= 1
		}
		segment = symbols
	}
}
