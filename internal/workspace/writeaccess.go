package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
)

// prepareWritableDirs grants write access to the workspace and the --allow-write directories, which it creates, and to the elements
// of extraDirs that exist. It returns an error if the workspace or one of extraDirs is reserved or hidden.
func (a *ProcessAccess) prepareWritableDirs(f *Files, extraDirs []string) error {
	if _, err := f.ResolveWritePath(f.settings.Workspace); err != nil {
		return fmt.Errorf("cannot write to the workspace: %w", err)
	}
	root, err := f.openWorkspace()
	if err != nil {
		return err
	}
	_ = root.Close()
	existingDirs := slices.DeleteFunc(slices.Clone(extraDirs), func(dir string) bool { return !safefs.Exists(dir) })
	for _, dir := range f.settings.AllowWrite {
		// A directory that the file tools cannot write, such as a skill source, stays read-only.
		if _, err := f.ResolveWritePath(dir); err == nil && os.MkdirAll(dir, 0o777) == nil {
			existingDirs = append(existingDirs, dir)
		}
	}
	a.WritePaths = safefs.ListOutermostPaths(append(existingDirs, f.settings.Workspace))
	a.OutputDir = f.settings.Workspace
	reserved := f.listReservedPaths()
	if settingsDir, err := f.settings.GetConfigDir(); err == nil {
		reserved = append(reserved, safefs.ResolveSymlinks(settingsDir))
	}
	for _, path := range reserved {
		if safefs.IsWithinAnyDir(a.WritePaths, path) {
			a.reservedPaths[path] = true
		}
	}
	for _, dir := range a.WritePaths {
		if a.reservedPaths[dir] || safefs.IsWithinDir(f.settings.GetStoreDir(), dir) {
			return fmt.Errorf("%s contains skills or settings and is read-only; the user can grant another directory", dir)
		}
		if err := a.rule.CheckPath(dir, true); err != nil {
			return fmt.Errorf("cannot write to %s: %w", dir, err)
		}
	}
	if path := filepath.Join(f.settings.Workspace, gitignoreName); isIgnoreAllFile(path) {
		a.gitignorePath = path
	}
	a.pinConfiguredDirs(f.settings)
	return a.protectIndirectConfig(f)
}

// protectIndirectConfig protects the configuration files in the writable directories that have no protected name: the targets of
// protected symlinks, and the settings files that an environment variable selects.
func (a *ProcessAccess) protectIndirectConfig(f *Files) error {
	var paths []string
	for _, dir := range a.WritePaths {
		symlinks, err := f.listProtectedSymlinks(dir)
		if err != nil {
			return err
		}
		for _, symlink := range symlinks {
			if symlink.protectsTree {
				paths = append(append(paths, symlink.target), safefs.ListTraversedSymlinks(symlink.path)...)
			}
		}
	}
	if len(f.settings.AllowWrite) > 0 {
		for _, path := range f.settings.InputPaths {
			paths = append(paths, resolveDanglingSymlinks(path))
		}
	}
	for _, path := range paths {
		switch {
		case !safefs.IsWithinAnyDir(a.WritePaths, path) || safefs.IsWithinDir(path, f.settings.Workspace):
		case safefs.Exists(path):
			a.ReadOnlyPaths = append(a.ReadOnlyPaths, path)
		default: // FinishRun renames the path if the run creates it.
			a.reservedPaths[path] = true
		}
	}
	return nil
}

// pinConfiguredDirs prevents the replacement of the directories that the settings name, where those are in a writable directory.
// Otherwise a run could replace one with a symlink, and thereby get access to the symlink's target.
func (a *ProcessAccess) pinConfiguredDirs(settings *config.Settings) {
	paths := settings.ListUserDirs()
	for _, grant := range settings.Grants {
		paths = slices.Concat(paths, grant.Read, grant.Write)
	}
	for _, path := range paths {
		switch {
		case !safefs.IsWithinAnyDir(a.WritePaths, filepath.Dir(path)):
		case safefs.Exists(path):
			a.PinnedPaths = append(a.PinnedPaths, path)
		default: // FinishRun renames the path if the run creates it.
			a.reservedPaths[path] = true
		}
	}
}
