package dirtree

import (
	"os"
	"path/filepath"

	"skillmcp/internal/safefs"
)

// sampleSize is the number of entries that each scan checks although they had no event.
const sampleSize = 100

// samplePosition contains the entries and children of a node that the current rotation has not reached.
type samplePosition struct {
	node     *node
	entries  []entry
	children []*node
}

// sampleFiles compares the versions of the next sampleSize entries with the file system, so that repeated scans rotate through
// the tree. It detects the writes that cause no event: through a hard link outside the tree, or through an open memory mapping.
func (t *cachedTree) sampleFiles() {
	if len(t.sampleStack) == 0 {
		t.sampleStack = append(t.sampleStack, samplePosition{t.root, t.root.entries, t.root.children})
	}
	for count := 0; count < sampleSize && len(t.sampleStack) > 0; {
		position := &t.sampleStack[len(t.sampleStack)-1]
		if len(position.entries) == 0 {
			*position = samplePosition{}
			t.sampleStack = t.sampleStack[:len(t.sampleStack)-1]
			continue
		}
		count++
		e := position.entries[0]
		position.entries = position.entries[1:]
		if e.IsScanned {
			child := position.children[0]
			position.children = position.children[1:]
			t.sampleStack = append(t.sampleStack, samplePosition{child, child.entries, child.children})
		} else if e.HasVersion {
			position.node.checkFile(e.name)
		}
	}
}

// checkFile marks the file called name as changed if its version differs from the recorded one.
func (n *node) checkFile(name string) {
	index, isFound := findEntry(n.entries, name)
	info, err := os.Lstat(filepath.Join(n.path, name))
	if isFound && err == nil && safefs.GetVersion(info) != n.entries[index].version {
		n.markChanged(name)
	}
}
