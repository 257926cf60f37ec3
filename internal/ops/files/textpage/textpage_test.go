package textpage

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"skillmcp/internal/ops"
)

var (
	footerPattern      = regexp.MustCompile(`\n\[Bytes \d+ to \d+ of \d+\. More and offset (\d+)\.\]$`)
	placeholderPattern = regexp.MustCompile(`\[[\d.]+ \w+ of base64 omitted; offset (\d+) shows it\]`)
)

func newSource(data, label string) (*Source, error) {
	return NewSource(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))), []byte(data[:min(len(data), SampleSize)]), label)
}

// readPage returns the selected page of data, or the error message with the prefix "error: ".
func readPage(data, label string, selection Selection) string {
	source, err := newSource(data, label)
	var page string
	if err == nil {
		page, err = source.ReadPage(selection, "More")
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return page
}

func readAllPages(t *testing.T, data, label string) (pages []string) {
	for offset := 0; ; {
		page := readPage(data, label, Selection{Offset: offset})
		if !utf8.ValidString(page) || len(page) > 3*ops.PageSize {
			t.Fatalf("the page at offset %d has %d bytes, or is not UTF-8", offset, len(page))
		}
		match := footerPattern.FindStringSubmatch(page)
		if match == nil {
			return append(pages, page)
		}
		pages = append(pages, strings.TrimSuffix(page, match[0]))
		next, _ := strconv.Atoi(match[1])
		if next <= offset {
			t.Fatalf("the page at offset %d continues at %d", offset, next)
		}
		offset = next
	}
}

func encodeAs(t *testing.T, content, label string) string {
	selected, _ := htmlindex.Get(label)
	data, err := selected.NewEncoder().String(content)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func generateBase64(size int) string {
	data := make([]byte, size/4*3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func wrapLines(s string, width int, separator string) string {
	var lines []string
	for line := range slices.Chunk([]byte(s), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, separator)
}

func TestReadPageSelectsLines(t *testing.T) {
	for _, c := range []struct {
		data      string
		selection Selection
		expected  string
	}{
		{"a\nb\nc\n", Selection{StartLine: 2, EndLine: 2}, "b\n\n[Lines 2 to 2.]"},
		{"a\r\nb\r\nc", Selection{StartLine: 2}, "b\r\nc\n[Lines 2 to 3, the last line.]"},
		{"a\rb\rc\r", Selection{EndLine: 2}, "a\rb\r\n[Lines 1 to 2.]"},
		{"a\nb\n", Selection{StartLine: 1, EndLine: 99}, "a\nb\n\n[Lines 1 to 2, the last line.]"},
		{"\xFF\xFEa\x00\n\x00b\x00", Selection{StartLine: 2}, "b\n[Lines 2 to 2, the last line.]"},
		{"a\nbcd\ne", Selection{Offset: 3, StartLine: 2, EndLine: 2}, "cd\n\n[Lines 2 to 2.]"},
		{"a\nb\n", Selection{StartLine: 3}, "error: start_line must be from 1 to 2, the last line"},
		{"a\nb\n", Selection{Offset: 3, EndLine: 1}, "error: offset 3 is after end_line 1; omit one of them"},
		{"a\nb\n", Selection{StartLine: 2, EndLine: 1}, "error: start_line and end_line count from 1, and end_line must not be less than start_line"},
		{"", Selection{StartLine: 1}, "[The file has no content at this offset.]"},
		{"日本", Selection{Offset: 5}, "本"},
		{"\xEF\xBB\xBFab", Selection{Offset: 1}, "b"},
	} {
		if page := readPage(c.data, "", c.selection); page != c.expected {
			t.Errorf("%+v of %q is %q, expected %q", c.selection, c.data, page, c.expected)
		}
	}
}

func TestReadPageAppliesEncoding(t *testing.T) {
	for _, c := range []struct{ data, label, expected string }{
		{"a\n\x93\xFA\x96\x7B", "", `error: line 2: byte 0x93 is not UTF-8; retry with encoding "shift_jis"`},
		{"a\n\x93\xFA\x96\x7B\x87\x40", "shift_jis", "a\n日本①"},
		{"\x93\xFA", "cp932", "日"},
		{"caf\xE9", "windows-1252", "café"},
		{"日本 caf\xE9", "utf-8", "日本 caf\uFFFD\n[\uFFFD replaces"},
		{"a\x00\x00b", "utf-8", "a\uFFFDb\n[\uFFFD replaces"},
		{"\x93\xFA\xFF", "shift_jis", "日\uFFFD\n[\uFFFD replaces"},
		{"日本", "shift_jis", "日本"},
		{"\xFE\xFF\x00a", "shift_jis", "a"},
		{"a\x00b\x00", "", `error: line 1: a NUL byte was found`},
		{"a\x00b\x00", "utf-16le", "ab"},
		{"a", "klingon", "error: encoding must be a label"},
	} {
		if page := readPage(c.data, c.label, Selection{}); !strings.HasPrefix(page, c.expected) {
			t.Errorf("%q as %q is %q, expected %q", c.data, c.label, page, c.expected)
		}
	}
}

func TestPagesAndLinesMatchContentInEachEncoding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, label := range []string{"utf-8", "shift_jis", "iso-2022-jp", "utf-16le"} {
		var lines []string
		for i := range 400 {
			lines = append(lines, fmt.Sprint(i+1, strings.Repeat("表a", random.IntN(50)+i/399*20_000), "\n"))
		}
		content := strings.Join(lines, "")
		data := encodeAs(t, content, label)
		if joined := strings.Join(readAllPages(t, data, label), ""); joined != content {
			t.Errorf("the pages in %s have %d bytes, expected %d", label, len(joined), len(content))
		}
		for range 5 {
			line := random.IntN(399) + 1
			expected := fmt.Sprintf("%s\n[Lines %d to %[2]d.]", lines[line-1], line)
			if page := readPage(data, label, Selection{StartLine: line, EndLine: line}); page != expected {
				t.Errorf("line %d in %s is %q, expected %q", line, label, page, expected)
			}
		}
	}
}

func TestBase64IsOmittedAndCanBeRequested(t *testing.T) {
	encoded := generateBase64(76 * 64 * 20)
	for name, run := range map[string]string{
		"one line": encoded, "MIME": wrapLines(encoded, 76, "\r\n"), "PEM": wrapLines(encoded, 64, "\n"), "JSON": wrapLines(encoded, 76, `\n`),
		"zero bytes": "data:image/bmp;base64," + strings.Repeat("A", 90_000),
	} {
		for _, prefixSize := range []int{0, ops.PageSize - 30, ops.PageSize - 1, ops.PageSize, ops.PageSize + 1} {
			data := strings.Repeat(".", prefixSize) + run + "\nThe end"
			joined := strings.Join(readAllPages(t, data, ""), "")
			match := placeholderPattern.FindStringSubmatch(joined)
			if match == nil || len(joined) > prefixSize+120 || !strings.HasSuffix(joined, "]\nThe end") {
				t.Fatalf("%s after %d bytes gives %d bytes that end with %q", name, prefixSize, len(joined), joined[len(joined)-90:])
			}
			offset, _ := strconv.Atoi(match[1])
			if page := readPage(data, "", Selection{Offset: offset}); !strings.HasPrefix(page, data[offset:offset+20_000]) {
				t.Errorf("%s at offset %d is %.100q", name, offset, page)
			}
		}
	}
}

func TestTextThatResemblesBase64IsKept(t *testing.T) {
	for _, data := range []string{
		strings.Repeat("0123456789abcdef", 500), strings.Repeat("ACGTacgt", 500), strings.Repeat("a", 5000), generateBase64(900),
		strings.Repeat("src/main/java/com/example/billing2/InvoiceService/internal/adapters\n", 100),
	} {
		if page := readPage(data, "", Selection{}); page != data {
			t.Errorf("%.40q is read as %.100q", data, page)
		}
	}
}

func TestReadAllKeepsLineNumbersWithoutBase64(t *testing.T) {
	source, _ := newSource("a\r"+wrapLines(generateBase64(64*20), 64, "\r")+"\rb", "")
	content, _, err := source.ReadAll(1 << 20)
	if expected := "a\n…" + strings.Repeat("\n", 20) + "b"; content != expected || err != nil {
		t.Errorf("ReadAll returned %q, %v, expected %q", content, err, expected)
	}
	if _, _, err := source.ReadAll(100); err == nil {
		t.Error("ReadAll accepted a text over the limit")
	}
}

func TestPagesOfInvalidTextAdvanceAndAreValid(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	fragments := []string{"\x80", "\xE6\x97", "\x00", "日", "\n", "\r", ";base64,", generateBase64(240)}
	for range 20 {
		var unit strings.Builder
		for range 1 + random.IntN(4) {
			unit.WriteString(fragments[random.IntN(len(fragments))])
		}
		for _, label := range []string{"utf-8", "shift_jis"} {
			readAllPages(t, strings.Repeat(unit.String(), 2*ops.PageSize/unit.Len()), label)
		}
	}
}

func FuzzReadPage(f *testing.F) {
	f.Add("a\n日本\r\n;base64,"+generateBase64(240), 3, 1, 2)
	f.Add("\xFF\xFEa\x00\x80\x80\x80\x80", 1, 0, 0)
	f.Fuzz(func(t *testing.T, data string, offset, startLine, endLine int) {
		for _, label := range []string{"", "utf-8", "shift_jis"} {
			if page := readPage(data, label, Selection{offset, startLine, endLine}); !utf8.ValidString(page) || strings.Contains(page, "\x00") {
				t.Errorf("the page is %q", page)
			}
		}
	})
}
