package skill

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// frontmatter is the YAML at the top of a skill file.
type frontmatter struct {
	yaml []byte
	line int // line is the line number in the file at which yaml starts.
	// delimiterError describes a missing or misplaced "---", or is nil. Its Line field is not set.
	delimiterError *text.LineError
}

var (
	errTitleFirst = &text.LineError{Cause: "the frontmatter must come first, before the title", Fix: "move the title below the frontmatter"}
	errNotOpened  = &text.LineError{Cause: "the frontmatter has no opening ---", Fix: "add a line with --- before the first key"}
	errNotClosed  = &text.LineError{
		Cause: "the frontmatter has no closing ---, so it was read up to its last key",
		Fix:   "add a line with --- after the last key",
	}
)

// keyLine matches the start of a line that sets a key. It also accepts a full-width colon, and no space after the colon.
var keyLine = regexp.MustCompile(`^["']?([A-Za-z_][\w.-]*)["']?[ \t]*[:：]`)

// splitFrontmatter splits data into its frontmatter, which may be empty, and its body.
func splitFrontmatter(data []byte) (frontmatter, []byte) {
	title, rest, delimiterError := findFrontmatterStart(skipPreamble(data))
	if rest == nil {
		return frontmatter{}, data
	}
	front := frontmatter{line: text.FindLineNumber(data, len(data)-len(rest)), delimiterError: delimiterError}
	offset := 0
	for line := range bytes.Lines(rest) {
		if isDelimiter(line) || string(bytes.TrimRight(line, " \n")) == "..." {
			front.yaml = rest[:offset]
			if containsBodyText(front.yaml) {
				break // The dashes are a horizontal rule in the body.
			}
			if title != nil {
				return front, slices.Concat(title, rest[offset+len(line):])
			}
			return front, rest[offset+len(line):]
		}
		offset += len(line)
	}
	end := findEndOfUnclosedKeys(rest[:offset])
	if end == 0 || delimiterError != nil {
		return frontmatter{}, data
	}
	return frontmatter{yaml: rest[:end], line: front.line, delimiterError: errNotClosed}, rest[end:]
}

// findFrontmatterStart locates the frontmatter in data. rest is the suffix of data that starts at the keys, or nil if data
// contains no frontmatter. title is the heading line that precedes the frontmatter, or nil.
func findFrontmatterStart(data []byte) (title, rest []byte, delimiterError *text.LineError) {
	startsWithKey := func(s []byte) bool { return setsKnownKey(string(s[:min(len(s), 100)])) }
	firstLine, rest, _ := bytes.Cut(data, []byte("\n"))
	secondLine, afterSecondLine, _ := bytes.Cut(bytes.TrimLeft(rest, "\n"), []byte("\n"))
	opensOnSecondLine := isDelimiter(secondLine) && startsWithKey(afterSecondLine)
	switch {
	case isDelimiter(firstLine) && opensOnSecondLine: // Pasted YAML often includes a second opening delimiter.
		return nil, afterSecondLine, nil
	case isDelimiter(firstLine):
		return nil, rest, nil
	case bytes.HasPrefix(firstLine, []byte("# ")) && opensOnSecondLine:
		return data[:len(firstLine)+1], afterSecondLine, errTitleFirst
	case startsWithKey(data):
		return nil, data, errNotOpened
	}
	return nil, nil, nil
}

// containsBodyText reports whether block, the text between two lines of dashes, includes the start of the body.
// This occurs if the closing delimiter is missing and the body contains a horizontal rule.
func containsBodyText(block []byte) bool {
	if keyLine.Match(block) && !bytes.Contains(block, []byte("\n\n")) {
		return false
	}
	rest := block[findEndOfKeys(block):]
	if trimmed := bytes.TrimSpace(rest); len(trimmed) == 0 || bytes.IndexByte(trimmed, '\n') < 0 && isColonlessKeyLine(string(trimmed)) {
		return false
	}
	endsInCodeBlock := bytes.Count(block, []byte("\n```"))%2 == 1 // The keys and the dashes then belong to a YAML example.
	for line := range bytes.Lines(rest) {
		if !endsInCodeBlock && setsKnownKey(string(line)) {
			return false
		}
	}
	_, err := parseMapping(block)
	// Headings and lines such as "Note: text" are valid YAML. A blank line before the dashes identifies a horizontal rule.
	return err != nil || bytes.HasSuffix(block, []byte("\n\n"))
}

// findEndOfKeys returns the end offset of the keys at the start of block. The keys end before the first line that follows a blank
// line and is neither indented nor a key. After a blank line, a capitalized word such as "IMPORTANT:" is not a key.
func findEndOfKeys(block []byte) int {
	var offset, end int
	followsBlankLine := true
	for line := range bytes.Lines(block) {
		offset += len(line)
		switch trimmed := bytes.TrimSpace(line); {
		case len(trimmed) == 0:
			followsBlankLine = true
		case line[0] == '#':
		case keyLine.Match(trimmed) && (end == 0 || !followsBlankLine || line[0] >= 'a' || setsKnownKey(string(line))),
			end > 0 && (!followsBlankLine || line[0] != trimmed[0]):
			end = offset
			followsBlankLine = false
		default:
			return end
		}
	}
	return end
}

// findEndOfUnclosedKeys is like [findEndOfKeys] for a block without a closing delimiter, whose body may follow the last key
// without a blank line. The body then starts at the first stray line or heading that no supported key follows.
func findEndOfUnclosedKeys(block []byte) int {
	var offset, end int
	isInBody := false
	for line := range strings.Lines(string(block[:findEndOfKeys(block)])) {
		offset += len(line)
		if setsKnownKey(strings.TrimSpace(line)) || isColonlessKeyLine(line) {
			isInBody = false
		} else if isUnexpectedLine(line) || line[0] == '#' {
			isInBody = true
		}
		if !isInBody && strings.TrimSpace(line) != "" {
			end = offset
		}
	}
	return end
}

// skipPreamble returns data without the leading whitespace and HTML comments, such as a copyright notice.
func skipPreamble(data []byte) []byte {
	for {
		data = bytes.TrimLeft(data, " \t\n\u00a0\u3000\u200b\ufeff")
		if !bytes.HasPrefix(data, []byte("<!--")) {
			return data
		}
		_, data, _ = bytes.Cut(data, []byte("-->"))
	}
}

// isDelimiter reports whether line consists of three or more hyphens. It also accepts em dashes,
// because macOS replaces typed hyphens with them.
func isDelimiter(line []byte) bool {
	startsWithDashes := bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("—"))
	return startsWithDashes && len(bytes.TrimSpace(bytes.TrimLeft(line, "-—"))) == 0
}
