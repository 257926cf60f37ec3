package usage

import (
	"cmp"
	"slices"
	"strings"
)

// Frequency is a text and the number of its occurrences.
type Frequency struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
}

// frequencyTable counts texts in bounded memory. The zero value is ready to use.
type frequencyTable struct {
	counts map[string]int
	// isPruned is set if rare texts were dropped. The counts are then lower bounds.
	isPruned bool
}

// addText counts one occurrence of text, unless it is empty. If the table exceeds twice capacity, it keeps the most frequent half.
func (t *frequencyTable) addText(text string, capacity int) {
	if text == "" {
		return
	}
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[text]++
	if len(t.counts) > 2*capacity {
		t.isPruned = true
		for _, frequency := range t.listFrequencies()[capacity:] {
			delete(t.counts, frequency.Text)
		}
	}
}

// listFrequencies returns the texts, the most frequent first. The result is never nil.
func (t *frequencyTable) listFrequencies() []Frequency {
	frequencies := make([]Frequency, 0, len(t.counts))
	for text, count := range t.counts {
		frequencies = append(frequencies, Frequency{text, count})
	}
	slices.SortFunc(frequencies, func(a, b Frequency) int {
		if a.Count != b.Count {
			return cmp.Compare(b.Count, a.Count)
		}
		return strings.Compare(a.Text, b.Text)
	})
	return frequencies
}
