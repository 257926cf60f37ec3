package ops

import (
	"fmt"

	"skillmcp/internal/text"
)

// PageSize is the maximum number of content bytes in one page. A page plus a preamble is below the 40,000 bytes at which
// Codex truncates the middle of a result. Claude Code displays up to 50,000 characters.
const PageSize = 30_000

// GetPage returns the page of content that starts at offset. If more content follows, it appends a footer that contains
// nextStep and the next offset.
func GetPage(content string, offset int, nextStep string) (string, error) {
	if err := CheckOffset(offset, len(content)); err != nil {
		return "", err
	}
	start, end := text.FindPageBounds(content, offset, PageSize)
	return content[start:end] + FormatPageFooter(start, end, len(content), nextStep), nil
}

// CheckOffset returns an error unless offset, the parameter of a tool, is within content of size bytes.
func CheckOffset(offset, size int) error {
	if offset < 0 || offset > size {
		return fmt.Errorf("offset must be from 0 to %d; omit it to start from the beginning", size)
	}
	return nil
}

// FormatPageFooter returns the footer for the byte range from start to end, which includes nextStep, or "" if end equals size.
func FormatPageFooter(start, end, size int, nextStep string) string {
	if end == size {
		return ""
	}
	return fmt.Sprintf("\n[Bytes %d to %d of %d. %s and offset %[2]d.]", start, end, size, nextStep)
}
