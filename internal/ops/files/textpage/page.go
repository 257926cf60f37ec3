package textpage

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/ops"
	"skillmcp/internal/text"
)

// Selection specifies a page. It starts at Offset or at the 1-based StartLine, whichever is later. EndLine is inclusive.
// A line number of 0 is unset.
type Selection struct{ Offset, StartLine, EndLine int }

// page contains the text for the content from the offset start to the offset end.
type page struct {
	text            strings.Builder
	start, end      int
	hasReplacements bool
}

// ReadPage returns the page that selection specifies. If more of the selection follows, the footer of the page contains nextStep and
// the next offset.
func (s *Source) ReadPage(selection Selection, nextStep string) (string, error) {
	start, limit, err := s.resolveSelection(selection)
	if err != nil {
		return "", err
	}
	p := &page{start: start, end: start}
	if err := s.fillPage(p, limit, start > 0 && start == selection.Offset); err != nil {
		return "", err
	}
	if p.end == p.start {
		return "[The file has no content at this offset.]", nil
	}
	if p.hasReplacements {
		p.text.WriteString("\n[\uFFFD replaces the bytes that are not valid in this encoding. If there are many, try another encoding.]")
	}
	if selection.StartLine > 0 || selection.EndLine > 0 {
		firstLine, firstErr := s.findLineNumber(p.start)
		lastLine, lastErr := s.findLineNumber(p.end - 1)
		err = cmp.Or(firstErr, lastErr)
		suffix := ""
		if p.end == s.size {
			suffix = ", the last line"
		}
		fmt.Fprintf(&p.text, "\n[Lines %d to %d%s.]", firstLine, lastLine, suffix)
	}
	if p.end < limit {
		p.text.WriteString(ops.FormatPageFooter(p.start, p.end, s.size, nextStep))
	}
	return p.text.String(), err
}

// resolveSelection returns the offsets between which the content of selection lies.
func (s *Source) resolveSelection(selection Selection) (start, limit int, err error) {
	if err := ops.CheckOffset(selection.Offset, s.size); err != nil {
		return 0, 0, err
	}
	if min(selection.StartLine, selection.EndLine) < 0 || selection.EndLine > 0 && selection.EndLine < selection.StartLine {
		return 0, 0, errors.New("start_line and end_line count from 1, and end_line must not be less than start_line")
	}
	if selection.StartLine > 1 {
		start, _, err = s.scanLines(s.size, selection.StartLine)
	}
	if err == nil && selection.StartLine > 1 && start == s.size {
		lineCount, err := s.findLineNumber(max(0, s.size-1))
		return 0, 0, cmp.Or(err, fmt.Errorf("start_line must be from 1 to %d, the last line", lineCount))
	}
	s.skippedSize = start
	s.skippedLineCount = max(0, selection.StartLine-1)
	limit = s.size
	if err == nil && selection.EndLine > 0 {
		limit, _, err = s.scanLines(s.size, min(selection.EndLine, math.MaxInt-1)+1)
	}
	start = max(start, selection.Offset)
	if err == nil && start > limit {
		err = fmt.Errorf("offset %d is after end_line %d; omit one of them", start, selection.EndLine)
	}
	return start, limit, err
}

// fillPage adds the content from p.start to p, until p is full or reaches the offset limit. It replaces base64 with a placeholder.
// If isContinuation is true and p starts inside base64, that base64 is included, because the placeholder offers such an offset.
func (s *Source) fillPage(p *page, limit int, isContinuation bool) error {
	contextSize := min(p.start, utf8.UTFMax-1)
	totalSize := limit - p.start + contextSize
	bufferSize := min(totalSize, ops.PageSize) + lookaheadSize
	reader := bufio.NewReaderSize(io.LimitReader(s.openAt(p.start-contextSize), int64(totalSize)), bufferSize)
	context, _ := reader.Peek(contextSize + 1) // The next Peek returns the same error.
	if len(context) <= contextSize {
		return nil
	}
	isInBase64 := isContinuation && isBase64Byte(context[contextSize-1])
	discardedSize, _ := reader.Discard(text.FindRuneStart(string(context), contextSize))
	p.start -= contextSize - discardedSize
	p.end = p.start
	for freeSize := ops.PageSize; freeSize > 0; freeSize = ops.PageSize - p.text.Len() {
		buffered, err := reader.Peek(min(bufferSize, freeSize+lookaheadSize))
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		window := string(buffered)
		searchStart := 0
		if isInBase64 {
			searchStart = measureBase64(window)
			isInBase64 = false
		}
		runStart, hasRun := findBase64(window, searchStart, freeSize)
		length := runStart + visiblePrefixSize
		if !hasRun {
			_, length = text.FindPageBounds(window, 0, freeSize)
		}
		if err := s.appendText(p, window[:length]); err != nil || !hasRun {
			return err
		}
		_, _ = reader.Discard(length) // The bytes are buffered, so Discard cannot fail.
		runSize := skipBase64(reader)
		fmt.Fprintf(&p.text, "[%s of base64 omitted; offset %d shows it]", text.FormatSize(int64(runSize)), p.end)
		p.end += runSize
	}
	return nil
}

// appendText adds data, the content at p.end, to p.
func (s *Source) appendText(p *page, data string) error {
	valid, hasReplacements, err := s.validateText(data, p.end)
	p.text.WriteString(valid)
	p.end += len(data)
	p.hasReplacements = p.hasReplacements || hasReplacements
	return err
}
