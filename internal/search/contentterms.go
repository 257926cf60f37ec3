package search

import (
	"slices"
	"unicode/utf8"
)

// minContentTerms is the number of terms below which a text is also described by its hiragana.
const minContentTerms = 4

// ListContentTerms returns the sorted, distinct terms that carry the meaning of text: the stems of its words other than stop words,
// its Han characters and the bigrams of other scripts without spaces. Japanese particles and endings do not change the result.
func ListContentTerms(text string) []uint64 {
	var terms, hiraganaTerms []uint64
	t := tokenizer{onToken: func(token []byte, hash uint64, kind tokenKind) {
		current, kind := computeTerm(token, hash, kind)
		first, size := utf8.DecodeRune(token)
		last, _ := utf8.DecodeLastRune(token)
		switch {
		case kind == hiraganaToken:
			hiraganaTerms = append(hiraganaTerms, uint64(current))
		case kind == bigramToken && size < len(token) && (detectScript(first) == han || detectScript(last) == han):
		case kind != stopWordToken:
			terms = append(terms, uint64(current))
		}
	}}
	t.tokenizeText([]byte(text))
	if len(terms) < minContentTerms {
		terms = append(terms, hiraganaTerms...)
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}
