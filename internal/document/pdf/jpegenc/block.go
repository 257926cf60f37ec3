package jpegenc

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// block contains 8x8 samples that are centered on zero.
type block [8][8]float32

type encoder struct {
	*tables
	out       []byte
	bitBuffer uint64 // the lowest bitCount bits are not yet written to out
	bitCount  uint
	lastDC    [3]int32
	samples   [2]block
}

// encodeUniformBlock encodes a block of component in which every value equals sample. Such a block has only a DC coefficient.
func (e *encoder) encodeUniformBlock(component int, sample float32) {
	table := min(component, 1)
	first, length := e.encodeDC(component, roundToInt(sample*64*e.scale[table][0]))
	end := e.ac[table][0]
	e.writeBits(first<<(end.length&63)|uint64(end.bits), length+uint(end.length))
}

// encodeBlock transforms, quantizes and entropy-codes b, a block of component. It overwrites b.
func (e *encoder) encodeBlock(component int, b *block) {
	var transposed block
	transformRows(&transposed, b)
	transformRows(b, &transposed)
	table := min(component, 1)
	scale, ac := &e.scale[table], &e.ac[table]

	// nonzeroMask is computed without a branch, because the CPU cannot predict which values are zero.
	var values [64]int32
	var nonzeroMask uint64
	for i := 63; i >= 0; i-- {
		index := zigzag[i]
		value := roundToInt(b[index>>3&7][index&7] * scale[i])
		values[i] = value
		nonzeroMask = nonzeroMask<<1 | uint64(uint32(value|-value)>>31)
	}
	e.writeBits(e.encodeDC(component, values[0]))
	// The loop uses local copies of the bit buffer, so that the compiler can allocate them to registers.
	bitBuffer, bitCount := e.bitBuffer, e.bitCount
	last := 0
	for nonzeroMask &^= 1; nonzeroMask != 0; nonzeroMask &= nonzeroMask - 1 {
		i := bits.TrailingZeros64(nonzeroMask)
		zeroCount := i - last - 1
		last = i
		for ; zeroCount > 15; zeroCount -= 16 {
			e.bitBuffer, e.bitCount = bitBuffer, bitCount
			e.writeBits(uint64(ac[0xF0].bits), uint(ac[0xF0].length))
			bitBuffer, bitCount = e.bitBuffer, e.bitCount
		}
		coded, length := encodeCoefficient(ac, zeroCount, values[i&63])
		bitBuffer = bitBuffer<<(length&63) | coded
		bitCount += length
		if bitCount >= 32 {
			bitCount -= 32
			e.writeWord(uint32(bitBuffer >> (bitCount & 63)))
		}
	}
	e.bitBuffer, e.bitCount = bitBuffer, bitCount
	if last < 63 {
		e.writeBits(uint64(ac[0].bits), uint(ac[0].length))
	}
}

// roundToInt returns the integer nearest to v. It adds roundingBias, which is so large that the sum has no fraction bits.
func roundToInt(v float32) int32 {
	const roundingBias = 3 << 22
	return int32(math.Float32bits(v+roundingBias) - math.Float32bits(roundingBias))
}

// transformRows applies the scaled DCT of Arai, Agui and Nakajima to each row of in, and writes the result as a column of out.
func transformRows(out, in *block) {
	for i := range in {
		p := &in[i]
		s07, s16, s25, s34 := p[0]+p[7], p[1]+p[6], p[2]+p[5], p[3]+p[4]
		d07, d16, d25, d34 := p[0]-p[7], p[1]-p[6], p[2]-p[5], p[3]-p[4]
		const cos2, cos4, cos6 = 0.923879533, 0.707106781, 0.382683433 // cosN is cos(N*pi/16).

		outer, inner, outerDifference := s07+s34, s16+s25, s07-s34
		evenRotation := (s16 - s25 + outerDifference) * cos4
		out[0][i], out[4][i], out[2][i], out[6][i] = outer+inner, outer-inner, outerDifference+evenRotation, outerDifference-evenRotation

		low, high, middle := d34+d25, d16+d07, (d25+d16)*cos4
		oddRotation1, oddRotation2 := high*cos2+low*cos6, low*cos2-high*cos6
		out[1][i], out[7][i], out[5][i], out[3][i] = d07+middle+oddRotation1, d07+middle-oddRotation1, d07-middle+oddRotation2, d07-middle-oddRotation2
	}
}

// encodeDC returns the code for the difference between value and the previous DC coefficient of component.
func (e *encoder) encodeDC(component int, value int32) (coded uint64, length uint) {
	difference := value - e.lastDC[component]
	e.lastDC[component] = value
	return encodeCoefficient(&e.dc[min(component, 1)], 0, difference)
}

// encodeCoefficient returns the code and its bit length for value, which follows a run of zeroCount zeros.
func encodeCoefficient(table *[256]huffmanCode, zeroCount int, value int32) (coded uint64, length uint) {
	sign := value >> 31
	size := uint(bitLengths[((value^sign)-sign)&2047])
	c := table[byte(zeroCount<<4)|byte(size)]
	return uint64(c.bits)<<(size&63) | uint64(value+sign)&(1<<(size&63)-1), uint(c.length) + size
}

// bitLengths is a lookup table for bits.Len, which is slow on AMD processors unless the build enables newer instructions.
var bitLengths = func() (table [2048]uint8) {
	for i := range table {
		table[i] = uint8(bits.Len(uint(i)))
	}
	return table
}()

// writeBits appends the lowest length bits of coded to the output.
func (e *encoder) writeBits(coded uint64, length uint) {
	e.bitBuffer = e.bitBuffer<<(length&63) | coded
	e.bitCount += length
	if e.bitCount >= 32 {
		e.bitCount -= 32
		e.writeWord(uint32(e.bitBuffer >> (e.bitCount & 63)))
	}
}

// writeWord appends word to the output in big-endian order, with byte stuffing.
func (e *encoder) writeWord(word uint32) {
	if hasFF := word&^(word+0x01010101)&0x80808080 != 0; !hasFF {
		e.out = binary.BigEndian.AppendUint32(e.out, word)
		return
	}
	for shift := 24; shift >= 0; shift -= 8 {
		e.writeByte(byte(word >> shift))
	}
}

func (e *encoder) writeByte(b byte) {
	e.out = append(e.out, b)
	if b == 0xFF {
		e.out = append(e.out, 0) // Without this byte, 0xFF would start a marker.
	}
}

// flushBits pads the buffered bits with ones to a byte boundary, and writes them.
func (e *encoder) flushBits() {
	e.writeBits(0x7F, 7)
	for e.bitCount >= 8 {
		e.bitCount -= 8
		e.writeByte(byte(e.bitBuffer >> e.bitCount))
	}
}
