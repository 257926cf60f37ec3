// Package record encodes and decodes length-prefixed binary records. Start at [Codec].
// The format is private to one build of the program, and the input must be trusted or checksummed.
// This package has no imports, so that the sandbox's supervisor can use it.
package record

// Codec encodes or decodes the fields of a record. Each method transfers one field in the codec's direction, so a type
// lists its fields once for both directions. The zero value encodes.
type Codec struct {
	// Output contains the encoded fields.
	Output []byte

	input      string // the bytes that are not decoded yet
	isDecoding bool
}

// NewDecoder returns a codec that decodes input. Decoded strings share the memory of input.
func NewDecoder(input string) Codec { return Codec{input: input, isDecoding: true} }

// TransferNumber transfers *number as a variable-length integer with 7 bits in each byte.
func (c *Codec) TransferNumber[Number ~int | ~uint32 | ~uint64](number *Number) {
	const continuationBit = 0x80
	if !c.isDecoding {
		value := uint64(*number)
		for ; value >= continuationBit; value >>= 7 {
			c.Output = append(c.Output, byte(value)|continuationBit)
		}
		c.Output = append(c.Output, byte(value))
		return
	}
	var value uint64
	for i := 0; ; i++ {
		value |= uint64(c.input[i]&^continuationBit) << (7 * i)
		if c.input[i] < continuationBit {
			c.input = c.input[i+1:]
			*number = Number(value)
			return
		}
	}
}

// TransferFlag transfers *flag.
func (c *Codec) TransferFlag(flag *bool) {
	number := 0
	if *flag {
		number = 1
	}
	c.TransferNumber(&number)
	*flag = number == 1
}

// TransferText transfers *text.
func (c *Codec) TransferText(text *string) {
	length := len(*text)
	c.TransferNumber(&length)
	if c.isDecoding {
		*text = c.input[:length]
		c.input = c.input[length:]
	} else {
		c.Output = append(c.Output, *text...)
	}
}

// TransferLength transfers the length of *list, and returns the list, whose elements the caller must then transfer.
// An empty list is decoded as nil.
func (c *Codec) TransferLength[Element any](list *[]Element) []Element {
	length := len(*list)
	c.TransferNumber(&length)
	if c.isDecoding && length > 0 {
		*list = make([]Element, length)
	}
	return *list
}

// TransferTexts transfers *texts.
func (c *Codec) TransferTexts(texts *[]string) {
	for i := range c.TransferLength(texts) {
		c.TransferText(&(*texts)[i])
	}
}
