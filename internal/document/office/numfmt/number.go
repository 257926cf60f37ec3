package numfmt

import (
	"math"
	"slices"
	"strconv"
)

// numberLayout has the tokens of a section by the part of the number that they display. Each part includes its literals.
type numberLayout struct {
	integer, fraction, exponent []token
	// numerator is non-nil in a format such as "# ?/?". denominator starts after the slash.
	numerator, denominator []token
	hasGrouping            bool
	// thousandsScale is the number of trailing commas, each of which divides by 1,000.
	thousandsScale int
}

func isDigit(t token) bool { return t.kind == digitToken }

// isNumeral reports whether t can be a part of a denominator.
func isNumeral(t token) bool { return isDigit(t) || len(t.text) == 1 && t.text >= "1" && t.text <= "9" }

func countDigits(tokens []token) (count int) {
	for _, token := range tokens {
		if isDigit(token) {
			count++
		}
	}
	return count
}

func newNumberLayout(source []token) (layout numberLayout) {
	var tokens []token
	for index, current := range source {
		switch {
		case current.kind != commaToken || len(tokens) == 0 || tokens[len(tokens)-1].kind == literalToken:
			tokens = append(tokens, current)
		case index+1 < len(source) && isDigit(source[index+1]):
			layout.hasGrouping = true
		default:
			layout.thousandsScale++
		}
	}
	findToken := func(kind tokenKind) int {
		return slices.IndexFunc(tokens, func(t token) bool { return t.kind == kind })
	}
	if slash := findToken(slashToken); slash > 0 && slices.ContainsFunc(tokens[:slash], isDigit) && slices.ContainsFunc(tokens[slash:], isNumeral) {
		// Literals next to the slash are omitted.
		end := slash
		for !isDigit(tokens[end-1]) {
			end--
		}
		start := end
		for start > 0 && isDigit(tokens[start-1]) {
			start--
		}
		layout.integer, layout.numerator = tokens[:start], tokens[start:end]
		layout.denominator = tokens[slash+slices.IndexFunc(tokens[slash:], isNumeral):]
		return layout
	}
	if index := findToken(exponentToken); index >= 0 {
		tokens, layout.exponent = tokens[:index], tokens[index:]
	}
	if index := findToken(pointToken); index >= 0 {
		tokens, layout.fraction = tokens[:index], tokens[index:]
	}
	layout.integer = tokens
	return layout
}

func (s *section) appendNumber(out []byte, magnitude float64, isNegative bool) []byte {
	layout := &s.layout
	if s.hasToken(generalToken) {
		if isNegative {
			out = append(out, '-')
		}
		for _, token := range s.tokens {
			if out = append(out, token.text...); token.kind == generalToken {
				out = AppendGeneral(out, magnitude)
			}
		}
		return out
	}
	if layout.numerator != nil {
		return layout.appendCommonFraction(out, magnitude, isNegative)
	}
	var buffer [32]byte
	number := newDecimal(buffer[:0], magnitude)
	number.point += 2*s.percentCount - 3*layout.thousandsScale
	fractionLength, exponent := countDigits(layout.fraction), 0
	if layout.exponent != nil && len(number.digits) > 0 {
		number, exponent = layout.normalize(number, fractionLength)
	}
	number = number.round(fractionLength)
	start := len(out)
	out = appendInteger(out, layout.integer, number, layout.hasGrouping)
	if layout.fraction != nil && !slices.ContainsFunc(layout.integer, isDigit) {
		out = appendInteger(out, []token{{digitToken, "#"}}, number, false)
	}
	out = appendFraction(out, layout.fraction, number)
	if layout.exponent != nil {
		out = append(out, 'E')
		if exponent < 0 {
			out = append(out, '-')
		} else if layout.exponent[0].text == "E+" {
			out = append(out, '+')
		}
		magnitude := decimal{digits: strconv.AppendInt(nil, int64(max(exponent, -exponent)), 10)}
		magnitude.point = len(magnitude.digits) // This also displays an exponent of 0.
		out = appendInteger(out, layout.exponent[1:], magnitude, false)
	}
	if isNegative && len(number.digits) > 0 {
		for start < len(out) && out[start] == ' ' {
			start++
		}
		out = slices.Insert(out, start, '-')
	}
	return out
}

