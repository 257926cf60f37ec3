package scan

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/plugin"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// maxDepth is the maximum directory depth, which bounds the scan of a large source such as /.
const maxDepth = 16

func containsEntry(children []dirEntry, name string) bool {
	return slices.ContainsFunc(children, func(child dirEntry) bool { return child.name == name })
}

// scanDir scans target, which must be a directory.
func (s *Scanner) scanDir(target Target) (result Result) {
	if target.Parent.depth > maxDepth {
		cause := fmt.Sprintf("the directory is over %d levels deep", maxDepth)
		result.reportSkipped(target.Name, target.Path, newFixableError(cause, "name it as a separate source"))
		return result
	}
	if o := omission.ClassifyUnsearchedName(target.Name); o != nil && !target.isSourceRoot() {
		return newUnsearchedResult(target, o)
	}
	children, info, err := s.listDir(target.Path)
	switch {
	case err == nil:
		result = s.scanDirEntries(target, children)
		result.WatchTargets = append(result.WatchTargets, watch.NewDirTarget(target.Path, info))
		result.DirID = safefs.GetVersion(info).ID
		return result
	case target.isSourceRoot():
		result = s.NewSourceFailure(err)
	default:
		result.reportSkipped(target.Name, target.Path, fmt.Errorf("the directory cannot be read: %w", err))
	}
	result.watchPath(target.Path)
	return result
}

// newUnsearchedResult returns the result for the directory target, which is not searched because of the omission o. The diagnostic
// satisfies [diagnostic.Diagnostic.IsUnsearchedDir].
func newUnsearchedResult(target Target, o *omission.Omission) Result {
	return Result{Diagnostics: []diagnostic.Diagnostic{{Kind: o.Kind, Path: target.Path, Cause: o.Cause, Fix: o.Fix}}}
}

// scanDirEntries computes the context of the directory target, reads its skill, and selects the elements of children to scan next.
func (s *Scanner) scanDirEntries(target Target, children []dirEntry) (result Result) {
	dir := dirContextPool.Get().(*DirContext)
	*dir = newDirContext(target)
	var manifestTargets []*watch.Target
	var manifestErrors []text.FileError
	if s.Source.Plugin == nil && containsEntry(children, plugin.ManifestDir) {
		var manifests watch.Inputs
		manifestErrors = s.loadPlugins(dir, target.Parent.plugins, &manifests)
		manifestTargets = manifests.Targets
	}
	mainFile := findMainFile(children)
	if mainFile == nil && !target.isSourceRoot() {
		if o := omission.ClassifyEnvironment(target.Name, func(name string) bool { return containsEntry(children, name) }); o != nil {
			return newUnsearchedResult(target, o)
		}
	}

	if !dir.isCommandsDir && isCommandsRoot(target, dir.plugins) {
		dir.isCommandsDir = true
		dir.omission = cmp.Or(dir.omission, classifyDocs(target))
	}
	// In a commands directory, a file such as skill.md is the command /skill.
	if dir.isCommandsDir && mainFile != nil && mainFile.name != skill.MainFile {
		mainFile = nil
	}
	// A skills directory allows flat skills even if it contains a SKILL.md, so that a misplaced SKILL.md does
	// not hide the other skills.
	isPlainSourceRoot := target.isSourceRoot() && s.Source.Plugin == nil && mainFile == nil
	dir.allowsFlatSkills = !dir.isInSkill && (isPlainSourceRoot || layout.IsSkillsDirName(target.Name))
	if mainFile != nil {
		// The skill also belongs to the plugins that its own directory defines.
		skillTarget := target
		if dir.plugins != nil || target.Parent.plugins != nil {
			skillTarget.Parent = new(*target.Parent)
			skillTarget.Parent.plugins = dir.plugins
		}
		result = s.readMainFile(skillTarget, children, mainFile)
		result.applyOpenAIPolicy(children)
		dir.mainFileName = mainFile.name
		dir.isInSkill = !dir.allowsFlatSkills
		dir.isCommandsDir = false
		dir.commandPrefix = ""
	}
	result.WatchTargets = append(result.WatchTargets, manifestTargets...)
	result.Diagnostics = append(result.Diagnostics, diagnostic.ConvertErrors(manifestErrors)...)
	for _, err := range manifestErrors {
		result.recordTransientError(err.Path, err)
	}
	classifyDir(target, dir, &result)
	s.readInlineCommands(dir, &result)
	result.omission = dir.omission

	if mainFile == nil {
		result.Children = make([]Target, 0, len(children))
	}
	for _, child := range children {
		if childTarget, isSelected := s.SelectChild(dir, child.name, child.fileType); isSelected {
			result.Children = append(result.Children, childTarget)
		}
	}
	// Most skills have no children to scan. Their DirContext is not stored, because any change triggers a
	// rescan of the skill's directory.
	if result.Children == nil {
		dirContextPool.Put(dir)
	} else {
		result.Dir = dir
	}
	return result
}

