// Package clientrules converts the permission settings of other clients to policy rules, so that this server
// cannot be used to bypass them. Start at [Reader], and at [PathRuleParser] for Claude Code's Read(...) rules.
package clientrules

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"skillmcp/internal/environ"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// Scope lists the skill directories to which a client's settings apply.
type Scope struct {
	Loaded []string // all directories that the client loads
	Owned  []string // the directories in Loaded that are specific to this client
}

// Reader reads the settings of Codex, Gemini CLI and OpenCode, and collects the results in Rules and Errors.
type Reader struct {
	Inputs *watch.Inputs
	Env    *environ.Env
	Home   string
	// ProjectDirs lists the project directory and its ancestors up to the repository root.
	ProjectDirs []string
	IsTrusted   bool
	// SystemDirs lists the directories that contain an administrator's settings.
	SystemDirs []string
	// ResolveUserDir returns the absolute path in the environment variable called variable, or else defaultDir,
	// or "" if neither is usable.
	ResolveUserDir func(variable, defaultDir string) string
	// ResolvePath returns path as an absolute path. It expands a leading ~, and joins a relative path to baseDir.
	ResolvePath func(path, baseDir string) string

	Rules policy.ClientRules
	// Errors contains an error for each settings file that cannot be read or parsed.
	Errors []text.FileError
}

// addRules appends rules to r.Rules as one list, in which the last match takes precedence. If every rule's
// Access is Allow, the list is discarded.
func (r *Reader) addRules(rules ...policy.ClientRule) {
	if slices.ContainsFunc(rules, func(rule policy.ClientRule) bool { return rule.Access != policy.Allow }) {
		r.Rules = append(r.Rules, rules)
	}
}

// denyScope denies every skill in scope.Loaded, because the invalid settings file of client at path could disable any of them. cause
// may quote the file, so it is included only in the user's diagnostic, and not in the rule's Location, which is sent to the model.
func (r *Reader) denyScope(client string, scope Scope, path string, cause error) {
	location := path + ", which cannot be parsed and may disable the skill"
	r.addRules(policy.ClientRule{Access: policy.Deny, Dirs: scope.Loaded, Location: location})
	err := text.NewFileError(path, cause)
	err.Cause = fmt.Sprintf("%s, so every skill that %s loads is denied", err.FormatMessage(), client)
	err.Fix = "correct that file"
	r.Errors = append(r.Errors, err)
}

// listManagedDirs returns the paths of a client's managed settings directories: the subdirectory called name in each system directory.
func (r *Reader) listManagedDirs(name string) []string {
	dirs := slices.Clone(r.SystemDirs)
	if runtime.GOOS == "windows" {
		dirs[0] = r.ResolveUserDir("ProgramData", `C:\ProgramData`)
	}
	for i, dir := range dirs {
		dirs[i] = filepath.Join(dir, name)
	}
	return dirs
}

// canRelaxRules reports whether the settings file at path may relax restrictions. It returns false for a file in an untrusted project.
func (r *Reader) canRelaxRules(path string) bool {
	return r.IsTrusted || !safefs.IsWithinAnyDir(r.ProjectDirs, path)
}

// ListPathForms returns path both cleaned and with symlinks resolved, without duplicates. It returns nil if path is relative.
func ListPathForms(path string) []string {
	if !filepath.IsAbs(path) {
		return nil
	}
	return slices.Compact([]string{filepath.Clean(path), safefs.ResolveSymlinks(path)})
}

// removeRelativePaths returns paths without its relative elements, which result from a missing environment variable or home directory.
func removeRelativePaths(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}
