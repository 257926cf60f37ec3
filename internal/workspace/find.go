package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/config"
	"skillmcp/internal/pathmatch"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// FindPath resolves input, a path from a model, to the absolute path of a file or directory.
// The order of precedence is: the exact path, a variant from [pathmatch.ListPathVariants], and a path with confusable characters.
// If no path matches, it returns the result of resolveReadPath.
func (f *Files) FindPath(input string) (string, error) {
	return f.findPath(input, func(string) bool { return true })
}

// FindPathForProcess resolves input like [Files.FindPath], for a process that can write to the writable roots and writableDirs.
// A path in those directories may name a new file, so matching is stricter there: a match may differ from an absolute input
// only in Unicode normalization, and from a relative input only as [pathmatch.FoldTypography] allows.
func (f *Files) FindPathForProcess(input string, writableDirs []string) (string, error) {
	path := config.ExpandHome(pathmatch.UnwrapPath(input), f.settings.Home)
	return f.findPath(input, func(match string) bool {
		if f.findWritableRoot(match) == "" && !safefs.IsWithinAnyDir(writableDirs, match) {
			return true
		}
		if filepath.IsAbs(path) {
			return f.CheckPathSyntax(path) == nil && norm.NFC.String(match) == norm.NFC.String(safefs.ResolveSymlinks(path))
		}
		// Only the base names are compared, because a relative path has several possible base directories.
		return pathmatch.FoldTypography(filepath.Base(match)) == pathmatch.FoldTypography(filepath.Base(path))
	})
}

// findPath implements FindPath. canSubstitute reports whether a match that differs from input may be returned.
func (f *Files) findPath(input string, canSubstitute func(match string) bool) (string, error) {
	path, err := f.resolveReadPath(input)
	if len(input) > safefs.MaxPathLength || err == nil && safefs.Exists(path) {
		return path, err
	}
	variants := pathmatch.ListPathVariants(input)
	matcher := &pathmatch.Matcher{ReadDir: f.ReadDir, Fold: pathmatch.FoldTypographyAndCase}
	findExactPaths := func(candidates []string) []string { return slices.DeleteFunc(candidates, f.isMissingOrUnreadable) }
	findSimilarPaths := func(candidates []string) []string { return f.findSimilarPaths(matcher, candidates) }
	for _, findMatches := range []func(candidates []string) []string{findExactPaths, findSimilarPaths} {
		for _, variant := range variants {
			// The workspace and the project take precedence, so that --allow-read does not change how other paths resolve.
			for _, dirs := range [][]string{{f.settings.Workspace, f.settings.Project}, f.settings.AllowRead} {
				matches := findMatches(f.listCandidatePaths(config.ExpandHome(variant, f.settings.Home), dirs))
				matches = slices.DeleteFunc(matches, func(match string) bool { return !canSubstitute(match) })
				if len(matches) > 0 || matcher.Err() != nil {
					match, err := pathmatch.SelectSingleMatch(input, removeAliases(matches))
					return match, cmp.Or(matcher.Err(), err)
				}
			}
		}
	}
	path = pathmatch.UnwrapPath(input)
	if err := checkNotRemoteURL(path); err != nil {
		return "", err
	}
	return f.resolveReadPath(path)
}

// checkNotRemoteURL returns an error if path, a result of [pathmatch.UnwrapPath], is a file URL with a host.
func checkNotRemoteURL(path string) error {
	if strings.HasPrefix(strings.ToLower(path), "file://") {
		return fmt.Errorf("the URL %s names a host; use file:/// and an absolute path", text.Quote(path))
	}
	return nil
}

// listCandidatePaths returns the clean absolute paths that path may resolve to.
// It joins a relative path to each of dirs, and accepts a leading ".." only for the project directory.
// A relative path may start with the name of a directory or file from --allow-read.
func (f *Files) listCandidatePaths(path string, dirs []string) (candidates []string) {
	if f.CheckPathSyntax(path) != nil {
		return nil
	}
	if filepath.IsAbs(path) {
		return []string{filepath.Clean(path)}
	}
	firstName, _, _ := strings.Cut(filepath.ToSlash(filepath.Clean(path)), "/")
	for _, dir := range dirs {
		if dir == "" || firstName == "." || firstName == ".." && dir != f.settings.Project {
			continue
		}
		candidates = append(candidates, filepath.Join(dir, path))
		startsWithDirName := pathmatch.FoldTypographyAndCase(firstName) == pathmatch.FoldTypographyAndCase(filepath.Base(dir))
		if startsWithDirName && slices.Contains(f.settings.AllowRead, dir) {
			candidates = append(candidates, filepath.Join(filepath.Dir(dir), path))
		}
	}
	return candidates
}

