package withhold

import (
	"errors"
	"fmt"
	"path/filepath"

	"skillmcp/internal/errclass"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
)

// gitmodulesName is the only file in a work tree to which git writes URLs.
const gitmodulesName = ".gitmodules"

var errCredentialURL = errors.New("a URL in the file contains a password or token; the user can remove the credential from the URL")

// wrapTransientError wraps cause, a transient error from checking a path, in the error that hides that path.
func wrapTransientError(cause error) error {
	return fmt.Errorf("the path could not be checked against the rules: %w; try again", cause)
}

// checkFile returns an error if the file at path is hidden because of its content, or because it is the Markdown file of
// a restricted skill. isInCatalog is true if the catalog contains that skill.
func (r *Rule) checkFile(path string) (isInCatalog bool, err error) {
	if safefs.IsPrivateKeyFile(path) {
		return false, safefs.ErrSecret
	}
	if filepath.Base(path) != gitmodulesName {
		return r.checkSkillFile(path)
	}
	data, _, err := safefs.ReadStableFile(safefs.OpenFile, path, skill.MaxFileSize, false)
	if errclass.IsTransient(err) {
		return false, wrapTransientError(err)
	}
	if safefs.HasCredentialURL(data) {
		return false, errCredentialURL
	}
	return false, nil
}

// DependsOnContent reports whether a file at path could be hidden because of its content.
func (r *Rule) DependsOnContent(path string) bool {
	return filepath.Base(path) == gitmodulesName || safefs.HasKeyExtension(path) || r.findCandidate(path) != nil
}

// FindPathHiddenByContent returns the directory or file that is hidden if the file at path contains data, for example in an old
// commit. It returns "" if no path is hidden. It returns only transient errors.
func (r *Rule) FindPathHiddenByContent(path string, data []byte) (string, error) {
	if filepath.Base(path) == gitmodulesName && safefs.HasCredentialURL(data) ||
		safefs.HasKeyExtension(path) && !safefs.IsPresentation(data) {
		return path, nil
	}
	candidate := r.findCandidate(path)
	if candidate == nil {
		return "", nil
	}
	decision, err := r.evaluateCandidate(candidate, data)
	return [...]string{policy.Ask: path, policy.Deny: candidate.Root}[decision.Access], err
}
