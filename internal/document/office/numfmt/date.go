package numfmt

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillmcp/internal/document/office/numeral"
)

const (
	secondsPerDay = 86400
	// maxSerial is the serial number of 10000-01-01.
	maxSerial = 2958466
)

// moment is a serial number as a date and time.
type moment struct {
	time.Time
	// totalSeconds is the serial number in seconds.
	totalSeconds int
}

// newMoment rounds to 10^-fractionLength seconds.
func newMoment(serial float64, is1904 bool, fractionLength int) moment {
	scale := math.Pow10(fractionLength)
	ticks := int64(math.Round(serial * secondsPerDay * scale))
	seconds, nanoseconds := ticks/int64(scale), ticks%int64(scale)*int64(1e9/scale)
	epoch := getEpoch(is1904)
	if !is1904 && seconds < 60*secondsPerDay {
		epoch += secondsPerDay // Serial number 60 is 1900-02-29, which does not exist.
	}
	return moment{Time: time.Unix(epoch+seconds, nanoseconds).UTC(), totalSeconds: int(seconds)}
}

// getEpoch returns the Unix time of serial number 0.
func getEpoch(is1904 bool) int64 {
	if is1904 {
		return -24107 * secondsPerDay
	}
	return -25569 * secondsPerDay
}

// ToSerial returns the serial number of a date after February 1900.
func ToSerial(date time.Time, is1904 bool) float64 {
	return (float64(date.Unix()-getEpoch(is1904)) + float64(date.Nanosecond())/1e9) / secondsPerDay
}

func (s *section) appendDate(out []byte, serial float64, is1904 bool) []byte {
	isDuration := s.hasToken(elapsedToken)
	if math.Abs(serial) >= maxSerial || serial < 0 && !isDuration && !is1904 {
		return AppendGeneral(out, serial) // Excel displays ####.
	}
	if serial < 0 {
		out = append(out, '-')
	}
	const maxFractionLength = 3
	date := newMoment(math.Abs(serial), is1904, min(countDigits(s.tokens), maxFractionLength))
	divisor := int(1e9)
	for _, token := range s.tokens {
		switch token.kind {
		case dateToken:
			out = s.appendDateField(out, token.text, date)
		case elapsedToken:
			unit := [...]int{3600, 60, 1}[strings.IndexByte("hms", token.text[0])]
			out = appendPadded(out, date.totalSeconds/unit, len(token.text))
		case meridiemToken:
			markers := token.text
			if s.isJapanese && markers == "AM/PM" {
				markers = "午前/午後"
			}
			out = append(out, strings.Split(markers, "/")[date.Hour()/12]...)
		case digitToken:
			divisor = max(divisor/10, 1)
			out = append(out, byte('0'+date.Nanosecond()/divisor%10))
		default:
			out = append(out, token.text...)
		}
	}
	return out
}

func (s *section) appendDateField(out []byte, field string, date moment) []byte {
	length := len(field)
	value := 0
	switch field[0] {
	case 'y', 'b':
		if value = date.Year(); field[0] == 'b' {
			value += 543 // The Buddhist era.
		}
		if length <= 2 {
			value, length = value%100, 2
		}
	case 'g':
		return append(out, findEra(date.Time).names[min(length, 3)-1]...)
	case 'e', 'r':
		era := findEra(date.Time)
		if field == "rr" {
			out = append(out, era.names[2]...)
		}
		value = date.Year()
		if s.isJapanese || slices.ContainsFunc(s.tokens, func(t token) bool { return t.kind == dateToken && t.text[0] == 'g' }) {
			value -= era.start/10000 - 1
		}
		if value == 1 && s.hasFirstYear {
			return append(out, "元"...)
		}
	case 'm':
		if value = int(date.Month()); length > 2 {
			return append(out, s.formatMonth(date.Month(), length)...)
		}
	case 'd', 'a':
		if value = date.Day(); length > 2 {
			return append(out, formatWeekday(date.Weekday(), length, s.isJapanese || field[0] == 'a')...)
		}
	case 'h':
		if value = date.Hour(); s.hasToken(meridiemToken) {
			value = cmp.Or(value%12, 12)
		}
	case 'n':
		value = date.Minute()
	case 's':
		value = date.Second()
	}
	switch {
	case s.numeralSystem == "japaneseCounting" && field[0] == 'y':
		return append(out, numeral.Format(value, "ideographDigital")...)
	case s.numeralSystem != "":
		return append(out, numeral.Format(value, s.numeralSystem)...)
	}
	return appendPadded(out, value, length)
}

// appendPadded appends value with two digits or more if fieldLength is above 1.
func appendPadded(out []byte, value, fieldLength int) []byte {
	if value < 10 && fieldLength > 1 {
		out = append(out, '0')
	}
	return strconv.AppendInt(out, int64(value), 10)
}

func (s *section) formatMonth(month time.Month, length int) string {
	switch {
	case s.isJapanese:
		return strconv.Itoa(int(month)) + "月"
	case length == 3:
		return month.String()[:3]
	case length == 5:
		return month.String()[:1]
	}
	return month.String()
}

func formatWeekday(weekday time.Weekday, length int, isJapanese bool) string {
	name := weekday.String()
	if isJapanese {
		name = [...]string{"日曜日", "月曜日", "火曜日", "水曜日", "木曜日", "金曜日", "土曜日"}[weekday]
	}
	if length == 3 {
		return name[:3] // Three bytes are three Latin letters or one kanji.
	}
	return name
}

type era struct {
	start int // The first day, as yyyymmdd.
	names [3]string
}

func findEra(date time.Time) era {
	day := date.Year()*10000 + int(date.Month())*100 + date.Day()
	for _, candidate := range [...]era{
		{20190501, [3]string{"R", "令", "令和"}}, {19890108, [3]string{"H", "平", "平成"}},
		{19261225, [3]string{"S", "昭", "昭和"}}, {19120730, [3]string{"T", "大", "大正"}},
	} {
		if day >= candidate.start {
			return candidate
		}
	}
	return era{18680101, [3]string{"M", "明", "明治"}}
}

// AppendExact appends value for analysis: a date or time in ISO 8601, a duration as hours:mm:ss, and any other number unrounded.
func (f *Format) AppendExact(out []byte, value float64, is1904 bool) []byte {
	section, _ := f.selectSection(value)
	isDuration := section != nil && section.hasToken(elapsedToken)
	if section == nil || !section.isDate || !(math.Abs(value) < maxSerial) || value < 0 && !isDuration {
		if magnitude := math.Abs(value); magnitude != 0 && (magnitude < 1e-9 || magnitude >= 1e21) {
			return strconv.AppendFloat(out, value, 'g', -1, 64)
		}
		return strconv.AppendFloat(out, value, 'f', -1, 64)
	}
	date := newMoment(math.Abs(value), is1904, 3)
	hasDate := slices.ContainsFunc(section.tokens, func(t token) bool { return t.kind == dateToken && !strings.ContainsAny(t.text, "hns") })
	hasTime := slices.ContainsFunc(section.tokens, func(t token) bool { return t.kind == dateToken && t.text[0] == 'h' })
	switch {
	case isDuration:
		if value < 0 {
			out = append(out, '-')
		}
		return date.AppendFormat(appendPadded(out, date.totalSeconds/3600, 2), ":04:05.999")
	case !hasDate && value < 1:
		return date.AppendFormat(out, "15:04:05.999")
	case !hasTime && date.totalSeconds%secondsPerDay == 0:
		return date.AppendFormat(out, time.DateOnly)
	}
	return date.AppendFormat(out, "2006-01-02T15:04:05.999")
}
