package text

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const nulCause = "a NUL byte was found: the file is binary, or UTF-16 without a byte-order mark"

// Decode returns data as UTF-8 without a byte-order mark. The result may share memory with data.
// Decode never guesses an encoding: it returns a [*LineError] unless data is UTF-8, or UTF-16 with a byte-order mark.
func Decode(data []byte) ([]byte, error) {
	// The first byte of every byte-order mark is at least 0xEF.
	if len(data) > 0 && data[0] >= 0xEF {
		var err error
		data, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
		if err != nil {
			return nil, NewLineError(1, err)
		}
	}
	if offset := bytes.IndexByte(data, 0); offset >= 0 {
		return nil, newEncodingError(data, offset, nulCause)
	}
	if !utf8.Valid(data) {
		offset := FindInvalidByte(data)
		cause := fmt.Sprintf("byte 0x%02X is not UTF-8: the encoding may be Shift-JIS or Latin-1", data[offset])
		return nil, newEncodingError(data, offset, cause)
	}
	return data, nil
}

func newEncodingError(data []byte, offset int, cause string) error {
	return &LineError{Line: FindLineNumber(data, offset), Cause: cause, Fix: "save text as UTF-8"}
}

// FindInvalidByte returns the offset of the first byte of data that is not valid UTF-8, or len(data).
func FindInvalidByte(data []byte) int {
	for offset := 0; ; {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}
