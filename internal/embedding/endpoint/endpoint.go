// Package endpoint is a client of an OpenAI-compatible embeddings API. Start at [Client.EmbedTexts].
package endpoint

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"skillmcp/internal/config/embeddingconfig"
	"skillmcp/internal/environ"
	"skillmcp/internal/text"
)

const (
	// ProbeText is an input that every working model accepts.
	ProbeText = "search index"
	// MaxBatchSize is the maximum number of inputs in a request. It is the default limit of Text Embeddings Inference.
	MaxBatchSize = 32
	// maxInputSize is the size in bytes at which an input is cut. A token has at least one byte, so a request is within OpenAI's
	// limits of 8,192 tokens for each input and 300,000 in total, in any language.
	maxInputSize = 2000
	// minInputSize is the size in bytes below which a rejected input is not shortened further.
	minInputSize    = 100
	maxDimension    = 16384
	maxResponseSize = 32 << 20
	requestTimeout  = 2 * time.Minute
)

// Client sends requests to one endpoint. It is safe for concurrent use.
type Client struct {
	config     embeddingconfig.Endpoint
	key        string
	httpClient http.Client
}

// NewClient returns a client for config, with the API key from env.
func NewClient(config embeddingconfig.Endpoint, env *environ.Env) *Client {
	// A redirect would send the key and the texts to a URL that the user did not configure.
	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{config, strings.TrimSpace(env.Get(config.KeyVariable)), http.Client{Timeout: requestTimeout, CheckRedirect: refuseRedirect}}
}

// FormatURL returns the endpoint's URL without its query, which may contain a secret.
func (c *Client) FormatURL() string {
	address, _, _ := strings.Cut(c.config.URL, "?")
	return address
}

// PrepareInput returns the part of s that is sent: valid UTF-8 of at most maxInputSize bytes, without surrounding whitespace.
func PrepareInput(s string) string {
	return cutInput(strings.ToValidUTF8(strings.TrimSpace(s), "?"), maxInputSize)
}

func cutInput(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return s[:text.FindRuneStart(s, size)]
}

// EmbedTexts returns a vector for each of inputs, which are at most MaxBatchSize non-empty results of [PrepareInput].
// It splits a batch that the endpoint rejects, and shortens a rejected input. The vector of an input that is still rejected is nil.
// If every input is rejected, it returns an error. A non-nil error is an [*Error].
func (c *Client) EmbedTexts(ctx context.Context, inputs []string) ([][]float32, error) {
	vectors, err := c.sendRequest(ctx, inputs)
	// Ollama and llama.cpp also return status 500 for an input that they cannot embed. A retry of that batch would never succeed.
	if requestErr, ok := errors.AsType[*Error](err); ok && requestErr.status == http.StatusInternalServerError && requestErr.RetryAfter == 0 {
		_, probeErr := c.sendRequest(ctx, []string{ProbeText})
		requestErr.isRejection = probeErr == nil
	}
	switch {
	case !IsRejection(err):
		return vectors, err
	case len(inputs) == 1 && len(inputs[0]) <= minInputSize:
		return nil, err
	case len(inputs) == 1:
		return c.EmbedTexts(ctx, []string{cutInput(inputs[0], len(inputs[0])*2/3)})
	}
	for half := range slices.Chunk(inputs, (len(inputs)+1)/2) {
		halfVectors, halfErr := c.EmbedTexts(ctx, half)
		switch {
		case IsRejection(halfErr):
			halfVectors = make([][]float32, len(half))
		case halfErr != nil:
			return nil, halfErr
		default:
			err = nil
		}
		vectors = append(vectors, halfVectors...)
	}
	return vectors, err
}

// sendRequest returns the vectors of inputs from one request.
func (c *Client) sendRequest(ctx context.Context, inputs []string) ([][]float32, error) {
	if c.config.KeyVariable != "" && c.key == "" {
		return nil, &Error{Cause: "has no API key", Fix: "set the variable that key-env names in the server's environment"}
	}
	body, err := json.Marshal(struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{c.config.Model, inputs})
	if err != nil {
		return nil, c.newConnectionError(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.config.URL, bytes.NewReader(body))
	if err != nil {
		return nil, c.newConnectionError(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header["Idempotency-Key"] = nil // This makes net/http retry on a stale connection. It sends no header.
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.httpClient.Do(request)
	if err != nil {
		return nil, c.newConnectionError(err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxResponseSize))
	if err != nil {
		return nil, c.newConnectionError(err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, c.newStatusError(response, string(body))
	}
	vectors, parseErr := parseVectors(body, len(inputs))
	if parseErr == nil {
		return vectors, nil
	}
	if !bytes.Contains(body, []byte(`"data"`)) { // Some servers and proxies report an error with status 200.
		parseErr.Detail = c.formatDetail(string(body))
	}
	return nil, parseErr
}

func (c *Client) newConnectionError(err error) *Error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return &Error{Cause: "is unreachable", Detail: c.formatDetail(err.Error()), Fix: "start it, or correct url", IsTransient: true}
}

// parseVectors returns the inputCount vectors in the response body, in the order of the inputs.
func parseVectors(body []byte, inputCount int) ([][]float32, *Error) {
	const fix = "check that url is an OpenAI-compatible API, and that model is an embedding model"
	var response struct {
		Data []struct {
			Index     int       `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	if json.Unmarshal(body, &response) != nil {
		return nil, &Error{Cause: "returned a malformed response", Fix: fix, isRejection: bytes.Contains(body, []byte("NaN"))}
	}
	if len(response.Data) != inputCount {
		return nil, &Error{Cause: fmt.Sprintf("returned %d vectors for %d inputs", len(response.Data), inputCount), Fix: fix}
	}
	hasIndexes := false // Some servers omit index, and keep the order of the inputs.
	for _, item := range response.Data {
		hasIndexes = hasIndexes || item.Index != 0
	}
	vectors := make([][]float32, inputCount)
	for index, item := range response.Data {
		if hasIndexes {
			index = item.Index
		}
		switch dimension := len(item.Embedding); {
		case index < 0 || index >= inputCount || vectors[index] != nil:
			return nil, &Error{Cause: "returned an invalid or repeated index", Fix: fix}
		case dimension == 0 || dimension > maxDimension || dimension != len(response.Data[0].Embedding):
			return nil, &Error{Cause: "returned a vector with an invalid dimension", Fix: fix}
		case !slices.ContainsFunc(item.Embedding, func(value float32) bool { return value != 0 }): // NaN is usually encoded as null.
			return nil, &Error{Cause: "returned a vector that is zero or NaN", Fix: fix, isRejection: true}
		}
		vectors[index] = item.Embedding
	}
	return vectors, nil
}