func (f *Files) isMissingOrUnreadable(path string) bool {
	return !safefs.Exists(path) || !f.isReadable(path)
}

// findSimilarPaths returns the readable files that match one of the absolute paths in candidates after folding.
func (f *Files) findSimilarPaths(matcher *pathmatch.Matcher, candidates []string) (matches []string) {
	for _, path := range candidates {
		// The unresolved path is checked first, because a symlink can be hidden by its own path.
		if f.rule.CheckPath(filepath.Dir(path), true) != nil {
			continue
		}
		resolved := safefs.ResolveSymlinks(path)
		for _, root := range f.readable.Roots {
			matches = append(matches, matcher.FindPathsInRoot(root, resolved)...)
		}
	}
	return slices.DeleteFunc(matches, f.isMissingOrUnreadable)
}

// removeAliases removes each element of paths that resolves to the same file as an earlier element.
func removeAliases(paths []string) []string {
	isSeen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		resolved := safefs.ResolveSymlinks(path)
		isAlias := isSeen[resolved]
		isSeen[resolved] = true
		return isAlias
	})
}

// FindProjectFile returns the absolute path of the readable project file that the relative path input names exactly.
// It returns "" if there is no such file, or if input also exists in the workspace.
func (f *Files) FindProjectFile(input string) string {
	path := filepath.Join(f.settings.Project, input)
	if f.settings.Project == "" || !filepath.IsLocal(input) || safefs.Exists(filepath.Join(f.settings.Workspace, input)) {
		return ""
	}
	if f.isMissingOrUnreadable(path) {
		return ""
	}
	return path
}

// FindWritePath resolves input, a path from a model, like [Files.ResolveWritePath]. It also matches existing directories whose
// names differ only in confusable characters, but it does not change the base name. It never returns an existing file that
// input does not name exactly.
func (f *Files) FindWritePath(input string) (string, error) {
	target, err := f.ResolveWritePath(input)
	if len(input) > safefs.MaxPathLength || err == nil && safefs.Exists(target) {
		return target, err
	}
	path := config.ExpandHome(pathmatch.UnwrapPath(input), f.settings.Home)
	if err := cmp.Or(checkNotRemoteURL(path), f.CheckPathSyntax(path)); err != nil {
		return "", err
	}
	target, err = f.ResolveWritePath(path)
	if err == nil {
		path = target
	}
	if !filepath.IsAbs(path) || err == nil && safefs.Exists(filepath.Dir(path)) {
		return target, err
	}
	matchedPath, matchErr := f.matchParentDirs(filepath.Clean(path))
	if matchErr != nil || matchedPath == "" || matchedPath == filepath.Clean(path) {
		return target, cmp.Or(matchErr, err)
	}
	info, statErr := os.Lstat(matchedPath)
	if statErr == nil && !info.IsDir() && f.isReadable(matchedPath) {
		return "", fmt.Errorf("the path does not exist, but %s does; pass that exact path to replace the file, or choose another name",
			text.FormatPath(matchedPath))
	}
	if statErr == nil && !info.IsDir() { // The file is hidden, so it must not be replaced or included in an error message.
		return target, err
	}
	return f.ResolveWritePath(matchedPath)
}

// matchParentDirs returns path, which must be absolute, with its longest prefix that matches a writable directory replaced by that
// directory. It returns "" if no prefix matches.
func (f *Files) matchParentDirs(path string) (string, error) {
	matcher := &pathmatch.Matcher{ReadDir: f.ReadDir, Fold: pathmatch.FoldTypography}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		var matches []string
		for _, root := range f.listWritableRoots() {
			if root != "" {
				matches = append(matches, matcher.FindPathsInRoot(root, dir)...)
			}
		}
		match, err := pathmatch.SelectSingleMatch(dir, removeAliases(matches))
		err = cmp.Or(matcher.Err(), err)
		if err != nil {
			return "", err
		}
		if match != "" {
			return filepath.Join(match, safefs.TrimDirPrefix(dir, path)), nil
		}
	}
	return "", nil
}
