package catalog

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/catalog/scan"
	"skillmcp/internal/errclass"
	"skillmcp/internal/parallel"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// maxNodes is the maximum number of nodes in one tree, which bounds the memory use of a large source such as /.
const maxNodes = 2_000_000

// sourceTree caches the scan result of each path in one source, so that a change requires a rescan of only that path.
type sourceTree struct {
	catalog         *Catalog
	scanner         *scan.Scanner
	root            *node
	nodeCount       int
	hasReachedLimit bool
	// symlinks maps the root, and each followed symlink, to the symlinks to directories below it.
	symlinks           map[*node]map[*node]bool
	hasChangedSymlinks bool
	noDetails          nodeDetails // noDetails is always zero.
}

// node is one path in a [sourceTree].
type node struct {
	target       scan.Target
	tree         *sourceTree
	parent       *node
	entries      []*Entry
	watchTargets []*watch.Target
	// nodeDetails points to tree.noDetails until a result has details.
	*nodeDetails
	isRemoved bool
	hasResult bool // hasResult is set once the node is populated from a [scan.Result].
}

// nodeDetails contains the fields of a node that are zero for most skills.
type nodeDetails struct {
	// children is indexed by name. The root and a followed symlink have one child, with the key linkedDirKey.
	children    map[string]*node
	diagnostics []Diagnostic
	dir         *scan.DirContext
	dirID       safefs.FileID
	linkedDir   *scan.Target
}

// linkedDirKey is the key in node.children of the directory that node.linkedDir describes.
const linkedDirKey = ""

// addSourceTree appends a tree for the source of scanner. The next snapshot scans it.
func (c *Catalog) addSourceTree(scanner *scan.Scanner) {
	tree := &sourceTree{catalog: c, scanner: scanner, symlinks: map[*node]map[*node]bool{}}
	tree.root = &node{tree: tree, nodeDetails: &nodeDetails{}}
	c.staleNodes[tree.root] = true
	c.trees = append(c.trees, tree)
}

// HandleChange implements [watch.ChangeHandler]. It marks as stale each node that depends on the directory entry called name. If
// name is empty, it marks n as stale.
func (n *node) HandleChange(name string) {
	c := n.tree.catalog
	if n.isRemoved || name != "" && layout.IsSkippedName(name) {
		return
	}
	// Any file of an enclosing skill affects whether that skill is a duplicate.
	for ancestor := n.parent; ancestor != nil; ancestor = ancestor.parent {
		c.changes.touchedEntries = append(c.changes.touchedEntries, ancestor.entries...)
	}
	if child := n.children[name]; child != nil && name != "" {
		c.staleNodes[child] = true
	}
	if name == "" || n.dir == nil || n.dir.DependsOnEntry(name) {
		c.staleNodes[n] = true
	} else {
		n.updateChild(name)
	}
}

// updateChild adds, replaces or removes the child called name to match the disk. It does not list the
// directory, which can contain 100,000 entries.
func (n *node) updateChild(name string) {
	c := n.tree.catalog
	info, err := os.Lstat(filepath.Join(n.target.Path, name))
	if errclass.IsTransient(err) {
		c.staleNodes[n] = true
		return
	}
	var target scan.Target
	isSelected := false
	if err == nil {
		target, isSelected = n.tree.scanner.SelectChild(n.dir, name, info.Mode().Type())
	}
	if child := n.children[name]; child != nil && (!isSelected || child.target.Type != target.Type) {
		child.removeSubtree()
		delete(n.children, name)
	}
	if isSelected && n.children[name] == nil {
		c.staleNodes[n.addChild(name, target)] = true
	}
}

// addChild creates an unscanned node for target, stores it in n.children[key], and returns it.
func (n *node) addChild(key string, target scan.Target) *node {
	child := &node{target: target, tree: n.tree, parent: n, nodeDetails: &n.tree.noDetails}
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[key] = child
	n.tree.nodeCount++
	return child
}

// removeSubtree removes the skills, diagnostics and watches of n and its descendants. The caller removes n from its parent.
func (n *node) removeSubtree() {
	n.storeResult(scan.Result{})
	n.isRemoved = true
	n.tree.nodeCount--
}

func (n *node) removeChildren() {
	for _, child := range n.children {
		child.removeSubtree()
	}
	n.children = nil
}

// scanNodes scans the nodes of level and all their new descendants. The nodes of one level are scanned in parallel.
func (c *Catalog) scanNodes(level []*node) {
	for len(level) > 0 {
		// The initial scan limit counts the skills of all earlier levels, so it is applied before each level.
		level = c.postponeExcessNodes(level)
		var nextLevel []*node
		for i, result := range parallel.Map(level, (*node).scanTarget) {
			switch n := level[i]; {
			case n.isRemoved:
			case result.TransientError != nil:
				n.deferScan(*result.TransientError)
			default:
				nextLevel = append(nextLevel, n.storeResult(result)...)
			}
		}
		level = nextLevel
	}
}

