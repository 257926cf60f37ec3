package text

import "strings"

// NormalizeLineEndings returns s with each CRLF and each CR replaced by LF.
func NormalizeLineEndings(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// FindLineEnding returns the offset of the first CRLF, LF or CR in s, and that line ending. It returns len(s) and "" if s has none.
func FindLineEnding(s string) (offset int, ending string) {
	offset = strings.IndexAny(s, "\r\n")
	switch {
	case offset < 0:
		return len(s), ""
	case strings.HasPrefix(s[offset:], "\r\n"):
		return offset, "\r\n"
	}
	return offset, s[offset : offset+1]
}

// FindLastLineEnding returns the last CRLF, LF or CR in s, or "" if s has none.
func FindLastLineEnding(s string) string {
	s = s[:strings.LastIndexAny(s, "\r\n")+1]
	if strings.HasSuffix(s, "\r\n") {
		return "\r\n"
	}
	return s[max(0, len(s)-1):]
}
