package endpoint

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"skillmcp/internal/config/embeddingconfig"
	"skillmcp/internal/embedding/embeddingtest"
	"skillmcp/internal/environ"
)

func newTestClient(t *testing.T) (*Client, *embeddingtest.Server) {
	server := embeddingtest.NewServer(t, embeddingtest.Model{Dimension: 8})
	config := embeddingconfig.Endpoint{URL: server.URL + "/v1/embeddings", Model: "m", KeyVariable: "KEY"}
	return NewClient(config, &environ.Env{Variables: []string{"KEY=SECRET\r\n"}}), server
}

func TestEmbedTextsAdaptsToRejections(t *testing.T) {
	client, server := newTestClient(t)
	server.SetInterceptor(func(w http.ResponseWriter, r *http.Request, inputs []string) bool {
		switch {
		case r.Header.Get("Authorization") != "Bearer SECRET":
			w.WriteHeader(http.StatusUnauthorized)
		case len(inputs) > 2:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case slices.ContainsFunc(inputs, func(input string) bool { return utf8.RuneCountInString(input) > 256 }):
			http.Error(w, "the input is too large", http.StatusInternalServerError)
		case slices.Contains(inputs, "invalid"):
			http.Error(w, "EOF", http.StatusInternalServerError)
		default:
			return false
		}
		return true
	})
	inputs := []string{"a", "b", PrepareInput(strings.Repeat("長", 5000)), "invalid", "c"}
	vectors, err := client.EmbedTexts(t.Context(), inputs)
	if err != nil {
		t.Fatal(err)
	}
	inputs[2] = strings.Repeat("長", 197)
	for i, input := range inputs {
		expected := embeddingtest.Model{Dimension: 8}.EmbedText(input)
		if input == "invalid" {
			expected = nil
		}
		if !slices.Equal(vectors[i], expected) {
			t.Errorf("vector %d is %v; expected %v", i, vectors[i], expected)
		}
	}
}

func TestEmbedTextsClassifiesFailures(t *testing.T) {
	client, server := newTestClient(t)
	redirectTarget := embeddingtest.NewServer(t, embeddingtest.Model{Dimension: 8})
	for _, test := range []struct {
		status         int
		body, expected string
		isTransient    bool
	}{
		{401, "incorrect key SEC***", "status 401", false},
		{404, "no model for SECRET\x1b", "no model for [key]", false},
		{400, "bad model", "bad model", false},
		{307, "", redirectTarget.URL, false},
		{429, "slow down", "status 429", true},
		{429, "insufficient_quota", "insufficient_quota", false},
		{503, "loading", "loading", true},
		{500, "out of memory", "out of memory", true},
		{501, "no embeddings", "no embeddings", false},
		{200, "<html>", "malformed", false},
		{200, `{"error":"unknown route for SECRET"}`, "unknown route for [key]", false},
		{200, `{"data":[{"embedding":[NaN]}]}`, "malformed", false},
		{200, `{"data":[{"embedding":[1]}]}`, "1 vectors for 2 inputs", false},
		{200, `{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`, "invalid dimension", false},
		{200, `{"data":[{"index":1,"embedding":[1]},{"index":1,"embedding":[1]}]}`, "repeated index", false},
	} {
		server.SetInterceptor(func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
			w.Header().Set("Location", redirectTarget.URL+"/v1/embeddings")
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
			return true
		})
		_, err := client.EmbedTexts(t.Context(), []string{"a", "b"})
		actual, ok := errors.AsType[*Error](err)
		if !ok || !strings.Contains(err.Error(), test.expected) || actual.IsTransient != test.isTransient ||
			strings.Contains(err.Error(), "SEC") || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%+v gives %#v", test, err)
		}
	}
	if inputs := redirectTarget.TakeInputs(); inputs != nil {
		t.Errorf("the target of a redirect received %q", inputs)
	}
}

func TestParseRetryAfter(t *testing.T) {
	for value, expected := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": 500 * time.Millisecond, "-1": 0, "NaN": 0, "soon": 0, "1e99": maxRetryAfter,
		time.Now().Add(48 * time.Hour).UTC().Format(http.TimeFormat): maxRetryAfter,
	} {
		if actual := parseRetryAfter(http.Header{"Retry-After": {value}}); actual != expected {
			t.Errorf("Retry-After %q gives %v; expected %v", value, actual, expected)
		}
	}
}

func FuzzParseVectors(f *testing.F) {
	for _, second := range []string{`"index":1,"embedding":[3,4]`, `"embedding":[null,null]`, `"index":-1`, `"embedding":[1e39,1]`} {
		f.Add([]byte(`{"data":[{"index":0,"embedding":[1,2]},{` + second + `}]}`))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		vectors, err := parseVectors(body, 2)
		isUsable := func(vector []float32) bool {
			return slices.ContainsFunc(vector, func(value float32) bool { return value != 0 }) &&
				!slices.ContainsFunc(vector, func(value float32) bool { return value*0 != 0 })
		}
		if err == nil && (len(vectors[0]) != len(vectors[1]) || !isUsable(vectors[0]) || !isUsable(vectors[1])) {
			t.Errorf("%q gives %v", body, vectors)
		}
	})
}
