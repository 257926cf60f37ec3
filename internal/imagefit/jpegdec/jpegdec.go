// Package jpegdec decodes baseline and progressive JPEG at a reduced size. Start at [Decode].
//
// It exists because image/jpeg decodes only at full size, which allocates 360 MB for a progressive 48-megapixel photo, and fails
// on a progressive file with restart markers and subsampled chroma.
// This decoder stores only the low-frequency coefficients of each block.
// Section numbers refer to ITU-T T.81.
package jpegdec

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
)

// These are the marker codes from table B.1.
const (
	sof0  = 0xC0
	sof1  = 0xC1
	sof2  = 0xC2
	dht   = 0xC4
	sof15 = 0xCF
	rst0  = 0xD0
	soi   = 0xD8
	eoi   = 0xD9
	sos   = 0xDA
	dqt   = 0xDB
	dri   = 0xDD
	app0  = 0xE0
	app14 = 0xEE
)

const (
	blockSide, blockSize = 8, 64
	// maxScans limits the decoding time, because even a scan of a few bytes visits every block. Encoders write about ten scans.
	maxScans = 100
)

var (
	errTruncated        = errors.New("the JPEG data is truncated")
	errMalformedSegment = errors.New("a JPEG segment is malformed")
)

// Header describes a JPEG image.
type Header struct {
	Width, Height int

	isProgressive bool
	components    []component
	maxH, maxV    int // the largest sampling factors
}

type component struct {
	id, quantizationIndex byte
	h, v                  int // the sampling factors

	// quantization is the table as of the component's first scan, in zigzag order.
	quantization *[blockSize]uint16
	// coefficients contains the scale × scale lowest-frequency coefficients of each block, in row-major order.
	coefficients []int16
	// nonzero contains one bitmask per block that marks its nonzero AC coefficients in zigzag order, including those
	// that are not stored.
	nonzero []uint64
}

type decoder struct {
	Header
	data []byte // the input that has not been read yet
	// scale is the side length of a decoded block in samples, from 1 to 8.
	scale int
	// storageIndexes maps a zigzag index to its index in a stored block, or to -1 if that coefficient is not stored.
	storageIndexes [blockSize]int

	quantization    [4]*[blockSize]uint16
	huffman         [2][4]*huffmanTable // index 0 contains the DC tables, and index 1 the AC tables
	restartInterval int
	hasJFIF         bool
	adobeTransform  int // -1 if the file contains no Adobe segment
}

// ParseHeader parses the JPEG segments in data up to and including the frame header.
func ParseHeader(data []byte) (Header, error) {
	d := &decoder{data: data}
	for d.components == nil {
		marker, payload, err := d.readSegment()
		if err == nil {
			err = d.parseSegment(marker, payload)
		}
		if err != nil {
			return Header{}, err
		}
	}
	return d.Header, nil
}

// IsCMYK reports whether the image has four components.
func (h *Header) IsCMYK() bool { return len(h.components) == 4 }

// chooseScale returns the smallest block side length, at most blockSide, for which the decoded long edge is at least minEdge.
func (h *Header) chooseScale(minEdge int) int {
	return min(blockSide, divideRoundingUp(blockSide*minEdge, max(h.Width, h.Height)))
}

// countMCUs returns the numbers of columns and rows of minimum coded units (MCUs).
func (h *Header) countMCUs() (columns, rows int) {
	return divideRoundingUp(h.Width, blockSide*h.maxH), divideRoundingUp(h.Height, blockSide*h.maxV)
}

// EstimateMemory returns the approximate number of bytes that [Decode] allocates for minEdge.
func (h *Header) EstimateMemory(minEdge int) (size int64) {
	columns, rows := h.countMCUs()
	scale := h.chooseScale(minEdge)
	for _, c := range h.components {
		size += int64(columns*c.h) * int64(rows*c.v) * int64(2*scale*scale+8)
	}
	return size
}

func divideRoundingUp(dividend, divisor int) int { return (dividend + divisor - 1) / divisor }

// Decode decodes data at the smallest multiple of 1/8 of its size whose long edge is at least minEdge.
// It fails if data is truncated. The caller must check the image size with [ParseHeader] first.
func Decode(ctx context.Context, data []byte, minEdge int) (*Image, error) {
	d := &decoder{data: data, adobeTransform: -1}
	for scanCount := 0; scanCount <= maxScans; {
		marker, payload, err := d.readSegment()
		switch {
		case err != nil:
		case marker == eoi:
			return newImage(d)
		case marker == sos && d.components != nil:
			if scanCount == 0 {
				d.allocateBlocks(minEdge)
			}
			scanCount++
			err = d.decodeScan(ctx, payload)
		default:
			err = d.parseSegment(marker, payload)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the JPEG has over %d scans", maxScans)
}

// allocateBlocks chooses the scale for minEdge and allocates the coefficients of each component.
func (d *decoder) allocateBlocks(minEdge int) {
	d.scale = d.chooseScale(minEdge)
	index := 0
	for diagonal := range 2*blockSide - 1 {
		for step := max(0, diagonal-blockSide+1); step <= min(diagonal, blockSide-1); step++ {
			row, column := step, diagonal-step
			if diagonal%2 == 0 {
				row, column = column, row
			}
			d.storageIndexes[index] = -1
			if max(row, column) < d.scale {
				d.storageIndexes[index] = row*d.scale + column
			}
			index++
		}
	}
	columns, rows := d.countMCUs()
	for i := range d.components {
		c := &d.components[i]
		c.nonzero = make([]uint64, columns*c.h*rows*c.v)
		c.coefficients = make([]int16, len(c.nonzero)*d.scale*d.scale)
	}
}

// readMarker returns the next marker. Like libjpeg, it skips extraneous bytes before the marker, because some cameras write them.
func (d *decoder) readMarker() (byte, error) {
	for {
		index := bytes.IndexByte(d.data, 0xFF)
		if index < 0 || index == len(d.data)-1 {
			return 0, errTruncated
		}
		d.data = d.data[index+1:]
		marker := d.data[0]
		if marker != 0 && marker != 0xFF {
			d.data = d.data[1:]
			return marker, nil
		}
	}
}

// readSegment returns the next marker and its payload.
func (d *decoder) readSegment() (marker byte, payload []byte, err error) {
	marker, err = d.readMarker()
	if err != nil || marker >= rst0 && marker <= eoi { // These markers have no payload.
		return marker, nil, err
	}
	if len(d.data) < 2 || int(binary.BigEndian.Uint16(d.data)) > len(d.data) {
		return 0, nil, errTruncated
	}
	length := binary.BigEndian.Uint16(d.data)
	if length < 2 || marker < sof0 {
		return 0, nil, errMalformedSegment
	}
	payload = d.data[2:length]
	d.data = d.data[length:]
	return marker, payload, nil
}
