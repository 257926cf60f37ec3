// Package scan reads one path of a source at a time, and returns the skills at that path and the paths to scan next.
// The caller traverses the tree and stores the results. Start at [Scanner.Scan].
package scan

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"

	"skillmcp/internal/cache"
	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/discovery"
	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/plugin"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// Scanner scans the paths of one source. It is safe for concurrent use, and the result for one target does not depend on other results.
type Scanner struct {
	Source *discovery.Source
	// HeaderCache contains the results of the previous process. If it is nil, nothing is cached.
	HeaderCache *cache.Table

	workspace string // workspace is excluded from any source that contains it.
	home      string // No skill's scope may be home or one of its ancestors.
	filter    entry.Filter
	replaced  entry.Filter
	omitted   entry.Filter
}

// New returns a scanner for source. workspace and home are resolved paths, and may be empty.
func New(source *discovery.Source, workspace, home string) *Scanner {
	return &Scanner{
		Source: source, workspace: workspace, home: home,
		filter: entry.NewFilter(source.SelectedNames...), replaced: entry.NewFilter(source.ReplacedNames...),
		omitted: entry.NewFilter(source.OmittedNames...),
	}
}

// Scan reads target, and returns its skills, its diagnostics and the paths to scan next. It does not read the children of a
// directory or follow a symlink to a directory.
func (s *Scanner) Scan(target Target) (result Result) {
	switch {
	case target.Parent == nil:
		result = s.scanSource()
	case target.Type.IsDir():
		result = s.scanDir(target)
	case target.Type == fs.ModeSymlink:
		result = s.scanSymlink(target)
	default:
		result = s.scanFile(target)
	}
	if target.Parent != nil {
		result.applyOmission(cmp.Or(target.Parent.omission, result.omission))
	}
	s.applySelection(&result)
	return result
}

// newScope returns a scope for roots that excludes the workspace.
func (s *Scanner) newScope(roots ...string) *safefs.Scope {
	return &safefs.Scope{Roots: roots, ExcludedDir: s.workspace}
}

// scanSource scans the path of the source itself.
func (s *Scanner) scanSource() Result {
	if s.Source.Embedded != nil {
		return s.scanEmbeddedSource()
	}
	// The watch target is created before the read, so that a change during the read is detected.
	watchTarget := watch.NewPathTarget(s.Source.Path)
	result := s.openSource()
	result.WatchTargets = append(result.WatchTargets, watchTarget)
	return result
}

// openSource returns the directory of a source on disk as [Result.LinkedDir], or the skill of a source that is one file.
func (s *Scanner) openSource() (result Result) {
	source := s.Source
	isConfiguredPath := source.Label == ""
	if _, err := os.Lstat(source.Path); safefs.IsNotExist(err) && !isConfiguredPath && source.Plugin == nil {
		return result
	}
	parent := &DirContext{logicalPath: filepath.Dir(source.Path), isCommandsDir: source.IsCommandsDir, omission: source.Omission}
	if source.Plugin != nil {
		parent.plugins = []plugin.Plugin{*source.Plugin}
	}
	info, err := os.Stat(source.Path)
	if err == nil && !isConfiguredPath {
		_, err = s.resolveSymlink(source.Path, parent)
	}
	root := Target{Path: safefs.ResolveSymlinks(source.Path), Name: filepath.Base(source.Path), Parent: parent}
	switch {
	case err != nil:
		return s.NewSourceFailure(safefs.UnwrapPathError(err))
	case info.IsDir():
		root.Type = fs.ModeDir
		parent.scope = s.newScope(root.Path)
		return Result{LinkedDir: &root}
	case !isConfiguredPath:
		// The path of a client's skills directory is an unrelated file, which is ignored.
		return result
	case !layout.IsMarkdown(root.Name):
		return s.NewSourceFailure(newFixableError("a source must be a directory or a Markdown file", "unpack an archive first"))
	case !layout.IsMainFile(root.Name):
		result = s.readFlatSkill(root, safefs.ResolveSymlinks(parent.logicalPath))
		result.WatchTargets = nil
		return result
	}
	// The source is a SKILL.md, so the skill is the directory that contains it.
	dir := safefs.ResolveSymlinks(parent.logicalPath)
	root.Name = filepath.Base(dir)
	parent.logicalPath = filepath.Dir(parent.logicalPath)
	parent.scope = s.newScope(dir)
	result = s.readDirSkill(root, dir, root.Path, source.Path)
	result.WatchTargets = nil
	result.readTools(nil)
	result.applyOpenAIPolicy(nil)
	return result
}

// scanEmbeddedSource reads all skills of a source that is embedded in the binary.
func (s *Scanner) scanEmbeddedSource() (result Result) {
	files := safefs.EmbeddedFS{Files: s.Source.Embedded}
	dirs, err := files.ReadDir(".")
	if err != nil {
		return s.NewSourceFailure(err)
	}
	for _, dir := range dirs {
		path := filepath.Join(dir.Path, skill.MainFile)
		file := candidateFile{skill: skill.Skill{FS: files, Dir: dir.Path, Path: path}, logicalPath: path, openFile: files.Open}
		skillResult := s.readSkill(Target{Name: dir.Name, Parent: &DirContext{}}, file)
		skillResult.readTools(nil)
		result.addSkills(skillResult)
	}
	return result
}

// NewSourceFailure returns a result that reports err for the whole source.
// The diagnostic has the kind Unreachable only if the user configured the source's path.
func (s *Scanner) NewSourceFailure(err error) (result Result) {
	result.reportSkipped(filepath.Base(s.Source.Path), s.Source.Path, err)
	if s.Source.Label == "" {
		result.Diagnostics[0].Kind = diagnostic.Unreachable
	}
	return result
}

// NewTransientFailure returns a result that contains no skills and a diagnostic that scanning target failed
// with the transient error cause.
func (s *Scanner) NewTransientFailure(target Target, cause text.FileError) (result Result) {
	err := newFixableError("the scan failed with a transient error: "+cause.FormatMessage(), "try again")
	if target.Parent == nil || target.isSourceRoot() {
		result = s.NewSourceFailure(err)
	} else {
		result.reportSkipped(target.Name, cause.Path, err)
	}
	result.watchPath(cause.Path)
	return result
}
