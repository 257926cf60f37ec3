package gitview

import "path"

// objectKind specifies how a view represents an object at a hidden path. A greater value overrides a smaller value.
type objectKind uint8

const (
	omittedBlob  objectKind = iota + 1 // No visible tree refers to the blob.
	replacedBlob                       // A placeholder replaces the blob.
	replacedTree                       // The empty tree replaces the tree.
	// sharedObject remains in the view, because the object is also a version of a visible path that is in the index.
	// Examples are a license file that a denied skill also contains, and a .env that was copied from .env.example.
	sharedObject
)

// hiddenObjects records the objects that must be excluded from a view.
type hiddenObjects struct {
	Kinds map[string]objectKind // keyed by object ID
	// Overlaps maps each visible path that shared an object with a hidden path to whether the visible path is in the index.
	// A path that is not in the index is treated as a former name of the hidden file, so all its versions are hidden.
	Overlaps map[string]bool
}

func newHiddenObjects() hiddenObjects {
	return hiddenObjects{Kinds: map[string]objectKind{}, Overlaps: map[string]bool{}}
}

// isHidden reports whether the object with the given id is excluded from the view.
func (h hiddenObjects) isHidden(id string) bool {
	return h.Kinds[id] != 0 && h.Kinds[id] != sharedObject
}

func (h hiddenObjects) isReplaced(id string) bool {
	return h.Kinds[id] == replacedBlob || h.Kinds[id] == replacedTree
}

func (h hiddenObjects) isFormerName(relativePath string) bool {
	isIndexed, overlaps := h.Overlaps[relativePath]
	return overlaps && !isIndexed
}

// markEntries sets h.Kinds for each element of entries whose path is hidden by filter or is a former name.
// It returns the object IDs whose kind changed.
func (h hiddenObjects) markEntries(entries []entry, filter *pathFilter, format objectFormat) (changedIDs []string) {
	emptyBlobID, _ := format.encodeObject("blob", "")
	emptyTreeID, _ := format.encodeObject("tree", "")
	for _, e := range entries {
		var kind objectKind
		switch entryVisibility := filter.getEntryVisibility(e); {
		case e.mode == gitlinkMode, e.id == emptyBlobID, e.id == emptyTreeID:
		case e.mode == treeMode && entryVisibility == nameOnly:
			kind = replacedTree
		case e.mode == treeMode:
		case entryVisibility == invisible:
			kind = omittedBlob
		case entryVisibility == nameOnly, h.isFormerName(e.path):
			kind = replacedBlob
		}
		if kind > h.Kinds[e.id] {
			h.Kinds[e.id] = kind
			changedIDs = append(changedIDs, e.id)
		}
	}
	return changedIDs
}

// findOverlaps returns the elements of entries whose path is visible under filter but whose object is hidden. It skips former names.
func (h hiddenObjects) findOverlaps(entries []entry, filter *pathFilter) (overlaps []entry) {
	for _, e := range entries {
		if h.isHidden(e.id) && !h.isFormerName(e.path) && filter.getEntryVisibility(e) == visible {
			overlaps = append(overlaps, e)
		}
	}
	return overlaps
}

// resolveOverlaps classifies each overlap among entries as shared, if its path is in indexedPaths, or as a former name.
// entries must cover the whole history.
// The loop runs until no overlap remains, because another version of a former name can identify an earlier name.
func (h hiddenObjects) resolveOverlaps(entries []entry, filter *pathFilter, format objectFormat, indexedPaths map[string]bool) {
	for {
		overlaps := h.findOverlaps(entries, filter)
		if overlaps == nil {
			return
		}
		for _, e := range overlaps {
			h.Overlaps[e.path] = indexedPaths[e.path]
			if indexedPaths[e.path] {
				h.Kinds[e.id] = sharedObject
			}
		}
		h.markEntries(entries, filter, format)
	}
}

// matchesIndex reports whether each path in h.Overlaps has the same index membership as in indexedPaths.
func (h hiddenObjects) matchesIndex(indexedPaths map[string]bool) bool {
	for relativePath, isIndexed := range h.Overlaps {
		if indexedPaths[relativePath] != isIndexed {
			return false
		}
	}
	return true
}

// collectPaths returns the paths of entries and their ancestor directories, with "." for the root.
func collectPaths(entries []entry) map[string]bool {
	paths := map[string]bool{".": true}
	for _, e := range entries {
		for name := e.path; !paths[name]; name = path.Dir(name) {
			paths[name] = true
		}
	}
	return paths
}
