package workspace

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
)

// A protected name identifies a file that other programs execute or read as configuration or instructions.
// The names in these lists are lowercase.
var (
	// protectedNames lists the protected names that do not start with a dot.
	protectedNames = []string{
		"claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md",
		"claude_desktop_config.json", "opencode.json", "skillmcp.lock",
	}
	// allowedDotfiles lists the only dotfiles that the file tools may write.
	// It is an allowlist, because programs frequently introduce new configuration dotfiles.
	allowedDotfiles = []string{".gitignore", ".gitkeep", ".nojekyll", ".editorconfig", ".env.example"}
	// protectedDotfiles lists the dotfiles that scripts may not write. It is a denylist, because
	// scripts store their state in dotfiles.
	protectedDotfiles = strings.Fields(`
		.git .gitconfig .gitmodules .githooks .husky .pre-commit-config.yaml .github .gitlab-ci.yml .hg .jj
		.claude .claude.json .claude-plugin .mcp.json .agents .codex .cursor .cursorrules .gemini .opencode .copilot
		.windsurf .windsurfrules .clinerules .skillmcp.yaml
		.vscode .idea .zed .devcontainer .envrc .mise.toml .exrc .nvim.lua .dir-locals.el .ripgreprc
		.profile .bashrc .bash_profile .bash_login .zshrc .zshenv .zprofile .zlogin`)
)

// The file gitignoreName in the workspace root contains ignoreAllPattern, so that git ignores the workspace.
const (
	gitignoreName    = ".gitignore"
	ignoreAllPattern = "*\n"
)

// foldName returns the same string for all names that some file system treats as equal to name.
func foldName(name string) string {
	// Windows removes trailing dots and spaces, and treats the text after a colon as a stream name.
	name, _, _ = strings.Cut(safefs.FoldName(name), ":")
	return strings.TrimRight(name, ". ")
}

// foldPath applies foldName to each element of path.
func foldPath(path string) string {
	names := strings.Split(path, string(filepath.Separator))
	for i, name := range names {
		names[i] = foldName(name)
	}
	return strings.Join(names, string(filepath.Separator))
}

// isProtectedConfig reports whether name is a file or directory name that scripts may not write.
func isProtectedConfig(name string) bool {
	name = safefs.FoldName(name)
	return slices.Contains(protectedNames, name) || slices.Contains(protectedDotfiles, name)
}

// isProtectedName reports whether name is a file or directory name that the file tools may not write.
func isProtectedName(name string) bool {
	folded := foldName(name)
	return slices.Contains(protectedNames, folded) || strings.HasPrefix(name, ".") && !slices.Contains(allowedDotfiles, folded)
}

func newProtectedError(subject string) error {
	return fmt.Errorf("%s is read-only because other programs may execute it or read it as configuration; "+
		"choose another name, or ask the user to make the change", subject)
}

// checkProtectedNames returns an error if path, or its resolved path target in the writable directory root, has a protected name.
func (f *Files) checkProtectedNames(root, path, target string) error {
	isUserDir := slices.Contains(f.settings.AllowWrite, root)
	if !isUserDir && foldPath(target) == foldPath(filepath.Join(f.settings.Workspace, gitignoreName)) {
		return newProtectedError(gitignoreName) // This file excludes the workspace from git.
	}
	for _, variant := range []string{path, target} {
		variantRoot := f.findWritableRoot(variant)
		for dir := variant; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			name := filepath.Base(dir)
			isBelowRoot := variantRoot != "" && len(dir) > len(variantRoot)
			// The user chose the writable directory, so its own path may contain a dotfile such as .local, but not one such as .git.
			if isBelowRoot && isProtectedName(name) || isUserDir && isProtectedConfig(foldName(name)) {
				return newProtectedError(name)
			}
		}
	}
	return nil
}

// checkNotReserved returns an error if target, a resolved path in the writable directory root, contains skills or settings.
func (f *Files) checkNotReserved(root, target string) error {
	foldedTarget := foldPath(target)
	containsTarget := func(dir string) bool { return safefs.IsWithinDir(foldPath(dir), foldedTarget) }
	if containsTarget(f.settings.GetStoreDir()) {
		return errors.New("the store of added skills is read-only; choose another directory")
	}
	if configDir, err := f.settings.GetConfigDir(); err == nil && containsTarget(safefs.ResolveSymlinks(configDir)) {
		return errors.New("the server's settings directory is read-only; choose another directory")
	}
	isUserDir := slices.Contains(f.settings.AllowWrite, root)
	for _, source := range f.listReservedPaths() {
		// A source may contain the workspace, such as a project that is passed to --skills.
		if (isUserDir || safefs.IsWithinDir(root, source)) && containsTarget(source) {
			return fmt.Errorf("the path is in %s, a skill source or a directory of the server, which is read-only; choose another directory", source)
		}
	}
	return nil
}

// checkNotSettingsInput returns an error if the server reads settings from target, a resolved path in the writable directory root.
// An environment variable such as CODEX_HOME can give such a file a path that has no protected name.
func (f *Files) checkNotSettingsInput(root, target string) error {
	foldedTarget := foldPath(target)
	containsTarget := func(path string) bool {
		return safefs.IsWithinDir(foldPath(resolveDanglingSymlinks(path)), foldedTarget)
	}
	if slices.Contains(f.settings.AllowWrite, root) && slices.ContainsFunc(f.settings.InputPaths, containsTarget) {
		return errors.New("the server reads its settings from the path, so it is read-only; ask the user to make the change")
	}
	return nil
}

// listReservedPaths returns the paths that are read-only even inside the workspace: the skill roots and sources, the
// lock files, the store, the state directory, and the cache directory, which contains the runtime environments of scripts.
func (f *Files) listReservedPaths() []string {
	paths := slices.Clone(f.skillRoots)
	for _, lock := range f.settings.ListLocks() {
		paths = append(paths, safefs.ResolveSymlinks(lock.Path))
	}
	for _, source := range append([]string{f.settings.GetCacheDir(), f.settings.GetStoreDir(), f.settings.GetStateDir()}, f.sources...) {
		if filepath.IsAbs(source) {
			paths = append(paths, safefs.ResolveSymlinks(source))
		}
	}
	return paths
}
