package pathmatch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// maxListings limits the number of directories that one Matcher lists, because symlinks could cause an exponential search.
const maxListings = 200

// Matcher finds paths whose names are equal after Fold. It uses only the entries that ReadDir returns, so it never
// reveals a hidden file. Use one Matcher per request.
type Matcher struct {
	ReadDir func(dir string) ([]safefs.Entry, error)
	Fold    func(name string) string

	listings map[string][]safefs.Entry
	err      error
}

// Err returns the error that may have made the results incomplete, or nil.
func (m *Matcher) Err() error { return m.err }

// FindPathsInDir returns the existing paths that match relativePath in dir.
// At each level, an exact name match takes precedence if the remaining path elements also match.
func (m *Matcher) FindPathsInDir(dir, relativePath string) []string {
	return m.findNames(dir, splitNames(relativePath))
}

// FindPathsInRoot returns the existing paths that match path, an absolute path whose leading elements must match root.
// It does not list the ancestors of root, which may be unreadable.
func (m *Matcher) FindPathsInRoot(root, path string) []string {
	rootNames := splitNames(root)
	names := splitNames(path)
	isMatch := func(a, b string) bool { return a == b || m.Fold(a) == m.Fold(b) }
	if len(names) < len(rootNames) || !slices.EqualFunc(rootNames, names[:len(rootNames)], isMatch) {
		return nil
	}
	return m.findNames(root, names[len(rootNames):])
}

func splitNames(path string) []string {
	names := strings.Split(filepath.ToSlash(filepath.Clean(path)), "/")
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "." })
}

func (m *Matcher) findNames(dir string, names []string) (matches []string) {
	if len(names) == 0 {
		return []string{dir}
	}
	if names[0] == ".." {
		return m.findNames(filepath.Join(dir, ".."), names[1:])
	}
	key := m.Fold(names[0])
	for _, entry := range m.listDir(dir) {
		if !entry.IsDir && len(names) > 1 || m.Fold(entry.Name) != key {
			continue
		}
		found := m.findNames(filepath.Join(dir, entry.Name), names[1:])
		if found != nil && entry.Name == names[0] {
			return found
		}
		matches = append(matches, found...)
	}
	return matches
}

func (m *Matcher) listDir(dir string) []safefs.Entry {
	entries, isListed := m.listings[dir]
	if isListed || m.err != nil {
		return entries
	}
	if len(m.listings) == maxListings {
		m.err = fmt.Errorf("the search for a similar path is over the limit of %d directories; pass the exact path", maxListings)
		return nil
	}
	entries, err := m.ReadDir(dir)
	if errclass.IsTransient(err) {
		m.err = fmt.Errorf("cannot list %s: %w", text.FormatPath(dir), err)
	}
	if m.listings == nil {
		m.listings = map[string][]safefs.Entry{}
	}
	m.listings[dir] = entries
	return entries
}

// SelectSingleMatch returns the only element of matches, or "" if matches is empty.
// If matches contains several distinct paths, it returns an error that quotes input and lists them.
func SelectSingleMatch(input string, matches []string) (string, error) {
	const maxListed = 10
	matches = slices.Compact(slices.Sorted(slices.Values(matches)))
	switch len(matches) {
	case 0:
		return "", nil
	case 1:
		return matches[0], nil
	}
	var candidates []string
	for _, match := range matches[:min(len(matches), maxListed)] {
		candidate := text.FormatPath(match)
		escaped := fmt.Sprintf("%+q", match)
		if escaped[1:len(escaped)-1] != match && hasConfusablePath(match, matches) { // Escaping distinguishes confusable paths.
			candidate += " (escaped: " + escaped + ")"
		}
		candidates = append(candidates, candidate)
	}
	if len(matches) > maxListed {
		candidates = append(candidates, text.FormatCount(len(matches)-maxListed, "other file"))
	}
	return "", fmt.Errorf("%s could be %s; pass one of those paths exactly", text.Quote(input), strings.Join(candidates, " or "))
}

// hasConfusablePath reports whether paths contains another path that equals path after [FoldTypography].
func hasConfusablePath(path string, paths []string) bool {
	return slices.ContainsFunc(paths, func(other string) bool { return other != path && FoldTypography(other) == FoldTypography(path) })
}
