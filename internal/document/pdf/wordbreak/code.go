package wordbreak

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const digits = "0123456789"

// IsDividedCode reports whether head, the last word of a line, and tail, the first of the next, are one URL, number or range.
func IsDividedCode(head, tail string) bool {
	last, size := utf8.DecodeLastRuneInString(head)
	first, _ := utf8.DecodeRuneInString(tail)
	switch {
	case head == "" || tail == "" || strings.Contains(tail, "://"):
		return false
	case strings.Contains(head, "://") || strings.HasPrefix(head, "www."):
		return isDividedURL(last, tail)
	case last == '–' || last == '—': // A dash with no space before it has none after it.
		return len(head) > size && (unicode.IsDigit(first) || unicode.IsLower(first))
	}
	return isDividedNumber(head, tail)
}

// isDividedURL reports whether tail continues a URL whose last character is last.
func isDividedURL(last rune, tail string) bool {
	if strings.ContainsRune("-_=&%", last) {
		return true
	}
	// These characters can also end a URL or a sentence, so tail must differ from a word.
	tail = strings.TrimRight(tail, ".,;:!?)")
	isPath := strings.ContainsAny(tail, "/._=") && !strings.HasPrefix(tail, "www.") && !strings.Contains(tail, "@") && !containsWord("and/or e.g i.e", tail)
	first, _ := utf8.DecodeRuneInString(tail)
	return isPath && (strings.ContainsRune("/?#", last) && first != '(' || last == '.' && unicode.IsLower(first))
}

// isDividedNumber reports whether head ends with an incomplete group of thousands that tail completes, as "12,0" and "00" do.
// A decimal comma looks the same, so a lone group must be completed by digits that are not a number by themselves.
func isDividedNumber(head, tail string) bool {
	beforeGroup := strings.TrimRight(head, digits)
	number, hasComma := strings.CutSuffix(beforeGroup, ",")
	beforeNumber := strings.TrimRight(number, digits)
	afterDigits := strings.TrimLeft(tail, digits)
	tailLength := len(tail) - len(afterDigits)
	if !hasComma || beforeNumber == number || tailLength == 0 || len(head)-len(beforeGroup)+tailLength != 3 {
		return false
	}
	hasEarlierGroup := strings.HasSuffix(beforeNumber, ",") && len(number)-len(beforeNumber) == 3 && head != beforeGroup
	return hasEarlierGroup || tail[0] == '0' && (tailLength > 1 && afterDigits == "" || tailLength == 3)
}
