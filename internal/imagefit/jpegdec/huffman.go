package jpegdec

const (
	maxCodeLength = 16
	// lookupBits is the maximum length of a code that is decoded with one table lookup.
	lookupBits = 9
)

// huffmanTable decodes the canonical codes of annex C.
type huffmanTable struct {
	symbols []byte
	// lookup contains length<<8 | symbol at each index that starts with a code of at most lookupBits bits, and 0 elsewhere.
	lookup [1 << lookupBits]uint16
	// These arrays are indexed by code length. codeLimits contains the exclusive upper bound of the codes, and symbolOffsets
	// contains the offset that converts a code to its index in symbols.
	codeLimits, symbolOffsets [maxCodeLength + 1]int
}

// newHuffmanTable returns the table with counts[i] codes of length i+1, which are assigned to symbols in order.
func newHuffmanTable(counts, symbols []byte) (_ *huffmanTable, isValid bool) {
	t := &huffmanTable{}
	code, symbolCount := 0, 0
	for length := 1; length <= maxCodeLength; length++ {
		count := int(counts[length-1])
		if code+count > 1<<length || symbolCount+count > len(symbols) {
			return nil, false
		}
		if length <= lookupBits {
			shift := lookupBits - length
			for prefix := range count << shift {
				t.lookup[code<<shift+prefix] = uint16(length)<<8 | uint16(symbols[symbolCount+prefix>>shift])
			}
		}
		t.symbolOffsets[length] = symbolCount - code
		t.codeLimits[length] = code + count
		code = (code + count) << 1
		symbolCount += count
	}
	t.symbols = symbols[:symbolCount]
	return t, symbolCount > 0
}

// bitReader reads entropy-coded data up to the next marker. After the marker it returns zeros, which hasOverrun detects.
type bitReader struct {
	data         []byte
	buffer       uint64 // The most significant bit is read next.
	bitCount     int
	paddingCount int // the number of zero bits that were added to buffer after the marker
	isCorrupt    bool
}

func (r *bitReader) fillBuffer() {
	for ; r.bitCount <= 56; r.bitCount += 8 {
		switch {
		case len(r.data) > 0 && r.data[0] != 0xFF:
			r.buffer |= uint64(r.data[0]) << (56 - r.bitCount)
			r.data = r.data[1:]
		case len(r.data) > 1 && r.data[1] == 0: // 0xFF 0x00 encodes the data byte 0xFF.
			r.buffer |= 0xFF << (56 - r.bitCount)
			r.data = r.data[2:]
		default:
			r.paddingCount += 8
		}
	}
}

func (r *bitReader) hasOverrun() bool { return r.paddingCount > r.bitCount }

// readBits returns the next count bits. count must be from 0 to 16.
func (r *bitReader) readBits(count int) int {
	if r.bitCount < count {
		r.fillBuffer()
	}
	value := r.buffer >> 1 >> (uint(63-count) & 63)
	r.buffer <<= uint(count) & 63
	r.bitCount -= count
	return int(value)
}

// readSignedValue returns a coefficient of size bits, as in F.2.2.1.
func (r *bitReader) readSignedValue(size int) int {
	value := r.readBits(size)
	if value < 1<<size>>1 {
		return value + 1 - 1<<size
	}
	return value
}

// readSymbol decodes the next symbol with t. It sets r.isCorrupt if no code matches.
func (r *bitReader) readSymbol(t *huffmanTable) int {
	if r.bitCount < maxCodeLength {
		r.fillBuffer()
	}
	entry := t.lookup[r.buffer>>(64-lookupBits)]
	if entry != 0 {
		r.buffer <<= entry >> 8 & 63
		r.bitCount -= int(entry >> 8)
		return int(entry & 0xFF)
	}
	for length := lookupBits + 1; length <= maxCodeLength; length++ {
		if int(r.buffer>>(64-length)) < t.codeLimits[length] {
			return int(t.symbols[r.readBits(length)+t.symbolOffsets[length]])
		}
	}
	r.isCorrupt = true
	return 0
}
