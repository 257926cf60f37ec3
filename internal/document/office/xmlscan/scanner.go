// Package xmlscan is a streaming XML reader for Office documents. Start at [Scanner.Children].
//
// It replaces encoding/xml, which allocates for each token. Names are local names, so Transitional and Strict OOXML, which differ in
// namespaces, have the same names. A DTD is skipped and its entities are never expanded.
package xmlscan

import (
	"errors"
	"io"
	"iter"
)

const (
	// MaxDepth is the limit on element nesting. It bounds the recursion of the callers.
	MaxDepth = 1000
	// MaxTokenSize is the limit in bytes on one tag, and on the text of one element.
	MaxTokenSize = 64 << 20
	// TextNode is the name under which [Scanner.Nodes] yields character data.
	TextNode = "#text"
)

// Errors for input that exceeds a limit.
var (
	ErrTooDeep       = errors.New("XML elements are nested more than 1,000 deep")
	ErrTokenTooLarge = errors.New("one XML tag or text exceeds 64 MiB")
)

// Scanner reads one XML document. Its methods apply to the current element, which is the one that an iterator yielded last.
// After an error, all iterators end and [Scanner.Err] returns it.
type Scanner struct {
	reader io.Reader
	buffer []byte // The unread input is buffer[offset:].
	offset int
	isEOF  bool
	err    error

	openNames     []string // The names of the open elements, from the root down.
	name          string   // The name of the last start tag.
	attributes    []attribute
	isSelfClosing bool   // The next token is the end of the current element.
	text          []byte // The last character data, before decoding.
	isCDATA       bool
	nameCache     [256]string
}

// New returns a scanner of UTF-8 input. sizeHint is the expected input size, which keeps the buffer of a small input small.
func New(reader io.Reader, sizeHint int) *Scanner {
	return &Scanner{reader: reader, buffer: make([]byte, 0, min(max(sizeHint+1, 16), 64<<10))}
}

// Err returns the first syntax, limit or read error.
func (s *Scanner) Err() error { return s.err }

// Children yields the name of each child element of the current element, or the root element at the start of the input.
// It skips the content that the loop body does not read.
func (s *Scanner) Children() iter.Seq[string] {
	return func(yield func(string) bool) {
		depth := len(s.openNames)
		for s.findChild(depth, false) {
			if !yield(s.name) {
				return
			}
		}
	}
}

// Nodes is like [Scanner.Children], but also yields [TextNode] for character data, which [Scanner.GetData] returns.
func (s *Scanner) Nodes() iter.Seq[string] {
	return func(yield func(string) bool) {
		depth := len(s.openNames)
		for s.findChild(depth, true) {
			if !yield(s.name) {
				return
			}
		}
	}
}

// Descendants yields the name of each element below the current one in document order, except below an element whose content the
// loop body has read or skipped.
func (s *Scanner) Descendants() iter.Seq[string] {
	return func(yield func(string) bool) {
		depth := len(s.openNames)
		for s.findDescendant(depth) {
			if !yield(s.name) {
				return
			}
		}
	}
}

// Skip reads to the end of the current element.
func (s *Scanner) Skip() {
	depth := len(s.openNames)
	for s.findDescendant(depth) {
	}
}

// ReadText reads to the end of the current element, and returns its character data and that of its descendants.
func (s *Scanner) ReadText() string {
	var buffer [128]byte
	return string(s.AppendText(buffer[:0]))
}

// AppendText is like [Scanner.ReadText], but appends to out.
func (s *Scanner) AppendText(out []byte) []byte {
	for depth := len(s.openNames); len(s.openNames) >= depth; {
		switch s.readToken() {
		case endOfInput:
			return out
		case textToken:
			out = s.appendData(out)
			if len(out) > MaxTokenSize {
				s.err = ErrTokenTooLarge
			}
		}
	}
	return out
}

// GetData returns the character data that [Scanner.Nodes] yielded last.
func (s *Scanner) GetData() string {
	var buffer [128]byte
	return string(s.appendData(buffer[:0]))
}

func (s *Scanner) appendData(out []byte) []byte {
	if s.isCDATA {
		return append(out, s.text...)
	}
	return appendDecoded(out, s.text)
}

// findChild advances to the next child of the open element at depth, and returns false at the end of that element.
func (s *Scanner) findChild(depth int, includesText bool) bool {
	for len(s.openNames) >= depth {
		switch s.readToken() {
		case endOfInput:
			return false
		case startToken:
			if len(s.openNames) == depth+1 {
				return true
			}
		case textToken:
			if includesText && len(s.openNames) == depth {
				s.name = TextNode
				return true
			}
		}
	}
	return false
}

// findDescendant advances to the next start tag below the open element at depth, and returns false at the end of that element.
func (s *Scanner) findDescendant(depth int) bool {
	for len(s.openNames) >= depth {
		switch s.readToken() {
		case endOfInput:
			return false
		case startToken:
			return true
		}
	}
	return false
}
