package dirtree

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
)

// refresh makes the entries of n match the file system. The parent must be refreshed first.
// It modifies only n and its descendants, so the nodes of one level can be refreshed concurrently.
func (n *node) refresh() {
	if n.hasOutdatedClasses {
		n.reclassifyEntries()
	}
	if n.isTrusted && n.readChangedEntries() == nil {
		return
	}
	n.invalidate()
	// Only the watch of the parent reports that an ancestor was replaced.
	isParentTrusted := n.parent == nil || n.parent.isTrusted
	canAddWatch := isParentTrusted && n.watchID == 0 && !n.isUnwatchable && n.owner.cache.watches.hasCapacity()
	if canAddWatch || !n.hasSameVersion() || n.readFileVersions() != nil {
		n.setEntries(n.listEntries(isParentTrusted))
	}
	n.isTrusted = isParentTrusted && n.watchID != 0 && n.err == nil
}

func (n *node) reclassifyEntries() {
	n.hasOutdatedClasses = false
	if len(n.entries) == 0 {
		return
	}
	classify := n.owner.query.NewClassifier(n.path)
	entries := slices.Clone(n.entries)
	for i, e := range entries {
		entries[i].Class = classify(e.name, e.fileType)
	}
	n.setEntries(entries, nil)
}

// readChangedEntries updates the entries in n.changedNames. If it returns an error, it has changed no entry.
func (n *node) readChangedEntries() error {
	if len(n.changedNames) == 0 {
		return nil
	}
	classify := n.owner.query.NewClassifier(n.path)
	remaining := n.entries
	entries := make([]entry, 0, len(remaining)+len(n.changedNames))
	for _, name := range slices.Sorted(maps.Keys(n.changedNames)) {
		index, isFound := findEntry(remaining, name)
		entries = append(entries, remaining[:index]...)
		if isFound {
			index++
		}
		remaining = remaining[index:]
		info, err := os.Lstat(filepath.Join(n.path, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		e := entry{name: name, fileType: info.Mode().Type(), Class: classify(name, info.Mode().Type())}
		if e.HasVersion {
			e.version = safefs.GetVersion(info)
		}
		if n.owner.query.TracksFiles && hasSeveralLinks(info) {
			n.owner.hasChangedHardLink.Store(true)
		}
		if e.Class != (Class{}) {
			entries = append(entries, e)
		}
	}
	n.changedNames = nil
	n.setEntries(append(entries, remaining...), nil)
	return nil
}

// hasSameVersion reports whether the directory has the same names and permissions as at its last listing.
func (n *node) hasSameVersion() bool {
	if n.err != nil || n.version == (safefs.FileVersion{}) {
		return false
	}
	info, err := os.Stat(n.path)
	return err == nil && safefs.GetVersion(info) == n.version
}

// readFileVersions updates the version of each tracked file. If it returns an error, it has changed no entry.
func (n *node) readFileVersions() error {
	var entries []entry // nil until a version differs
	for i, e := range n.entries {
		if !e.HasVersion {
			continue
		}
		info, err := os.Lstat(filepath.Join(n.path, e.name))
		if err != nil {
			return err
		}
		if version := safefs.GetVersion(info); version != e.version {
			if entries == nil {
				entries = slices.Clone(n.entries)
			}
			entries[i].version = version
		}
	}
	if entries != nil {
		n.setEntries(entries, nil)
	}
	return nil
}

// listEntries lists the directory and updates n.version. If addsWatch is set, it first adds a watch, so that no change is missed.
func (n *node) listEntries(addsWatch bool) ([]entry, error) {
	dir, err := n.openDir()
	if err != nil {
		return nil, safefs.UnwrapPathError(err)
	}
	defer dir.Close()
	if addsWatch {
		n.isUnwatchable = n.owner.cache.watches.add(n, dir) != nil
	} else {
		n.owner.cache.watches.remove(n) // The watch may belong to a directory that was replaced.
	}
	info, err := dir.Stat()
	if err != nil {
		return nil, safefs.UnwrapPathError(err)
	}
	n.version = safefs.GetVersion(info)
	if n.parent == nil {
		n.owner.rootID = n.version.ID
	}
	if !n.version.IsStable() {
		n.version = safefs.FileVersion{}
	}
	children, err := dir.ReadDir(-1)
	if err != nil {
		return nil, safefs.UnwrapPathError(err)
	}
	return n.classifyEntries(children)
}

// openDir opens the directory, with O_NONBLOCK because the path may now be a named pipe.
func (n *node) openDir() (*os.File, error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	restoreAccess := n.owner.query.RestoreAccess
	if restoreAccess != nil {
		dir, err := os.OpenFile(n.path+string(filepath.Separator)+".", flags, 0) // The "." requires execute permission.
		if !errors.Is(err, fs.ErrPermission) {
			return dir, err
		}
		_ = restoreAccess(n.path) // If it fails, the directory may still be listable.
	}
	return os.OpenFile(n.path, flags, 0)
}

// classifyEntries returns the sorted entries for children. It returns only transient errors.
func (n *node) classifyEntries(children []fs.DirEntry) (entries []entry, err error) {
	classify := n.owner.query.NewClassifier(n.path)
	for _, child := range children {
		e := entry{name: child.Name(), fileType: child.Type(), Class: classify(child.Name(), child.Type())}
		if e.HasVersion {
			info, err := child.Info()
			if errclass.IsTransient(err) {
				return nil, safefs.UnwrapPathError(err)
			}
			if err != nil {
				continue
			}
			e.version = safefs.GetVersion(info)
		}
		if e.Class != (Class{}) {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	// A listing can contain a name twice if the entry is replaced concurrently.
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.name == b.name }), nil
}
