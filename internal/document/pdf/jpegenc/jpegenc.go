// Package jpegenc encodes rendered pages as baseline JPEG with 4:2:0 chroma.
//
// It exists because image/jpeg takes several times as long to encode a page as
// MuPDF takes to render it, and a libjpeg binding conflicts with the copy inside
// MuPDF. Most blocks of a page are uniform or gray, and this encoder has fast paths for them.
package jpegenc

import (
	"bytes"
	"encoding/binary"
	"sync"
	"sync/atomic"
)

// mcuSide is the side length of a minimum coded unit (MCU), which consists of four luma and two chroma blocks.
const mcuSide = 16

// Encode appends to dst the JPEG encoding of rgb, an image with three bytes per pixel. width and height must be from 1 to 65,535.
// It uses threadCount goroutines, which does not affect the result: each row of MCUs is an independent restart interval.
func Encode(dst, rgb []byte, width, height, threadCount int) []byte {
	t := loadTables()
	dst = t.appendHeader(dst, width, height)
	rowCount := (height + mcuSide - 1) / mcuSide
	// appendRows appends the rows of MCUs from first up to end, each followed by a marker.
	appendRows := func(out []byte, first, end int) []byte {
		for i := first; i < min(end, rowCount); i++ {
			e := encoder{tables: t, out: out}
			e.encodeRow(rgb[i*mcuSide*width*3:], width, min(mcuSide, height-i*mcuSide))
			e.flushBits()
			e.out = append(e.out, 0xFF, markerRestart+byte(i%8))
			out = e.out
		}
		return out
	}
	if threadCount > 1 {
		for _, strip := range encodeStrips(rowCount, threadCount, appendRows) {
			dst = append(dst, strip...)
		}
	} else {
		dst = appendRows(dst, 0, rowCount)
	}
	dst[len(dst)-1] = markerEndOfImage
	return dst
}

// encodeStrips divides rowCount rows into strips, and returns the result of appendRows for each. It uses threadCount goroutines.
// There are more strips than goroutines, because a blank strip takes much less time than others.
func encodeStrips(rowCount, threadCount int, appendRows func(out []byte, first, end int) []byte) [][]byte {
	const rowsPerStrip = 4
	strips := make([][]byte, (rowCount+rowsPerStrip-1)/rowsPerStrip)
	var nextIndex atomic.Int64
	encodeUnclaimedStrips := func() {
		var scratch []byte
		for i := int(nextIndex.Add(1) - 1); i < len(strips); i = int(nextIndex.Add(1) - 1) {
			scratch = appendRows(scratch[:0], i*rowsPerStrip, (i+1)*rowsPerStrip)
			strips[i] = bytes.Clone(scratch)
		}
	}
	var group sync.WaitGroup
	for range threadCount - 1 {
		group.Go(encodeUnclaimedStrips)
	}
	encodeUnclaimedStrips()
	group.Wait()
	return strips
}

// encodeRow encodes one row of MCUs from the first height rows of rgb, an image that is width pixels wide.
func (e *encoder) encodeRow(rgb []byte, width, height int) {
	var paddedMCU [mcuSide * mcuSide * 3]byte
	if height == mcuSide && isSingleColor(rgb[:mcuSide*width*3]) {
		e.encodeUniformMCUs([3]byte(rgb), (width+mcuSide-1)/mcuSide)
		return
	}
	for x := 0; x < width; x += mcuSide {
		if x+mcuSide <= width && height == mcuSide {
			e.encodeMCU(region{rgb[x*3:], width * 3})
			continue
		}
		// The last row and column are repeated to fill an MCU that extends past the image.
		for i := range mcuSide {
			from, to := rgb[min(i, height-1)*width*3:][:width*3], paddedMCU[i*mcuSide*3:][:mcuSide*3]
			for n := copy(to, from[x*3:]); n < len(to); {
				n += copy(to[n:], from[len(from)-3:])
			}
		}
		e.encodeMCU(region{paddedMCU[:], mcuSide * 3})
	}
}

// isSingleColor reports whether all pixels of rgb are equal.
func isSingleColor(rgb []byte) bool { return bytes.Equal(rgb[3:], rgb[:len(rgb)-3]) }

// repeatedMCUCode is the code of a uniform MCU with the color of the previous one, in the standard Huffman tables.
// Each block has a DC difference of 0 and an end-of-block code.
const repeatedMCUCode, repeatedMCULength = 0b001010_001010_001010_001010_0000_0000, 32

// encodeUniformMCUs encodes count MCUs in which all pixels have color.
func (e *encoder) encodeUniformMCUs(color [3]byte, count int) {
	cb, cr := computeChroma(float32(color[0]), float32(color[1]), float32(color[2]))
	for range 4 {
		e.encodeUniformBlock(0, computeLuma(color[0], color[1], color[2]))
	}
	e.encodeUniformBlock(1, cb)
	e.encodeUniformBlock(2, cr)
	for range count - 1 {
		e.writeBits(repeatedMCUCode, repeatedMCULength)
	}
}

