package search

import (
	"math"
	"slices"
	"strings"
	"sync"
)

// Document is the searchable content of one corpus item.
type Document struct {
	Name, Description string
	Body              []byte
	// Usage is the part of Body that says when to use the document; see [ExtractUsageSections].
	Usage []byte
	// DuplicateKey marks documents with the same nonzero value as duplicates, even if their bodies differ.
	DuplicateKey uint64
	// SkipSimHash disables near-duplicate detection for the document.
	SkipSimHash bool
	// IsUnstable is set if the content may not match the document's key. The next build then reads the document again.
	IsUnstable bool
}

// field contains the BM25F weight of a document field and its average length in words.
// The average is a constant, so that a document's impacts remain valid when other documents change.
type field struct{ weight, averageLength float32 }

var (
	nameField        = field{7, 2.5}
	descriptionField = field{8, 28}
	usageField       = field{4, 60}
	bodyField        = field{1, 900}
)

const (
	// lengthNormalization is BM25's b, and saturation is its k1. A term frequency is raised to the power damping before
	// saturation applies.
	lengthNormalization, damping, saturation = 0.9, 0.7, 4
	// bigramLength is the length of one bigram, in words.
	bigramLength = 0.4
	// openingWordCount is the number of words at the start of a body in which every phrase is indexed.
	// In the remaining text, only repeated phrases are indexed, which retains most of the ranking benefit at a fifth of the size.
	openingWordCount = 100
)

// getImpactTable returns a table that maps the upper bits of a float32 term frequency to its impact, which is the
// saturated frequency scaled to the range 1 to 255.
var getImpactTable = sync.OnceValue(func() *[1 << 12]byte {
	var table [1 << 12]byte
	for i := range table {
		f := math.Pow(float64(math.Float32frombits(uint32(i)<<19|1<<18)), damping)
		table[i] = byte(max(1, math.Round(255*f/(f+saturation))))
	}
	return &table
})

// termFrequency accumulates the occurrences of one term in the current document.
type termFrequency struct {
	term      term
	count     float32 // the occurrences in the current field
	frequency float32 // the weighted sum over the previous fields
}

// segmentBuilder builds one segment at a time. It packs the term, document position and impact of a posting into one
// uint64, so that sorting the postings produces the inverted index.
type segmentBuilder struct {
	tokenizer
	// termCache maps word hashes to terms, which avoids stemming most words.
	// It is direct-mapped: a new word overwrites the entry in its slot.
	termCache [1 << 16]struct {
		hash uint64
		term term // The low bits contain the token kind.
	}
	postings [256][]uint64   // partitioned by the most significant byte
	words    map[string]bool // the words in names and descriptions
	file     []byte          // the output buffer

	// The remaining fields are the state of the current document.
	frequencies  []termFrequency // a hash table with linear probing
	usedSlots    []int32         // the occupied indexes of frequencies
	inHeader     bool            // whether the current field is the name or the description
	inUsage      bool            // whether the current field is the usage, which adds no weight to grammar and single characters
	length       float32         // the length of the current field, in words
	previousWord term
	// seenPhrases contains a fingerprint of each phrase in the body. A new phrase overwrites the fingerprint in its slot.
	seenPhrases [1 << 13]uint16
}

var builderPool = sync.Pool{New: func() any {
	b := &segmentBuilder{words: map[string]bool{}, frequencies: make([]termFrequency, 1<<12)}
	b.onToken = b.countToken
	return b
}}

// countToken counts the token with spelling and hash in the current field.
// If the token is a word, it also counts the two-word phrase that ends with it.
func (b *segmentBuilder) countToken(spelling []byte, hash uint64, k tokenKind) {
	t := convertHashToTerm(hash)
	if k == wordToken {
		cached := &b.termCache[hash>>48]
		if cached.hash != hash {
			t, k := computeTerm(spelling, hash, k)
			cached.hash, cached.term = hash, t|term(k)
		}
		t, k = cached.term&^0xff, tokenKind(cached.term)
	}
	if k == stopWordToken && !b.inHeader || b.inUsage && (k == hiraganaToken || k == unigramToken) {
		return
	}
	b.findOrAddTerm(t).count++
	if k == bigramToken {
		b.length += bigramLength
	}
	if k != wordToken {
		return
	}
	b.length++
	switch phrase := computePhraseTerm(b.previousWord, t); {
	case b.previousWord == 0:
	case b.inHeader || b.length < openingWordCount:
		b.findOrAddTerm(phrase).count++
	case b.seenPhrases[phrase>>51] != uint16(phrase>>32)|1:
		b.seenPhrases[phrase>>51] = uint16(phrase>>32) | 1
	default:
		repeated := b.findOrAddTerm(phrase)
		repeated.count = max(2, repeated.count+1)
	}
	b.previousWord = t
	if b.inHeader && spelling[0] > '9' && !b.words[string(spelling)] {
		b.words[string(spelling)] = true
	}
}

