// Package embeddingtest provides a mock embeddings endpoint for tests. Start at [NewServer].
package embeddingtest

import (
	"encoding/json/v2"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// Model computes a text's vector as the sum of a random vector for each word.
type Model struct {
	Dimension int
	Seed      uint64
	// Synonyms maps a lowercase word to the word whose vector it has.
	Synonyms map[string]string
}

// EmbedText returns the vector of text.
func (m Model) EmbedText(text string) []float32 {
	vector := make([]float32, m.Dimension)
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		words = []string{text}
	}
	for _, word := range words {
		if synonym, exists := m.Synonyms[word]; exists {
			word = synonym
		}
		random := rand.NewPCG(xxhash.Sum64String(word), m.Seed)
		for part := range slices.Chunk(vector, 8) {
			bits := random.Uint64()
			for i := range part {
				part[i] += float32(int8(bits >> (8 * i)))
			}
		}
	}
	return vector
}

// Interceptor may write the response to a request with inputs. It reports whether it did.
type Interceptor func(w http.ResponseWriter, r *http.Request, inputs []string) bool

// Server is an OpenAI-compatible endpoint on loopback. It lists the vectors of a response in reverse order.
type Server struct {
	*httptest.Server

	mu          sync.Mutex
	model       Model
	interceptor Interceptor
	inputs      []string
}

// NewServer starts a server for model, which stops at the end of the test.
func NewServer(tb testing.TB, model Model) *Server {
	s := &Server{model: model}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serveRequest))
	tb.Cleanup(s.Close)
	return s
}

// SetModel replaces the model.
func (s *Server) SetModel(model Model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.model = model
}

// SetInterceptor sets the function that is called first for each request. It may be nil.
func (s *Server) SetInterceptor(interceptor Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptor = interceptor
}

// TakeInputs returns the inputs of all requests since the previous call.
func (s *Server) TakeInputs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	inputs := s.inputs
	s.inputs = nil
	return inputs
}

func (s *Server) serveRequest(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Input []string `json:"input"`
	}
	if json.UnmarshalRead(r.Body, &request) != nil || r.URL.Path != "/v1/embeddings" || slices.Contains(request.Input, "") {
		http.Error(w, "invalid request", http.StatusNotFound)
		return
	}
	s.mu.Lock()
	s.inputs = append(s.inputs, request.Input...)
	model, interceptor := s.model, s.interceptor
	s.mu.Unlock()
	if interceptor != nil && interceptor(w, r, request.Input) {
		return
	}
	type item struct {
		Index     int       `json:"index"`
		Embedding []float32 `json:"embedding"`
	}
	var items []item
	for index, input := range slices.Backward(request.Input) {
		items = append(items, item{index, model.EmbedText(input)})
	}
	_ = json.MarshalWrite(w, map[string][]item{"data": items}) // The client may have disconnected.
}
