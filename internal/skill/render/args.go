package render

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Args contains the arguments of one invocation of a skill.
type Args struct {
	Raw   string   // Raw is the value of $ARGUMENTS.
	Words []string // Words contains the values of the positional placeholders.
}

var closingQuotes = map[rune]rune{'"': '"', '\'': '\'', '“': '”', '‘': '’'}

// ParseArgs splits raw at whitespace outside quotes. Unlike a shell, it recognizes quotes only around a whole word or an option's
// value, so that "it's" and C:\Users are preserved unchanged.
func ParseArgs(raw string) Args {
	args := Args{Raw: strings.TrimSpace(raw)}
	isUnclosed := map[rune]bool{} // Repeating a failed search for each quote would take quadratic time.
	var word strings.Builder
	var isInWord, isWindowsPath bool
	for rest := args.Raw + " "; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
		if closingQuote, ok := closingQuotes[r]; ok && !isUnclosed[r] && (!isInWord || strings.HasSuffix(word.String(), "=")) {
			quoted, after, ok := cutQuotedText(rest, closingQuote)
			isUnclosed[r] = !ok
			if ok {
				word.WriteString(quoted)
				rest = after
				isInWord = true
				continue
			}
		}
		switch {
		case r == '\\' && isInWord && len(rest) > 1 && rest[0] == ' ' && !isWindowsPath:
			// A terminal escapes the spaces in the path of a file that is dragged into it.
			word.WriteByte(' ')
			rest = rest[1:]
		case !unicode.IsSpace(r):
			word.WriteRune(r)
			isInWord = true
			isWindowsPath = isWindowsPath || r == '\\' || r == ':'
		case isInWord:
			args.Words = append(args.Words, word.String())
			word.Reset()
			isInWord = false
			isWindowsPath = false
		}
	}
	return args
}

// cutQuotedText splits s around the first unescaped closingQuote that ends a word. ok is false if s contains no such quote.
func cutQuotedText(s string, closingQuote rune) (quoted, after string, ok bool) {
	hasEscapedQuote := false
	for offset, r := range s {
		if r != closingQuote {
			continue
		}
		after = s[offset+utf8.RuneLen(r):]
		next, _ := utf8.DecodeRuneInString(after)
		quoted = s[:offset]
		// A backslash escapes a final quote only if an earlier quote is also escaped, so that "C:\dir\" is one word.
		followsBackslash := closingQuote == '"' && strings.HasSuffix(quoted, `\`)
		isEscaped := followsBackslash && hasEscapedQuote && strings.Contains(after, `"`)
		hasEscapedQuote = hasEscapedQuote || followsBackslash
		// Punctuation or a Japanese particle may follow a double quote. A single quote before either could be an apostrophe.
		isDoubleQuote := closingQuote == '"' || closingQuote == '”'
		endsWord := unicode.IsSpace(next) || isDoubleQuote && (next >= utf8.RuneSelf || strings.ContainsRune(",.;?!", next))
		if endsWord && !isEscaped {
			if closingQuote == '"' {
				quoted = strings.ReplaceAll(quoted, `\"`, `"`)
			}
			return quoted, after, true
		}
	}
	return "", s, false
}

// JoinArgs returns the Args for words that a client has already split.
// An empty word represents an omitted argument, and preserves the positions of the following words.
func JoinArgs(words []string) Args {
	for len(words) > 0 && words[len(words)-1] == "" {
		words = words[:len(words)-1]
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case word != "" && !strings.ContainsFunc(word, unicode.IsSpace):
			quoted[i] = word
		case strings.Contains(word, `"`) && !strings.Contains(word, "'"):
			quoted[i] = "'" + word + "'"
		default:
			quoted[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
		}
	}
	return Args{strings.Join(quoted, " "), words}
}
