package search

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// queryLayout maps the terms of a query back to its text, for a [Trace] or an [Assessment].
type queryLayout struct {
	text  string      // the normalized query
	words []queryWord // the distinct words and phrases, in query order
	spans []querySpan // each occurrence of a CJK term, in query order

	isListed map[term]bool // whether words has the term
	previous queryWord     // the last word that is not a stop word
	offset   int           // the start of the last span
}

// queryWord is a word or a two-word phrase of a query, in lowercase.
type queryWord struct {
	term term
	kind tokenKind
	text string
}

// querySpan is a CJK term with its byte range in the normalized query.
type querySpan struct {
	term       term
	kind       tokenKind
	start, end int
}

// parseQueryLayout returns the layout of query.
func parseQueryLayout(query string) *queryLayout {
	layout := &queryLayout{text: norm.NFKC.String(query[:min(len(query), MaxQueryBytes)]), isListed: map[term]bool{}}
	t := tokenizer{onToken: func(token []byte, hash uint64, k tokenKind) {
		current, k := computeTerm(token, hash, k)
		layout.addToken(token, current, k)
	}}
	t.tokenizeText([]byte(query[:min(len(query), MaxQueryBytes)]))
	return layout
}

// addToken adds the next token of the query, which has the term current and the final kind k.
func (l *queryLayout) addToken(token []byte, current term, k tokenKind) {
	if k != wordToken && k != stopWordToken {
		if distance := strings.Index(l.text[l.offset:], string(token)); distance >= 0 {
			l.offset += distance
			l.spans = append(l.spans, querySpan{current, k, l.offset, l.offset + len(token)})
		}
		return
	}
	word := queryWord{current, k, strings.ToLower(string(token))}
	l.addWord(word)
	if k == wordToken {
		if l.previous.term != 0 {
			l.addWord(queryWord{computePhraseTerm(l.previous.term, current), bigramToken, l.previous.text + " " + word.text})
		}
		l.previous = word
	}
}

func (l *queryLayout) addWord(word queryWord) {
	if !l.isListed[word.term] {
		l.isListed[word.term] = true
		l.words = append(l.words, word)
	}
}
