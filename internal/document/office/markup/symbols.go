package markup

import "strings"

// symbolFont has the characters of the Symbol font for the codes 0x20 to 0x7E, and symbolFontHigh those from 0xA0.
const (
	symbolFont     = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
	symbolFontHigh = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
)

// These strings have the common characters of the Wingdings fonts, each after its code.
const (
	wingdings = "\"✂(☎*✉C👍D👎F☞J☺K😐L☹l●m❍n■o☐p☐q❑r❒s⬧t⧫u◆v❖w⬥x☒" +
		"\u0081①\u0082②\u0083③\u0084④\u0085⑤\u0086⑥\u0087⑦\u0088⑧\u0089⑨\u008a⑩\u009e·\u009f•" +
		"¡○¤◉§▪¨☐«★×⮘Ø➢ß←à→á↑â↓ç←è→é↑ê↓ï⇦ð⇨ñ⇧ò⇩ó⬄û✗ü✓ý☒þ☑"
	wingdings2 = "O✗P✓Q☒R☑S☒T☒£☐*☐\u0097•\u0098●\u0099○¢■"
)

// IsSymbolFont reports whether font has pictures or Greek letters at the codes of Latin letters.
func IsSymbolFont(font string) bool {
	return font == "Symbol" || strings.HasPrefix(font, "Wingdings") || font == "Webdings"
}

// DecodeSymbols converts text in a symbol font to Unicode. A character without a known equivalent becomes a private-use character.
func DecodeSymbols(text, font string) string {
	const privateUseOffset = 0xF000
	return strings.Map(func(character rune) rune {
		code := character
		if code>>8 == privateUseOffset>>8 {
			code -= privateUseOffset
		}
		if code <= ' ' || code > 0xFF {
			return code
		}
		var decoded rune
		switch font {
		case "Symbol":
			decoded = max(getRuneAt(symbolFont, code-0x20), getRuneAt(symbolFontHigh, code-0xA0))
		case "Wingdings":
			decoded = findPairedRune(wingdings, code)
		case "Wingdings 2":
			decoded = findPairedRune(wingdings2, code)
		default:
			if !IsSymbolFont(font) {
				return character
			}
		}
		if decoded == 0 {
			return code + privateUseOffset
		}
		return decoded
	}, text)
}

func getRuneAt(text string, index rune) rune {
	for _, character := range text {
		if index == 0 {
			return character
		}
		index--
	}
	return 0
}

func findPairedRune(pairs string, code rune) rune {
	isKey, isMatch := true, false
	for _, character := range pairs {
		if isMatch {
			return character
		}
		isKey, isMatch = !isKey, isKey && character == code
	}
	return 0
}
