package lockfile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/text"
)

// Kind determines how a source is fetched.
type Kind string

// The values of Kind.
const (
	Git       Kind = "git"
	Archive   Kind = "archive"
	Directory Kind = "folder"
	Index     Kind = "index"
)

// HashPrefix is the prefix of a content hash.
const HashPrefix = "sha256:"

// Source is one entry of a lock.
type Source struct {
	Name   string   `json:"name"`
	Kind   Kind     `json:"kind"`
	From   string   `json:"from"` // a URL without credentials, or a path with slashes
	Ref    string   `json:"ref,omitempty"`
	Path   string   `json:"path,omitempty"`   // the subdirectory to use, or empty for the whole source
	Skills []string `json:"skills,omitempty"` // the skills to serve, or empty for all
	Commit string   `json:"commit,omitempty"`
	Hash   string   `json:"hash"`

	// The fields from Encoding to Pins require format version 2.

	// Encoding is the encoding of the file names in a zip archive, or empty for UTF-8.
	Encoding string `json:"encoding,omitempty"`
	// CopiesLinks is set if the symlinks that leave the selected directory are replaced with copies of their targets.
	CopiesLinks bool `json:"copiesLinks,omitempty"`
	// Omitted lists the internal skills that Skills selects and that are not served. Any other internal skill is served.
	Omitted   []string   `json:"omitted,omitempty"`
	Artifacts []Artifact `json:"artifacts,omitempty"`
	Pins      []Pin      `json:"pins,omitempty"` // sorted by skill

	SelectedPin *Pin   `json:"-"` // set only by [Source.SelectPin]
	BaseDir     string `json:"-"` // the directory against which a relative From is resolved
}

var (
	getCommitIDPattern = text.NewLazyRegexp(`^[0-9a-f]{40}$`)
	getHashPattern     = text.NewLazyRegexp(`^` + HashPrefix + `[0-9a-f]{64}$`)
	// getInvalidRefPattern matches invalid refs, including those that git would parse as an option or a refspec.
	getInvalidRefPattern = text.NewLazyRegexp(`^[-+/]|[\x00-\x20\x7f:*?^~\[\\]|\.\.|@\{`)
)

// IsCommitID reports whether id is a full commit ID of 40 hexadecimal digits.
func IsCommitID(id string) bool { return getCommitIDPattern().MatchString(id) }

// Validate returns an error if s is not a valid entry of a lock file.
func (s Source) Validate() error {
	switch {
	case s.Name == "" || strings.ContainsFunc(s.Name, func(r rune) bool { return !text.IsNameRune(r) }):
		return errors.New("name must consist of letters, digits, dots and hyphens")
	case !getHashPattern().MatchString(s.Hash):
		return errors.New("hash must be " + HashPrefix + " followed by 64 hexadecimal digits")
	case s.Kind == Git && !IsCommitID(s.Commit), s.Kind != Git && s.Commit != "":
		return errors.New("commit must be 40 hexadecimal digits for a git source, and absent for any other source")
	}
	return cmp.Or(s.validateLocation(), s.validateArtifacts(), s.validatePins())
}

// getFormatVersion returns the lowest format version that can represent s.
func (s Source) getFormatVersion() int {
	if s.Encoding != "" || s.CopiesLinks || s.Kind == Index || len(s.Omitted)+len(s.Pins) > 0 || s.Kind == Archive && isTarArchive(s.From) {
		return 2
	}
	return 1
}

