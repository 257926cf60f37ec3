package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// listWritableRoots returns the directories that the file tools may modify. The workspace is the first.
func (f *Files) listWritableRoots() []string {
	return slices.Concat([]string{f.settings.Workspace}, f.settings.AllowWrite, f.listPrivateWritableRoots())
}

// findWritableRoot returns the innermost writable directory that contains the resolved path target, or "".
func (f *Files) findWritableRoot(target string) (innermost string) {
	for _, root := range f.listWritableRoots() {
		if safefs.IsWithinDir(root, target) && len(root) > len(innermost) {
			innermost = root
		}
	}
	return innermost
}

// ResolveWritePath returns the resolved absolute path that a write to path would modify, or an error if the write is
// denied. A relative path is relative to the workspace.
func (f *Files) ResolveWritePath(path string) (string, error) {
	workspace := f.settings.Workspace
	path = f.expandPath(path)
	if strings.HasPrefix(path, "$CLAUDE_") || strings.HasPrefix(path, "${") || strings.HasPrefix(path, "$HOME/") {
		return "", errors.New("the path starts with a shell variable; pass its value")
	}
	if err := cmp.Or(f.CheckPathSyntax(path), safefs.CheckWritableNames(path)); err != nil {
		return "", err
	}
	if workspace == "" && (!filepath.IsAbs(path) || len(f.settings.AllowWrite) == 0) {
		return "", errors.New("no workspace is configured; the user can start the server with --workspace DIR")
	}
	if !filepath.IsAbs(path) {
		// If path, joined to the project directory, is inside the workspace, it is treated as relative to the project.
		// Otherwise the write would create a second directory with the workspace's name inside the workspace.
		fromProject := filepath.Join(f.settings.Project, path)
		if safefs.IsWithinDir(workspace, fromProject) && !safefs.IsWithinDir(workspace, f.settings.Project) {
			path = fromProject
		} else {
			path = filepath.Join(workspace, path)
		}
	}
	path = f.mapTempPath(filepath.Clean(path))
	target := resolveDanglingSymlinks(path)
	if safefs.IsWithinDir(workspace, path) || safefs.IsWithinDir(workspace, target) {
		if info, err := os.Lstat(workspace); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			return "", fmt.Errorf("the workspace %s is a symlink; the user can remove the symlink, or start the server with --workspace DIR", workspace)
		}
	}
	root := f.findWritableRoot(target)
	if root == "" {
		return "", f.explainUnwritablePath(path, target)
	}
	if err := f.checkWritablePath(root, path, target); err != nil {
		return "", err
	}
	return target, nil
}

// checkWritablePath returns an error if path, which resolves to target in the writable directory root, is protected or withheld.
func (f *Files) checkWritablePath(root, path, target string) error {
	if f.isPrivatePath(root) {
		return f.checkPrivateWrite(root, target)
	}
	if err := cmp.Or(f.checkNotReserved(root, target), f.checkProtectedNames(root, path, target), f.checkNotSettingsInput(root, target)); err != nil {
		return err
	}
	// A Read rule also denies writing, as it does in Claude Code.
	if rule := f.settings.Policy.Paths.Match(target, false); rule != nil {
		return fmt.Errorf("the path is denied by %s; choose another name, or the user can start the server with --workspace DIR", rule.Source)
	}
	// A new file in the workspace may have a secret name, because it replaces nothing and no other program loads it.
	checkedPath := path
	if root == f.settings.Workspace && !safefs.MayExist(target) {
		checkedPath = filepath.Dir(target)
	}
	if err := cmp.Or(f.rule.CheckResolvedPath(checkedPath), f.checkDanglingTarget(path, target)); err != nil {
		return fmt.Errorf("a path that cannot be read cannot be changed: %w", err)
	}
	if safefs.IsSecretPath(target) && f.settings.Sandbox && !f.state.sandbox.CanProtectPaths() {
		return errors.New("the path has the name of a secret file, which this machine's sandbox cannot hide from scripts; choose another name")
	}
	return nil
}

// checkDanglingTarget returns an error if path leads through a dangling symlink to target, and target is withheld.
func (f *Files) checkDanglingTarget(path, target string) error {
	if safefs.ResolveSymlinks(path) == target {
		return nil
	}
	return f.rule.CheckResolvedPath(target)
}

// explainUnwritablePath returns the error for path, which resolves to target outside the writable directories. It suggests
// --allow-write for the innermost directory, but only if that flag would allow the write.
func (f *Files) explainUnwritablePath(path, target string) error {
	cause := "the path resolves outside the workspace " + cmp.Or(f.settings.Workspace, "(none)")
	if others := f.settings.AllowWrite; len(others) > 0 {
		cause += " and the other writable directories (" + strings.Join(others, ", ") + ")"
	}
	cause += "; pass an absolute path inside the workspace"
	dir := findEnclosingDir(target)
	if f.settings.Mode.HasCallers || safefs.IsHomeOrAncestor(dir, f.settings.Home) || dir == "/tmp" {
		return errors.New(cause)
	}
	settings := *f.settings
	settings.AllowWrite = append(slices.Clip(settings.AllowWrite), dir)
	if err := f.WithSettings(&settings).checkWritablePath(dir, path, target); err != nil {
		return fmt.Errorf("%s. No setting makes this path writable: %w", cause, err)
	}
	return fmt.Errorf("%s, or the user can start the server with --allow-write %s", cause, text.QuoteCommandArg(dir))
}

// findEnclosingDir returns path if it is a directory, and otherwise its parent.
func findEnclosingDir(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return path
	}
	return filepath.Dir(path)
}
