package scan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

var errSymlinkNotMarkdown = errors.New("the symlink does not resolve to a Markdown file")

// scanSymlink scans target, which must be a symlink. It skips a symlink into the workspace, and a symlink from a skill to a directory.
func (s *Scanner) scanSymlink(target Target) (result Result) {
	watchTarget := watch.NewPathTarget(target.Path)
	resolvedPath, err := s.resolveSymlink(target.Path, target.Parent)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(resolvedPath)
	}
	switch {
	case err != nil:
		result.reportSkipped(strings.TrimSuffix(target.Name, ".md"), target.Path, safefs.UnwrapPathError(err))
	case safefs.IsWithinDir(s.workspace, resolvedPath) && !safefs.IsWithinDir(s.workspace, target.Path):
	case !info.IsDir():
		result = s.scanFile(target)
	case !target.Parent.isInSkill:
		parent := *target.Parent
		parent.symlinks = append(slices.Clip(parent.symlinks), target.Path)
		if !parent.scope.ContainsPath(resolvedPath) {
			parent.scope = s.newScope(resolvedPath)
		}
		result.LinkedDir = &Target{resolvedPath, target.Name, fs.ModeDir, &parent}
	}
	result.WatchTargets = []*watch.Target{watchTarget}
	return result
}

// resolveSymlink returns the resolved path of the symlink at path, which is in dir, or an error if the scan must not follow it.
func (s *Scanner) resolveSymlink(path string, dir *DirContext) (string, error) {
	resolvedPath, err := filepath.EvalSymlinks(path)
	resolvedPath = safefs.RestoreSpelling(resolvedPath)
	formsCycle := func(symlink string) bool { return symlink != resolvedPath && safefs.IsWithinDir(resolvedPath, symlink) }
	isOutsideBoundary := s.Source.SymlinkBoundary != "" && !safefs.IsWithinDir(s.Source.SymlinkBoundary, resolvedPath)
	switch {
	case errclass.IsTransient(err):
		return "", err
	case errors.Is(err, fs.ErrNotExist):
		missingPath, _ := os.Readlink(path)
		return "", fmt.Errorf("the symlink is dangling: %s does not exist", missingPath)
	case errors.Is(err, fs.ErrPermission):
		return "", errors.New("the symlink points to a directory that cannot be read")
	case err != nil, formsCycle(path), slices.ContainsFunc(dir.symlinks, formsCycle):
		return "", errors.New("the symlink is part of a cycle")
	case safefs.IsSecretPath(resolvedPath):
		return "", safefs.ErrSecret
	case dir.isInSkill && !dir.scope.ContainsPath(resolvedPath):
		return "", errors.New("the symlink is inside a skill and resolves outside its source")
	case isOutsideBoundary && s.Source.IsUntrusted:
		return "", newFixableError("the symlink resolves outside the project", "if you created it, run skillmcp trust")
	case isOutsideBoundary && s.Source.ProjectDir != "":
		return "", newFixableError("the symlink resolves outside a project that the model can write", "serve its target with --skills")
	case isOutsideBoundary:
		return "", errors.New("the symlink resolves outside the plugin")
	}
	return resolvedPath, nil
}
