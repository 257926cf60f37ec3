package catalog

import (
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/policy"
)

// createSkillFiles returns a SKILL.md for each of the space-separated dirs. The content of each file is unique.
func createSkillFiles(dirs string) fileMap {
	files := fileMap{}
	for dir := range strings.FieldsSeq(dirs) {
		files[dir+"/SKILL.md"] = "About " + dir
	}
	return files
}

func TestStartScanPostponesSkillsBeyondLimit(t *testing.T) {
	for _, test := range []struct {
		name, dirs      string
		limit           int
		pinned          []policy.Pattern
		expected        string
		expectedPending int
	}{
		{"no limit", "first/a first/b first/c", 0, nil, "a b c", 0},
		{"limit not reached", "first/a first/b", 2, nil, "a b", 0},
		{"name order", "first/d first/c first/b first/a", 2, nil, "a b", 2},
		{"limit for each source", "first/a first/b second/c second/d", 1, nil, "a c", 2},
		{"skills of earlier levels count", "first/a/x first/a/y first/a/z first/b first/c", 3, nil, "b c x", 2},
		{"pinned skill", "first/a first/b first/c", 1, []policy.Pattern{"c"}, "a c", 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, settings := createSources(t, createSkillFiles(test.dirs), "first", "second")
			settings.Policy.Pinned = test.pinned
			c := newConfiguredCatalog(settings)
			partial := c.StartScan(test.limit)
			if actual := formatNames(partial.Entries); actual != test.expected || partial.PendingCount != test.expectedPending {
				t.Errorf("found %q with %d pending, expected %q with %d", actual, partial.PendingCount, test.expected, test.expectedPending)
			}
			remaining := c.ScanNextBatch()
			complete := c.BuildSnapshot()
			expected := formatState(newConfiguredCatalog(settings).BuildSnapshot())
			if remaining != 0 || complete.PendingCount != 0 || formatState(complete) != expected {
				t.Errorf("the last batch left %d nodes and returned\n%s\nexpected\n%s", remaining, formatState(complete), expected)
			}
		})
	}
}

func TestScanByNameScansOnlyMatchingDirs(t *testing.T) {
	_, settings := createSources(t, createSkillFiles("first/a first/b first/c"), "first")
	c := newConfiguredCatalog(settings)
	c.StartScan(1)
	if c.ScanByName("missing") || !c.ScanByName("C") {
		t.Error("ScanByName must return true only for the name of a postponed directory")
	}
	snapshot := c.BuildSnapshot()
	if actual := formatNames(snapshot.Entries); actual != "a c" || snapshot.PendingCount != 1 {
		t.Errorf("found %q with %d pending, expected \"a c\" with 1", actual, snapshot.PendingCount)
	}
}

func TestFinalNameDependsOnPendingSource(t *testing.T) {
	files := createSkillFiles("first/group/deep second/a second/y second/z third/c")
	files["second/b/SKILL.md"] = catalogtest.FormatSkill("renamed")
	_, settings := createSources(t, files, "first", "second", "third")
	snapshot := newConfiguredCatalog(settings).StartScan(2)
	for name, expected := range map[string]bool{"deep": true, "a": true, "renamed": false, "c": false} {
		if actual := snapshot.HasFinalName(snapshot.FindByName(name)); actual != expected {
			t.Errorf("HasFinalName(%s) returned %t, expected %t", name, actual, expected)
		}
	}
}

func TestStartScanDoesNotPostponeDirThatShadowsScannedSkill(t *testing.T) {
	_, settings := createSources(t, createSkillFiles("first/a first/b first/z second/z"), "first", "second")
	snapshot := newConfiguredCatalog(settings).StartScan(1)
	if actual := snapshot.FindByName("z").Description; actual != "About first/z" || snapshot.PendingCount != 1 {
		t.Errorf("z has the description %q with %d pending, expected that of first/z with 1", actual, snapshot.PendingCount)
	}
}

func TestStartScanDoesNotPostponeTypedTools(t *testing.T) {
	files := createSkillFiles("first/a first/b first/z")
	files["first/z/tools.yaml"] = "- {name: count, description: Counts., command: [wc]}"
	_, settings := createSources(t, files, "first")
	snapshot := newConfiguredCatalog(settings).StartScan(1)
	if actual := formatNames(snapshot.Entries); actual != "a z" || snapshot.PendingCount != 1 {
		t.Errorf("found %q with %d pending, expected \"a z\" with 1", actual, snapshot.PendingCount)
	}
}
