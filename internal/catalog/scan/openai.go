package scan

import (
	"bytes"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

const (
	// openAIFile is the path of Codex's metadata file, relative to the skill's directory.
	openAIFile        = "agents/openai.yaml"
	maxOpenAIFileSize = 1 << 20
)

var implicitInvocationDisabled = text.NewLazyRegexp(`(?im)^[^#\n]*allow_implicit_invocation["']?\s*:\s*["']?(false|no|off)\b`)

// applyOpenAIPolicy marks the skill in r as user-only if its agents/openai.yaml disables implicit invocation or cannot be read.
// children are the entries of the skill's directory, or nil if they are unknown.
func (r *Result) applyOpenAIPolicy(children []dirEntry) {
	e := r.getEntry()
	if e == nil || e.Flat || children != nil && !containsEntry(children, "agents") {
		return
	}
	path := e.ResolvePath(openAIFile)
	r.watchPath(path)
	data, err := e.ReadFile(openAIFile, maxOpenAIFileSize)
	r.recordTransientError(path, err)
	switch {
	case safefs.IsNotExist(err):
		return
	case err != nil:
		e.Decision.UserOnlyCause = "the skill's " + openAIFile + " cannot be read and may restrict it"
	case allowsImplicitInvocation(data):
		return
	default:
		e.Decision.UserOnlyCause = "the skill's " + openAIFile + " sets allow_implicit_invocation to false"
	}
	e.UserOnly = true
	e.Decision.UserOnly = true
}

// allowsImplicitInvocation reports whether data, the content of an openai.yaml, allows the model to invoke the skill. A file that
// does not parse is searched as text, so that an unrelated syntax error cannot remove the restriction.
func allowsImplicitInvocation(data []byte) bool {
	decoded, err := text.Decode(data)
	if err == nil {
		data = decoded
	}
	// Most files do not contain the key, and need no parsing.
	if !bytes.Contains(data, []byte("allow_implicit_invocation")) {
		return true
	}
	var file struct {
		Policy struct {
			IsAllowed *bool `yaml:"allow_implicit_invocation"`
		} `yaml:"policy"`
	}
	if yaml.Unmarshal(data, &file) == nil && file.Policy.IsAllowed != nil {
		return *file.Policy.IsAllowed
	}
	return !implicitInvocationDisabled().Match(data)
}