// region is a part of an RGB image. Its first byte belongs to its top left pixel.
type region struct {
	rgb    []byte
	stride int
}

func (p region) getSubregion(x, y int) region { return region{p.rgb[y*p.stride+x*3:], p.stride} }

// loadRow returns the first 8 pixels of row y as three 64-bit words.
func (p region) loadRow(y int) (a, b, c uint64) {
	row := (*[24]byte)(p.rgb[y*p.stride:])
	return binary.LittleEndian.Uint64(row[:]), binary.LittleEndian.Uint64(row[8:]), binary.LittleEndian.Uint64(row[16:])
}

// isUniform reports whether all pixels in the 8x8 block at p have the same color.
func (p region) isUniform() bool {
	a, b, c := p.loadRow(0)
	// A row is uniform if it equals itself shifted by one pixel.
	difference := (a ^ (a>>24 | b<<40)) | (b ^ (b>>24 | c<<40)) | (c^c>>24)<<24
	for y := 1; y < 8 && difference == 0; y++ {
		d, e, f := p.loadRow(y)
		difference = (a ^ d) | (b ^ e) | (c ^ f)
	}
	return difference == 0
}

// isGray reports whether each pixel in the 8x8 block at p has three equal components.
func (p region) isGray() bool {
	var first, second, third uint64
	for y := range 8 {
		a, b, c := p.loadRow(y)
		first, second, third = first|(a^(a>>8|b<<56)), second|(b^(b>>8|c<<56)), third|(c^c>>8)
	}
	// The masks exclude each pixel's last byte, which was compared with the next pixel.
	return first&0xFFFF00FFFF00FFFF|second&0xFF00FFFF00FFFF00|third&0x00FFFF00FFFF00FF == 0
}

// computeLuma returns the luma of a color, centered on zero.
func computeLuma(r, g, b byte) float32 {
	return float32(19595*int32(r)+38470*int32(g)+7471*int32(b)-128<<16) / (1 << 16)
}

func computeChroma(r, g, b float32) (cb, cr float32) {
	return -0.168736*r - 0.331264*g + 0.5*b, 0.5*r - 0.418688*g - 0.081312*b
}

// grayLuma maps a gray level to its luma, centered on zero.
var grayLuma = func() (table [256]float32) {
	for i := range table {
		table[i] = float32(i - 128)
	}
	return table
}()

// encodeMCU encodes the 16x16 pixels at mcu. If they are all gray or all of one color, the chroma blocks need no DCT.
func (e *encoder) encodeMCU(mcu region) {
	isAllGray, isUniform := true, true
	for i := range 4 {
		p := mcu.getSubregion(i%2*8, i/2*8)
		if r, g, b := p.rgb[0], p.rgb[1], p.rgb[2]; p.isUniform() {
			isAllGray = isAllGray && r == g && g == b
			isUniform = isUniform && [3]byte(mcu.rgb) == [3]byte{r, g, b}
			e.encodeUniformBlock(0, computeLuma(r, g, b))
			continue
		}
		isGray := p.isGray()
		isAllGray = isAllGray && isGray
		isUniform = false
		for y := range e.samples[0] {
			in, out := (*[24]byte)(p.rgb[y*p.stride:]), &e.samples[0][y]
			if isGray {
				*out = [8]float32{
					grayLuma[in[0]], grayLuma[in[3]], grayLuma[in[6]], grayLuma[in[9]],
					grayLuma[in[12]], grayLuma[in[15]], grayLuma[in[18]], grayLuma[in[21]],
				}
				continue
			}
			for x := range out {
				out[x] = computeLuma(in[x*3], in[x*3+1], in[x*3+2])
			}
		}
		e.encodeBlock(0, &e.samples[0])
	}

	if isAllGray || isUniform {
		cb, cr := computeChroma(float32(mcu.rgb[0]), float32(mcu.rgb[1]), float32(mcu.rgb[2]))
		e.encodeUniformBlock(1, cb)
		e.encodeUniformBlock(2, cr)
		return
	}
	for y := range 8 {
		top, bottom := (*[mcuSide * 3]byte)(mcu.rgb[2*y*mcu.stride:]), (*[mcuSide * 3]byte)(mcu.rgb[(2*y+1)*mcu.stride:])
		for x := range 8 {
			above, below := (*[6]byte)(top[x*6:]), (*[6]byte)(bottom[x*6:])
			computeMean := func(c int) float32 {
				return float32(int32(above[c])+int32(above[c+3])+int32(below[c])+int32(below[c+3])) / 4
			}
			e.samples[0][y][x], e.samples[1][y][x] = computeChroma(computeMean(0), computeMean(1), computeMean(2))
		}
	}
	e.encodeBlock(1, &e.samples[0])
	e.encodeBlock(2, &e.samples[1])
}
