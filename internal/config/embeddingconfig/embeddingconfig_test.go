package embeddingconfig

import (
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func decodeSetting(t *testing.T, content string) (setting Setting, _ error) {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(content), &document); err != nil {
		t.Fatal(err)
	}
	err := setting.Decode(document.Content[0], func(host string) bool { return host == "localhost" })
	return setting, err
}

func TestDecodeCompletesURL(t *testing.T) {
	for value, expected := range map[string]string{
		"localhost:11434":                        "http://localhost:11434/v1/embeddings",
		"http://ollama:11434/":                   "http://ollama:11434/v1/embeddings",
		"http://localhost:11434/api/embed":       "http://localhost:11434/v1/embeddings",
		"HTTPS://example.com/v1/":                "https://example.com/v1/embeddings",
		"https://example.com/v1/embeddings/":     "https://example.com/v1/embeddings",
		"https://example.com/deploy/a?version=1": "https://example.com/deploy/a/embeddings?version=1",
	} {
		setting, err := decodeSetting(t, "model: m\nurl: "+value)
		if err != nil || setting.GetEndpoint().URL != expected {
			t.Errorf("the url %s gives %+v, %v; expected %s", value, setting.GetEndpoint(), err, expected)
		}
	}
}

func TestDecodeRejectsInvalidSettings(t *testing.T) {
	for content, expected := range map[string]string{
		"true":                         "must be false",
		"url: localhost":               "needs a url and a model",
		"{url: example.com, model: m}": "must start with http",
		"{url: 'https://a:SECRET@example.com', model: m}":   "no password",
		"{url: localhost, model: m, key-env: sk-SECRET}":    "name of an environment variable",
		"{url: localhost, model: m, key: SECRET}":           "unknown key",
		"{url: 'http://example.com', model: m, key-env: K}": "unencrypted",
	} {
		_, err := decodeSetting(t, content)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s gives %v; expected %q", content, err, expected)
		}
	}
}
