package scan

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/entry"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/plugin"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// errMissingHeader is the error for a Markdown file that is not served as a flat skill because it declares
// neither a name nor a description.
var errMissingHeader = newFixableError(
	"the file has no name or description in its frontmatter, so it is treated as a document", "add one to make it a skill")

// candidateFile is a Markdown file that may be a skill.
type candidateFile struct {
	skill       skill.Skill // skill contains the location of the file. Its header is empty.
	logicalPath string
	openFile    func(path string) (*safefs.File, error)
	isCommand   bool
	// needsHeader is set if only the frontmatter distinguishes a skill from a document.
	needsHeader bool
}

// readMainFile reads the skill of the directory target from mainFile, which is one of children and can be a symlink.
func (s *Scanner) readMainFile(target Target, children []dirEntry, mainFile *dirEntry) (result Result) {
	path := filepath.Join(target.Path, mainFile.name)
	logicalPath := path
	if logicalDir := target.getLogicalPath(); logicalDir != target.Path {
		logicalPath = filepath.Join(logicalDir, mainFile.name)
	}
	if mainFile.fileType != fs.ModeSymlink {
		result = s.readDirSkill(target, target.Path, path, logicalPath)
		if slices.ContainsFunc(children, isToolFile) {
			result.readTools(children)
		}
		return result
	}
	watchTarget := watch.NewPathTarget(path)
	resolvedPath, err := s.resolveSymlink(path, target.Parent)
	if err == nil && !layout.IsMarkdown(resolvedPath) {
		err = errSymlinkNotMarkdown
	}
	if err != nil {
		result.reportSkipped(target.Name, path, err)
	} else {
		// If the directory contains only the symlink, the skill's other files are in the directory of the symlink's target.
		dir := target.Path
		isOtherFile := func(child dirEntry) bool {
			return child.name != mainFile.name && !strings.HasPrefix(child.name, ".")
		}
		if layout.IsMainFile(filepath.Base(resolvedPath)) && !slices.ContainsFunc(children, isOtherFile) {
			dir = filepath.Dir(resolvedPath)
		}
		result = s.readDirSkill(target, dir, resolvedPath, logicalPath)
	}
	result.WatchTargets = []*watch.Target{watchTarget}
	result.readTools(children)
	return result
}

// readDirSkill reads the skill whose base directory is dir and whose Markdown file is at the resolved path. If dir would expose
// unrelated files, the skill is returned as a flat skill that can read only its Markdown file.
func (s *Scanner) readDirSkill(target Target, dir, path, logicalPath string) Result {
	scope := target.Parent.scope
	if safefs.IsHomeOrAncestor(scope.Roots[0], s.home) {
		scope = s.newScope(dir)
	}
	// The file is outside the scope if a user's symlink resolves to a path outside it.
	if !scope.ContainsPath(path) {
		extraRoot := path
		fileDir := filepath.Dir(path)
		if layout.IsMainFile(filepath.Base(path)) && !safefs.IsHomeOrAncestor(fileDir, s.home) && !isGeneralPurposeDir(fileDir) {
			extraRoot = fileDir
		}
		scope = s.newScope(scope.Roots[0], extraRoot)
	}
	location := skill.Skill{FS: scope, Dir: dir, Path: path}
	if safefs.IsHomeOrAncestor(dir, s.home) || dir != target.Path && isGeneralPurposeDir(dir) {
		location.FS = s.newScope(path)
		location.Flat = true
	}
	return s.readSkill(target, candidateFile{skill: location, logicalPath: logicalPath, openFile: safefs.OpenFile})
}

var generalPurposeDirs = []string{"downloads", "desktop", "documents", "tmp", "temp", "ダウンロード", "デスクトップ", "ドキュメント"}

// isGeneralPurposeDir reports whether dir is a directory such as Downloads, whose other files are unrelated to a SKILL.md in it.
func isGeneralPurposeDir(dir string) bool {
	return slices.Contains(generalPurposeDirs, strings.ToLower(filepath.Base(dir)))
}

// readFlatSkill reads target as a flat skill or a command. dir is the resolved directory that contains target.
func (s *Scanner) readFlatSkill(target Target, dir string) (result Result) {
	name := layout.TrimExtension(target.Name)
	path := target.Path
	if !target.Type.IsRegular() {
		path = safefs.ResolveSymlinks(path)
	}
	if !layout.IsMarkdown(path) {
		result.reportSkipped(name, target.Path, errSymlinkNotMarkdown)
		return result
	}
	file := candidateFile{
		skill:       skill.Skill{FS: s.newScope(s.listFlatSkillRoots(target, dir, path)...), Dir: dir, Path: path, Flat: true},
		logicalPath: target.getLogicalPath(),
		openFile:    safefs.OpenFile,
		isCommand:   getFileRole(target) == roleCommand,
	}
	if file.isCommand {
		file.needsHeader = layout.IsUpperCaseName(target.Name) && getProjectDocumentNamePattern().MatchString(target.Name) && !target.isDeclared()
	} else {
		isInConfiguredSkillsDir := target.Parent.depth == 1 && s.Source.Label == "" && layout.IsSkillsDirName(target.Parent.name)
		file.needsHeader = !target.isSourceRoot() && !isInConfiguredSkillsDir
	}
	result = s.readSkill(Target{target.Path, name, target.Type, target.Parent}, file)
	classifyFile(target, &result)
	return result
}

