// Package embeddingconfig decodes the key embeddings of config.yaml and server.yaml. Start at [Setting].
package embeddingconfig

import (
	"errors"
	"net/url"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/config/yamlmap"
	"skillmcp/internal/text"
)

// Endpoint identifies an OpenAI-compatible embeddings API and its model.
type Endpoint struct {
	// URL is the complete URL of a request.
	URL, Model string
	// KeyVariable is the name of the environment variable that contains the API key, or "".
	KeyVariable string
}

// Setting is the value of the key embeddings. The zero value represents a file without that key.
type Setting struct {
	endpoint   *Endpoint
	isDisabled bool
}

var variableNamePattern = text.NewLazyRegexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// GetEndpoint returns the configured endpoint, or nil if embeddings are off.
func (s Setting) GetEndpoint() *Endpoint {
	if s.isDisabled {
		return nil
	}
	return s.endpoint
}

// IsDisabled reports whether a file has "embeddings: false".
func (s Setting) IsDisabled() bool { return s.isDisabled }

// HasEndpoint reports whether s contains an endpoint, even a disabled one.
func (s Setting) HasEndpoint() bool { return s.endpoint != nil }

// MergeRestriction disables s if other is "embeddings: false".
func (s *Setting) MergeRestriction(other Setting) { s.isDisabled = s.isDisabled || other.isDisabled }

// MergeEndpoint replaces the endpoint of s if other has one.
func (s *Setting) MergeEndpoint(other Setting) {
	if other.endpoint != nil {
		s.endpoint = other.endpoint
	}
}

// Decode sets s from n, which is false or a mapping with the keys url, model and key-env.
// isLoopback reports whether a host name denotes this machine.
func (s *Setting) Decode(n *yaml.Node, isLoopback func(host string) bool) error {
	if n.Kind != yaml.MappingNode {
		var isEnabled bool
		if yamlmap.DecodeBool(n, &isEnabled) != nil || isEnabled {
			return errors.New("must be false, or have a url and a model, as in {url: http://localhost:11434, model: bge-m3}")
		}
		s.isDisabled = true
		return nil
	}
	var endpoint Endpoint
	var target *url.URL
	err := yamlmap.DecodeNested(n, &endpoint, yamlmap.Handlers[*Endpoint]{
		"url": func(_ *Endpoint, n *yaml.Node) (err error) {
			target, err = parseURL(n.Value, isLoopback)
			return err
		},
		"model": func(e *Endpoint, n *yaml.Node) error {
			return yamlmap.DecodeScalar(n, &e.Model, "the name of one model")
		},
		"key-env": func(e *Endpoint, n *yaml.Node) error {
			if !variableNamePattern().MatchString(n.Value) { // The error omits the value, which may be the key.
				return errors.New("must be the name of an environment variable, such as OPENAI_API_KEY, without $")
			}
			e.KeyVariable = n.Value
			return nil
		},
	}, map[string]int{})
	switch {
	case err != nil:
		return err
	case target == nil || endpoint.Model == "":
		return errors.New("needs a url and a model")
	case endpoint.KeyVariable != "" && target.Scheme == "http" && !isLoopback(target.Hostname()):
		return text.WithFix(errors.New("would send the key unencrypted"), "use an https:// url, or remove key-env")
	}
	endpoint.URL = target.String()
	s.endpoint = &endpoint
	return nil
}

// parseURL returns the request URL for value, which is the URL of a server, of its API or of the embeddings route.
// The scheme is optional for a loopback host.
func parseURL(value string, isLoopback func(host string) bool) (*url.URL, error) {
	value = strings.TrimSpace(value)
	if parsed, err := url.Parse("http://" + value); err == nil && isLoopback(parsed.Hostname()) {
		value = parsed.String()
	}
	target, err := url.Parse(value)
	if err != nil || target.Hostname() == "" || target.User != nil || target.Fragment != "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("must start with http:// or https://, and must have no password or #")
	}
	target.RawPath = ""
	target.Path = strings.TrimRight(target.Path, "/")
	switch {
	case target.Path == "", target.Path == "/api/embed", target.Path == "/api/embeddings": // Ollama's own routes use another format.
		target.Path = "/v1/embeddings"
	case !strings.HasSuffix(target.Path, "/embeddings"):
		target.Path += "/embeddings"
	}
	return target, nil
}
