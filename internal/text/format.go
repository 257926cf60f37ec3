package text

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote quotes the untrusted input s for a message. It first truncates s to 400 bytes.
// On Windows it does not escape backslashes, because they separate the elements of a path.
func Quote(s string) string {
	quoted := strconv.Quote(Truncate(s, 400))
	if runtime.GOOS == "windows" {
		return strings.ReplaceAll(quoted, `\\`, `\`)
	}
	return quoted
}

// FormatPath returns path as one printable line. It quotes a path that contains control characters or invalid UTF-8.
func FormatPath(path string) string {
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

// FormatSize formats byteCount with a binary unit, such as "1.5 KiB".
func FormatSize(byteCount int64) string {
	value, unit := float64(byteCount), "B"
	for _, nextUnit := range []string{"KiB", "MiB", "GiB"} {
		if value < 1024 {
			break
		}
		value /= 1024
		unit = nextUnit
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + unit
}

// FormatCount formats count followed by noun, and appends "s" to noun unless count is 1.
func FormatCount(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
