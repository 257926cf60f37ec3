package engine

import "skillmcp/internal/embedding"

// GetEmbeddings returns the service for the endpoint in v.Settings, or nil if embeddings are off.
func (v *View) GetEmbeddings() *embedding.Service {
	endpoint := v.Settings.Embeddings.GetEndpoint()
	if endpoint == nil {
		return nil
	}
	e := v.engine
	for {
		service := e.embeddings.Load()
		if service != nil && service.Config == *endpoint {
			return service
		}
		e.embeddings.CompareAndSwap(service, embedding.NewService(e.Lifetime, *endpoint, e.Startup))
	}
}

// IsCurrent reports whether the skills and the settings have not been reloaded since v was built.
func (v *View) IsCurrent() bool {
	current := v.engine.currentView.Load()
	return current == nil || current.Generation == v.Generation
}

// GetEmbeddingCorpus returns the texts of v.ModelSkills that may be sent to the embeddings endpoint. They contain no body.
func (v *View) GetEmbeddingCorpus() embedding.Corpus {
	getText := func(i int) string {
		entry := v.ModelSkills[i]
		if getVisibility(entry) == nameVisible {
			return ""
		}
		return entry.Name + ": " + entry.Description + "\n" + entry.WhenToUse
	}
	return embedding.Corpus{Index: &v.embeddingIndex, Name: "skills", Count: len(v.ModelSkills), GetText: getText, IsCurrent: v.IsCurrent}
}
