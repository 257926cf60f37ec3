package glyph

import (
	"strings"
	"unicode"
)

// IsKana reports whether r is hiragana or katakana.
func IsKana(r rune) bool { return r >= 0x3041 && r <= 0x30FF }

// IsHan reports whether r is a Chinese character.
func IsHan(r rune) bool {
	return r >= 0x3400 && r < 0xA000 || r >= 0xF900 && r < 0xFB00 || r >= 0x20000 && r < 0x40000 || r == '々'
}

// IsUnspaced reports whether r is a Chinese or Japanese character or punctuation mark. These scripts have no word spaces.
func IsUnspaced(r rune) bool {
	return r >= 0x3000 && (r <= 0x30FF || IsHan(r) || r >= 0xFF00 && r < 0xFFA0 || r >= 0x31F0 && r < 0x3400)
}

// IsHangul reports whether r is a Korean syllable.
func IsHangul(r rune) bool { return r >= 0xAC00 && r < 0xD7B0 }

// WrapsWithoutSpace reports whether a line in the script of r can end where the text has no space.
func WrapsWithoutSpace(r rune) bool {
	return IsUnspaced(r) || r >= 0xE00 && r < 0x10A0 || r >= 0x1780 && r < 0x1800 // Thai, Lao, Tibetan, Myanmar and Khmer
}

// IsRightToLeft reports whether r is a letter, a mark or a punctuation mark of a script such as Hebrew or Arabic.
func IsRightToLeft(r rune) bool {
	return r >= 0x590 && r < 0x900 && !unicode.IsDigit(r) && r != '٫' && r != '٬'
}

// IsHyphen reports whether r can divide a word at the end of a line.
func IsHyphen(r rune) bool { return r == '-' || r == '‐' || r == SoftHyphen }

// IsBullet reports whether r can mark an item of a list. Symbol fonts often have unmapped or private characters.
func IsBullet(r rune) bool {
	return strings.ContainsRune("•◦▪▫■□●○◆◇▶▸►➢‣⁃・·*-–—※✓☐☑☒\uFFFD", r) || unicode.Is(unicode.Co, r)
}

// IsListMarker reports whether text is a bullet, or the label of an item such as "1.", "(a)" or "iv)".
func IsListMarker(text string) bool {
	runes := []rune(text)
	if len(runes) == 1 {
		return IsBullet(runes[0]) || runes[0] == 'o' || runes[0] >= '①' && runes[0] <= '⒛'
	}
	label := strings.Trim(text, "()[]（）.．^")
	isYear := len(label) == 4 && strings.Trim(label, "0123456789") == ""
	return len(runes) <= 6 && !isYear && label != text && !strings.HasSuffix(text, label) &&
		(len(label) == 1 || strings.Trim(label, "0123456789０１２３４５６７８９.") == "" || strings.Trim(label, "ivxIVX") == "")
}

// IsSquare reports whether g fills an em square, and therefore stays upright in vertical text.
func IsSquare(g *Glyph) bool { return IsUnspaced(g.Character) || IsHangul(g.Character) }