// normalize returns the rounded mantissa and the exponent. With several integer digits, the exponent is a multiple of their count.
func (l *numberLayout) normalize(number decimal, fractionLength int) (mantissa decimal, exponent int) {
	step := max(countDigits(l.integer), 1)
	// The second pass handles a carry, as from 9.99 to 10.0.
	for range 2 {
		number.point += exponent
		exponent = int(math.Floor(float64(number.point-1)/float64(step))) * step
		number.point -= exponent
		number = number.round(fractionLength)
	}
	return number, exponent
}

// appendInteger aligns the integer digits of number with the last placeholder. The first placeholder takes any excess digits.
func appendInteger(out []byte, tokens []token, number decimal, hasGrouping bool) []byte {
	length, remaining := number.getIntegerLength(), countDigits(tokens)
	position := max(length, remaining)
	for _, token := range tokens {
		if !isDigit(token) {
			out = append(out, token.text...)
			continue
		}
		for remaining--; position > remaining; {
			position--
			if position < length || token.text == "0" {
				out = append(out, number.getDigit(position))
				if hasGrouping && position > 0 && position%3 == 0 {
					out = append(out, ',')
				}
			}
		}
	}
	return out
}

func appendFraction(out []byte, tokens []token, number decimal) []byte {
	position := 0
	for _, token := range tokens {
		if !isDigit(token) {
			out = append(out, token.text...)
			continue
		}
		position--
		if token.text == "0" || len(number.digits) > 0 && position >= number.point-len(number.digits) {
			out = append(out, number.getDigit(position))
		}
	}
	return out
}

func (l *numberLayout) appendCommonFraction(out []byte, magnitude float64, isNegative bool) []byte {
	if isNegative {
		out = append(out, '-')
	}
	var pattern string
	suffix := l.denominator
	for len(suffix) > 0 && isNumeral(suffix[0]) {
		pattern, suffix = pattern+suffix[0].text, suffix[1:]
	}
	whole, remainder := math.Modf(magnitude)
	denominator, err := strconv.Atoi(pattern)
	if err != nil || denominator == 0 {
		const maxDigitCount = 7
		denominator = findDenominator(remainder, int(math.Pow10(min(max(len(pattern), 1), maxDigitCount)))-1)
	}
	numerator := math.Round(remainder * float64(denominator))
	isMixed := slices.ContainsFunc(l.integer, isDigit)
	switch {
	case !isMixed:
		whole, numerator = 0, numerator+whole*float64(denominator)
	case numerator == float64(denominator):
		whole, numerator = whole+1, 0
	}
	start := len(out)
	out = appendInteger(out, l.integer, newDecimal(nil, whole), l.hasGrouping)
	if whole == 0 && len(out) == start+1 && out[start] == ' ' {
		out = out[:start]
	}
	if numerator != 0 || !isMixed {
		out = append(append(AppendGeneral(out, numerator), '/'), strconv.Itoa(denominator)...)
	} else if whole == 0 && !slices.Contains(out[start:], '0') {
		out = append(out, '0')
	}
	for _, token := range suffix {
		out = append(out, token.text...)
	}
	return out
}

// findDenominator returns the denominator of the last convergent of the continued fraction of value that is within limit.
func findDenominator(value float64, limit int) int {
	previous, current := 0.0, 1.0
	for value > 1e-12 {
		term, remainder := math.Modf(1/value + 1e-9)
		next := term*current + previous
		if next > float64(limit) {
			break
		}
		previous, current, value = current, next, remainder-1e-9
	}
	return int(current)
}
