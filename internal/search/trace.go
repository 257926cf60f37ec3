package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Trace is a record of how one query was scored. It explains the score of any document.
type Trace struct {
	terms      []tracedTerm
	ratios     scriptRatios // zero unless the query mixes scripts
	termScores []float32    // by corpus index, before any boost
	scores     *Scores
	layout     *queryLayout
}

// tracedTerm contains the operands with which a query term, or one of its corrections, was added to the scores.
type tracedTerm struct {
	queryTerm
	scale float32
	lists []postingList
}

// Contribution is the part of a document's score that is due to a word, a two-word phrase or a run of CJK characters in a query.
type Contribution struct {
	Text  string  `json:"text"`
	Score float64 `json:"score"`
}

// Explanation divides the score of a document among the parts of a query.
type Explanation struct {
	// Score is the sum of NameBonus and of all Contributions, except for rounding.
	Score float64 `json:"score"`
	// NameBonus is added if the whole query resembles the document's name.
	NameBonus float64 `json:"name_bonus"`
	// Contributions is in descending order of score.
	Contributions []Contribution `json:"contributions"`
}

// TraceQuery returns the result of [Index.ScoreQuery], and a trace that is valid until the scores are released.
func (x *Index) TraceQuery(query string) (*Scores, *Trace) {
	trace := &Trace{layout: parseQueryLayout(query)}
	scores := x.scoreQuery(parseQuery(query), trace)
	trace.scores = scores
	trace.termScores = slices.Clone(scores.ByDocument)
	return scores, trace
}

// findScore returns the score that t added to the document at corpusIndex.
func (t tracedTerm) findScore(corpusIndex int) float32 {
	for _, list := range t.lists {
		for data := list.data; len(data) >= postingSize; data = data[postingSize:] {
			if int(list.segment.corpusIndexes[littleEndian.Uint16(data)]) == corpusIndex {
				return t.scale * float32(data[2])
			}
		}
	}
	return 0
}

// splitScore returns the score of the document at corpusIndex by query term. A correction counts toward the term that it corrects.
func (t *Trace) splitScore(corpusIndex int) map[term]float32 {
	var wordScore, cjkScore float32
	scores := make([]float32, len(t.terms))
	for i, traced := range t.terms {
		scores[i] = traced.findScore(corpusIndex)
		if traced.isCJK {
			cjkScore += scores[i]
		} else {
			wordScore += scores[i]
		}
	}
	wordFactor, cjkFactor := t.ratios.getFactors(wordScore, cjkScore)
	scoreByTerm := map[term]float32{}
	for i, traced := range t.terms {
		switch {
		case scores[i] == 0:
		case traced.isCJK:
			scoreByTerm[traced.term] += cjkFactor * scores[i]
		default:
			scoreByTerm[traced.term] += wordFactor * scores[i]
		}
	}
	return scoreByTerm
}

// ExplainScore returns the explanation of the current score of the document at corpusIndex.
func (t *Trace) ExplainScore(corpusIndex int) Explanation {
	scoreByTerm := t.splitScore(corpusIndex)
	total := t.scores.ByDocument[corpusIndex]
	explanation := Explanation{Score: scaleScore(total), NameBonus: scaleScore(total - t.termScores[corpusIndex]), Contributions: []Contribution{}}
	addContribution := func(text string, score float32) {
		if score > 0 {
			explanation.Contributions = append(explanation.Contributions, Contribution{text, scaleScore(score)})
		}
	}
	for _, word := range t.layout.words {
		addContribution(word.text, scoreByTerm[word.term])
	}
	// Overlapping CJK terms that match form one contribution. A term that is repeated counts at its first occurrence.
	var start, end int
	var runScore float32
	isCounted := map[term]bool{}
	for _, span := range t.layout.spans {
		if scoreByTerm[span.term] == 0 {
			continue
		}
		if span.start >= end {
			addContribution(t.layout.text[start:end], runScore)
			start, runScore = span.start, 0
		}
		end = max(end, span.end)
		if !isCounted[span.term] {
			isCounted[span.term] = true
			runScore += scoreByTerm[span.term]
		}
	}
	addContribution(t.layout.text[start:end], runScore)
	slices.SortStableFunc(explanation.Contributions, func(a, b Contribution) int { return cmp.Compare(b.Score, a.Score) })
	return explanation
}

// scaleScore converts score to the usual scale of BM25, in which the highest impact is 1, and rounds it to two decimals.
func scaleScore(score float32) float64 { return math.Round(float64(score)/math.MaxUint8*100) / 100 }

// WordLocations classifies the words of a query by where a document contains them, in query order. It omits stop words and grammar.
type WordLocations struct {
	HeaderWords  []string `json:"header_words"` // in the name or the description
	BodyWords    []string `json:"body_words"`   // only in the body, which includes its usage sections
	MissingWords []string `json:"missing_words"`
}

// japaneseParticles contains the hiragana that usually end a word, instead of inflecting it, when they follow a Han character.
const japaneseParticles = "のをにはがともでへやかな"

// The locations of a term in a document, in ascending order of weight. 0 marks text that is not classified.
const (
	inNoField = 1 + iota
	inBodyField
	inHeaderField
)

// LocateWords classifies the words of the query for the document at corpusIndex, whose name and description are in header.
func (t *Trace) LocateWords(corpusIndex int, header Document) WordLocations {
	scoreByTerm := t.splitScore(corpusIndex)
	isInHeader := map[term]bool{}
	headerTokenizer := tokenizer{onToken: func(token []byte, hash uint64, k tokenKind) {
		headerTerm, _ := computeTerm(token, hash, k)
		isInHeader[headerTerm] = true
	}}
	headerTokenizer.tokenizeText([]byte(header.Name + "\n" + header.Description))
	locateTerm := func(queried term) byte {
		switch {
		case isInHeader[queried]:
			return inHeaderField
		case scoreByTerm[queried] > 0:
			return inBodyField
		}
		return inNoField
	}
	wordsByLocation := [...][]string{inNoField: {}, inBodyField: {}, inHeaderField: {}}
	addWord := func(location byte, word string) {
		isGrammar := !strings.ContainsFunc(word, func(r rune) bool { return !isHiragana(r) })
		if location != 0 && !isGrammar && !slices.Contains(wordsByLocation[location], word) {
			wordsByLocation[location] = append(wordsByLocation[location], word)
		}
	}
	for _, word := range t.layout.words {
		if word.kind == wordToken {
			addWord(locateTerm(word.term), word.text)
		}
	}
	// Each CJK character gets the best location of the bigrams that contain it. A run with one location is a word.
	locations := make([]byte, len(t.layout.text)+1)
	for _, span := range t.layout.spans {
		if span.kind == bigramToken && !strings.ContainsAny(t.layout.text[span.start:span.end], japaneseParticles) {
			for i := span.start; i < span.end; i++ {
				locations[i] = max(locations[i], locateTerm(span.term))
			}
		}
	}
	start := 0
	for i, location := range locations {
		if location != locations[start] {
			addWord(locations[start], t.layout.text[start:i])
			start = i
		}
	}
	return WordLocations{wordsByLocation[inHeaderField], wordsByLocation[inBodyField], wordsByLocation[inNoField]}
}
