package withhold

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
)

// GuardFS wraps files in a file system that rejects hidden paths and omits them from listings.
func (r *Rule) GuardFS(files safefs.FS) safefs.FS { return guardedFS{files, r} }

type guardedFS struct {
	inner safefs.FS
	rule  *Rule
}

// CheckResolvedPath applies [Rule.CheckPath] to path and to its resolved path. path may have any file type, and need not exist.
func (r *Rule) CheckResolvedPath(path string) error {
	_, err := r.resolveAndCheckPath(path)
	return err
}

func (r *Rule) resolveAndCheckPath(path string) (resolved string, err error) {
	path = filepath.Clean(path)
	// A relative path is in a bundled skill, where only files have a name with an extension.
	if !filepath.IsAbs(path) {
		return path, r.CheckPath(path, filepath.Ext(path) == "")
	}
	resolved = safefs.ResolveSymlinks(path)
	info, err := os.Stat(resolved)
	if errclass.IsTransient(err) {
		return resolved, wrapTransientError(safefs.UnwrapPathError(err))
	}
	isDir := err == nil && info.IsDir()
	return resolved, r.checkPathAndTarget(path, resolved, isDir)
}

// checkPathAndTarget returns an error if either path or its resolved path is hidden.
func (r *Rule) checkPathAndTarget(path, resolved string, isDir bool) error {
	if err := r.CheckPath(resolved, isDir); err != nil || resolved == path {
		return err
	}
	return r.CheckPath(path, isDir)
}

// isRefusedUnopened reports whether err, the result of opening path, refuses a share or a device, which the rule must not stat.
func isRefusedUnopened(path string, err error) bool {
	return errors.Is(err, safefs.ErrNetworkPath) || err != nil && safefs.CheckReadableNames(path) != nil
}

// Open implements [safefs.FS].
func (g guardedFS) Open(path string) (*safefs.File, error) {
	file, err := g.inner.Open(path)
	if isRefusedUnopened(path, err) {
		return nil, err
	}
	if err != nil {
		// The rule's error takes precedence, so that the result does not reveal whether a hidden file exists.
		return nil, cmp.Or(g.rule.CheckResolvedPath(path), err)
	}
	file.Path = g.rule.spellings.RestoreSpelling(file.Path) // The fast path of a scope keeps the spelling of path.
	if err := g.rule.checkPathAndTarget(filepath.Clean(path), file.Path, false); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// ReadDir implements [safefs.FS].
func (g guardedFS) ReadDir(path string) ([]safefs.Entry, error) {
	entries, err := g.inner.ReadDir(path)
	if isRefusedUnopened(path, err) {
		return nil, err
	}
	resolved, ruleErr := g.rule.resolveAndCheckPath(path)
	if ruleErr != nil {
		return nil, ruleErr
	}
	entries, transientError := g.rule.FilterEntries(resolved, entries)
	return entries, cmp.Or(err, transientError)
}

// FilterEntries deletes the hidden elements of entries, the listing of the directory at the path resolved, which must not be hidden.
// It returns only transient errors.
func (r *Rule) FilterEntries(resolved string, entries []safefs.Entry) ([]safefs.Entry, error) {
	var transientError error
	entries = slices.DeleteFunc(entries, func(entry safefs.Entry) bool {
		unresolved := filepath.Join(resolved, entry.Name)
		err := r.CheckEntry(unresolved, entry.IsDir)
		if err == nil && entry.Path != unresolved {
			err = r.CheckPath(entry.Path, entry.IsDir)
		}
		errclass.RecordTransient(&transientError, err) // The error notifies the caller that the listing is incomplete.
		return err != nil && !errors.Is(err, errNeedsApproval)
	})
	return entries, transientError
}
