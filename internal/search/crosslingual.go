package search

// A query may mix scripts, such as a Japanese request with English keywords. An English document can match only the keywords. The
// request produces one term per bigram, and each bigram is rare in a mostly English corpus, so an unweighted sum ranks unrelated
// Japanese documents first. Therefore the words and the CJK terms are scored separately, and a document's word score is used to
// estimate the CJK score of its translation.
const (
	// estimateWeight scales the estimated CJK score.
	estimateWeight = 1.3
	// priorTermCount is the number of maximum-IDF terms that are added to the total word weight, so that one product name in a
	// Japanese request does not count as a translation of the whole request.
	priorTermCount = 10
	// maxSharedRatio bounds the part of the estimate that is added to the actual CJK score, relative to the word score.
	maxSharedRatio = 1
	// tieBreakWeight scales the CJK score that breaks ties between documents with equal estimates.
	tieBreakWeight = 0.1
)

// scriptScores accumulates the scores of either the words or the CJK terms of a query.
type scriptScores struct {
	scores []float32 // by corpus index
	weight float64   // the sum of weight times IDF over the terms that occur in the corpus
}

// mergeScripts combines each document's scores in words and cjk, writes the result to words.scores, and returns the ratios that it used.
func mergeScripts(words, cjk scriptScores) scriptRatios {
	prior := priorTermCount * computeIDF(1, len(words.scores))
	ratio := float32(estimateWeight * cjk.weight / (words.weight + prior))
	ratios := scriptRatios{estimated: ratio, shared: min(ratio, maxSharedRatio)}
	for i, score := range words.scores {
		estimated, matched := ratios.computeCJKScores(score, cjk.scores[i])
		words.scores[i] = score + max(estimated, matched)
	}
	return ratios
}

// scriptRatios contains the factors that convert a word score to a CJK score.
type scriptRatios struct{ estimated, shared float32 }

// computeCJKScores returns the two candidates for the CJK score of a document. The higher one is added to wordScore.
func (r scriptRatios) computeCJKScores(wordScore, cjkScore float32) (estimated, matched float32) {
	return r.estimated*wordScore + tieBreakWeight*cjkScore, r.shared*wordScore + cjkScore
}

// getFactors returns the factors of wordScore and cjkScore in the merged score of a document.
func (r scriptRatios) getFactors(wordScore, cjkScore float32) (wordFactor, cjkFactor float32) {
	if estimated, matched := r.computeCJKScores(wordScore, cjkScore); estimated > matched {
		return 1 + r.estimated, tieBreakWeight
	}
	return 1 + r.shared, 1
}
