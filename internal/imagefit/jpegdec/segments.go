package jpegdec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// parseSegment updates d from the segment with marker and payload, which must not be a scan.
func (d *decoder) parseSegment(marker byte, payload []byte) error {
	switch {
	case marker == sof0, marker == sof1, marker == sof2:
		d.isProgressive = marker == sof2
		return d.parseFrame(payload)
	case marker == dht:
		return d.parseHuffmanTables(payload)
	case marker == dqt:
		return d.parseQuantizationTables(payload)
	case marker <= sof15:
		return errors.New("the JPEG uses arithmetic, lossless or hierarchical coding")
	case marker == sos, marker == eoi:
		return errors.New("the JPEG has no frame header")
	case marker == dri && len(payload) == 2:
		d.restartInterval = int(binary.BigEndian.Uint16(payload))
	case marker == app0 && bytes.HasPrefix(payload, []byte("JFIF\x00")):
		d.hasJFIF = true
	case marker == app14 && len(payload) >= 12 && bytes.HasPrefix(payload, []byte("Adobe")):
		d.adobeTransform = int(payload[11])
	case marker < app0 && (marker < rst0 || marker > soi):
		return errMalformedSegment
	}
	return nil
}

// parseFrame parses the frame header in payload, as specified in B.2.2.
func (d *decoder) parseFrame(payload []byte) error {
	const headerSize, componentSize = 6, 3
	if d.components != nil || len(payload) < headerSize || len(payload) != headerSize+componentSize*int(payload[5]) {
		return errMalformedSegment
	}
	precision, componentCount := payload[0], payload[5]
	d.Height = int(binary.BigEndian.Uint16(payload[1:]))
	d.Width = int(binary.BigEndian.Uint16(payload[3:]))
	if precision != 8 || d.Width == 0 || d.Height == 0 || componentCount != 1 && componentCount != 3 && componentCount != 4 {
		return fmt.Errorf("the JPEG is %dx%d, with %d components of %d bits", d.Width, d.Height, componentCount, precision)
	}
	for fields := payload[headerSize:]; len(fields) > 0; fields = fields[componentSize:] {
		c := component{id: fields[0], h: int(fields[1] >> 4), v: int(fields[1] & 15), quantizationIndex: fields[2]}
		if min(c.h, c.v) < 1 || max(c.h, c.v) > 4 || c.quantizationIndex > 3 {
			return errMalformedSegment
		}
		d.maxH = max(d.maxH, c.h)
		d.maxV = max(d.maxV, c.v)
		d.components = append(d.components, c)
	}
	for _, c := range d.components {
		if d.maxH%c.h != 0 || d.maxV%c.v != 0 {
			return errors.New("the JPEG has fractional sampling factors")
		}
	}
	return nil
}

// parseQuantizationTables parses the DQT segment in payload, as specified in B.2.4.1.
func (d *decoder) parseQuantizationTables(payload []byte) error {
	for len(payload) > 0 {
		valueSize, index := 1+int(payload[0]>>4), payload[0]&15
		values := payload[1:]
		if valueSize > 2 || index > 3 || len(values) < valueSize*blockSize {
			return errMalformedSegment
		}
		table := new([blockSize]uint16)
		for i := range table {
			table[i] = uint16(values[i])
			if valueSize == 2 {
				table[i] = binary.BigEndian.Uint16(values[2*i:])
			}
		}
		d.quantization[index] = table
		payload = values[valueSize*blockSize:]
	}
	return nil
}

// parseHuffmanTables parses the DHT segment in payload, as specified in B.2.4.2.
func (d *decoder) parseHuffmanTables(payload []byte) error {
	for len(payload) > 0 {
		class, index := payload[0]>>4, payload[0]&15
		if class > 1 || index > 3 || len(payload) <= maxCodeLength {
			return errMalformedSegment
		}
		counts, symbols := payload[1:1+maxCodeLength], payload[1+maxCodeLength:]
		table, isValid := newHuffmanTable(counts, symbols)
		if !isValid {
			return errMalformedSegment
		}
		d.huffman[class][index] = table
		payload = symbols[len(table.symbols):]
	}
	return nil
}
