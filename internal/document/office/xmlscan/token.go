package xmlscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

type tokenKind uint8

const (
	endOfInput      tokenKind = iota
	incompleteToken           // The buffer ends inside the token.
	ignoredToken              // A comment, a declaration or a processing instruction.
	startToken
	endToken
	textToken
)

const maxAttributeCount = 1000

// readToken consumes one token.
func (s *Scanner) readToken() tokenKind {
	if s.isSelfClosing {
		s.isSelfClosing = false
		s.openNames = s.openNames[:len(s.openNames)-1]
		return endToken
	}
	for s.err == nil {
		if kind := s.parseToken(s.buffer[s.offset:]); kind != incompleteToken {
			return kind
		}
		if s.isEOF {
			if len(s.openNames) > 0 {
				s.err = fmt.Errorf("the XML ends inside the element <%s>", s.openNames[len(s.openNames)-1])
			}
			break
		}
		s.fillBuffer()
	}
	return endOfInput
}

// fillBuffer moves the unread input to the start of the buffer and fills the rest. It doubles a buffer that is over half full, so that
// the repeated parsing of a long token takes linear time.
func (s *Scanner) fillBuffer() {
	unread := s.buffer[s.offset:]
	if len(unread) >= MaxTokenSize {
		s.err = ErrTokenTooLarge
		return
	}
	buffer := s.buffer[:cap(s.buffer)]
	if len(unread) > len(buffer)/2 {
		buffer = make([]byte, min(2*len(buffer), MaxTokenSize))
	}
	length := copy(buffer, unread)
	for length < len(buffer) && !s.isEOF && s.err == nil {
		count, err := s.reader.Read(buffer[length:])
		length += count
		s.isEOF = errors.Is(err, io.EOF)
		if !s.isEOF {
			s.err = err
		}
	}
	s.buffer, s.offset = buffer[:length], 0
}

func (s *Scanner) parseToken(input []byte) tokenKind {
	if len(input) < 2 {
		return incompleteToken
	}
	if input[0] != '<' {
		end := findByte(input, '<')
		if end < 0 {
			return incompleteToken
		}
		s.text, s.isCDATA = input[:end], false
		s.offset += end
		return textToken
	}
	switch input[1] {
	case '/':
		return s.parseEndTag(input)
	case '!', '?':
		return s.parseDeclaration(input)
	}
	return s.parseStartTag(input)
}

func (s *Scanner) parseDeclaration(input []byte) tokenKind {
	const cdataPrefix = "<![CDATA["
	isCDATA := bytes.HasPrefix(input, []byte(cdataPrefix))
	terminator := ">"
	switch {
	case isCDATA:
		terminator = "]]>"
	case bytes.HasPrefix(input, []byte("<!--")):
		terminator = "-->"
	case input[1] == '?':
		terminator = "?>"
	}
	end := bytes.Index(input, []byte(terminator))
	if end < 0 {
		return incompleteToken
	}
	if !isCDATA {
		// A declaration in the internal subset of a DTD becomes a token of its own.
		s.offset += end + len(terminator)
		return ignoredToken
	}
	s.text, s.isCDATA = input[len(cdataPrefix):end], true
	s.offset += end + len(terminator)
	return textToken
}

// findByte is [bytes.IndexByte] for a byte that is usually near the start, where a loop is faster than the call.
func findByte(input []byte, target byte) int {
	for index, character := range input[:min(len(input), 12)] {
		if character == target {
			return index
		}
	}
	return bytes.IndexByte(input, target)
}

// isEqual compares short names without the call that the == operator makes.
func isEqual(name []byte, other string) bool {
	if len(name) == 1 {
		return len(other) == 1 && name[0] == other[0]
	}
	return string(name) == other
}

// scanName returns the start of the local part and the end of the name that starts at input[index].
func scanName(input []byte, index int) (localStart, end int) {
	localStart = index
	for ; index < len(input); index++ {
		switch character := input[index]; {
		case character > '>':
		case character == ':':
			localStart = index + 1
		case character <= ' ' || character == '>' || character == '/' || character == '=':
			return localStart, index
		}
	}
	return localStart, index
}

func (s *Scanner) parseEndTag(input []byte) tokenKind {
	start, end := scanName(input, 2)
	index := end
	for index < len(input) && input[index] != '>' {
		index++
	}
	if index == len(input) {
		return incompleteToken
	}
	last := len(s.openNames) - 1
	if last < 0 || !isEqual(input[start:end], s.openNames[last]) {
		s.err = fmt.Errorf("the XML end tag </%.40s> has no matching start tag", input[start:end])
		return endOfInput
	}
	s.openNames = s.openNames[:last]
	s.offset += index + 1
	return endToken
}

func (s *Scanner) parseStartTag(input []byte) tokenKind {
	start, index := scanName(input, 1)
	name := input[start:index]
	s.attributes = s.attributes[:0]
	for index < len(input) && input[index] != '>' {
		if input[index] <= ' ' || input[index] == '/' {
			index++
			continue
		}
		localStart, nameEnd := scanName(input, index)
		quote := nameEnd
		for quote < len(input) && (input[quote] == '=' || input[quote] <= ' ') {
			quote++
		}
		if quote == len(input) {
			return incompleteToken
		}
		if input[quote] != '"' && input[quote] != '\'' || len(s.attributes) == maxAttributeCount {
			s.err = fmt.Errorf("the XML tag <%.40s> has an invalid attribute", name)
			return endOfInput
		}
		length := findByte(input[quote+1:], input[quote])
		if length < 0 {
			return incompleteToken
		}
		s.attributes = append(s.attributes, attribute{
			nameStart: int32(s.offset + localStart), nameEnd: int32(s.offset + nameEnd),
			valueStart: int32(s.offset + quote + 1), valueEnd: int32(s.offset + quote + 1 + length),
		})
		index = quote + length + 2
	}
	switch {
	case index == len(input):
		return incompleteToken
	case len(name) == 0:
		s.err = errors.New("an XML tag has no name")
		return endOfInput
	case len(s.openNames) == MaxDepth:
		s.err = ErrTooDeep
		return endOfInput
	}
	s.name = s.internName(name)
	s.openNames = append(s.openNames, s.name)
	s.isSelfClosing = input[index-1] == '/'
	s.offset += index + 1
	return startToken
}

// internName converts name to a string, without an allocation if it is in the direct-mapped cache.
func (s *Scanner) internName(name []byte) string {
	entry := &s.nameCache[name[0]*31+name[len(name)/2]*7+name[len(name)-1]*3+byte(len(name))*13]
	if !isEqual(name, *entry) {
		*entry = string(name)
	}
	return *entry
}
