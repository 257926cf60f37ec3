package text

import (
	"strings"
	"testing"
)

func TestEncodeSuffixMatchesExistingContent(t *testing.T) {
	asciiLines := strings.Repeat("a\r\n", sampleSize)
	for name, test := range map[string]struct{ existing, label, expected string }{
		"empty":                    {"", "", "é\n"},
		"CRLF":                     {"a\r\nb", "", "é\r\n"},
		"last line ending":         {"a\r\nb\r", "", "é\r"},
		"UTF-16LE":                 {"\xFF\xFEa\x00\r\x00\n\x00", "", "\xE9\x00\r\x00\n\x00"},
		"Latin-1":                  {"\xE9\n", "latin1", "\xE9\n"},
		"long ASCII":               {asciiLines, "", "é\r\n"},
		"sample ends in character": {strings.Repeat("あ", sampleSize), "", "é\n"},
		"sample ends in CRLF":      {"é\r\n" + strings.Repeat("a", sampleSize-5) + "\r\n", "", "é\r\n"},
		"Latin-1 without label":    {asciiLines + "\xE9\n", "", "error: the file is not valid UTF-8"},
		"binary":                   {"\x00", "", "error: a NUL byte"},
	} {
		data, err := EncodeSuffix(strings.NewReader(test.existing), "é\n", test.label)
		if message, isError := strings.CutPrefix(test.expected, "error: "); isError && err != nil && strings.HasPrefix(err.Error(), message) {
			continue
		}
		if err != nil || string(data) != test.expected {
			t.Errorf("%s: got %q, %v, expected %q", name, data, err, test.expected)
		}
	}
}

func TestEncodeSuffixReadsOnlySample(t *testing.T) {
	existing := strings.NewReader(strings.Repeat("é\n", 10*sampleSize))
	_, err := EncodeSuffix(existing, "é", "")
	if readCount := existing.Size() - int64(existing.Len()); err != nil || readCount > sampleSize {
		t.Errorf("read %d bytes with the error %v, expected at most %d", readCount, err, sampleSize)
	}
}
