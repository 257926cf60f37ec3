package jpegdec

import (
	"context"
	"errors"
	"math/bits"
	"slices"
)

var errCorrupt = errors.New("the JPEG data is corrupt")

// scan is the state of one JPEG scan, which covers a subset of the components and coefficients. See annexes F.2 and G.2.
type scan struct {
	*decoder
	reader         bitReader
	scanComponents []scanComponent
	// first and last are the zigzag indexes of the coefficients, and shift is the position of their lowest bit.
	first, last, shift int
	isRefinement       bool
	// emptyBlockCount is the number of blocks that remain in the current end-of-band run, which have no new coefficients.
	emptyBlockCount int
}

type scanComponent struct {
	*component
	dcTable, acTable *huffmanTable
	previousDC       int
}

// parseScanHeader returns the scan that payload describes, as specified in B.2.3.
func (d *decoder) parseScanHeader(payload []byte) (*scan, error) {
	if len(payload) < 6 || payload[0] > 4 || len(payload) != 4+2*int(payload[0]) {
		return nil, errMalformedSegment
	}
	s := &scan{decoder: d, reader: bitReader{data: d.data}, last: blockSize - 1}
	if d.isProgressive {
		fields := payload[len(payload)-3:]
		s.first, s.last = int(fields[0]), int(fields[1])
		s.isRefinement = fields[2]>>4 != 0
		s.shift = int(fields[2] & 15)
		if s.first > s.last || s.last >= blockSize || s.shift > 13 || s.first == 0 && s.last > 0 || s.first > 0 && payload[0] > 1 {
			return nil, errMalformedSegment
		}
	}
	for fields := range slices.Chunk(payload[1:len(payload)-3], 2) {
		index := slices.IndexFunc(d.components, func(c component) bool { return c.id == fields[0] })
		if index < 0 || fields[1]>>4 > 3 || fields[1]&15 > 3 {
			return nil, errMalformedSegment
		}
		part := scanComponent{component: &d.components[index], dcTable: d.huffman[0][fields[1]>>4], acTable: d.huffman[1][fields[1]&15]}
		if part.quantization == nil {
			part.quantization = d.quantization[part.quantizationIndex]
		}
		if part.quantization == nil || part.dcTable == nil && s.first == 0 && !s.isRefinement || part.acTable == nil && s.last > 0 {
			return nil, errors.New("the JPEG is missing a Huffman or quantization table")
		}
		s.scanComponents = append(s.scanComponents, part)
	}
	return s, nil
}

// decodeScan parses the scan header in payload, and decodes the entropy-coded data that follows it.
func (d *decoder) decodeScan(ctx context.Context, payload []byte) error {
	s, err := d.parseScanHeader(payload)
	if err != nil {
		return err
	}
	mcuColumns, rows := d.countMCUs()
	columns := mcuColumns
	if len(s.scanComponents) == 1 { // Each block is one MCU, and blocks outside the image are omitted.
		columns = divideRoundingUp(d.Width*s.scanComponents[0].h, blockSide*d.maxH)
		rows = divideRoundingUp(d.Height*s.scanComponents[0].v, blockSide*d.maxV)
	}
	for y := range rows {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for x := range columns {
			err = s.readRestartMarker(y*columns + x)
			if err != nil {
				return err
			}
			s.decodeMCU(x, y, mcuColumns)
			if s.reader.hasOverrun() {
				return errTruncated
			}
			if s.reader.isCorrupt {
				return errCorrupt
			}
		}
	}
	return s.skipPadding()
}

// skipPadding advances s.data to the marker after the last MCU of a scan or a restart interval. Encoders may pad with zeros or a
// few extraneous bytes. More than maxStrayBytes nonzero bytes indicate that corrupt data has desynchronized the decoder.
func (s *scan) skipPadding() error {
	const maxStrayBytes = 8
	strayCount := 0
	for s.data = s.reader.data; len(s.data) > 1 && (s.data[0] != 0xFF || s.data[1] == 0); s.data = s.data[1:] {
		if s.data[0] != 0 {
			strayCount++
		}
	}
	if strayCount > maxStrayBytes {
		return errCorrupt
	}
	return nil
}

// readRestartMarker reads the restart marker before the MCU at index, if the restart interval requires one.
func (s *scan) readRestartMarker(index int) error {
	if s.restartInterval == 0 || index == 0 || index%s.restartInterval != 0 {
		return nil
	}
	err := s.skipPadding()
	if err != nil {
		return err
	}
	marker, err := s.readMarker()
	if err != nil {
		return err
	}
	if int(marker) != rst0+(index/s.restartInterval-1)%8 {
		return errCorrupt
	}
	s.reader = bitReader{data: s.data}
	s.emptyBlockCount = 0
	for i := range s.scanComponents {
		s.scanComponents[i].previousDC = 0
	}
	return nil
}

