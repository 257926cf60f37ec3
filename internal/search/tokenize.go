package search

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// tokenKind is the category of a token, which determines its weight.
type tokenKind uint8

const (
	wordToken     tokenKind = iota // a word in a script that uses spaces
	bigramToken                    // two adjacent characters, or one isolated character, in a script without spaces
	hiraganaToken                  // a bigram that is probably Japanese grammar, because it contains hiragana
	unigramToken                   // one Han character in a longer run, or the first character of a Korean or Thai run
	stopWordToken                  // a wordToken that computeTerm found in stopWords
)

// asciiLowercase maps each ASCII letter and digit to its lowercase form, and every other byte to 0.
var asciiLowercase = func() (table [256]byte) {
	for c := range byte(utf8.RuneSelf) {
		if unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) {
			table[c] = byte(unicode.ToLower(rune(c)))
		}
	}
	return table
}()

// maxWordBytes is the length limit for a word. A longer token is usually encoded data, and is skipped.
const maxWordBytes = 40

// tokenizer splits text into tokens and passes each to onToken, with the hash of its lowercase form. A token is valid only
// during the call.
type tokenizer struct {
	onToken           func(token []byte, hash uint64, k tokenKind)
	token, normalized []byte
}

// tokenizeText emits the tokens of text. ASCII words take a fast path that needs no Unicode normalization.
func (t *tokenizer) tokenizeText(text []byte) {
	for i := 0; i < len(text); {
		if asciiLowercase[text[i]] == 0 && text[i] < utf8.RuneSelf {
			i++
			continue
		}
		start := i
		var hash uint64
		for ; i < len(text) && asciiLowercase[text[i]] != 0; i++ {
			hash = updateHash(hash, asciiLowercase[text[i]])
		}
		if i < len(text) && text[i] >= utf8.RuneSelf {
			for i < len(text) && (text[i] >= utf8.RuneSelf || asciiLowercase[text[i]] != 0) {
				i++
			}
			if i < len(text) && isLanguageSuffix(1, rune(text[i])) {
				i++
			}
			t.normalized = norm.NFKC.Append(t.normalized[:0], text[start:i]...)
			t.tokenizeUnicode(t.normalized)
			continue
		}
		if i < len(text) && isLanguageSuffix(i-start, rune(text[i])) {
			hash = updateHash(hash, text[i])
			i++
		}
		if i-start <= maxWordBytes {
			t.onToken(text[start:i], hash, wordToken)
		}
	}
}

// isLanguageSuffix reports whether sign is part of the preceding word, which is length bytes long, as in C# and C++.
func isLanguageSuffix(length int, sign rune) bool { return length == 1 && (sign == '#' || sign == '+') }

// removeAccent returns the ASCII base letter of r, or r if it has none, so that "cafe" matches "café". encoded starts with
// the UTF-8 encoding of r.
func removeAccent(r rune, encoded []byte) rune {
	if parts := norm.NFD.Properties(encoded).Decomposition(); len(parts) > 0 && parts[0] < utf8.RuneSelf {
		return rune(parts[0])
	}
	return r
}

func (t *tokenizer) emitToken(token []byte, k tokenKind) { t.onToken(token, hashToken(token), k) }

// script is a writing system. The values from han upward are indexed by bigrams.
type script uint8

const (
	otherScript script = iota
	spacedScript
	han
	hiragana
	katakana
	hangul
)

func detectScript(r rune) script {
	switch {
	case r >= 0x3041 && r <= 0x309F:
		return hiragana
	case r >= 0x30A1 && r <= 0x30FF && r != '・':
		return katakana
	case r >= 0x4E00 && r <= 0x9FFF, r > 0x3000 && unicode.Is(unicode.Han, r):
		return han
	case r >= 0xAC00 && r <= 0xD7A3, r >= 0x0E01 && r <= 0x0E4E: // Thai has no spaces, so it is tokenized like Hangul.
		return hangul
	case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.Is(unicode.Mc, r) || unicode.Is(unicode.Mn, r) && r < 0xFE00:
		return spacedScript
	}
	return otherScript
}

// tokenizeUnicode emits the tokens of text, which is normalized and contains non-ASCII characters.
// For a script without spaces, it emits overlapping bigrams.
func (t *tokenizer) tokenizeUnicode(text []byte) {
	t.token = t.token[:0]
	previous := otherScript
	var previousOffset, runLength int
	for offset := 0; offset <= len(text); {
		r, size := utf8.DecodeRune(text[offset:])
		current := detectScript(r)
		if current == spacedScript || isLanguageSuffix(len(t.token), r) {
			t.token = utf8.AppendRune(t.token, unicode.ToLower(removeAccent(r, text[offset:])))
		} else if len(t.token) > 0 {
			if len(t.token) <= 2*maxWordBytes {
				t.emitToken(t.token, wordToken)
			}
			t.token = t.token[:0]
		}
		if previous == han && (runLength > 1 || current >= han) || previous == hangul && runLength == 1 && current == hangul {
			t.emitToken(text[previousOffset:offset], unigramToken)
		}
		isBigram := current >= han && previous >= han
		switch {
		case isBigram && (current == hiragana && (previous == hiragana || previous == katakana) || previous == hiragana):
			t.emitToken(text[previousOffset:offset+size], hiraganaToken)
		case isBigram:
			t.emitToken(text[previousOffset:offset+size], bigramToken)
		case runLength == 1 && previous != hiragana:
			t.emitToken(text[previousOffset:offset], bigramToken)
		}
		runLength++
		if current < han {
			runLength = 0
		}
		previous, previousOffset = current, offset
		offset += max(size, 1)
	}
}
