package numfmt

import (
	"bytes"
	"math"
	"strconv"
)

// AppendNumber appends value as a cell displays it, without padding. is1904 selects the epoch of dates.
func (f *Format) AppendNumber(out []byte, value float64, is1904 bool) []byte {
	section, hasSign := f.selectSection(value)
	if section == nil || math.IsInf(value, 0) || math.IsNaN(value) {
		return AppendGeneral(out, value)
	}
	start := len(out)
	if section.isDate {
		out = section.appendDate(out, value, is1904)
	} else {
		out = section.appendNumber(out, math.Abs(value), value < 0 && hasSign)
	}
	return append(out[:start], bytes.Trim(out[start:], " ")...)
}

// AppendText appends a text value as a cell displays it. A format that would hide the text is ignored.
func (f *Format) AppendText(out, text []byte) []byte {
	if f.textSection == nil || !f.textSection.hasToken(textToken) {
		return append(out, text...)
	}
	start := len(out)
	for _, token := range f.textSection.tokens {
		out = append(out, token.text...)
		if token.kind == textToken {
			out, text = append(out, text...), nil // A repeated @ would multiply the size of the text.
		}
	}
	return append(out[:start], bytes.Trim(out[start:], " ")...)
}

// selectSection returns the section for value, or nil for General. hasSign is false if the section is only for negative numbers.
func (f *Format) selectSection(value float64) (selected *section, hasSign bool) {
	sections := f.numberSections
	for index := range sections {
		section := &sections[index]
		operator, threshold := section.operator, section.threshold
		switch {
		case operator != "":
		case index == 0 && len(sections) == 2:
			operator = ">="
		case index == 0 && len(sections) == 3:
			operator = ">"
		case index == 1 && (len(sections) == 3 || sections[0].operator == ""):
			operator = "<"
		default:
			return section, true
		}
		if evaluateCondition(value, operator, threshold) {
			isOnlyNegative := operator == "<" && threshold <= 0 || (operator == "<=" || operator == "=") && threshold < 0
			return section, !isOnlyNegative || len(sections) == 1
		}
	}
	return nil, true
}

func evaluateCondition(value float64, operator string, threshold float64) bool {
	switch operator {
	case "<":
		return value < threshold
	case "<=":
		return value <= threshold
	case ">":
		return value > threshold
	case ">=":
		return value >= threshold
	case "<>":
		return value != threshold
	}
	return value == threshold
}

// significantDigitCount is the precision that Excel displays. It hides the error of binary fractions.
const significantDigitCount = 15

// AppendGeneral appends value in the General format of a wide column.
func AppendGeneral(out []byte, value float64) []byte {
	magnitude := math.Abs(value)
	switch {
	case magnitude < 1e15 && value == math.Trunc(value):
		return strconv.AppendInt(out, int64(value), 10)
	case magnitude >= 1e-9 && magnitude < 1e15:
		if value < 0 {
			out = append(out, '-')
		}
		var buffer [32]byte
		number := newDecimal(buffer[:0], magnitude)
		for position := max(number.point, 1) - 1; position >= min(number.point-len(number.digits), 0); position-- {
			if position == -1 {
				out = append(out, '.')
			}
			out = append(out, number.getDigit(position))
		}
		return out
	}
	return strconv.AppendFloat(out, value, 'G', significantDigitCount, 64)
}

// IsInGeneralForm reports whether text is a positive number that [AppendGeneral] would write unchanged, which saves two conversions.
func IsInGeneralForm(text []byte) bool {
	if len(text) == 0 || len(text) > significantDigitCount || text[0] < '1' {
		return false
	}
	pointCount := 0
	for _, character := range text {
		if character == '.' {
			pointCount++
		} else if character-'0' > 9 {
			return false
		}
	}
	return pointCount == 0 || pointCount == 1 && text[len(text)-1] > '0'
}

// decimal is a non-negative number 0.digits × 10^point, without trailing zeros. Zero has no digits.
type decimal struct {
	digits []byte
	point  int
}

func newDecimal(buffer []byte, value float64) decimal {
	if value == 0 {
		return decimal{digits: buffer}
	}
	// The format is d.dddddddddddddde±dd.
	text := strconv.AppendFloat(buffer, value, 'e', significantDigitCount-1, 64)
	exponent, _ := strconv.Atoi(string(text[significantDigitCount+2:]))
	text[1] = text[0]
	return decimal{digits: bytes.TrimRight(text[1:significantDigitCount+1], "0"), point: exponent + 1}
}

// getDigit returns the digit for 10^position.
func (d decimal) getDigit(position int) byte {
	if index := d.point - 1 - position; index >= 0 && index < len(d.digits) {
		return d.digits[index]
	}
	return '0'
}

// getIntegerLength returns the number of digits before the point, which is 0 for a number below 1.
func (d decimal) getIntegerLength() int {
	if len(d.digits) == 0 {
		return 0
	}
	return max(d.point, 0)
}

// round rounds half away from zero to fractionLength digits after the point. It modifies the digits of d.
func (d decimal) round(fractionLength int) decimal {
	length := d.point + fractionLength
	switch {
	case length >= len(d.digits):
		return d
	case length < 0:
		return decimal{}
	case d.digits[length] < '5':
		return decimal{bytes.TrimRight(d.digits[:length], "0"), d.point}
	}
	digits := bytes.TrimRight(d.digits[:length], "9")
	if len(digits) == 0 {
		return decimal{append(d.digits[:0], '1'), d.point + 1}
	}
	digits[len(digits)-1]++
	return decimal{digits, d.point}
}
