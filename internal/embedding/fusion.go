package embedding

import (
	"cmp"
	"math"
	"slices"

	"skillmcp/internal/embedding/vectors"
	"skillmcp/internal/parallel"
)

const (
	// In a corpus of more than maxExactCount documents, the similarity is computed only for candidateCount documents that their
	// sign bits select, and for wordCandidateCount documents with the highest word scores. A sample gives the distribution.
	maxExactCount, candidateCount, wordCandidateCount, sampleSize = 2000, 1000, 200, 300
	// maxNearestCount is the number of most similar documents that match even without a word of the query.
	maxNearestCount = 10
	// closeWordWeight is the weight of the words' z-score, relative to that of the similarity, if the words match closely.
	closeWordWeight = 2
	// weakWordShare is the highest word score as a fraction of the highest similarity, if the words match weakly.
	weakWordShare = 0.25
	// minZScore makes a document at the mean match. Otherwise a corpus of one document would have no match.
	minZScore = 1e-3
)

// scoredDocument is the index of a document with one score.
type scoredDocument struct {
	index int
	score float32
}

func sortByScore(documents []scoredDocument) {
	slices.SortFunc(documents, func(a, b scoredDocument) int { return cmp.Or(cmp.Compare(b.score, a.score), a.index-b.index) })
}

// similarities contains the documents that are at least as similar to a query as the mean, with their z-scores, highest first.
type similarities []scoredDocument

// computeSimilarities returns the similarities of the documents at rows to query.
func computeSimilarities(store *vectors.Store, rows []vectors.Row, query vectors.Vector, wordScores []float32) (result similarities) {
	isExact := len(rows) <= maxExactCount
	stride := 1
	if !isExact {
		stride = len(rows) / sampleSize
	}
	var sampleIndexes []int
	for i := 0; i < len(rows); i += stride {
		sampleIndexes = append(sampleIndexes, i)
	}
	result = scoreDocuments(store, rows, query, sampleIndexes)
	var sample []float32
	for _, document := range result {
		sample = append(sample, document.score)
	}
	if !isExact {
		candidates := append(store.SelectCandidates(query, rows, candidateCount), selectTopIndexes(wordScores, wordCandidateCount)...)
		slices.Sort(candidates)
		result = scoreDocuments(store, rows, query, slices.Compact(candidates))
	}
	mean, deviation := computeMoments(sample)
	result = slices.DeleteFunc(result, func(document scoredDocument) bool { return document.score < mean })
	for i := range result {
		result[i].score = max(minZScore, (result[i].score-mean)/deviation)
	}
	sortByScore(result)
	return result
}

// scoreDocuments returns the cosine similarity to query of each document at indexes that has a vector.
func scoreDocuments(store *vectors.Store, rows []vectors.Row, query vectors.Vector, indexes []int) []scoredDocument {
	const documentsPerJob = 128
	return slices.Concat(parallel.Map(slices.Collect(slices.Chunk(indexes, documentsPerJob)), func(chunk []int) []scoredDocument {
		documents := make([]scoredDocument, 0, len(chunk))
		var buffer vectors.Vector
		for _, i := range chunk {
			if rows[i] == vectors.NoRow {
				continue
			}
			buffer = store.ReadVector(rows[i], buffer)
			if buffer != nil {
				documents = append(documents, scoredDocument{i, query.ComputeSimilarity(buffer)})
			}
		}
		return documents
	})...)
}

// selectTopIndexes returns the indexes of at most count positive elements of scores, highest first.
func selectTopIndexes(scores []float32, count int) (indexes []int) {
	var top []scoredDocument
	var threshold float32
	for i, score := range scores {
		if score <= threshold {
			continue
		}
		top = append(top, scoredDocument{i, score})
		if len(top) == 2*count {
			sortByScore(top)
			top = top[:count]
			threshold = top[count-1].score
		}
	}
	sortByScore(top)
	for _, document := range top[:min(len(top), count)] {
		indexes = append(indexes, document.index)
	}
	return indexes
}

// computeMoments returns the mean and the standard deviation of values. The deviation is 1 if all values are equal.
func computeMoments(values []float32) (mean, deviation float32) {
	var sum, squareSum float64
	for _, value := range values {
		sum += float64(value)
		squareSum += float64(value) * float64(value)
	}
	count := float64(max(1, len(values)))
	variance := squareSum/count - sum*sum/count/count
	if variance <= 1e-9*squareSum/count {
		variance = 1
	}
	return float32(sum / count), float32(math.Sqrt(variance))
}

// fuseInto replaces each word score in scores with a weighted sum of that score and the document's similarity.
// A score of 0 still denotes no match. isWeakMatch selects which of the two leads the ranking.
func (s similarities) fuseInto(scores []float32, rows []vectors.Row, isWeakMatch bool) {
	if len(s) == 0 {
		return
	}
	_, deviation := computeMoments(scores)
	wordScale := closeWordWeight / deviation
	if isWeakMatch { // In a large corpus, one rare word has a higher z-score than any similarity.
		wordScale = weakWordShare * s[0].score / slices.Max(scores)
	}
	for i, score := range scores {
		scores[i] = score * wordScale
		if rows[i] == vectors.NoRow { // The words estimate the similarity, so that a document without a vector can rank first.
			scores[i] += min(scores[i], s[0].score)
		}
	}
	for rank, document := range s {
		if rank < maxNearestCount || scores[document.index] > 0 {
			scores[document.index] += document.score
		}
	}
}
