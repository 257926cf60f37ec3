package run

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// terminalHeight and terminalWidth bound the cursor movements, and thereby the memory and the time for each sequence.
const terminalHeight, terminalWidth = 500, 250

// renderTerminalOutput returns output as plain text: without escape sequences, and with the last state of each redrawn line.
// isRedrawn is true if text was overwritten or erased. Output with no control character except CRLF is returned unchanged.
func renderTerminalOutput(output string) (plainText string, isRedrawn bool) {
	if !strings.ContainsAny(output, "\x1b\b") && strings.Count(output, "\r") == strings.Count(output, "\r\n") {
		return output, false
	}
	t := &terminal{lines: [][]byte{nil}}
	for line := range strings.Lines(output) {
		t.writeOutput(convertCRLineEndings(line))
	}
	t.scrollback.Write(bytes.Join(t.lines, []byte("\n")))
	return t.scrollback.String(), t.isRedrawn
}

// terminal is a minimal terminal emulator. A write discards the rest of the line, so that no part of an earlier state remains.
type terminal struct {
	scrollback strings.Builder // the lines that the cursor can no longer reach
	lines      [][]byte
	row        int // the cursor's index in lines
	offset     int // the cursor's byte offset in lines[row]
	isRedrawn  bool
}

// writeOutput interprets the text and the control characters in output.
func (t *terminal) writeOutput(output string) {
	for output != "" {
		size := 1
		switch output[0] {
		case '\n':
			t.startNextLine()
		case '\r':
			t.offset = 0
		case '\b':
			t.moveLeft(1)
		case '\x1b':
			size = t.applyEscapeSequence(output)
		default:
			size = strings.IndexAny(output, "\n\r\b\x1b")
			if size < 0 {
				size = len(output)
			}
			t.writeText(output[:size])
		}
		output = output[size:]
	}
}

func (t *terminal) writeText(text string) {
	t.eraseLineFrom(t.offset)
	t.lines[t.row] = append(t.lines[t.row], text...)
	t.offset += len(text)
}

func (t *terminal) startNextLine() {
	t.row++
	t.offset = 0
	if t.row == len(t.lines) {
		t.lines = append(t.lines, nil)
	}
	if len(t.lines) > terminalHeight {
		t.scrollback.Write(append(t.lines[0], '\n'))
		t.lines = t.lines[1:]
		t.row--
	}
}

// eraseLineFrom moves the cursor to offset, and discards the rest of the line.
func (t *terminal) eraseLineFrom(offset int) {
	t.recordErasure(t.lines[t.row][offset:])
	t.lines[t.row] = t.lines[t.row][:offset]
	t.offset = offset
}

// eraseBelow discards all text after the cursor.
func (t *terminal) eraseBelow() {
	t.eraseLineFrom(t.offset)
	for _, line := range t.lines[t.row+1:] {
		t.recordErasure(line)
	}
	t.lines = t.lines[:t.row+1]
}

func (t *terminal) recordErasure(erased []byte) {
	t.isRedrawn = t.isRedrawn || len(bytes.TrimSpace(erased)) > 0
}

func (t *terminal) moveLeft(count int) {
	if count >= terminalWidth {
		t.offset = 0
	}
	for ; count > 0 && t.offset > 0; count-- {
		_, size := utf8.DecodeLastRune(t.lines[t.row][:t.offset])
		t.offset -= size
	}
}

// moveVertically moves the cursor down by count lines, or up if count is negative. A cursor that is not at the start of its line
// moves to the end of the new line.
func (t *terminal) moveVertically(count int) {
	t.row = min(max(t.row+count, 0), len(t.lines)-1)
	if t.offset > 0 {
		t.offset = len(t.lines[t.row])
	}
}

// applyEscapeSequence interprets the escape sequence at the start of output, and returns its size. If the sequence is malformed,
// it writes a visible symbol for ESC and returns 1, so that the following text is preserved.
func (t *terminal) applyEscapeSequence(output string) int {
	size := measureEscapeSequence(output)
	if size == 0 {
		t.writeText("␛")
		return 1
	}
	if output[1] == '[' {
		t.applyControlSequence(output[2:size-1], output[size-1])
	}
	return size
}

// applyControlSequence interprets a CSI sequence. It ignores colors and modes. A sequence that clears the screen or sets an absolute
// position discards no text, because the output has no screen size.
func (t *terminal) applyControlSequence(parameter string, command byte) {
	value, _ := strconv.ParseUint(parameter, 10, 16) // an omitted parameter is 0, and one that overflows is the maximum
	count := max(int(value), 1)
	switch {
	case command == 'A':
		t.moveVertically(-count)
	case command == 'B':
		t.moveVertically(count)
	case command == 'F':
		t.offset = 0
		t.moveVertically(-count)
	case command == 'D':
		t.moveLeft(count)
	case command == 'G' && count == 1:
		t.offset = 0
	case command == 'G', command == 'C':
		t.offset = len(t.lines[t.row])
		t.writeText(" ")
	case command == 'K' && value == 0:
		t.eraseLineFrom(t.offset)
	case command == 'K':
		t.eraseLineFrom(0)
	case command == 'J' && value == 0:
		t.eraseBelow()
	case command == 'E', command == 'H' && len(t.lines[t.row]) > 0:
		t.startNextLine()
	}
}

// measureEscapeSequence returns the size of the ECMA-48 escape sequence at the start of output, or 0 if it is malformed.
func measureEscapeSequence(output string) int {
	if len(output) < 2 {
		return 0
	}
	if strings.IndexByte("]P_^X", output[1]) >= 0 {
		return measureControlString(output)
	}
	end := 1
	minFinalByte := byte('0')
	if output[1] == '[' {
		end = 2
		minFinalByte = '@'
	}
	for end < len(output) && output[end] >= ' ' && output[end] < minFinalByte {
		end++
	}
	if end == len(output) || output[end] < minFinalByte || output[end] > '~' {
		return 0
	}
	return end + 1
}

// measureControlString returns the size of the control string, such as OSC, at the start of output. It returns 0 unless BEL or ST
// terminates the string before the next ESC or line feed.
func measureControlString(output string) int {
	end := 1 + strings.IndexAny(output[1:], "\a\x1b\n")
	switch {
	case output[end] == '\a':
		return end + 1
	case strings.HasPrefix(output[end:], "\x1b\\"):
		return end + 2
	}
	return 0
}