// validateLocation returns an error if s.Kind, s.From, s.Ref or s.Path is invalid.
func (s Source) validateLocation() error {
	switch {
	case !slices.Contains([]Kind{Git, Archive, Directory, Index}, s.Kind):
		return errors.New(`kind must be "git", "archive", "folder" or "index"`)
	case !utf8.ValidString(s.From + " " + s.Ref + " " + s.Path):
		return errors.New("the source location is not UTF-8, so it cannot be stored in a lock file")
	case s.From == "" || strings.ContainsFunc(s.From, unicode.IsControl):
		return errors.New("from must be a URL or a path")
	case s.Kind == Index && (!isIndexURL(s.From) || s.Path != ""):
		return errors.New("an index must be the https URL of an index.json, without a path; select its skills with --skill")
	case s.Encoding != "" && s.Kind != Archive:
		return errors.New("only a zip archive can have an encoding")
	case s.Ref != "" && s.Kind != Git:
		return errors.New("only a git repository can have a ref")
	case getInvalidRefPattern().MatchString(s.Ref):
		return fmt.Errorf("the ref %s is not a valid branch, tag or commit", text.Quote(RedactSpec(s.Ref)))
	case s.Path != "" && (s.Path == "." || !fs.ValidPath(s.Path) ||
		strings.Contains(s.Path, `\`) || strings.ContainsFunc(s.Path, unicode.IsControl)):
		return fmt.Errorf("the path %s is not a directory inside the source", text.Quote(s.Path))
	case !IsRemote(s.From):
		return nil
	}
	plainURL, err := removeCredentials(s.From)
	switch {
	case err != nil:
		return err
	case plainURL != s.From:
		return text.WithFix(errors.New("from must be a URL without credentials"), "store the credentials in git's credential helper")
	case s.Kind == Directory, s.Kind == Archive && !isHTTPURL(s.From):
		return errors.New("from must be a path for a directory, and a path or an https URL for an archive")
	}
	return nil
}

// GetLocation returns the URL of a remote source, or the absolute path of a local source.
func (s Source) GetLocation() string {
	if IsRemote(s.From) {
		return s.From
	}
	if from := filepath.FromSlash(s.From); filepath.IsAbs(from) {
		return filepath.Clean(from)
	}
	return filepath.Join(s.BaseDir, s.From)
}

// GetIdentity returns the normalized location: a URL without a trailing slash or ".git", or an absolute path. It does
// not depend on the version.
func (s Source) GetIdentity() string {
	if IsRemote(s.From) {
		return strings.TrimSuffix(strings.TrimRight(s.From, "/"), ".git")
	}
	return s.GetLocation()
}

// IsSameSource reports whether s and other have the same identity and subdirectory. Their versions may differ.
func (s Source) IsSameSource(other Source) bool { return s.getKey() == other.getKey() }

func (s Source) getKey() string { return s.GetIdentity() + "\x00" + s.Path }

// GetContentDir returns the directory of the source's content: storeDir/sources/NAME-LOCATIONHASH/CONTENTHASH/NAME. The
// path depends on the location, so that a lock cannot attribute the content of one source to another. NAME is also the
// name of a skill or plugin at the top level of the content.
func (s Source) GetContentDir(storeDir string) string {
	baseName := s.getBaseName()
	keyHash := sha256.Sum256([]byte(s.getKey()))
	sourceDirName := fmt.Sprintf("%s-%x", baseName, keyHash[:12])
	return filepath.Join(GetSourcesDir(storeDir), sourceDirName, strings.TrimPrefix(s.Hash, HashPrefix), baseName)
}

// GetSourcesDir returns the directory in storeDir that contains the content of all sources.
func GetSourcesDir(storeDir string) string { return filepath.Join(storeDir, "sources") }

// joinSourcePath returns the identity and the subdirectory of s as one slash-separated path.
func (s Source) joinSourcePath() string {
	return path.Join(strings.ReplaceAll(filepath.ToSlash(s.GetIdentity()), ":", "/"), s.Path)
}

// getOwnerName returns the second-to-last segment of the source path, which is the owner for a repository on GitHub.
func (s Source) getOwnerName() string { return path.Base(path.Dir(s.joinSourcePath())) }

// getBaseName returns the sanitized last segment of the source path, without an archive or ".git" extension.
// For an index, it returns the host name.
func (s Source) getBaseName() string {
	name := path.Base(s.joinSourcePath())
	switch {
	case s.Kind == Index:
		_, name, _ = strings.Cut(s.From, "://")
		name = name[:strings.IndexAny(name+"/", ":/")]
	case s.Path == "" && s.Kind == Archive:
		name = trimArchiveExtension(name)
	case s.Path == "" && path.Ext(name) == ".git":
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return sanitizeName(name)
}

// sanitizeName truncates name and replaces invalid characters with hyphens. It returns "source" if the result is empty.
func sanitizeName(name string) string {
	words := strings.FieldsFunc(text.Truncate(norm.NFC.String(name), 100), func(r rune) bool { return !text.IsNameRune(r) })
	return cmp.Or(strings.Trim(strings.Join(words, "-"), ".-"), "source")
}
