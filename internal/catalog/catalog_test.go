package catalog

import (
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/config"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/watch"
)

type fileMap = catalogtest.Files

// createSources writes files to a temporary directory, and returns that directory and
// the settings whose only sources are its subdirectories sourceNames, by decreasing precedence.
func createSources(t *testing.T, files fileMap, sourceNames ...string) (string, *config.Settings) {
	t.Helper()
	root := catalogtest.CreateDir(t, files)
	settings := &config.Settings{StartupConfig: catalogtest.NewStartupConfig(root), Bare: true}
	for _, name := range sourceNames {
		settings.Skills = append(settings.Skills, filepath.Join(root, name))
	}
	return root, settings
}

func newConfiguredCatalog(settings *config.Settings) *Catalog {
	c := New(nil, nil)
	c.Configure(settings, nil, &watch.Inputs{})
	return c
}

// formatNames returns the skill names in entries, separated by spaces.
func formatNames(entries []*Entry) string {
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return strings.Join(names, " ")
}

func TestLookupFindsSkillsByNameAndAlias(t *testing.T) {
	_, settings := createSources(t, fileMap{
		"first/tea/SKILL.md":                    "First.",
		"second/tea/SKILL.md":                   "Second.",
		"first/bakery/SKILL.md":                 catalogtest.FormatSkill("cake"),
		"first/kit/.claude-plugin/plugin.json":  `{"name": "kit"}`,
		"first/kit/skills/review/SKILL.md":      "Kit.",
		"second/pro/.claude-plugin/plugin.json": `{"name": "pro"}`,
		"second/pro/skills/review/SKILL.md":     "Pro.",
	}, "first", "second")
	snapshot := newConfiguredCatalog(settings).BuildSnapshot()
	for input, expected := range map[string]string{
		"tea":        "tea",
		"/TEA":       "tea",
		"first:tea":  "tea",
		"second:tea": "second:tea",
		"bakery":     "cake",
		"kit:review": "kit:review",
		"review":     "kit:review pro:review",
		"third:tea":  "",
	} {
		if actual := formatNames(snapshot.FindMatches(input)); actual != expected {
			t.Errorf("FindMatches(%q) returned %q, expected %q", input, actual, expected)
		}
	}
	if actual := formatNames(snapshot.ListShadowedSkills(snapshot.FindByName("tea"))); actual != "second:tea" {
		t.Errorf("ListShadowed returned %q, expected second:tea", actual)
	}
}

// TestContentHashIsStableAcrossProcesses compares ContentHash with constants, because the search index cache on disk uses it as a key.
func TestContentHashIsStableAcrossProcesses(t *testing.T) {
	const manifest = `{"name": "kit", "commands": {"fix": {"content": "Text.", "description": "Fixes."}}}`
	snapshot := PreviewDir(catalogtest.CreateDir(t, fileMap{"tea/SKILL.md": "Text.", "kit/.claude-plugin/plugin.json": manifest}), nil)
	for name, expected := range map[string]uint64{"tea": 0x85ba034cbe1198ee, "kit:fix": 0x592420b0440e050d} {
		if actual := snapshot.FindByName(name).ContentHash; actual != expected {
			t.Errorf("the hash of %s is %#x, expected %#x", name, actual, expected)
		}
	}
}

func TestSkippedFilesHaveSeparateCauseAndFix(t *testing.T) {
	for _, test := range []struct{ path, content, expectedCause, expectedFix string }{
		{"tea.zip", "", "the file is an archive", "unpack it in this directory"},
		{"TEA.md", "---\nname: tea\n---\n", "a file with an upper-case name is treated as a document", "rename it in lower case to make it a skill"},
		{"tea.markdown", "Text.", "the file name must end in .md", ""},
		{"skills/drinks/tea.md", catalogtest.FormatSkill("tea"), "a skill at this depth must be a directory",
			"move it to " + filepath.Join("tea", "SKILL.md")},
		{"missing", "-> nowhere", "the symlink is dangling: nowhere does not exist", ""},
		{"notes.md", "Text.", "the file has no name or description in its frontmatter, so it is treated as a document",
			"add one to make it a skill"},
	} {
		if strings.HasPrefix(test.content, "-> ") && !platformtest.CanCreateSymlinks(t) {
			continue
		}
		diagnostics := PreviewDir(catalogtest.CreateDir(t, fileMap{test.path: test.content}), nil).ListDiagnostics()
		if len(diagnostics) != 1 {
			t.Fatalf("%s has the diagnostics %v, expected one", test.path, diagnostics)
		}
		d := diagnostics[0]
		if d.Kind != Skipped || d.Cause != test.expectedCause || d.Fix != test.expectedFix {
			t.Errorf("%s has the diagnostic %#v, expected the cause %q and the fix %q", test.path, d, test.expectedCause, test.expectedFix)
		}
		if isDocument := test.path == "notes.md"; d.IsMissingHeader != isDocument {
			t.Errorf("%s has the diagnostic %#v, expected IsMissingHeader to be %t", test.path, d, isDocument)
		}
	}
}

func TestPreviewServesOnlySelectedNames(t *testing.T) {
	dir := catalogtest.CreateDir(t, fileMap{
		"tea/SKILL.md": "Tea.", "bakery/SKILL.md": catalogtest.FormatSkill("cake"),
		"kit/.claude-plugin/plugin.json": `{"name": "kit"}`, "kit/skills/review/SKILL.md": "Review.",
	})
	for selected, expected := range map[string]string{"": "cake kit:review tea", "TEA": "tea", "bakery kit": "cake kit:review", "other": ""} {
		if actual := formatNames(PreviewDir(dir, strings.Fields(selected)).Entries); actual != expected {
			t.Errorf("selecting %q serves %q, expected %q", selected, actual, expected)
		}
	}
}
