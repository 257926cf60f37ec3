package unpack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// treeWriter writes validated entries to a directory.
type treeWriter struct {
	*Tree
	root *os.Root
	// unstorable contains the cause for each name that this system cannot store. Such a file is hashed, but not written.
	unstorable map[string]error
	// linkTargets maps the name of each symlink to create to its target.
	linkTargets map[string]string
}

func (w *treeWriter) createParentDir(entry Entry) error {
	if cause := w.unstorable[entry.Name]; cause != nil {
		w.SystemNotes = append(w.SystemNotes, fmt.Sprintf("%s was skipped because %v.", text.Quote(entry.Name), cause))
		return nil
	}
	return w.root.MkdirAll(path.Dir(entry.Name), 0o755)
}

// writeEntry adds entry to w.Files, and creates it unless it is a symlink. It fails if the content size differs from entry.Size.
func (w *treeWriter) writeEntry(entry Entry) error {
	if _, exists := w.Files[entry.Name]; exists {
		return fs.ErrExist
	}
	if entry.Kind == Symlink {
		return w.addSymlink(entry)
	}
	source, err := entry.OpenContent()
	if err != nil {
		return err
	}
	defer source.Close()
	var smallContent bytes.Buffer
	content := io.LimitReader(source, entry.Size+1)
	if entry.Size <= text.MaxLFSPointerSize {
		content = io.TeeReader(content, &smallContent)
	}
	sum, size, err := w.writeFile(entry.Name, entry.Kind, content)
	if text.IsLFSPointer(smallContent.Bytes()) {
		w.LFSPointers = append(w.LFSPointers, entry.Name)
	}
	if err == nil && size != entry.Size {
		err = errors.New("the content does not have the declared size")
	}
	w.Files[entry.Name] = File{Kind: entry.Kind, Hash: sum}
	return err
}

// writeFile creates the file name with content, if the system can store it, and returns the result of [HashContent].
func (w *treeWriter) writeFile(name string, kind Kind, content io.Reader) (sum string, size int64, err error) {
	if w.unstorable[name] != nil {
		return HashContent(content)
	}
	mode := fs.FileMode(0o644)
	if kind == Executable {
		mode = 0o755
	}
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", 0, err
	}
	sum, size, err = HashContent(io.TeeReader(content, file))
	return sum, size, cmp.Or(err, file.Close())
}

// addSymlink records the symlink entry for [treeWriter.writeSymlinks], unless it resolves outside the root.
func (w *treeWriter) addSymlink(entry Entry) error {
	target, err := entry.ReadLinkTarget()
	if err != nil {
		return err
	}
	if !IsLocalSymlink(entry.Name, target) {
		w.SkippedLinks = append(w.SkippedLinks, entry.Name)
		return nil
	}
	w.Files[entry.Name] = File{Kind: Symlink, Hash: HashLinkTarget(target)}
	if _, isSkipped := w.unstorable[entry.Name]; isSkipped {
		return nil
	}
	if _, err := w.root.Lstat(entry.Name); err == nil {
		return fs.ErrExist
	}
	w.linkTargets[entry.Name] = target
	return nil
}

// writeSymlinks creates the symlinks in w.linkTargets. If Windows refuses one, it stores each as a copy of its target,
// and adds the copies to usage.
func (w *treeWriter) writeSymlinks(ctx context.Context, usage *Usage) error {
	err := w.createSymlinks()
	if err == nil || !isWindows {
		return err
	}
	for name, target := range w.linkTargets {
		if err := w.root.Remove(name); err != nil && !safefs.IsNotExist(err) {
			return wrapEntryError(name, err)
		}
		w.Files[name] = File{Symlink, w.Files[name].Hash, target}
	}
	sourceByName, notes, err := PlanStoredFiles(w.Files)
	if err != nil {
		return err
	}
	w.SystemNotes = append(w.SystemNotes, notes...)
	for name, source := range sourceByName {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if name == source {
			continue
		}
		if err := w.copyFile(source, name, usage); err != nil {
			return wrapEntryError(name, err)
		}
	}
	return nil
}

// createSymlinks creates each symlink after its target, because Windows records whether the target is a directory.
func (w *treeWriter) createSymlinks() error {
	pending := slices.Sorted(maps.Keys(w.linkTargets))
	for pass := 0; len(pending) > 0; pass++ {
		var postponed []string
		for _, name := range pending {
			target := w.linkTargets[name]
			if isWindows {
				if err := safefs.CheckWritableNames("./" + target); err != nil { // A target such as "C:/a" would not be relative.
					return err
				}
				if _, err := w.root.Stat(path.Join(path.Dir(name), target)); err != nil && pass < maxSymlinkHops {
					postponed = append(postponed, name)
					continue
				}
			}
			if err := w.root.Symlink(filepath.FromSlash(target), name); err != nil {
				return wrapEntryError(name, err)
			}
		}
		if len(postponed) == len(pending) { // The remaining symlinks are dangling.
			pass = maxSymlinkHops
		}
		pending = postponed
	}
	return nil
}

// copyFile copies the written file source to name, and adds its size to usage.
func (w *treeWriter) copyFile(source, name string, usage *Usage) error {
	file, err := w.root.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	_, size, err := w.writeFile(name, w.Files[source].Kind, file)
	usage.byteCount += size
	if usage.byteCount > MaxSourceBytes {
		return ErrSourceTooLarge
	}
	return err
}
