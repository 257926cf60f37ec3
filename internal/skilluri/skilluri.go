// Package skilluri formats and parses skill:// URIs, and formats the paths of a skill's files for clients.
// Start at [Format].
package skilluri

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/pathmatch"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// Scheme is the prefix of every skill URI.
const Scheme = "skill://"

// Format returns the URI of path in the skill entry, or of the skill's directory if path is empty.
// A qualifier is a separate segment that starts with ~, because the Skills extension requires the
// directory's URI to end in the unqualified name.
func Format(entry *catalog.Entry, path string) string {
	name := entry.Base
	if qualifier := entry.GetQualifier(); qualifier != "" {
		name = "~" + qualifier + "/" + name
	}
	segments := strings.Split(strings.TrimSuffix(name+"/"+path, "/"), "/")
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(url.PathEscape(segment), ":", "%3A") // a colon would be parsed as the port separator
	}
	return Scheme + strings.Join(segments, "/")
}

// Parse returns the skill name in uri and the path in that skill. The path is "." for the skill's directory.
func Parse(uri string) (name, path string, err error) {
	encoded, hasScheme := strings.CutPrefix(uri, Scheme)
	decoded, err := url.PathUnescape(strings.TrimSuffix(encoded, "/"))
	if !hasScheme || err != nil || !fs.ValidPath(decoded) {
		return "", "", fmt.Errorf("invalid URI %s; use the form %sNAME/PATH, percent-encoded and without a .. segment", text.Quote(uri), Scheme)
	}
	name, path = SplitName(decoded)
	return name, cmp.Or(path, "."), nil
}

// SplitName splits a decoded URI that has no scheme into the skill name and the path in the skill.
func SplitName(decoded string) (name, path string) {
	name, path, _ = strings.Cut(decoded, "/")
	if qualifier, ok := strings.CutPrefix(name, "~"); ok {
		name, path, _ = strings.Cut(path, "/")
		name = qualifier + ":" + name
	}
	return name, path
}

// IsURI reports whether path starts with [Scheme].
func IsURI(path string) bool { return strings.HasPrefix(path, Scheme) }

// Unwrap removes any enclosing quotes from input, and reports whether the result is a skill URI.
func Unwrap(input string) (uri string, isURI bool) {
	uri = pathmatch.UnwrapPath(input)
	return uri, IsURI(uri)
}

// FormatPath converts path, the absolute path of a file in entry, to a form that the client can access.
// If entry is remote, the result is a URI or a relative path; otherwise, path is returned unchanged.
func FormatPath(entry *catalog.Entry, path string) string {
	if !entry.IsRemote() {
		return path
	}
	if path == entry.Path {
		return Format(entry, skill.MainFile)
	}
	name, _ := filepath.Rel(entry.Dir, path) // cannot fail, because both paths are on one volume
	name = filepath.ToSlash(name)
	if entry.Flat {
		name = strings.TrimPrefix(name, "../")
	}
	switch {
	case name == ".":
		return FormatBaseDir(entry)
	case strings.HasPrefix(name, ".."):
		return name
	}
	return Format(entry, name)
}

// FormatMainPath returns the result of [FormatPath] for entry's main Markdown file.
func FormatMainPath(entry *catalog.Entry) string { return FormatPath(entry, entry.Path) }

// FormatBaseDir returns the URI of entry's directory if entry is remote, and otherwise a path of entry.Dir.
// The path has forward slashes, because skills insert it into bash commands without quotes.
// The path of an added skill is shortened through the store's symlink.
func FormatBaseDir(entry *catalog.Entry) string {
	if entry.IsRemote() {
		return Format(entry, "")
	}
	if source := entry.Source; source.LockPath != "" && safefs.IsWithinDir(source.Path, entry.Dir) {
		return filepath.ToSlash(filepath.Join(lockfile.ShortenContentDir(source.Path), safefs.TrimDirPrefix(source.Path, entry.Dir)))
	}
	return filepath.ToSlash(entry.Dir)
}
