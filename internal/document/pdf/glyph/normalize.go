package glyph

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// LookUpPair returns the character that follows key in pairs, which contains key at most once.
func LookUpPair(pairs string, key rune) (value rune, isFound bool) {
	_, rest, isFound := strings.Cut(pairs, string(key))
	value, _ = utf8.DecodeRuneInString(rest)
	return value, isFound
}

// These constants contain pairs of a code point that fonts map a glyph to, and the character that the glyph stands for.
const (
	supplementRadicals = "⺟母⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻑長⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻫斉⻬齐⻭歯⻮齿⻯竜⻰龙⻲亀⻳龟"
	japaneseRadicals   = "⼾戸⿊黒⾭青⿈黄"
	officeSymbols      = "\uF0B7•\uF0A7▪\uF0D8➢\uF0FC✓\uF0FB✗\uF0A8☐\uF0FE☑\uF0FD☒"
)

// normalizeText replaces the ligatures, presentation forms and radicals in text with ordinary characters.
func normalizeText(text string, isJapanese func() bool) string {
	if !strings.ContainsFunc(text, needsNormalization) {
		return text
	}
	var result strings.Builder
	for _, r := range text {
		if !needsNormalization(r) {
			result.WriteRune(r)
		} else if ordinary, isFound := LookUpPair(japaneseRadicals, r); isFound && isJapanese() {
			result.WriteRune(ordinary)
		} else if ordinary, isFound := LookUpPair(supplementRadicals+officeSymbols, r); isFound {
			result.WriteRune(ordinary)
		} else if ordinary := norm.NFKC.String(string(r)); r >= 0xFE10 && r < 0xFE50 && len(ordinary) == 1 {
			result.WriteRune(rune(ordinary[0]) - '!' + '！') // The vertical form of a punctuation mark is full-width.
		} else {
			result.WriteString(ordinary)
		}
	}
	return result.String()
}

func needsNormalization(r rune) bool {
	return r >= 0x2E80 && r < 0x2FE0 || r >= 0xF0A7 && r <= 0xF0FE || r >= 0xFB00 && r < 0xFDF0 ||
		r >= 0xFE10 && r < 0xFE19 || r >= 0xFE35 && r < 0xFE45 || r >= 0xFE70 && r < 0xFEFF
}

// prebaseVowels contains the Indic vowel signs that are drawn before the consonant that they follow in logical order.
const prebaseVowels = "िিেৈਿિେெேைെേൈෙ"

// reorderPrebaseVowels moves the vowel signs in glyphs from visual to logical order. Only a word that starts with such
// a sign shows that the PDF has the visual order.
func reorderPrebaseVowels(glyphs []Glyph) {
	isVowel := func(g *Glyph) bool {
		return g.Character > 0x900 && g.Character < 0xE00 && g.Suffix == "" && strings.ContainsRune(prebaseVowels, g.Character)
	}
	isVisual := false
	for i := 0; i < len(glyphs) && !isVisual; i++ {
		isVisual = (i == 0 || glyphs[i].HasSpaceBefore) && isVowel(&glyphs[i])
	}
	for i := 0; isVisual && i+1 < len(glyphs); i++ {
		if !isVowel(&glyphs[i]) || glyphs[i+1].HasSpaceBefore {
			continue
		}
		vowel := glyphs[i].GetText()
		for isConjunct := true; isConjunct && i+1 < len(glyphs) && !glyphs[i+1].HasSpaceBefore; i++ {
			consonant := glyphs[i+1].GetText()
			last, size := utf8.DecodeLastRuneInString(consonant)
			const viramaClass = 9
			isConjunct = last > 0x900 && norm.NFC.PropertiesString(consonant[len(consonant)-size:]).CCC() == viramaClass
			glyphs[i].SetText(consonant)
			glyphs[i+1].SetText(vowel)
		}
	}
}
