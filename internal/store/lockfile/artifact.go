package lockfile

import (
	"errors"
	"fmt"
	"strings"

	"skillmcp/internal/text"
)

// IndexPath is the path at which a site publishes the index of its skills.
const IndexPath = "/.well-known/agent-skills/index.json"

// The values of Artifact.Type.
const (
	MarkdownArtifact = "skill-md"
	ArchiveArtifact  = "archive"
)

// Artifact is the file of one skill in a site's index.
type Artifact struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// URL is absolute. In a lock file it is empty if the URL may contain a secret, and is then read from the index.
	URL    string `json:"url,omitempty"`
	Digest string `json:"digest"`
}

// getArtifactNamePattern matches the names that are safe as a directory name.
var getArtifactNamePattern = text.NewLazyRegexp(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// Validate returns an error if a field of a is invalid.
func (a Artifact) Validate() error {
	switch {
	case !getArtifactNamePattern().MatchString(a.Name):
		return errors.New("name must be 1 to 64 ASCII letters, digits and hyphens")
	case a.Type != MarkdownArtifact && a.Type != ArchiveArtifact:
		return fmt.Errorf("type is %s, expected %q or %q", text.Quote(a.Type), MarkdownArtifact, ArchiveArtifact)
	case !getHashPattern().MatchString(a.Digest):
		return errors.New("digest must be " + HashPrefix + " followed by 64 hexadecimal digits")
	case a.URL != "" && !isHTTPURL(a.URL):
		return errors.New("url must be an https or http URL")
	}
	return nil
}

// validateArtifacts returns an error unless s.Artifacts is valid for s.Kind.
func (s Source) validateArtifacts() error {
	if (s.Kind == Index) != (len(s.Artifacts) > 0) {
		return errors.New("artifacts must be present for an index, and absent for any other source")
	}
	for _, artifact := range s.Artifacts {
		if err := artifact.Validate(); err != nil {
			return fmt.Errorf("the artifact %s: %w", text.Quote(artifact.Name), err)
		}
	}
	return nil
}

func isIndexURL(from string) bool { return isHTTPURL(from) && strings.HasSuffix(from, "/index.json") }
