package withhold

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/dirtree"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
)

// These labels mark the directory entries that a search reports or checks. They depend only on an entry's path and type, and on the
// rule. A check that reads a file is repeated in each search, because a write through a hard link or a memory mapping has no event.
const (
	labelHiddenByName = 1 << iota
	labelGitEntry     // the entry named .git, of any file type
	labelSymlink
	labelContent   // a file or symlink that may be hidden by content or by the catalog
	labelDeniedDir // a directory that is hidden regardless of its entries
	labelDirCheck  // a directory that is hidden if it has no SKILL.md, or an entry that may cause its directory to be hidden
	labelLongPath  // an entry whose path exceeds the system's limit
)

// gitHeadFileName is the name of a file that every git directory contains.
const gitHeadFileName = "HEAD"

// newQuery returns the query that labels the entries below root, without descending into the directories in skipped.
func (r *Rule) newQuery(root string, skipped map[string]bool) dirtree.Query {
	var skippedInRoot []string
	for dir := range skipped {
		if skipped[dir] && safefs.IsWithinDir(root, dir) {
			skippedInRoot = append(skippedInRoot, dir)
		}
	}
	slices.Sort(skippedInRoot)
	unapproved := r.WithApproval("") // All approvals share the cached labels.
	return dirtree.Query{
		Root:     root,
		Key:      fmt.Sprintf("hidden %s %q", r.getSettingsHash(), skippedInRoot),
		Revision: r.revision,
		NewClassifier: func(dir string) dirtree.Classifier {
			prefix := strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
			return func(name string, fileType fs.FileMode) dirtree.Class {
				path := prefix + name // filepath.Join would clean the path again for each entry.
				return unapproved.classifyEntry(path, fileType, fileType.IsDir() && skipped[path])
			}
		},
	}
}

// classifyEntry returns the class of the directory entry at path.
func (r *Rule) classifyEntry(path string, fileType fs.FileMode, isSkipped bool) (class dirtree.Class) {
	name := filepath.Base(path)
	switch {
	case len(path) >= safefs.MaxPathLength:
		class.Labels = labelLongPath
	case name == ".git":
		class.Labels = labelGitEntry
	case fileType&fs.ModeSymlink != 0:
		class.Labels = labelSymlink | r.labelFile(path)
	case r.checkName(path, fileType.IsDir()) != nil:
		class.Labels = labelHiddenByName
	case !fileType.IsDir():
		class.IsRecorded = catalog.MayBeCandidate(name) // Another catalog may need a label for it.
		class.Labels = r.labelFile(path)
	case !isSkipped:
		class.Labels = r.labelDir(path)
		class.IsScanned = class.Labels != labelDeniedDir
	}
	isMainFile := strings.EqualFold(name, skill.MainFile)
	class.IsRecorded = class.IsRecorded || isMainFile
	if name == gitHeadFileName || isMainFile && r.hasSkillRules() && r.snapshot.FindByDir(filepath.Dir(path)) == nil {
		class.Labels |= labelDirCheck
	}
	return class
}

// labelFile returns labelContent if checkFile can return an error for path, and otherwise 0.
func (r *Rule) labelFile(path string) uint8 {
	name := filepath.Base(path)
	if name == gitmodulesName || safefs.HasKeyExtension(name) {
		return labelContent
	}
	if !r.hasSkillRules() || !catalog.MayBeCandidate(name) {
		return 0
	}
	if r.hasNameRules() && catalog.MayBeInCommandsDir(path) || r.findCandidate(path) != nil {
		return labelContent
	}
	if _, err := r.checkSkillFile(path); err != nil { // This reads no file, because path is not a candidate.
		return labelContent
	}
	return 0
}

// labelDir returns the label of the directory at path, whose name is not hidden.
func (r *Rule) labelDir(path string) uint8 {
	dependsOnMainFile := false
	_, err := r.checkSkillDir(path, func() string {
		dependsOnMainFile = true
		return ""
	})
	switch {
	case err == nil:
		return 0
	case dependsOnMainFile:
		return labelDirCheck
	}
	return labelDeniedDir
}
