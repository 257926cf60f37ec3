// Package numeral writes the numbers of list items in the numbering systems of Office documents.
package numeral

import (
	"fmt"
	"strconv"
	"strings"
)

// maxRepeatedNumber bounds the length of a number in a system that repeats its symbols, such as Roman numerals.
const maxRepeatedNumber = 4000

// Format returns number in a system that is named as in the w:numFmt element of WordprocessingML, or by [FindSystem].
// It returns decimal digits for an unknown system, and for a number that the system cannot represent.
func Format(number int, system string) string {
	switch system {
	case "none":
		return ""
	case "decimalZero":
		return fmt.Sprintf("%02d", number)
	case "decimalZero3":
		return fmt.Sprintf("%03d", number)
	case "decimalZero4":
		return fmt.Sprintf("%04d", number)
	case "numberInDash":
		return fmt.Sprintf("- %d -", number)
	}
	if digits := getDigits(system); digits != "" && number >= 0 {
		return strings.Map(func(digit rune) rune { return []rune(digits)[digit-'0'] }, strconv.Itoa(number))
	}
	if number < 1 || number >= maxRepeatedNumber {
		return strconv.Itoa(number)
	}
	if symbols, overflow := getSymbols(system); symbols != "" {
		return formatSymbol(number, []rune(symbols), overflow)
	}
	switch system {
	case "upperRoman":
		return formatRoman(number)
	case "lowerRoman":
		return strings.ToLower(formatRoman(number))
	case "ordinal", "ordinalText":
		return formatOrdinal(number)
	case "japaneseCounting", "chineseCounting", "chineseCountingThousand", "taiwaneseCounting", "taiwaneseCountingThousand":
		return formatCounting(number, "一二三四五六七八九", "十百千", system != "japaneseCounting")
	case "japaneseLegal":
		return formatCounting(number, "壱弐参四伍六七八九", "拾百阡", false)
	case "koreanCounting":
		return formatCounting(number, "일이삼사오육칠팔구", "십백천", false)
	}
	return strconv.Itoa(number)
}

// FindSystem returns the name of the system that a sample such as "a" or "ア, イ, ウ, ..." shows.
func FindSystem(sample string) string {
	first, _, _ := strings.Cut(sample, ",")
	for _, system := range [...]string{
		"decimal", "none", "lowerLetter", "upperLetter", "lowerRoman", "upperRoman", "decimalZero", "decimalZero3", "decimalZero4", "ordinal",
		"decimalFullWidth", "decimalEnclosedCircle", "japaneseCounting", "japaneseLegal", "aiueoFullWidth", "aiueo", "irohaFullWidth",
		"iroha", "ideographTraditional", "ideographZodiac", "ganada", "chosung", "russianLower", "russianUpper", "greekLower", "greekUpper",
	} {
		if Format(1, system) == first {
			return system
		}
	}
	return "decimal"
}

// getDigits returns the digits 0 to 9 of a positional system.
func getDigits(system string) string {
	switch system {
	case "decimalFullWidth", "decimalFullWidth2":
		return "０１２３４５６７８９"
	case "ideographDigital", "japaneseDigitalTenThousand", "taiwaneseDigital":
		return "〇一二三四五六七八九"
	case "koreanDigital":
		return "영일이삼사오육칠팔구"
	case "thaiNumbers":
		return "๐๑๒๓๔๕๖๗๘๙"
	case "hindiNumbers":
		return "०१२३४५६७८९"
	}
	return ""
}

// overflowRule says how a system continues after its last symbol.
type overflowRule int

const (
	useDecimal overflowRule = iota
	repeatSymbol
	restartSequence
)

func getSymbols(system string) (string, overflowRule) {
	switch system {
	case "lowerLetter":
		return "abcdefghijklmnopqrstuvwxyz", repeatSymbol
	case "upperLetter":
		return "ABCDEFGHIJKLMNOPQRSTUVWXYZ", repeatSymbol
	case "russianLower":
		return "абвгдежзиклмнопрстуфхцчшщыэюя", repeatSymbol
	case "russianUpper":
		return "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ", repeatSymbol
	case "greekLower":
		return "αβγδεζηθικλμνξοπρστυφχψω", repeatSymbol
	case "greekUpper":
		return "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", repeatSymbol
	case "arabicAlpha":
		return "أبتثجحخدذرزسشصضطظعغفقكلمنهوي", repeatSymbol
	case "hebrew2":
		return "אבגדהוזחטיכלמנסעפצקרשת", repeatSymbol
	case "chicago":
		return "*†‡§", repeatSymbol
	case "aiueoFullWidth":
		return "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン", restartSequence
	case "aiueo":
		return "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜｦﾝ", restartSequence
	case "irohaFullWidth":
		return "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン", restartSequence
	case "iroha":
		return "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳヰﾉｵｸﾔﾏｹﾌｺｴﾃｱｻｷﾕﾒﾐｼヱﾋﾓｾｽﾝ", restartSequence
	case "ganada":
		return "가나다라마바사아자차카타파하", restartSequence
	case "chosung":
		return "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ", restartSequence
	case "decimalEnclosedCircle", "decimalEnclosedCircleChinese":
		return "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳", useDecimal
	case "decimalEnclosedParen":
		return "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇", useDecimal
	case "decimalEnclosedFullstop":
		return "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛", useDecimal
	case "ideographEnclosedCircle":
		return "㊀㊁㊂㊃㊄㊅㊆㊇㊈㊉", useDecimal
	case "ideographTraditional":
		return "甲乙丙丁戊己庚辛壬癸", useDecimal
	case "ideographZodiac":
		return "子丑寅卯辰巳午未申酉戌亥", useDecimal
	}
	return "", useDecimal
}

func formatSymbol(number int, symbols []rune, overflow overflowRule) string {
	symbol := string(symbols[(number-1)%len(symbols)])
	switch {
	case overflow == repeatSymbol:
		return strings.Repeat(symbol, (number-1)/len(symbols)+1)
	case overflow == useDecimal && number > len(symbols):
		return strconv.Itoa(number)
	}
	return symbol
}

func formatRoman(number int) string {
	symbols := [...]string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"}
	var out strings.Builder
	for index, value := range [...]int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		out.WriteString(strings.Repeat(symbols[index], number/value))
		number %= value
	}
	return out.String()
}

func formatOrdinal(number int) string {
	suffix := "th"
	if digit := number % 10; digit >= 1 && digit <= 3 && number/10%10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[digit-1]
	}
	return strconv.Itoa(number) + suffix
}

// formatCounting writes a number below 10,000 with multipliers, as in 二十三. Chinese also writes a multiplier of 1 and inner zeros.
func formatCounting(number int, digits, units string, isChinese bool) string {
	var out []rune
	hasSkippedZero := false
	for index, unit := range [...]int{1000, 100, 10, 1} {
		digit := number / unit % 10
		if digit == 0 {
			hasSkippedZero = len(out) > 0
			continue
		}
		if hasSkippedZero && isChinese {
			out = append(out, '零')
		}
		hasSkippedZero = false
		if digit > 1 || unit == 1 || isChinese && number >= 100 {
			out = append(out, []rune(digits)[digit-1])
		}
		if unit > 1 {
			out = append(out, []rune(units)[2-index])
		}
	}
	return string(out)
}