// dirContextPool contains the contexts that no result references.
var dirContextPool = sync.Pool{New: func() any { return new(DirContext) }}

// newDirContext returns the DirContext of the directory target, with only the fields that do not depend on its entries initialized.
func newDirContext(target Target) DirContext {
	dir := *target.Parent
	dir.path = target.Path
	dir.logicalPath = target.getLogicalPath()
	dir.name = target.Name
	dir.mainFileName = ""
	dir.originalPath = ""
	dir.depth++
	dir.isBelowSkillsDir = dir.isBelowSkillsDir || layout.IsSkillsDirName(target.Name)
	if !target.isSourceRoot() {
		dir.relativePath = path.Join(dir.relativePath, target.Name)
		if dir.isCommandsDir {
			dir.commandPrefix += layout.SlugifyName(target.Name) + ":"
		}
	}
	if len(dir.plugins) > 1 {
		dir.plugins = slices.DeleteFunc(slices.Clone(dir.plugins), func(p plugin.Plugin) bool {
			return !safefs.IsWithinDir(p.Root, dir.logicalPath) && !safefs.IsWithinDir(dir.logicalPath, p.Root)
		})
	}
	return dir
}

// findMainFile returns the element of children called SKILL.md, or else the first file with that name in another letter case, or nil.
func findMainFile(children []dirEntry) (mainFile *dirEntry) {
	for i, child := range children {
		if child.name == skill.MainFile {
			return &children[i]
		}
		if mainFile == nil && layout.IsMainFile(child.name) && !child.fileType.IsDir() {
			mainFile = &children[i]
		}
	}
	return mainFile
}

// isCommandsRoot reports whether the directory target is the root of a tree of commands. The manifest of a plugin
// overrides the default directory "commands". Inside a skill, a directory with that name contains reference files.
func isCommandsRoot(target Target, plugins []plugin.Plugin) bool {
	logicalPath := target.getLogicalPath()
	isInPluginRoot := false
	for _, p := range plugins {
		if slices.Contains(p.Commands, logicalPath) {
			return true
		}
		isInPluginRoot = isInPluginRoot || p.Root == target.Parent.logicalPath
	}
	return target.Name == "commands" && !isInPluginRoot && (!target.Parent.isInSkill || target.Parent.name == ".claude")
}

// SelectChild returns the target for the entry called name in dir, and reports whether that entry must be scanned.
func (s *Scanner) SelectChild(dir *DirContext, name string, fileType fs.FileMode) (Target, bool) {
	isFile := !fileType.IsDir() && fileType != fs.ModeSymlink
	// An unsearched directory is selected, so that the scan records it.
	isSkipped := layout.IsSkippedName(name) && (!fileType.IsDir() || omission.ClassifyUnsearchedName(name) == nil)
	isSkillResource := isFile && dir.isInSkill && !dir.isCommandsDir && dir.plugins == nil && !layout.IsMainFile(name)
	if name == dir.mainFileName || isSkipped || isSkillResource {
		return Target{}, false
	}
	child := Target{filepath.Join(dir.path, name), name, fileType, dir}
	installed := s.Source.Plugin
	isUndeclared := installed != nil && !installed.Declares(child.getLogicalPath()) && !installed.DeclaresBelow(child.getLogicalPath())
	if child.Path == s.workspace || isUndeclared {
		return Target{}, false
	}
	return child, !isFile || getFileRole(child) != roleNone
}
