package docsearch

import (
	"strings"

	"skillmcp/internal/embedding"
	"skillmcp/internal/safefs"
)

// getEmbeddingCorpus returns the texts of passages for the embeddings endpoint, and ends the embedding of c's earlier passages.
// The texts contain no path, so a moved file keeps its vectors. The main file of a name-only skill has no texts.
func (c *collectionIndex) getEmbeddingCorpus(documents *collection, passages *passageIndex) embedding.Corpus {
	view := documents.view
	c.lastSearched.Store(passages)
	corpus := embedding.Corpus{Index: &passages.vectors, Name: "passages", Count: len(passages.passages)}
	if view.Caller != nil && view.Settings.Workspace != "" && safefs.IsWithinDir(view.Settings.Workspace, documents.name) {
		corpus.Scope = view.Caller.ID()
	}
	corpus.GetText = func(i int) string {
		p := passages.passages[i]
		switch entry := view.FindByFile(p.file.path); {
		case entry != nil && entry.Decision.NameOnly:
			return ""
		case strings.Contains(p.Text, p.Heading):
			return p.Text
		}
		return p.Heading + "\n" + p.Text
	}
	corpus.IsCurrent = func() bool { return view.IsCurrent() && c.lastSearched.Load() == passages }
	return corpus
}
