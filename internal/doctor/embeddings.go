package doctor

import (
	"context"
	"errors"
	"strings"
	"time"

	"skillmcp/internal/embedding"
	"skillmcp/internal/embedding/endpoint"
	"skillmcp/internal/text"
)

// checkEmbeddings tests the embeddings endpoint, if one is configured. It sends only fixed texts.
func (c *checker) checkEmbeddings(ctx context.Context) {
	service := c.view.GetEmbeddings()
	if service == nil {
		c.addSuccess("off: search matches words only")
		return
	}
	diagnosis, err := service.CheckEndpoint(ctx)
	if err != nil {
		fix := "run doctor again"
		if requestErr, ok := errors.AsType[*endpoint.Error](err); ok {
			fix = requestErr.Fix
		}
		c.addFinding(Failed, service.FormatURL()+": "+err.Error(), fix+"; search matches words only until then")
		return
	}
	latency := diagnosis.Latency.Round(time.Millisecond)
	c.addSuccess("%s serves %s, with %d dimensions, in %v", service.FormatURL(), text.Quote(service.Config.Model), diagnosis.Dimension, latency)
	if latency > embedding.QueryTimeout {
		c.addFinding(Warning, "a search matches words only if the endpoint takes over "+embedding.QueryTimeout.String(),
			"keep the model loaded, or use a smaller one")
	}
	if languages := diagnosis.UnsupportedLanguages; languages != nil {
		c.addFinding(Warning, "the model does not understand "+strings.Join(languages, ", ")+", so those queries match words only",
			"if you search in such a language, use a multilingual model")
	}
}
