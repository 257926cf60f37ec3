package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// StoreVariable is the environment variable that overrides the store directory.
const StoreVariable = "SKILLMCP_STORE"

// ExpandHome replaces a leading ~ in path with home. Paths from a client's settings or from a model are not expanded by a shell.
func ExpandHome(path, home string) string {
	rest, hasTilde := strings.CutPrefix(path, "~")
	if !hasTilde || home == "" || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path
	}
	return home + rest
}

// resolvePath expands a leading ~ in path, and joins a relative result to baseDir.
func resolvePath(path, baseDir, home string) string {
	path = ExpandHome(path, home)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(baseDir, path)
}

// selectValueByOS returns darwin, windows or other, depending on runtime.GOOS.
func selectValueByOS(darwin, windows, other string) string {
	return cmp.Or(map[string]string{"darwin": darwin, "windows": windows}[runtime.GOOS], other)
}

// ResolveUserDir returns the value of the environment variable called variable, or else defaultDir, as an absolute path. It returns
// "" if both are empty, or if the path starts with ~ and the home directory is unknown.
func (c *StartupConfig) ResolveUserDir(variable, defaultDir string) string {
	dir := ExpandHome(cmp.Or(c.Env.Get(variable), defaultDir), c.Home)
	if dir == "" || strings.HasPrefix(dir, "~") {
		return ""
	}
	dir, _ = c.Env.MakeAbsolute(dir)
	return dir
}

// GetClaudeDir returns the user's Claude Code directory, or "" if the home directory is unknown.
func (c *StartupConfig) GetClaudeDir() string {
	return c.ResolveUserDir("CLAUDE_CONFIG_DIR", "~/.claude")
}

// GetSyncedSkillsDir returns the directory to which Claude Code downloads the skills of a claude.ai account.
func (c *StartupConfig) GetSyncedSkillsDir() string {
	return filepath.Join(c.GetClaudeDir(), "skills", "synced")
}

// GetConfigDir returns the directory of the user's skillmcp settings.
func (c *StartupConfig) GetConfigDir() (string, error) {
	if c.Env.ConfigDir != "" {
		return filepath.Join(c.Env.ConfigDir, "skillmcp"), nil
	}
	if c.Home == "" {
		return "", errors.New("the home directory is unknown; set HOME")
	}
	// Without this fallback, a client that passes no HOME would disable the user's rules.
	return filepath.Join(c.Home, selectValueByOS("Library/Application Support", "AppData/Roaming", ".config"), "skillmcp"), nil
}

// GetCacheDir returns the directory of cache files, or "" if the home directory is unknown.
func (c *StartupConfig) GetCacheDir() string {
	// Env.CacheDir is empty if the client passes no HOME.
	dir := cmp.Or(c.Env.CacheDir, c.ResolveUserDir("", selectValueByOS("~/Library/Caches", "~/AppData/Local", "~/.cache")))
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, "skillmcp")
}

// GetStoreDir returns the directory of added sources with symlinks resolved, or "" if the home directory is unknown.
func (c *StartupConfig) GetStoreDir() string {
	if dir := c.ResolveUserDir(StoreVariable, ""); dir != "" {
		return safefs.ResolveSymlinks(dir)
	}
	dataDir := c.ResolveUserDir("XDG_DATA_HOME", selectValueByOS("~/Library/Application Support", "~/AppData/Local", "~/.local/share"))
	if dataDir == "" {
		return ""
	}
	// On macOS, the name "skillmcp" in dataDir is the settings directory, which scripts may not read.
	return safefs.ResolveSymlinks(filepath.Join(dataDir, "skillmcp-store"))
}

// GetStateDir returns the directory of the files that runs keep, with symlinks resolved, or "" if the home directory is unknown.
func (c *StartupConfig) GetStateDir() string {
	dir := c.ResolveUserDir("XDG_STATE_HOME", selectValueByOS("~/Library/Application Support", "~/AppData/Local", "~/.local/state"))
	if dir == "" {
		return ""
	}
	// The name "skillmcp" in dir is the settings directory on macOS, and the cache directory on Windows.
	return safefs.ResolveSymlinks(filepath.Join(dir, selectValueByOS("skillmcp-state", "skillmcp-state", "skillmcp")))
}

// ListSystemDirs returns the directories that contain an administrator's settings.
// SKILLMCP_SYSTEM_DIR can add a directory, for example in a container, but cannot remove the default.
func (c *StartupConfig) ListSystemDirs() []string {
	dirs := []string{selectValueByOS("/Library/Application Support", `C:\Program Files`, "/etc")}
	if extraDir := c.Env.Get("SKILLMCP_SYSTEM_DIR"); filepath.IsAbs(extraDir) {
		dirs = append(dirs, extraDir)
	}
	return dirs
}

// GetManagedClaudeDir returns Claude Code's directory in systemDir, which is an item of [StartupConfig.ListSystemDirs].
func GetManagedClaudeDir(systemDir string) string {
	return filepath.Join(systemDir, selectValueByOS("ClaudeCode", "ClaudeCode", "claude-code"))
}

// listProjectDirs returns project and its ancestors up to the repository root, or only project if it is not in a repository. It
// ignores a repository whose root is home, such as a dotfiles repository.
func listProjectDirs(project, home string, in *watch.Inputs) (dirs []string) {
	if project == "" {
		return nil
	}
	for dir := project; !safefs.IsHomeOrAncestor(dir, home); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if in.PathExists(filepath.Join(dir, ".git")) {
			return dirs
		}
	}
	return []string{project}
}
