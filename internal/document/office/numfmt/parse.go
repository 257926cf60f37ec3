// Package numfmt displays numbers, dates and text as the format codes of Excel specify. Start at [Parse].
// Separators and the names of months are those of US English, except in the Japanese tokens.
package numfmt

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxCodeSize bounds the work for one cell. Excel allows 255 characters.
const maxCodeSize = 1 << 10

type tokenKind uint8

const (
	literalToken tokenKind = iota
	digitToken             // 0, # or ?
	pointToken
	commaToken
	slashToken
	exponentToken
	generalToken
	textToken     // @
	dateToken     // A run of one lower-case letter, such as yyyy. Minutes use n.
	elapsedToken  // h, m or s in brackets
	meridiemToken // The markers for morning and afternoon, separated by a slash.
)

type token struct {
	kind tokenKind
	text string
}

// section is one of the parts of a code that semicolons separate.
type section struct {
	tokens []token
	// kinds has one bit for each kind of token that occurs.
	kinds uint16
	// operator is the comparison of a condition such as [>=100], or "".
	operator      string
	threshold     float64
	isDate        bool
	isJapanese    bool
	hasFirstYear  bool // The first year of an era is 元.
	numeralSystem string
	percentCount  int
	layout        numberLayout
}

// Format is a parsed format code.
type Format struct {
	numberSections []section
	textSection    *section
}

// Parse parses a format code. It accepts any input, and treats an unknown character as a literal.
func Parse(code string) *Format {
	if code == "" || len(code) > maxCodeSize {
		code = "General"
	}
	sections := []section{{}}
	for code != "" {
		if code[0] == ';' {
			sections, code = append(sections, section{}), code[1:]
		} else {
			code = sections[len(sections)-1].parseToken(code)
		}
	}
	format := &Format{}
	for index, section := range sections {
		if index == 3 || index == len(sections)-1 && section.hasToken(textToken) {
			format.textSection = &section
			break
		}
		if section.isDate {
			section.resolveMinutes()
		} else {
			section.layout = newNumberLayout(section.tokens)
		}
		format.numberSections = append(format.numberSections, section)
	}
	return format
}

// IsDateOrTime reports whether the format displays a number as a date, a time or a duration.
func (f *Format) IsDateOrTime() bool {
	return slices.ContainsFunc(f.numberSections, func(s section) bool { return s.isDate })
}

// IsGeneral reports whether the format displays every number as [AppendGeneral] does.
func (f *Format) IsGeneral() bool {
	return len(f.numberSections) == 1 && f.numberSections[0].kinds == 1<<generalToken && len(f.numberSections[0].tokens) == 1
}

func (s *section) hasToken(kind tokenKind) bool { return s.kinds&(1<<kind) != 0 }

func (s *section) addToken(kind tokenKind, text string) {
	s.tokens = append(s.tokens, token{kind, text})
	s.kinds |= 1 << kind
	s.isDate = s.isDate || kind >= dateToken
}

// parseToken returns the rest of code.
func (s *section) parseToken(code string) string {
	for _, keyword := range [...]struct {
		name string
		token
	}{
		{"General", token{kind: generalToken}}, {"G/標準", token{kind: generalToken}}, {"G/通用格式", token{kind: generalToken}},
		{"AM/PM", token{meridiemToken, "AM/PM"}}, {"A/P", token{meridiemToken, "A/P"}}, {"上午/下午", token{meridiemToken, "上午/下午"}},
		{"E+", token{exponentToken, "E+"}}, {"E-", token{exponentToken, "E-"}},
	} {
		isMatch := len(code) >= len(keyword.name) && strings.EqualFold(code[:len(keyword.name)], keyword.name)
		if isMatch && (keyword.kind != exponentToken || s.hasToken(digitToken)) {
			s.addToken(keyword.kind, keyword.text)
			return code[len(keyword.name):]
		}
	}
	_, size := utf8.DecodeRuneInString(code)
	character, rest := code[:size], code[size:]
	switch letter := strings.ToLower(character); letter {
	case `"`:
		text, rest, _ := strings.Cut(rest, `"`)
		s.addToken(literalToken, text)
		return rest
	case "[":
		text, rest, _ := strings.Cut(rest, "]")
		s.parseBracket(text)
		return rest
	case `\`, "_", "*": // The last two only align text, with a space and a fill character.
		_, size = utf8.DecodeRuneInString(rest)
		s.addToken(literalToken, map[string]string{`\`: rest[:size], "_": " "}[letter])
		return rest[size:]
	case "y", "m", "d", "h", "s", "e", "g", "a", "b", "r":
		rest = strings.TrimLeft(code, letter+strings.ToUpper(letter))
		length := len(code) - len(rest)
		if letter == "a" && length < 3 || letter == "b" && length < 2 || letter == "r" && !s.isJapanese {
			s.addToken(literalToken, code[:length])
		} else {
			s.addToken(dateToken, strings.Repeat(letter, length))
		}
	case "0", "#", "?":
		s.addToken(digitToken, character)
	case ".":
		s.addToken(pointToken, character)
	case ",":
		s.addToken(commaToken, character)
	case "/":
		s.addToken(slashToken, character)
	case "@":
		s.addToken(textToken, "")
	case "%":
		s.percentCount++
		s.addToken(literalToken, character)
	default:
		s.addToken(literalToken, character)
	}
	return rest
}

// parseBracket parses a condition, a currency and locale, or an elapsed time. It ignores a color.
func (s *section) parseBracket(text string) {
	lower := strings.ToLower(text)
	switch {
	case text == "":
	case text[0] == '$':
		symbol, locale, _ := strings.Cut(text[1:], "-")
		s.addToken(literalToken, symbol)
		s.isJapanese = strings.HasSuffix(locale, "411") || strings.HasPrefix(locale, "ja")
		s.hasFirstYear = strings.Contains(locale, "gannen")
	case strings.ContainsAny(text[:1], "<>="):
		operand := strings.TrimLeft(text, "<>=")
		s.operator = text[:len(text)-len(operand)]
		s.threshold, _ = strconv.ParseFloat(strings.TrimSpace(operand), 64)
	case strings.ContainsAny(lower[:1], "hms") && strings.Trim(lower, lower[:1]) == "":
		s.addToken(elapsedToken, lower)
	case lower == "dbnum3":
		s.numeralSystem = "decimalFullWidth"
	case lower == "dbnum1":
		s.numeralSystem = "japaneseCounting"
	}
}

// resolveMinutes renames m to n where it follows hours or precedes seconds.
func (s *section) resolveMinutes() {
	var fields []*token
	for index := range s.tokens {
		if kind := s.tokens[index].kind; kind == dateToken || kind == elapsedToken {
			fields = append(fields, &s.tokens[index])
		}
	}
	for index, field := range fields {
		isMinute := index > 0 && fields[index-1].text[0] == 'h' || index+1 < len(fields) && fields[index+1].text[0] == 's'
		if field.kind == dateToken && (field.text == "m" || field.text == "mm") && isMinute {
			field.text = strings.Repeat("n", len(field.text))
		}
	}
}
