package search

// codeFence tracks the fenced code blocks of Markdown text.
type codeFence struct {
	mark   byte // the backtick or tilde that opened the current block
	length int  // the number of those marks, or 0 outside a block
}

// scanLine updates f for the next line, which must have no surrounding whitespace. It reports whether line is in a code block or
// delimits one.
func (f *codeFence) scanLine(line []byte) bool {
	length := 0
	for length < len(line) && line[length] == line[0] && (line[0] == '`' || line[0] == '~') {
		length++
	}
	switch {
	case f.length == 0 && length >= 3 && (length == len(line) || line[len(line)-1] != '`'): // Inline code ends with a backtick.
		*f = codeFence{line[0], length}
	case f.length > 0 && length == len(line) && length >= f.length && line[0] == f.mark:
		f.length = 0
		return true
	}
	return f.length > 0
}
