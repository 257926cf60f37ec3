package search

import "testing"

func TestUnstableDocumentIsReadAgain(t *testing.T) {
	var store Store
	for _, d := range []Document{{IsUnstable: true}, {Body: []byte("walrus")}} {
		index := store.BuildIndex(Corpus{[]uint64{7}, func(int, *[]byte) Document { return d }})
		if found := index.ScoreQuery("walrus").ByDocument[0] > 0; found == d.IsUnstable {
			t.Errorf("%+v: found is %t", d, found)
		}
	}
}

func TestSegmentsAreCacheableAndCoverAllDocuments(t *testing.T) {
	for _, total := range []int{0, 1, 199, 200, 399, 2814, 28_140, 200_000} {
		documentCount := 0
		for _, part := range splitIntoSegments(make([]int32, total)) {
			if len(part) < min(total, minCachedDocuments) || len(part) > maxSegmentDocuments {
				t.Errorf("%d documents have a segment of %d", total, len(part))
			}
			documentCount += len(part)
		}
		if documentCount != total {
			t.Errorf("the segments have %d documents, expected %d", documentCount, total)
		}
	}
}
