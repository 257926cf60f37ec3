package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// notifyChange reports a change of path to n and its descendants, as the watcher of path's directory would.
func notifyChange(n *node, path string) {
	for _, child := range n.children {
		notifyChange(child, path)
	}
	if n.target.Path == filepath.Dir(path) {
		n.HandleChange(filepath.Base(path))
	}
}

// formatState returns the served skills, the diagnostics and the scope roots of s.
func formatState(s *Snapshot) string {
	var skills []string
	for _, e := range s.Entries {
		skills = append(skills, fmt.Sprint(e.Name, " ", e.Path, " ", e.Description))
	}
	return fmt.Sprint(skills, s.ListDiagnostics(), s.Roots)
}

func TestIncrementalRescanMatchesFullScan(t *testing.T) {
	initialFiles := fileMap{
		"first/tea/SKILL.md": "First.", "second/tea/SKILL.md": "Second.",
		"first/twin/SKILL.md": "Twin.", "second/twin/SKILL.md": "Twin.",
		"first/group/cake/SKILL.md": "Cake.",
		"outside/linked/SKILL.md":   "Linked.",
		"second/stable/SKILL.md":    "Stable.",
	}
	for _, test := range []struct {
		name        string
		changedPath string // changedPath is deleted if newFiles is nil.
		newFiles    fileMap
		expected    string
	}{
		{"added skill", "first/jam", fileMap{"first/jam/SKILL.md": "Jam."}, "cake jam tea twin stable second:tea"},
		{"deleted winner of a conflict", "first/tea", nil, "cake twin stable tea"},
		{"deleted group", "first/group", nil, "tea twin stable second:tea"},
		{"renamed skill", "first/tea/SKILL.md", fileMap{"first/tea/SKILL.md": catalogtest.FormatSkill("chai")}, "cake chai twin stable tea"},
		{"invalid file", "first/tea/SKILL.md", fileMap{"first/tea/SKILL.md": "\x83\x65"}, "cake twin stable tea"},
		{"duplicate with a new file", "second/twin/notes.txt", fileMap{"second/twin/notes.txt": "New."},
			"cake tea twin stable second:tea second:twin"},
		{"deleted primary of duplicates", "first/twin", nil, "cake tea stable twin second:tea"},
		{"added manifest", "first/group/.claude-plugin", fileMap{"first/group/.claude-plugin/plugin.json": `{"name": "kit"}`},
			"kit:cake tea twin stable second:tea"},
		{"added environment marker", "first/group/pyvenv.cfg", fileMap{"first/group/pyvenv.cfg": ""}, "tea twin stable second:tea"},
		{"added symlink", "first/linked", fileMap{"first/linked": "-> ../outside/linked"}, "cake linked tea twin stable second:tea"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.name == "added symlink" {
				platformtest.RequireSymlinks(t)
			}
			root, settings := createSources(t, initialFiles, "first", "second")
			c := newConfiguredCatalog(settings)
			before := c.BuildSnapshot()
			stateBefore := formatState(before)
			changedPath := filepath.Join(root, test.changedPath)
			if test.newFiles == nil {
				catalogtest.RequireNoError(t, os.RemoveAll(changedPath))
			}
			catalogtest.WriteFiles(t, root, test.newFiles)
			if c.BuildSnapshot() != before {
				t.Error("BuildSnapshot returned a new snapshot before any change was reported")
			}

			for _, tree := range c.trees {
				notifyChange(tree.root, changedPath)
			}
			after := c.BuildSnapshot()
			if actual := formatNames(after.Entries); actual != test.expected {
				t.Errorf("the served skills are %q, expected %q", actual, test.expected)
			}
			if expected := formatState(newConfiguredCatalog(settings).BuildSnapshot()); formatState(after) != expected {
				t.Errorf("the rescan returned\n%s\nexpected\n%s", formatState(after), expected)
			}
			if after.FindByName("stable") != before.FindByName("stable") {
				t.Error("an unchanged skill was scanned again")
			}
			if formatState(before) != stateBefore {
				t.Error("the rescan modified the previous snapshot")
			}
		})
	}
}

func TestConfigureRetainsUnchangedSources(t *testing.T) {
	_, settings := createSources(t, fileMap{"first/tea/SKILL.md": "Tea.", "second/cake/SKILL.md": "Cake."}, "first", "second")
	c := newConfiguredCatalog(settings)
	before := c.BuildSnapshot()
	settings.Skills = settings.Skills[:1]
	c.Configure(settings, nil, &watch.Inputs{})
	after := c.BuildSnapshot()
	if formatNames(after.Entries) != "tea" || after.Entries[0] != before.FindByName("tea") {
		t.Errorf("the served skills are %q, expected the previous entry of tea", formatNames(after.Entries))
	}
}

func TestMarkEntryStaleFollowsChangedSymlink(t *testing.T) {
	platformtest.RequireSymlinks(t)
	root, settings := createSources(t, fileMap{"v1/SKILL.md": "One.", "v2/SKILL.md": "Two.", "source/tea": "-> ../v1"}, "source")
	c := newConfiguredCatalog(settings)
	e := c.BuildSnapshot().FindByName("tea")
	catalogtest.RequireNoError(t, os.Remove(filepath.Join(root, "source", "tea")))
	catalogtest.WriteFiles(t, root, fileMap{"source/tea": "-> ../v2"})
	if !e.HasMoved() {
		t.Error("HasMoved returned false after the symlink changed")
	}
	c.MarkEntryStale(e)
	if actual := c.BuildSnapshot().FindByName("tea").Dir; actual != filepath.Join(root, "v2") {
		t.Errorf("the skill's directory is %s, expected v2", actual)
	}
}

// failingFS wraps an FS. If openErr is non-nil, Open returns it for every file. Directory listings are unaffected.
type failingFS struct {
	safefs.FS
	openErr error
}

func (f *failingFS) Open(path string) (*safefs.File, error) {
	if f.openErr != nil {
		return nil, f.openErr
	}
	return f.FS.Open(path)
}

func TestTransientOpenErrorInFingerprintQueuesRetry(t *testing.T) {
	root, settings := createSources(t, fileMap{"first/twin/SKILL.md": "Twin.", "second/twin/SKILL.md": "Twin."}, "first", "second")
	c := newConfiguredCatalog(settings)
	original := c.BuildSnapshot().FindByName("twin").Original
	files := &failingFS{original.FS, syscall.EMFILE}
	original.FS = files
	catalogtest.WriteFiles(t, root, fileMap{"first/twin/notes.txt": "New."})
	c.changes.touchedEntries = []*Entry{original}

	if actual := formatNames(c.BuildSnapshot().Entries); actual != "twin" || !c.NeedsRetry() {
		t.Errorf("after the error the served skills are %q and NeedsRetry is %t, expected twin and true", actual, c.NeedsRetry())
	}
	files.openErr = nil
	if actual := formatNames(c.BuildSnapshot().Entries); actual != "twin second:twin" || c.NeedsRetry() {
		t.Errorf("after the retry the served skills are %q and NeedsRetry is %t, expected both twins and false", actual, c.NeedsRetry())
	}
}
