package unpack

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// maxSymlinkHops limits the number of symlinks in one path, as Linux does.
const maxSymlinkHops = 40

// FileTree provides the files of a repository, an archive or a directory. Paths are slash-separated, and "" is the root.
// The methods do not follow symlinks.
type FileTree interface {
	// FindEntry returns the file or symlink at name, or nil if name is a directory or does not exist.
	FindEntry(name string) (*Entry, error)
	// ListEntries returns the files and symlinks below dir, with names relative to dir.
	ListEntries(dir string) ([]Entry, error)
}

// ReplaceOutsideLinks returns entries, the content of subdir in tree, with copies instead of the symlinks that leave subdir.
// notes describes the replacements, and hasCopies is true if there is one.
func ReplaceOutsideLinks(tree FileTree, subdir string, entries []Entry) (_ []Entry, notes []string, hasCopies bool, err error) {
	copier := &linkCopier{tree: tree}
	entries, err = copier.replaceOutsideLinks(subdir, entries)
	return entries, copier.notes, len(copier.copies) > 0, err
}

// linkCopier lists the targets of symlinks under the names of those symlinks.
type linkCopier struct {
	tree        FileTree
	copies      []Entry
	sourcePaths []string // the path in tree of each element of copies
	notes       []string
	visitCount  int
}

// ErrUnresolved is the error for a symlink whose target cannot be copied.
var ErrUnresolved = errors.New("its target is missing, secret, outside the source or part of a cycle")

// replaceOutsideLinks returns entries, the content of subdir, with copies instead of the symlinks that leave subdir.
func (c *linkCopier) replaceOutsideLinks(subdir string, entries []Entry) (kept []Entry, err error) {
	if len(entries) == 0 { // subdir itself may be a symlink
		if err := c.copyTarget("", subdir, nil); !errors.Is(err, ErrUnresolved) {
			return c.copies, err
		}
	}
	for _, entry := range entries {
		if entry.Kind != Symlink {
			kept = append(kept, entry)
			continue
		}
		target, err := entry.ReadLinkTarget()
		if err == nil && !IsLocalSymlink(entry.Name, target) {
			if err = c.copyTarget(entry.Name, path.Join(subdir, entry.Name), nil); err == nil {
				c.notes = append(c.notes, fmt.Sprintf("The symlink %s was replaced with a copy of %s.", text.Quote(entry.Name), text.Quote(target)))
				continue
			}
		}
		if err != nil && !errors.Is(err, ErrUnresolved) {
			return nil, err
		}
		kept = append(kept, entry) // WriteEntries skips and reports an unresolved symlink
	}
	return append(kept, c.copies...), nil
}

// copyTarget adds the target of the symlink at linkPath to c.copies under name. outerLinks are the symlinks that led to linkPath.
func (c *linkCopier) copyTarget(name, linkPath string, outerLinks []string) error {
	resolved, file, err := c.resolvePath(linkPath)
	if err != nil {
		return err
	}
	outerLinks = append(slices.Clip(outerLinks), linkPath)
	if file != nil && name == "" { // the root of the copy must be a directory
		return ErrUnresolved
	}
	if file != nil {
		return c.copyEntry(name, resolved, *file, outerLinks)
	}
	if slices.ContainsFunc(outerLinks, func(link string) bool { return strings.HasPrefix(link, resolved+"/") }) {
		return ErrUnresolved
	}
	entries, err := c.tree.ListEntries(resolved)
	if err == nil && len(entries) == 0 {
		return ErrUnresolved
	}
	for _, entry := range entries {
		entryName := path.Join(name, entry.Name)
		err := c.copyEntry(entryName, path.Join(resolved, entry.Name), entry, outerLinks)
		if errors.Is(err, ErrUnresolved) {
			c.notes = append(c.notes, fmt.Sprintf("%s was skipped because %v.", text.Quote(entryName), err))
		} else if err != nil {
			return err
		}
	}
	return err
}

// copyEntry adds entry, which is at sourcePath in the tree, to c.copies under name.
func (c *linkCopier) copyEntry(name, sourcePath string, entry Entry, outerLinks []string) error {
	c.visitCount++
	switch {
	case c.visitCount > MaxEntryCount:
		return ErrTooManyEntries
	case entry.Kind == Symlink:
		return c.copyTarget(name, sourcePath, outerLinks)
	case safefs.IsSecretPath("/" + sourcePath): // the name of the copy would not identify it as secret
		return ErrUnresolved
	}
	entry.Name = name
	c.copies = append(c.copies, entry)
	c.sourcePaths = append(c.sourcePaths, sourcePath)
	return nil
}

// resolvePath returns name with its symlinks resolved. file is nil if the result is a directory or does not exist.
func (c *linkCopier) resolvePath(name string) (resolved string, file *Entry, err error) {
	remaining := strings.Split(name, "/")
	for hopCount := 0; len(remaining) > 0; {
		resolved = path.Join(resolved, remaining[0])
		remaining = remaining[1:]
		if !fs.ValidPath(resolved) || file != nil || hopCount > maxSymlinkHops {
			return "", nil, ErrUnresolved
		}
		if resolved == "." {
			continue
		}
		if file, err = c.tree.FindEntry(resolved); err != nil {
			return "", nil, err
		}
		if file == nil || file.Kind != Symlink {
			continue
		}
		target, err := file.ReadLinkTarget()
		if err != nil {
			return "", nil, err
		}
		if path.IsAbs(target) || strings.ContainsAny(target, "\\\x00") {
			return "", nil, ErrUnresolved
		}
		remaining = append(strings.Split(target, "/"), remaining...)
		resolved = path.Dir(resolved)
		file = nil
		hopCount++
	}
	if resolved == "." { // the root contains every symlink
		return "", nil, ErrUnresolved
	}
	return resolved, file, nil
}