// listFlatSkillRoots returns the paths that the flat skill target can read: its resolved file at path, and either the root of its
// plugin or the shared directories that are siblings of the skills directory dir.
func (s *Scanner) listFlatSkillRoots(target Target, dir, path string) []string {
	owner := plugin.FindOwner(target.Parent.plugins, target.getLogicalPath())
	if owner != nil && !safefs.IsHomeOrAncestor(owner.ResolvedRoot, s.home) {
		return []string{path, owner.ResolvedRoot}
	}
	roots := []string{path}
	parentDir := filepath.Dir(dir)
	if !layout.IsSkillsDirName(filepath.Base(dir)) || safefs.IsHomeOrAncestor(parentDir, s.home) || dir == s.Source.SymlinkBoundary {
		return roots
	}
	for _, name := range skill.SharedDirs {
		sharedDir := filepath.Join(parentDir, name)
		// A missing directory is included, because it can be created after the scan.
		if info, err := os.Lstat(sharedDir); err != nil || info.IsDir() {
			roots = append(roots, sharedDir)
		}
	}
	return roots
}

// readSkill parses file, which the scan found at target, and returns its entry or a diagnostic that explains why it is skipped.
func (s *Scanner) readSkill(target Target, file candidateFile) (result Result) {
	path := file.skill.Path
	parsed, info, err := s.parseFileWithCache(path, file.openFile)
	if info != nil {
		// The capacity of 2 reserves an element for the watch target of the skill's directory.
		result.WatchTargets = append(make([]*watch.Target, 0, 2), watch.NewFileTarget(path, info))
	} else {
		result.watchPath(path)
	}
	if err == nil && file.needsHeader && !parsed.hasDescription && parsed.header.DeclaredName == "" {
		err = errMissingHeader
	}
	if err == nil && safefs.IsSecretPath(path) {
		err = safefs.ErrSecret
	}
	if err != nil {
		result.reportSkipped(target.Name, path, err)
		result.Diagnostics[0].IsMissingHeader = errors.Is(err, errMissingHeader)
		return result
	}

	e := entry.New(file.skill, s.Source, parsed.hash)
	e.Header = parsed.header
	e.IsCommand = file.isCommand
	e.ParentDir = target.Parent.relativePath
	e.PathName = target.Name
	if file.logicalPath != path {
		e.SymlinkPath = file.logicalPath
	}
	e.AssignName(target.Parent.commandPrefix, file.logicalPath, target.Parent.plugins)
	e.LoadingClient = s.findLoadingClient(e, target, file.logicalPath, parsed.hasDescription)
	e.Description = cmp.Or(e.Description, "The "+e.GetTitle()+" skill.")
	e.IsInternal = parsed.isInternal
	for _, repair := range parsed.repairs {
		fileErr := text.FileError{Path: path, LineError: repair}
		result.Diagnostics = append(result.Diagnostics, diagnostic.New(diagnostic.Repaired, e.Base, fileErr))
	}
	result.Entries = []*entry.Entry{e}
	return result
}

// parsedFile contains the data from a skill's Markdown file that the scan uses. It excludes the body, whose buffer is reused.
type parsedFile struct {
	header         skill.Header
	hasDescription bool
	isInternal     bool
	repairs        []text.LineError
	hash           uint64
}

var bufferPool = sync.Pool{New: func() any { return new([]byte) }}

// parseFile opens path with openFile and parses it as a skill. info is nil if the file could not be opened.
func parseFile(path string, openFile func(string) (*safefs.File, error)) (parsed parsedFile, info fs.FileInfo, err error) {
	file, err := openFile(path)
	if err != nil {
		return parsed, nil, err
	}
	buffer := bufferPool.Get().(*[]byte)
	defer bufferPool.Put(buffer)
	*buffer, err = file.ReadAll(*buffer, skill.MaxFileSize)
	if err != nil {
		return parsed, file.Info, err
	}
	doc, err := skill.Parse(*buffer)
	if err != nil {
		return parsed, file.Info, err
	}
	isInternal := doc.Metadata["internal"] == true || doc.Metadata["internal"] == "true"
	return parsedFile{doc.Header, doc.HasDescription, isInternal, doc.Repairs, xxhash.Sum64(*buffer)}, file.Info, nil
}
