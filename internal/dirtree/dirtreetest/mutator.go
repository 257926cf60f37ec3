// Package dirtreetest changes a directory tree at random, for tests of code that caches its contents.
package dirtreetest

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// Mutator applies seeded random operations to the tree at Root.
type Mutator struct {
	// Root is inside a temporary directory that also contains the files that are moved out of the tree.
	Root string
	// CreatesHardLinks enables the operation that links a file.
	CreatesHardLinks bool

	baseDir         string
	random          *rand.Rand
	names, contents []string
}

// NewMutator returns a mutator for a new empty tree. It names entries from names, and fills files from contents.
func NewMutator(t *testing.T, seed uint64, names, contents []string) *Mutator {
	t.Helper()
	baseDir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := &Mutator{Root: baseDir + "/parent/root", baseDir: baseDir, random: rand.New(rand.NewPCG(seed, 0)), names: names, contents: contents}
	if err := os.MkdirAll(m.Root, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listPaths(baseDir, func(dir string) { _ = os.Chmod(dir, 0o755) }) })
	return m
}

// Mutate applies one to three operations, and returns their description. An operation may fail, for example on a name conflict.
func (m *Mutator) Mutate() (description string) {
	for range 1 + m.random.IntN(3) {
		dirs, files := listPaths(m.Root, func(string) {})
		dir := chooseElement(m.random, dirs)
		file := chooseElement(m.random, append(files, m.Root+"/missing"))
		newPath := filepath.Join(chooseElement(m.random, dirs), chooseElement(m.random, m.names))
		operation := m.random.IntN(100)
		err := m.applyOperation(operation, dir, file, newPath)
		description += fmt.Sprintf("operation %d with dir %s, file %s, newPath %s: %v\n", operation, dir, file, newPath, err)
		_ = os.MkdirAll(m.Root, 0o755) // If this fails, the scan reports the missing root.
	}
	return description
}

// applyOperation applies the operation that number, from 0 to 99, selects. It uses an existing dir or file, and newPath.
func (m *Mutator) applyOperation(number int, dir, file, newPath string) error {
	content := []byte(chooseElement(m.random, m.contents))
	outsidePath := fmt.Sprint(m.baseDir, "/outside", m.random.IntN(4))
	switch {
	case number < 22:
		return os.Mkdir(newPath, 0o755)
	case number < 46:
		return writeFile(newPath, content)
	case number < 56:
		return writeFile(file, content)
	case number < 61:
		return os.Remove(file)
	case number < 67:
		return os.Rename(file, newPath)
	case number < 73:
		return os.Rename(dir, newPath)
	case number < 77 && m.CreatesHardLinks:
		return os.Link(file, newPath)
	case number < 83:
		_ = os.Remove(newPath) // An existing symlink gets a new target.
		return os.Symlink(chooseElement(m.random, []string{dir, file, outsidePath}), newPath)
	case number < 89:
		return os.Chmod(dir, chooseElement(m.random, []fs.FileMode{0, 0o100, 0o400, 0o755, 0o755, 0o755}))
	case number < 91:
		return os.RemoveAll(dir)
	case number < 94:
		return os.Rename(dir, outsidePath)
	case number < 97:
		return os.Rename(outsidePath, newPath)
	case number < 99: // The directory is replaced at the same path.
		_ = os.Rename(dir, outsidePath)
		return os.MkdirAll(filepath.Join(dir, filepath.Base(newPath)), 0o755)
	}
	return os.Rename(filepath.Dir(m.Root), outsidePath)
}

// writeFile writes content to path, unless path is a symlink.
func writeFile(path string, content []byte) error {
	if _, err := os.Readlink(path); err == nil {
		return fs.ErrInvalid
	}
	return os.WriteFile(path, content, 0o644)
}

// listPaths returns root and the directories below it, and all other entries. It calls prepareDir before it lists a directory.
func listPaths(root string, prepareDir func(dir string)) (dirs, files []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() {
			prepareDir(path)
			dirs = append(dirs, path)
		} else {
			files = append(files, path)
		}
		return nil
	})
	return dirs, files
}

func chooseElement[T any](random *rand.Rand, elements []T) T {
	return elements[random.IntN(len(elements))]
}
