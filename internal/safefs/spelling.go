package safefs

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxKnownPathCount limits the memory of a [SpellingCache].
const maxKnownPathCount = 200_000

// FoldName returns the same string for all names that differ only in letter case, Unicode normalization or
// the invisible characters that HFS+ ignores.
func FoldName(name string) string {
	if isASCII(name) {
		return strings.ToLower(name)
	}
	foldRune := func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}
	return norm.NFC.String(strings.ReplaceAll(strings.Map(foldRune, norm.NFKD.String(name)), "ß", "ss"))
}

func isASCII(name string) bool {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// RestoreSpelling returns path with each existing element in the letter case and Unicode normalization that its directory stores.
// A file system such as APFS opens a file by any spelling, so only the stored one can be compared with other paths.
// path must be absolute, clean and free of symlinks.
func RestoreSpelling(path string) string { return (*SpellingCache)(nil).RestoreSpelling(path) }

// SpellingCache contains the paths that are known to have their stored spelling, so that a directory is not listed again for each
// of its files. The zero value is ready to use and safe for concurrent use. A nil pointer caches nothing.
type SpellingCache struct {
	mu         sync.Mutex
	knownPaths map[string]bool
}

// RestoreSpelling is like the function [RestoreSpelling].
func (c *SpellingCache) RestoreSpelling(path string) string {
	if runtime.GOOS == "windows" || !filepath.IsAbs(path) { // On Windows, filepath.EvalSymlinks restores the spelling.
		return path
	}
	prefix := path
	for !Exists(prefix) && prefix != filepath.Dir(prefix) {
		prefix = filepath.Dir(prefix)
	}
	stored, isKnown := queryStoredPath(prefix)
	switch {
	case isKnown:
	case FindOtherSpelling(prefix) == "":
		return path
	default:
		stored = c.searchStoredPath(prefix)
	}
	return filepath.Join(stored, path[len(prefix):])
}

// FindOtherSpelling returns an existing path that differs from path only in letter case or Unicode normalization, or "".
// The result is "" on most case-sensitive file systems, but it can also be the path of another file.
func FindOtherSpelling(path string) string {
	var variants []string
	if index := strings.LastIndexFunc(path, func(r rune) bool { return swapCase(r) != r }); index >= 0 {
		letter, size := utf8.DecodeRuneInString(path[index:])
		variants = append(variants, path[:index]+string(swapCase(letter))+path[index+size:])
	}
	if !isASCII(path) {
		// A file system may fold only ASCII letters, and one element may be in each normalization form.
		if index := strings.LastIndexFunc(path, func(r rune) bool { return r < utf8.RuneSelf && swapCase(r) != r }); index >= 0 {
			variants = append(variants, path[:index]+string(swapCase(rune(path[index])))+path[index+1:])
		}
		variants = append(variants, norm.NFC.String(path), norm.NFD.String(path))
	}
	for _, variant := range slices.Compact(variants) {
		if variant != path && Exists(variant) {
			return variant
		}
	}
	return ""
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// searchStoredPath returns the stored spelling of the existing path, by listing its ancestors.
func (c *SpellingCache) searchStoredPath(path string) string {
	if path == filepath.Dir(path) || c.isKnown(path) {
		return path
	}
	dir := c.searchStoredPath(filepath.Dir(path))
	children, _, _ := ListDir(dir) // The name in a directory that cannot be listed is kept.
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.Name()
	}
	c.addNames(dir, names)
	return filepath.Join(dir, selectStoredName(names, filepath.Base(path), func(a, b string) bool {
		return isSameFile(filepath.Join(dir, a), filepath.Join(dir, b))
	}))
}

// selectStoredName returns the element of names, the entries of a directory, that the file system opens for name. If none matches,
// it returns name. isSameEntry is the last resort, because a FUSE driver can give each spelling its own inode number.
func selectStoredName(names []string, name string, isSameEntry func(a, b string) bool) string {
	normalized, folded := norm.NFC.String(name), FoldName(name)
	for _, isMatch := range []func(stored string) bool{
		func(stored string) bool { return stored == name },
		func(stored string) bool { return norm.NFC.String(stored) == normalized },
		func(stored string) bool { return strings.EqualFold(stored, name) },
		func(stored string) bool { return strings.EqualFold(norm.NFC.String(stored), normalized) },
		func(stored string) bool { return FoldName(stored) == folded },
		func(stored string) bool { return isSameEntry(stored, name) }, // FAT also has short names.
	} {
		if index := slices.IndexFunc(names, isMatch); index >= 0 {
			return names[index]
		}
	}
	return name
}

func isSameFile(path, otherPath string) bool {
	info, err := os.Lstat(path)
	otherInfo, otherErr := os.Lstat(otherPath)
	return err == nil && otherErr == nil && os.SameFile(info, otherInfo)
}

func (c *SpellingCache) isKnown(path string) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.knownPaths[path]
}

func (c *SpellingCache) addNames(dir string, names []string) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.knownPaths == nil || len(c.knownPaths) > maxKnownPathCount {
		c.knownPaths = map[string]bool{}
	}
	for _, name := range names {
		c.knownPaths[filepath.Join(dir, name)] = true
	}
}
