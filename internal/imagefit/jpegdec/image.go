package jpegdec

import (
	"image/color"
	"math"
)

// Image is a decoded image. It stores DCT coefficients, and computes the samples of each row on demand.
type Image struct {
	Width, Height int

	scale   int
	planes  []plane
	isYCbCr bool
	// basis[x][u] is the weight of frequency u at sample x, in an inverse DCT of scale points.
	basis [blockSide][blockSide]float32
}

// plane contains the samples of one row of blocks of a component.
type plane struct {
	*component
	// xRatio and yRatio are the width and height, in pixels, that one sample covers.
	xRatio, yRatio int
	blockColumns   int
	dequantization [blockSize]float32 // indexed like a stored block
	blockRow       int                // the index of the block row that is in samples
	samples        []byte
	row            []byte // the samples of one row, upsampled to one per pixel
}

func newImage(d *decoder) (*Image, error) {
	if d.scale == 0 {
		return nil, errTruncated
	}
	img := &Image{
		Width: divideRoundingUp(d.Width*d.scale, blockSide), Height: divideRoundingUp(d.Height*d.scale, blockSide),
		scale: d.scale, isYCbCr: d.isYCbCr(),
	}
	for x := range d.scale {
		img.basis[x][0] = 1 / math.Sqrt2 / 2
		for u := 1; u < d.scale; u++ {
			img.basis[x][u] = float32(math.Cos(float64((2*x+1)*u)*math.Pi/float64(2*d.scale)) / 2)
		}
	}
	mcuColumns, _ := d.countMCUs()
	for i := range d.components {
		c := &d.components[i]
		if c.quantization == nil { // No scan contains this component.
			return nil, errTruncated
		}
		p := plane{component: c, xRatio: d.maxH / c.h, yRatio: d.maxV / c.v, blockColumns: mcuColumns * c.h, blockRow: -1}
		p.samples = make([]byte, p.blockColumns*d.scale*d.scale)
		p.row = make([]byte, p.blockColumns*d.scale*p.xRatio)
		for k, storageIndex := range d.storageIndexes {
			if storageIndex >= 0 {
				p.dequantization[storageIndex] = float32(c.quantization[k])
			}
		}
		img.planes = append(img.planes, p)
	}
	return img, nil
}

// isYCbCr reports whether the first three components are luma and chroma, by the conventions of JFIF and Adobe.
func (d *decoder) isYCbCr() bool {
	switch {
	case len(d.components) == 4:
		return d.adobeTransform > 0
	case len(d.components) == 1:
		return false
	case d.hasJFIF:
		return true
	case d.adobeTransform >= 0:
		return d.adobeTransform != 0
	}
	return string([]byte{d.components[0].id, d.components[1].id, d.components[2].id}) != "RGB"
}

// ReadRow writes row y to rgb, with 3 bytes for each pixel.
func (img *Image) ReadRow(y int, rgb []byte) {
	var rows [4][]byte
	for i := range img.planes {
		rows[i] = img.readPlaneRow(&img.planes[i], y)
	}
	if len(img.planes) == 1 {
		rows[1], rows[2] = rows[0], rows[0]
	}
	for x := range img.Width {
		red, green, blue := rows[0][x], rows[1][x], rows[2][x]
		if img.isYCbCr {
			red, green, blue = color.YCbCrToRGB(red, green, blue)
		}
		if rows[3] != nil { // Adobe stores CMYK inverted, except for the CMY that YCCK encodes.
			if !img.isYCbCr {
				red, green, blue = ^red, ^green, ^blue
			}
			red, green, blue = color.CMYKToRGB(red, green, blue, ^rows[3][x])
		}
		rgb[3*x], rgb[3*x+1], rgb[3*x+2] = red, green, blue
	}
}

// readPlaneRow returns the samples of p for the image row y, one per pixel. The result is valid until the next call.
func (img *Image) readPlaneRow(p *plane, y int) []byte {
	y /= p.yRatio
	stride := p.blockColumns * img.scale
	if p.blockRow != y/img.scale {
		p.blockRow = y / img.scale
		size := img.scale * img.scale
		for column := range p.blockColumns {
			block := p.coefficients[(p.blockRow*p.blockColumns+column)*size:][:size]
			img.transformBlock(block, &p.dequantization, p.samples[column*img.scale:], stride)
		}
	}
	samples := p.samples[y%img.scale*stride:][:stride]
	if p.xRatio == 1 {
		return samples
	}
	for x, sample := range samples {
		for i := range p.xRatio {
			p.row[x*p.xRatio+i] = sample
		}
	}
	return p.row
}

// transformBlock writes the inverse DCT of block to samples, whose rows are stride bytes apart.
// It skips zero coefficients, because most coefficients are zero.
func (img *Image) transformBlock(block []int16, dequantization *[blockSize]float32, samples []byte, stride int) {
	scale := img.scale
	var rows [blockSide][blockSide]float32
	rowCount := 0
	for v := range scale {
		for u, coefficient := range block[v*scale:][:scale] {
			if coefficient == 0 {
				continue
			}
			rowCount = v + 1
			value := float32(coefficient) * dequantization[v*scale+u]
			for x := range scale {
				rows[v][x] += value * img.basis[x][u]
			}
		}
	}
	for y := range scale {
		for x := range scale {
			sum := float32(128.5)
			for v := range rowCount {
				sum += rows[v][x] * img.basis[y][v]
			}
			samples[y*stride+x] = byte(min(max(int32(sum), 0), 255))
		}
	}
}
