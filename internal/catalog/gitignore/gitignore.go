// Package gitignore evaluates the ignore files of a project. Start at [NewMatcher].
// It does not run git, because the git configuration of an untrusted directory can make git execute a program.
package gitignore

import (
	"path/filepath"
	"slices"

	"skillmcp/internal/config"
	"skillmcp/internal/errclass"
	"skillmcp/internal/glob"
	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// FileName is the name of a directory's ignore file.
const FileName = ".gitignore"

// Rules lists the ignore files that apply in one directory, in order of increasing precedence.
type Rules []ignoreFile

type ignoreFile struct {
	dir      string // dir is the directory to which the patterns are relative.
	patterns glob.List
	readErr  error
}

// AppendFile returns r followed by the ignore file at path, whose patterns are relative to dir. It does not modify r. An unreadable
// file is treated as empty, as in git.
func (r Rules) AppendFile(dir, path string, in *watch.Inputs) Rules {
	content, err := in.ReadText(path)
	return append(slices.Clip(r), ignoreFile{dir, glob.ParseIgnore(string(content)), err})
}

// HasTransientError reports whether reading any of the ignore files failed with a transient error.
func (r Rules) HasTransientError() bool {
	return slices.ContainsFunc(r, func(f ignoreFile) bool { return errclass.IsTransient(f.readErr) })
}

// IgnoresPath reports whether the rules ignore path itself. It does not check the parent directories of path.
func (r Rules) IgnoresPath(path string, isDir bool) bool {
	for _, f := range slices.Backward(r) {
		relativePath := filepath.ToSlash(safefs.TrimDirPrefix(f.dir, path))
		if isIgnored, isMatch := f.patterns.MatchEntry(relativePath, isDir); isMatch {
			return isIgnored
		}
	}
	return false
}

// Matcher matches paths against the ignore files of one project. It reads each .gitignore file only once. It is
// not safe for concurrent use.
type Matcher struct {
	settings   *config.Settings
	inputs     *watch.Inputs
	rulesByDir map[string]Rules // rulesByDir caches the rules for the entries of each directory.
}

// NewMatcher returns a matcher for the project in settings. The parameter in records each file that the matcher reads.
func NewMatcher(settings *config.Settings, in *watch.Inputs) *Matcher {
	return &Matcher{settings, in, map[string]Rules{}}
}

// LoadRules returns the rules that apply to path itself. path must be at or below the root of the repository.
func (m *Matcher) LoadRules(path string) (rules Rules) {
	if path == m.settings.GetProjectRoot() {
		if configDir := m.settings.ResolveUserDir("XDG_CONFIG_HOME", "~/.config"); configDir != "" {
			rules = rules.AppendFile(path, filepath.Join(configDir, "git", "ignore"), m.inputs)
		}
		return rules.AppendFile(path, filepath.Join(path, ".git", "info", "exclude"), m.inputs)
	}
	parent := filepath.Dir(path)
	if parent == path { // path is outside the project.
		return nil
	}
	if m.rulesByDir[parent] == nil {
		m.rulesByDir[parent] = m.LoadRules(parent).AppendFile(parent, filepath.Join(parent, FileName), m.inputs)
	}
	return m.rulesByDir[parent]
}

// IgnoresDir reports whether dir, or a directory between the project and dir, is ignored.
func (m *Matcher) IgnoresDir(dir string) bool {
	for ; dir != m.settings.Project && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if m.LoadRules(dir).IgnoresPath(dir, true) {
			return true
		}
	}
	return false
}

// IgnoresFile reports whether the file at path is in the project and is ignored.
func (m *Matcher) IgnoresFile(path string) bool {
	return safefs.IsWithinDir(m.settings.Project, path) && (m.LoadRules(path).IgnoresPath(path, false) || m.IgnoresDir(filepath.Dir(path)))
}
