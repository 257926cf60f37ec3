// Package withhold implements the withholding rule, which determines the paths that are hidden from the model:
// secret files, git directories, skillmcp's settings, paths that Read rules deny, denied skills, and the
// Markdown files of skills that need approval.
//
// The file tools read through [Rule.GuardFS], the sandbox hides the result of [Rule.FindHiddenPaths],
// and package gitview calls [Rule.CheckEntry] for each path in a repository.
package withhold

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"weak"

	"skillmcp/internal/cache"
	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/dirtree"
	"skillmcp/internal/safefs"
	"skillmcp/internal/tempdir"
)

var (
	errSettings   = errors.New("skillmcp's own settings are never served")
	errPrivateDir = errors.New("the path is in the private directory of another run")
)

// Rule determines which paths are hidden under one catalog snapshot and one set of settings.
// Paths are absolute and clean, except for those of bundled skills.
type Rule struct {
	snapshot          *catalog.Snapshot
	settings          *config.Settings
	trees             *dirtree.Cache
	settingsDir       string
	settingsFile      string // the user's config file, which can be outside settingsDir if it is a symlink
	stateDir, tempDir string
	approvedPath      string
	revision          weak.Pointer[Rule]          // identifies the rule in trees without retaining its snapshot
	visibleSymlinks   cache.LRU[uint64, struct{}] // cache keys of the symlinks to directories that are not hidden
	spellings         *safefs.SpellingCache
	getSettingsHash   func() string
	getDeniedDirs     func() catalog.DirSet // returns the sources and plugins in which every skill is denied
}

// NewRule returns the rule for snapshot and settings. All rules of one server should share the cache trees.
func NewRule(snapshot *catalog.Snapshot, settings *config.Settings, trees *dirtree.Cache) *Rule {
	r := &Rule{snapshot: snapshot, settings: settings, trees: trees, visibleSymlinks: cache.NewLRU[uint64, struct{}](maxVisibleSymlinks)}
	r.spellings = &safefs.SpellingCache{}
	r.revision = weak.Make(r)
	r.stateDir = settings.GetStateDir()
	r.tempDir = safefs.ResolveSymlinks(settings.Env.TempDir)
	if path, err := settings.GetUserFilePath(); err == nil {
		r.settingsDir = safefs.ResolveSymlinks(filepath.Dir(path))
		r.settingsFile = safefs.ResolveSymlinks(path)
	}
	r.getDeniedDirs = sync.OnceValue(func() catalog.DirSet {
		if !settings.Mode.HasCallers { // On a personal server, a denied source directory may be the project.
			return nil
		}
		return snapshot.ListDeniedDirs()
	})
	r.getSettingsHash = sync.OnceValue(r.HashSettings)
	return r
}

// WithApproval returns a copy of r in which the skill whose Markdown file is at path is treated as approved by the user.
func (r *Rule) WithApproval(path string) *Rule {
	approved := *r
	approved.approvedPath = path
	return &approved
}

// CheckPath returns an error that explains why path is hidden, or nil if path is not hidden. It does not resolve symlinks.
func (r *Rule) CheckPath(path string, isDir bool) error {
	// The innermost skill takes precedence, so the files of an allowed skill are readable even inside a denied skill.
	isSkillDecided := false
	var reason error
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		err := r.checkNameAndGitDir(path, isDir)
		if err == nil && !isSkillDecided {
			isSkillDecided, err = r.checkContent(path, isDir)
		}
		// The outermost error takes precedence, so that the result reveals nothing inside a hidden directory.
		if err != nil {
			reason = err
		}
		isDir = true
	}
	return reason
}

// CheckEntry returns an error if path is hidden. Unlike [Rule.CheckPath], it assumes that the ancestors of path are not hidden.
func (r *Rule) CheckEntry(path string, isDir bool) error {
	if err := r.checkNameAndGitDir(path, isDir); err != nil {
		return err
	}
	_, err := r.checkContent(path, isDir)
	return err
}

// checkNameAndGitDir returns an error if path is hidden by name or is a git directory.
// These checks also apply inside an allowed skill.
func (r *Rule) checkNameAndGitDir(path string, isDir bool) error {
	if err := r.checkName(path, isDir); err != nil || !isDir {
		return err
	}
	return r.checkGitDir(path)
}

// checkContent returns an error if path is hidden because of its content or its catalog entry.
// isInCatalog is true if path is the directory or the Markdown file of a skill in the catalog.
func (r *Rule) checkContent(path string, isDir bool) (isInCatalog bool, err error) {
	if isDir {
		return r.checkSkillDir(path, func() string { return findMainFile(path) })
	}
	return r.checkFile(path)
}

// checkName returns an error if path matches a secret name, a settings file or a Read rule. It does not access the file system.
func (r *Rule) checkName(path string, isDir bool) error {
	if safefs.IsSecretEntry(path, isDir) {
		return safefs.ErrSecret
	}
	if !filepath.IsAbs(path) {
		return nil
	}
	if isDir && (path == r.stateDir || filepath.Dir(path) == r.tempDir && tempdir.IsTemporary(filepath.Base(path))) {
		return errPrivateDir
	}
	if path == r.settingsFile {
		return errSettings
	}
	// The settings directory may also contain skills, so Markdown files and most subdirectories remain readable.
	if filepath.Dir(path) == r.settingsDir {
		if isDir && filepath.Base(path) == config.TrustDirName || !isDir && filepath.Ext(path) != ".md" {
			return errSettings
		}
	}
	if rule := r.settings.Policy.Paths.MatchEntry(path, isDir); rule != nil {
		return fmt.Errorf("the path is denied by %s", rule.Source)
	}
	return nil
}

// checkGitDir returns an error if dir is a git directory, such as a bare repository. checkName handles the name .git.
func (r *Rule) checkGitDir(dir string) error {
	if !filepath.IsAbs(dir) || r.isModelOutput(dir) {
		return nil
	}
	for _, name := range []string{gitHeadFileName, "objects", "refs"} {
		if !safefs.MayExist(filepath.Join(dir, name)) {
			return nil
		}
	}
	return safefs.ErrSecret
}

// isModelOutput reports whether path is in a workspace that contains only tool output, such as a draft of a skill.
func (r *Rule) isModelOutput(path string) bool {
	return safefs.IsWithinDir(r.settings.Workspace, path) && !safefs.IsWithinDir(r.settings.Workspace, r.settings.Project)
}

// HashSettings returns a hash of the settings that the rule depends on.
func (r *Rule) HashSettings() string {
	p := &r.settings.Policy
	clientRules := fmt.Sprint(p.Clients) // Unlike %#v, Sprint prints the regular expressions instead of pointers.
	return hashValues(hashValues(p.Paths, r.settingsDir, r.settingsFile), p.Layers, clientRules, p.PluginsOnly, r.settings.Workspace)
}

func hashValues(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", values)))
}
