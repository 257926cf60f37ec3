package render

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const (
	maxReferences      = 200
	maxReferenceLength = 1024
)

// isReference reports whether the @ at body[offset] starts a word, unlike the @ of an email address.
func isReference(body []byte, offset int) bool {
	startsWord := offset == 0 || body[offset-1] >= utf8.RuneSelf || strings.IndexByte(" \t\n(", body[offset-1]) >= 0
	return startsWord && offset+1 < len(body) && body[offset+1] > ' '
}

// listReferences returns the word or quoted string after each @ in prose, with its placeholders expanded.
// Only an @ in the body starts a reference. An @ in an argument is plain text.
func (r *renderer) listReferences() (references []string) {
	clone := *r // expandRange consumes the tokens of its receiver, and r.tokens must remain intact.
	end := 0
	for offset := range iterateOccurrences(r.body, "@") {
		if offset < end || !isReference(r.body, offset) || r.regions.findRegion(offset).kind != prose {
			continue
		}
		rest := r.body[offset+1 : min(len(r.body), offset+maxReferenceLength)]
		length := bytes.IndexAny(rest, " \t\n`\u3000")
		if closingIndex := bytes.IndexAny(rest[1:], "\"\n"); rest[0] == '"' && closingIndex >= 0 && rest[1+closingIndex] == '"' {
			length = closingIndex + 2
		} else if length < 0 {
			length = len(rest)
		}
		var name strings.Builder
		end = offset + 1 + length
		clone.expandRange(&name, offset+1, end, func(_ token, value string) string { return value[:min(len(value), maxReferenceLength)] })
		if name.Len() < maxReferenceLength && !strings.Contains(name.String(), "$") {
			references = append(references, name.String())
		}
		if len(references) == maxReferences {
			break
		}
	}
	return references
}
