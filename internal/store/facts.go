package store

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/parallel"
	"skillmcp/internal/review"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

// buildVersion returns the files of preview for package review. A file is part of the served skills if it is inside one, if one
// refers or links to it, or if it is a script in runnables that belongs to no other skill.
func (preview *sourcePreview) buildVersion(runnables []Runnable) review.Version {
	isServed := map[string]bool{} // by the path of a file or a directory
	for _, paths := range parallel.Map(preview.Entries, preview.listUsedPaths) {
		for _, name := range paths {
			isServed[name] = true
		}
	}
	isSkillDir := func(dir string) bool {
		_, exists := preview.files[path.Join(dir, skill.MainFile)]
		return exists
	}
	for _, runnable := range runnables {
		if runnable.Kind == "script" && !matchesPathOrParent(runnable.Detail, isSkillDir) {
			isServed[runnable.Detail] = true
		}
	}
	isInServedPath := func(name string) bool {
		return matchesPathOrParent(name, func(name string) bool { return isServed[name] })
	}
	for hasNewTarget := true; hasNewTarget; { // a linked directory can contain further symlinks
		hasNewTarget = false
		for name, file := range preview.files {
			if file.Kind == unpack.Symlink && isInServedPath(name) {
				target := path.Clean(preview.getRelativePath(safefs.ResolveSymlinks(filepath.Join(preview.dir, name))))
				hasNewTarget = hasNewTarget || !isServed[target]
				isServed[target] = true
			}
		}
	}
	version := review.Version{Dir: preview.dir, Files: map[string]review.File{}}
	for name, file := range preview.files {
		version.Files[name] = review.File{
			Hash: file.Hash, IsSymlink: file.Kind == unpack.Symlink, IsExecutable: file.Kind == unpack.Executable, IsOutside: !isInServedPath(name),
		}
	}
	return version
}

// matchesPathOrParent reports whether isMatch is true for the slash-separated path name or for one of its parents, including ".".
func matchesPathOrParent(name string, isMatch func(string) bool) bool {
	for ; name != path.Dir(name); name = path.Dir(name) {
		if isMatch(name) {
			return true
		}
	}
	return isMatch(name)
}

var getOuterPathPattern = text.NewLazyRegexp(`(?:\.\./|PLUGIN_ROOT\}?/)+([\pL\pN_][\pL\pN_./-]*)`)

// listUsedPaths returns the relative paths of the file or directory of entry, and of the outer files that its Markdown file can
// refer to through "../" or the root of its plugin.
func (preview *sourcePreview) listUsedPaths(entry *catalog.Entry) []string {
	dir := path.Clean(preview.getRelativePath(entry.Dir))
	manifestPath, _, _ := strings.Cut(preview.getRelativePath(entry.Path), ".json#") // a command can be defined in a manifest
	paths := []string{manifestPath, manifestPath + ".json"}
	if _, exists := preview.files[manifestPath]; !exists { // a parent directory is a symlink
		paths = append(paths, preview.getRelativePath(safefs.ResolveSymlinks(entry.Path)))
	}
	if !entry.Flat {
		paths = append(paths, dir)
	}
	data, _ := entry.ReadFile(skill.MainFile, skill.MaxFileSize) // lint reports the error
	for line := range bytes.Lines(data) {
		if !bytes.Contains(line, []byte("../")) && !bytes.Contains(line, []byte("PLUGIN_ROOT")) {
			continue
		}
		for _, match := range getOuterPathPattern().FindAllSubmatch(line, -1) {
			matchesPathOrParent(dir, func(parent string) bool {
				name := path.Join(parent, strings.TrimRight(string(match[1]), "."))
				_, exists := preview.files[name]
				if exists {
					paths = append(paths, name)
				}
				return exists
			})
		}
	}
	return paths
}

// VersionChange is a change of the metadata.version of a skill. From or To is empty if the skill has no version.
type VersionChange struct {
	Skill string `json:"skill"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// listVersionChanges returns the skills whose metadata.version differs between old and preview, sorted by name.
func (preview *sourcePreview) listVersionChanges(old *sourcePreview) (changes []VersionChange) {
	oldEntries := map[string]*catalog.Entry{}
	oldEntriesByPath := map[string]*catalog.Entry{} // several skills can have the same name
	for _, entry := range old.Entries {
		oldEntries[entry.GetPreferredName()] = entry
		oldEntriesByPath[old.getRelativePath(entry.Path)] = entry
	}
	for _, entry := range preview.Entries {
		oldEntry := cmp.Or(oldEntriesByPath[preview.getRelativePath(entry.Path)], oldEntries[entry.GetPreferredName()])
		if oldEntry == nil {
			continue
		}
		file := preview.files[preview.getRelativePath(entry.Path)]
		if file.Kind == unpack.Regular && file == old.files[old.getRelativePath(oldEntry.Path)] {
			continue
		}
		if from, to := readVersion(oldEntry), readVersion(entry); from != to {
			changes = append(changes, VersionChange{entry.GetPreferredName(), from, to})
		}
	}
	slices.SortFunc(changes, func(a, b VersionChange) int { return strings.Compare(a.Skill, b.Skill) })
	return changes
}

var getVersionPattern = text.NewLazyRegexp(`\bversion["']?: *([\d.]{1,20})`)

// readVersion returns the metadata.version of entry, or "" if it has none.
func readVersion(entry *catalog.Entry) string {
	document, err := entry.LoadDocument()
	if err != nil || document.Metadata["version"] == nil {
		return ""
	}
	if number, isNumber := document.Metadata["version"].(float64); isNumber { // YAML decodes an unquoted 1.10 as 1.1
		data, _ := entry.ReadFile(skill.MainFile, skill.MaxFileSize)
		for _, match := range getVersionPattern().FindAllSubmatch(data, -1) {
			if value, _ := strconv.ParseFloat(string(match[1]), 64); value == number {
				return string(match[1])
			}
		}
	}
	return text.Truncate(fmt.Sprint(document.Metadata["version"]), 100)
}
