package record

import (
	"reflect"
	"strings"
	"testing"
)

type sample struct {
	signed   int
	unsigned uint64
	flag     bool
	text     string
	texts    []string
}

func (s *sample) transferFields(codec *Codec) {
	codec.TransferNumber(&s.signed)
	codec.TransferText(&s.text)
	codec.TransferFlag(&s.flag)
	codec.TransferTexts(&s.texts)
	codec.TransferNumber(&s.unsigned)
}

func FuzzRecordRoundTrip(f *testing.F) {
	f.Add(0, uint64(0), false, "")
	f.Add(127, uint64(128), true, "a,,日本語")
	f.Add(-1, uint64(1<<64-1), true, strings.Repeat("\x80,", 200))
	f.Fuzz(func(t *testing.T, signed int, unsigned uint64, flag bool, text string) {
		expected := sample{signed: signed, unsigned: unsigned, flag: flag, text: text}
		if text != "" {
			expected.texts = strings.Split(text, ",")
		}
		var encoder Codec
		expected.transferFields(&encoder)
		var actual sample
		decoder := NewDecoder(string(encoder.Output))
		actual.transferFields(&decoder)
		if !reflect.DeepEqual(actual, expected) || decoder.input != "" {
			t.Errorf("decoded %+v with %d bytes left, expected %+v", actual, len(decoder.input), expected)
		}
	})
}
