package render

import (
	"bytes"
	"iter"
	"slices"
	"strconv"
)

type tokenKind int

const (
	allArguments tokenKind = iota // allArguments is $ARGUMENTS.
	indexed                       // indexed is $ARGUMENTS[N].
	named                         // named is $name.
	numbered                      // numbered is $N, which may also be a price or part of example code.
	variable                      // variable is ${NAME} or {baseDir}.
)

// token is a range of the body that has the syntax of a placeholder.
type token struct {
	kind       tokenKind
	start, end int
	position   int    // position is the index of the argument.
	name       string // name is set only for a variable.
	isEscaped  bool   // isEscaped is set if exactly one backslash precedes the token.
}

// findTokens returns the tokens of body in order. $name is a token only if name is in argumentNames,
// and ${NAME} only if NAME is in variables.
func findTokens(body []byte, argumentNames []string, variables map[string]string) (tokens []token) {
	for offset := range iterateOccurrences(body, "$") {
		if t, ok := parseDollarToken(body[offset+1:], argumentNames, variables); ok {
			t.start = offset
			t.end += offset + 1
			t.isEscaped = t.kind != variable && bytes.HasSuffix(body[:offset], []byte(`\`)) && !bytes.HasSuffix(body[:offset], []byte(`\\`))
			tokens = append(tokens, t)
		}
	}
	const baseDir = "{baseDir}"
	for offset := range iterateOccurrences(body, baseDir) {
		// ${baseDir} and {{baseDir}} are the syntax of template languages.
		if offset == 0 || body[offset-1] != '$' && body[offset-1] != '{' {
			tokens = append(tokens, token{kind: variable, start: offset, end: offset + len(baseDir), name: SkillDirVariable})
		}
	}
	slices.SortFunc(tokens, func(a, b token) int { return a.start - b.start })
	return tokens
}

// iterateOccurrences yields the offset of each non-overlapping occurrence of s in body.
func iterateOccurrences(body []byte, s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for offset := 0; ; offset += len(s) {
			index := bytes.Index(body[offset:], []byte(s))
			offset += index
			if index < 0 || !yield(offset) {
				return
			}
		}
	}
}

// parseDollarToken parses the token at the start of rest, the text after a dollar sign. The token's end field is an offset in rest.
func parseDollarToken(rest []byte, argumentNames []string, variables map[string]string) (token, bool) {
	if inner, ok := bytes.CutPrefix(rest, []byte("{")); ok {
		name := inner[:measureWord(inner)]
		_, isDefined := variables[string(name)]
		return token{kind: variable, end: len(name) + 2, name: string(name)}, isDefined && bytes.HasPrefix(inner[len(name):], []byte("}"))
	}
	if len(rest) > 0 && isDigit(rest[0]) {
		return token{kind: numbered, end: 1, position: int(rest[0] - '0')}, true
	}
	if word := rest[:measureWord(rest)]; string(word) == "ARGUMENTS" {
		if inner, ok := bytes.CutPrefix(rest[len(word):], []byte("[")); ok {
			digits := inner[:measureWord(inner)]
			if index, err := strconv.ParseUint(string(digits), 10, 31); err == nil && bytes.HasPrefix(inner[len(digits):], []byte("]")) {
				return token{kind: indexed, end: len(word) + len(digits) + 2, position: int(index)}, true
			}
		}
		return token{kind: allArguments, end: len(word)}, true
	}
	longest := token{kind: named}
	for position, name := range argumentNames {
		if after, ok := bytes.CutPrefix(rest, []byte(name)); ok && len(name) > longest.end && measureWord(after) == 0 {
			longest = token{kind: named, end: len(name), position: position}
		}
	}
	return longest, longest.end > 0
}

// measureWord returns the number of ASCII letters, digits and underscores at the start of s.
// A non-ASCII letter ends the word, because Japanese text follows a placeholder without a space.
func measureWord(s []byte) int {
	for i, c := range s {
		if !isDigit(c) && !isLetter(c) && c != '_' {
			return i
		}
	}
	return len(s)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