// findOrAddTerm returns the entry for t in b.frequencies, and adds the entry if it is missing. It doubles the table when
// the table is half full.
func (b *segmentBuilder) findOrAddTerm(t term) *termFrequency {
	for slot := int(t >> 32); ; slot++ {
		slot &= len(b.frequencies) - 1
		switch entry := &b.frequencies[slot]; {
		case entry.term == t:
			return entry
		case entry.term != 0:
		case len(b.usedSlots) < len(b.frequencies)/2:
			entry.term = t
			b.usedSlots = append(b.usedSlots, int32(slot))
			return entry
		default:
			old := b.frequencies
			b.frequencies = make([]termFrequency, 2*len(old))
			b.usedSlots = b.usedSlots[:0]
			for _, oldEntry := range old {
				if oldEntry.term != 0 {
					*b.findOrAddTerm(oldEntry.term) = oldEntry
				}
			}
			return b.findOrAddTerm(t)
		}
	}
}

// addField adds the terms in text to the frequencies of the current document, weighted and normalized for f.
func (b *segmentBuilder) addField(f field, text []byte) {
	b.length = 0
	b.previousWord = 0
	b.inHeader = f == nameField || f == descriptionField
	b.inUsage = f == usageField
	b.tokenizeText(text)
	scale := f.weight / (1 - lengthNormalization + lengthNormalization*b.length/f.averageLength)
	for _, slot := range b.usedSlots {
		t := &b.frequencies[slot]
		t.frequency += t.count * scale
		t.count = 0
	}
}

// addDocument adds the postings of d at position in the segment, and returns the SimHash of d.
func (b *segmentBuilder) addDocument(position int, d Document) simHash {
	clear(b.seenPhrases[:])
	b.addField(nameField, []byte(d.Name))
	b.addField(descriptionField, []byte(d.Description))
	b.addField(bodyField, d.Body)
	if len(d.Usage) > 0 {
		clear(b.seenPhrases[:])
		b.addField(usageField, d.Usage)
	}
	var s simHasher
	impactTable := getImpactTable()
	for _, slot := range b.usedSlots {
		t := b.frequencies[slot]
		impact := impactTable[math.Float32bits(t.frequency)>>19]
		b.postings[t.term>>56] = append(b.postings[t.term>>56], uint64(t.term)|uint64(position)<<8|uint64(impact))
		b.frequencies[slot] = termFrequency{}
		if !d.SkipSimHash {
			s.addTerm(t.term)
		}
	}
	b.usedSlots = b.usedSlots[:0]
	return s.computeHash()
}

// finishSegment returns the encoded segment and resets b. The result is valid until b is used again.
func (b *segmentBuilder) finishSegment(documents []documentIdentity) []byte {
	w := newSegmentWriter(b.file[:0], documents, b.listSortedWords(), b.postings[:])
	var scratch []uint64
	for i, postings := range b.postings {
		scratch = slices.Grow(scratch[:0], len(postings))[:len(postings)]
		sortPostingsByTerm(postings, scratch)
		w.writePostings(postings)
		b.postings[i] = postings[:0]
	}
	clear(b.words)
	b.file = w.finishFile()
	return b.file
}

func (b *segmentBuilder) listSortedWords() (words []string) {
	for word := range b.words {
		words = append(words, strings.ToLower(word))
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// sortPostingsByTerm sorts postings that have the same most significant byte, with a stable radix sort. scratch must have the same
// length as postings.
func sortPostingsByTerm(postings, scratch []uint64) {
	const digitBits = 9 // Four 9-bit digits cover the remaining 36 bits of a term.
	for shift := termShift; shift < 56; shift += digitBits {
		var starts [1<<digitBits + 1]int32
		for _, p := range postings {
			starts[p>>shift&(1<<digitBits-1)+1]++
		}
		for i := range 1 << digitBits {
			starts[i+1] += starts[i]
		}
		for _, p := range postings {
			nextIndex := &starts[p>>shift&(1<<digitBits-1)]
			scratch[*nextIndex] = p
			*nextIndex++
		}
		postings, scratch = scratch, postings
	}
}
