package vectors

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"math"
)

// A record consists of a CRC-32 of the remaining bytes, a key, a scale, and one signed byte for each dimension.
// Zeros pad the dimensions to a multiple of wordBits.
const (
	keyOffset, scaleOffset, valuesOffset = 4, 12, 16
	wordBits                             = 64
)

// Key identifies a text.
type Key uint64

// ComputeKey returns the key of text within scope. The hash is cryptographic, so that no text can replace another's vector.
func ComputeKey(scope, text string) Key {
	var buffer [2048]byte // This avoids an allocation for most texts.
	hash := sha256.Sum256(append(append(append(buffer[:0], scope...), 0), text...))
	return Key(binary.LittleEndian.Uint64(hash[:]))
}

// Vector is a quantized embedding of unit length, in the format of a record.
type Vector []byte

// Quantize returns the vector for values, of which at least one must be non-zero.
func Quantize(key Key, values []float32) Vector {
	var squareSum, maxValue float64
	for _, value := range values {
		squareSum += float64(value) * float64(value)
		maxValue = max(maxValue, math.Abs(float64(value)))
	}
	v := make(Vector, valuesOffset+(len(values)+wordBits-1)/wordBits*wordBits)
	step := maxValue / math.MaxInt8
	for i, value := range values {
		v[valuesOffset+i] = byte(int8(math.Round(float64(value) / step)))
	}
	binary.LittleEndian.PutUint64(v[keyOffset:], uint64(key))
	binary.LittleEndian.PutUint32(v[scaleOffset:], math.Float32bits(float32(step/math.Sqrt(squareSum))))
	binary.LittleEndian.PutUint32(v, crc32.ChecksumIEEE(v[keyOffset:]))
	return v
}

func (v Vector) getKey() Key { return Key(binary.LittleEndian.Uint64(v[keyOffset:])) }

func (v Vector) getScale() float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(v[scaleOffset:]))
}

func (v Vector) isValid() bool {
	return binary.LittleEndian.Uint32(v) == crc32.ChecksumIEEE(v[keyOffset:])
}

// ComputeSimilarity returns the cosine similarity of v and other, which must have the same dimension.
func (v Vector) ComputeSimilarity(other Vector) float32 {
	var sum int32
	for a, b := v[valuesOffset:], other[valuesOffset:]; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		sum += int32(int8(a[0]))*int32(int8(b[0])) + int32(int8(a[1]))*int32(int8(b[1])) +
			int32(int8(a[2]))*int32(int8(b[2])) + int32(int8(a[3]))*int32(int8(b[3]))
	}
	return float32(sum) * v.getScale() * other.getScale()
}

// appendSigns appends the sign bit of each dimension of v to signs. The order of the bits is the same for all vectors.
func (v Vector) appendSigns(signs []uint64) []uint64 {
	const signBits = 0x8080808080808080
	for values := v[valuesOffset:]; len(values) >= wordBits; values = values[wordBits:] {
		var word uint64
		for i := range 8 {
			word |= binary.LittleEndian.Uint64(values[8*i:]) & signBits >> i
		}
		signs = append(signs, word)
	}
	return signs
}
