package unpack

import (
	"slices"
	"strings"
)

// entryTree is the [FileTree] of a list of entries, which is sorted by name.
type entryTree []Entry

// NewEntryTree returns the tree of entries, which it sorts.
func NewEntryTree(entries []Entry) FileTree {
	slices.SortStableFunc(entries, func(a, b Entry) int { return compareName(a, b.Name) })
	return entryTree(entries)
}

func compareName(entry Entry, name string) int { return strings.Compare(entry.Name, name) }

func (t entryTree) FindEntry(name string) (entry *Entry, _ error) {
	if index, exists := slices.BinarySearchFunc(t, name, compareName); exists {
		entry = &t[index]
	}
	return entry, nil
}

func (t entryTree) ListEntries(dir string) (entries []Entry, _ error) {
	prefix := strings.TrimPrefix(dir+"/", "/")
	start, _ := slices.BinarySearchFunc(t, prefix, compareName)
	for _, entry := range t[start:] {
		name, isInDir := strings.CutPrefix(entry.Name, prefix)
		if !isInDir {
			break
		}
		entry.Name = name
		entries = append(entries, entry)
	}
	return entries, nil
}