// scanTarget scans the path of n without modifying the tree.
func (n *node) scanTarget() scan.Result {
	if len(n.entries) == 1 {
		// This read blocks, for a limited time, while another process is rewriting the Markdown file. Otherwise the scan could read
		// a truncated file and remove the skill. The error is ignored here, because Scan reports it.
		_, _, _ = safefs.ReadStableFile(n.entries[0].FS.Open, n.entries[0].Path, skill.MaxFileSize, true)
	}
	return n.tree.scanner.Scan(n.target)
}

// storeResult replaces the cached result of n, records the changes for the next snapshot, and returns the children to scan.
func (n *node) storeResult(result scan.Result) []*node {
	c := n.tree.catalog
	if n.children == nil {
		n.tree.enforceNodeLimit(&result)
	}
	if len(n.entries) == 1 && len(result.Entries) == 1 {
		result.Entries[0].InheritFingerprint(n.entries[0])
	}
	c.changes.removedEntries = append(c.changes.removedEntries, n.entries...)
	c.changes.addedEntries = append(c.changes.addedEntries, result.Entries...)
	c.changes.replaceDiagnostics(n.diagnostics, result.Diagnostics)
	c.watcher.ReplaceTargets(n, n.watchTargets, result.WatchTargets)
	n.hasResult = true
	n.entries = result.Entries
	n.watchTargets = result.WatchTargets
	if n.nodeDetails == &n.tree.noDetails {
		if result.Diagnostics == nil && result.Dir == nil && result.LinkedDir == nil {
			return nil
		}
		n.nodeDetails = &nodeDetails{}
	}
	n.diagnostics = result.Diagnostics

	if n.dirID != result.DirID || !reflect.DeepEqual(n.dir, result.Dir) || !reflect.DeepEqual(n.linkedDir, result.LinkedDir) {
		n.removeChildren()
		if n.linkedDir != nil || result.LinkedDir != nil {
			n.updateSymlinkIndex(result.LinkedDir != nil)
		}
		n.dirID = result.DirID
		n.dir = result.Dir
		n.linkedDir = result.LinkedDir
	} else if linked := n.children[linkedDirKey]; linked != nil {
		// The resolved path is unchanged, but the directory at that path may have been replaced.
		return []*node{linked}
	}
	return n.syncChildren(result.Children)
}

// enforceNodeLimit discards result.Children if adding them to t would exceed maxNodes. It reports the limit once for each tree.
func (t *sourceTree) enforceNodeLimit(result *scan.Result) {
	if t.nodeCount+len(result.Children) <= maxNodes {
		return
	}
	result.Children = nil
	if !t.hasReachedLimit {
		t.hasReachedLimit = true
		err := text.WithFix(fmt.Errorf("the scan stopped at %d directories and files", maxNodes), "name a smaller source")
		result.Diagnostics = append(result.Diagnostics, t.scanner.NewSourceFailure(err).Diagnostics...)
	}
}

// syncChildren adds and removes children of n to match targets by name and file type, and returns the added children.
func (n *node) syncChildren(targets []scan.Target) (added []*node) {
	if len(n.children) > 0 {
		fileTypes := make(map[string]fs.FileMode, len(targets))
		for _, target := range targets {
			fileTypes[target.Name] = target.Type
		}
		for name, child := range n.children {
			if fileType, exists := fileTypes[name]; !exists || fileType != child.target.Type {
				child.removeSubtree()
				delete(n.children, name)
			}
		}
	}
	if n.children == nil && len(targets) > 0 {
		n.children = make(map[string]*node, len(targets))
		added = make([]*node, 0, len(targets))
	}
	for _, target := range targets {
		target.Parent = n.dir
		if n.children[target.Name] == nil {
			added = append(added, n.addChild(target.Name, target))
		}
	}
	return added
}

// markPathStale marks each node from the root of t to the skill e as stale.
func (t *sourceTree) markPathStale(e *Entry) {
	names := append(strings.Split(e.ParentDir, "/"), e.PathName, e.PathName+".md")
	for n := t.root; n != nil; {
		if linked := n.children[linkedDirKey]; linked != nil {
			n.HandleChange("")
			n = linked
		}
		for len(names) > 0 && n.children[names[0]] == nil {
			names = names[1:]
		}
		if len(names) == 0 {
			n.HandleChange("")
			return
		}
		n.HandleChange(names[0])
		n = n.children[names[0]]
		names = names[1:]
	}
}