// decodeMCU decodes the blocks of the MCU in column x and row y. mcuColumns is the number of interleaved MCUs per row.
func (s *scan) decodeMCU(x, y, mcuColumns int) {
	for i := range s.scanComponents {
		part := &s.scanComponents[i]
		stride := mcuColumns * part.h
		if len(s.scanComponents) == 1 {
			s.decodeBlock(part, y*stride+x)
			return
		}
		for row := range part.v {
			for column := range part.h {
				s.decodeBlock(part, (y*part.v+row)*stride+x*part.h+column)
			}
		}
	}
}

func (s *scan) decodeBlock(part *scanComponent, index int) {
	block := part.coefficients[index*s.scale*s.scale:][:s.scale*s.scale]
	switch {
	case s.first == 0 && s.isRefinement:
		block[0] |= int16(s.reader.readBits(1) << s.shift)
	case s.first == 0:
		size := s.reader.readSymbol(part.dcTable)
		s.reader.isCorrupt = s.reader.isCorrupt || size > 15
		part.previousDC += s.reader.readSignedValue(size & 15)
		block[0] = int16(part.previousDC << s.shift)
	}
	switch {
	case s.last == 0:
	case s.isRefinement:
		s.refineAC(part.acTable, block, &part.nonzero[index])
	case s.emptyBlockCount > 0:
		s.emptyBlockCount--
	default:
		s.decodeAC(part.acTable, block, &part.nonzero[index])
	}
}

// decodeAC decodes the AC coefficients of block, as specified in F.2.2.2 and, for a first progressive scan, G.1.2.2.
func (s *scan) decodeAC(table *huffmanTable, block []int16, nonzero *uint64) {
	for k := max(s.first, 1); k <= s.last; k++ {
		symbol := s.reader.readSymbol(table)
		zeroCount, size := symbol>>4, symbol&15
		if size == 0 && zeroCount < 15 {
			if s.isProgressive {
				s.emptyBlockCount = 1<<zeroCount + s.reader.readBits(zeroCount) - 1
			}
			return
		}
		k += zeroCount
		if size > 0 {
			s.setCoefficient(block, nonzero, k, s.reader.readSignedValue(size))
		}
	}
}

func (s *scan) setCoefficient(block []int16, nonzero *uint64, k, value int) {
	if k > s.last {
		s.reader.isCorrupt = true
		return
	}
	*nonzero |= 1 << k
	if s.storageIndexes[k] >= 0 {
		block[s.storageIndexes[k]] = int16(value << s.shift)
	}
}

// refineAC decodes one more bit of each AC coefficient of block, as specified in G.1.2.3.
func (s *scan) refineAC(table *huffmanTable, block []int16, nonzero *uint64) {
	k := s.first
	for ; s.emptyBlockCount == 0 && k <= s.last; k++ {
		symbol := s.reader.readSymbol(table)
		zeroCount, size := symbol>>4, symbol&15
		if size == 0 && zeroCount < 15 {
			s.emptyBlockCount = 1<<zeroCount + s.reader.readBits(zeroCount)
			break
		}
		s.reader.isCorrupt = s.reader.isCorrupt || size > 1
		value := s.reader.readSignedValue(size & 1)
		zeros := ^*nonzero >> k << k
		for range zeroCount {
			zeros &= zeros - 1
		}
		next := bits.TrailingZeros64(zeros)
		s.refineRange(block, *nonzero, k, min(next, s.last+1))
		k = next
		if value != 0 {
			s.setCoefficient(block, nonzero, k, value)
		}
	}
	if s.emptyBlockCount > 0 {
		s.refineRange(block, *nonzero, k, s.last+1)
		s.emptyBlockCount--
	}
}

// refineRange reads a correction bit for each nonzero coefficient from start up to, but not including, end.
func (s *scan) refineRange(block []int16, nonzero uint64, start, end int) {
	for remaining := nonzero >> start << start & (1<<end - 1); remaining != 0; remaining &= remaining - 1 {
		correction := int16(s.reader.readBits(1) << s.shift)
		storageIndex := s.storageIndexes[bits.TrailingZeros64(remaining)]
		switch {
		case storageIndex < 0:
		case block[storageIndex] < 0:
			block[storageIndex] -= correction
		default:
			block[storageIndex] += correction
		}
	}
}
