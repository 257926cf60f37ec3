package search

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/text"
)

// These limits keep the list of unmatched words short.
const maxListedWords, maxListedWordBytes = 8, 48

// DescribeUnmatchedWords returns a sentence that lists a.UnmatchedWords, or "" if there are none. noun is the name of one document.
func (a Assessment) DescribeUnmatchedWords(noun string) string {
	if len(a.UnmatchedWords) == 0 {
		return ""
	}
	var words []string
	for _, word := range a.UnmatchedWords[:min(len(a.UnmatchedWords), maxListedWords)] {
		words = append(words, text.Truncate(word, maxListedWordBytes))
	}
	list := strings.Join(words, ", ")
	if omittedCount := len(a.UnmatchedWords) - len(words); omittedCount > 0 {
		list += fmt.Sprintf(" and %d more", omittedCount)
	}
	return "Words that matched no " + noun + ": " + list + "."
}

// listUnmatchedWords returns the words of layout that no document contains, followed by the CJK words.
func (s *Scores) listUnmatchedWords(layout *queryLayout) (unmatched []string) {
	for _, word := range layout.words {
		if word.kind == wordToken && s.matchCounts[word.term] == 0 {
			unmatched = append(unmatched, word.text)
		}
	}
	for _, word := range layout.listCJKWords() {
		absentCount := 0
		for _, bigram := range word.bigrams {
			if s.matchCounts[bigram] == 0 {
				absentCount++
			}
		}
		// Unrelated katakana words share many bigrams. A run of another script may be a compound, of which one part matches.
		isUnmatched := absentCount == len(word.bigrams) || word.script == katakana && 4*absentCount > len(word.bigrams)
		if spelling := layout.text[word.start:word.end]; isUnmatched && !slices.Contains(unmatched, spelling) {
			unmatched = append(unmatched, spelling)
		}
	}
	return unmatched
}

// cjkWord is a run of two or more characters of one script other than hiragana, with its byte range in the normalized query.
type cjkWord struct {
	script     script
	start, end int
	bigrams    []term
}

func (l *queryLayout) listCJKWords() (words []cjkWord) {
	for _, span := range l.spans {
		first, size := utf8.DecodeRuneInString(l.text[span.start:])
		second, _ := utf8.DecodeRuneInString(l.text[span.start+size : span.end])
		if span.kind != bigramToken || detectScript(first) != detectScript(second) {
			continue
		}
		if len(words) == 0 || words[len(words)-1].end <= span.start {
			words = append(words, cjkWord{script: detectScript(first), start: span.start})
		}
		word := &words[len(words)-1]
		word.end = span.end
		word.bigrams = append(word.bigrams, span.term)
	}
	return words
}
