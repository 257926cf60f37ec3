//go:build unix

package catalog

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/config"
	"skillmcp/internal/errclass"
	"skillmcp/internal/faulttest"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/watch"
)

const toolsFile = "tools:\n  - name: greet\n    description: Greet.\n    command: [echo, hello]\n"

// createAllSourceTypes writes skills that require each kind of read, and returns the settings and the nested directories.
func createAllSourceTypes(t *testing.T) (*config.Settings, []string) {
	startup := catalogtest.NewStartupConfig(catalogtest.CreateDir(t, nil))
	pluginRoot := startup.Home + "/.claude/plugins/cache/shop/kit/1"
	catalogtest.WriteFiles(t, startup.Home, fileMap{
		".claude/skills/typed/SKILL.md":                     catalogtest.FormatSkill("typed"),
		".claude/skills/typed/tools.yaml":                   toolsFile,
		".claude/skills/manual/SKILL.md":                    catalogtest.FormatSkill("manual"),
		".claude/skills/manual/agents/openai.yaml":          "policy: {allow_implicit_invocation: false}",
		".claude/skills/flat.md":                            catalogtest.FormatSkill("flat"),
		".claude/skills/twin/SKILL.md":                      catalogtest.FormatSkill("twin"),
		".claude/skills/twin-old/SKILL.md":                  catalogtest.FormatSkill("twin") + " before",
		".agents/skills/twin/SKILL.md":                      catalogtest.FormatSkill("twin"),
		".claude/skills/local/.claude-plugin/plugin.json":   `{"name": "renamed"}`,
		".claude/skills/local/skills/inner/SKILL.md":        catalogtest.FormatSkill("inner"),
		"dotfiles/linked/SKILL.md":                          catalogtest.FormatSkill("linked"),
		".claude/plugins/cache/shop/kit/1/extra/a/SKILL.md": catalogtest.FormatSkill("a"),
		".claude/plugins/installed_plugins.json":            `{"plugins": {"kit@shop": [{"installPath": "` + pluginRoot + `"}]}}`,
		".claude/settings.json":                             `{"enabledPlugins": {"kit@shop": true}}`,
	})
	catalogtest.WriteFiles(t, pluginRoot, fileMap{".claude-plugin/plugin.json": `{"name": "kit", "skills": "./extra"}`})
	catalogtest.RequireNoError(t, os.Symlink(startup.Home+"/dotfiles/linked", startup.Home+"/.claude/skills/linked"))

	pin := lockfile.Source{
		Name: "team", Kind: lockfile.Git, From: "https://example.com/team",
		Commit: strings.Repeat("1", 40), Hash: lockfile.HashPrefix + strings.Repeat("0", 64),
	}
	lock, err := json.Marshal(lockfile.Lock{Version: 1, Sources: []lockfile.Source{pin}})
	catalogtest.RequireNoError(t, err)
	catalogtest.WriteFiles(t, startup.Project, fileMap{
		lockfile.FileName: string(lock), ".gitignore": "build\n",
		"web/.claude/skills/css/SKILL.md":     catalogtest.FormatSkill("css"),
		"build/.claude/skills/built/SKILL.md": catalogtest.FormatSkill("built"),
	})
	settings := catalogtest.LoadSettings(t, startup)
	pinDir := pin.GetContentDir(settings.GetStoreDir())
	catalogtest.WriteFiles(t, "/", fileMap{
		pinDir + "/pinned/SKILL.md":        catalogtest.FormatSkill("pinned"),
		lockfile.GetProvenancePath(pinDir): string(lockfile.Published),
	})
	return settings, []string{startup.Project + "/web", startup.Project + "/build"}
}

// formatEntries returns one line for each served skill in s that is not bundled.
func formatEntries(s *Snapshot) (lines []string) {
	for _, e := range s.Entries {
		if !e.IsBundled() {
			lines = append(lines, fmt.Sprintln(e.Name, e.Description, len(e.Tools), e.UserOnly, e.Source.PublishedFrom))
		}
	}
	return lines
}

func formatSnapshot(s *Snapshot) string { return fmt.Sprint(formatEntries(s), s.ListDiagnostics()) }

func reloadCatalog(c *Catalog, settings *config.Settings, nestedDirs []string) *Snapshot {
	c.Configure(settings, nestedDirs, &watch.Inputs{})
	return c.BuildSnapshot()
}

func markSubtreeStale(n *node) {
	n.HandleChange("")
	for _, child := range n.children {
		markSubtreeStale(child)
	}
}

func TestTransientErrorRetainsLastResult(t *testing.T) {
	settings, nestedDirs := createAllSourceTypes(t)
	// If one file descriptor is free, only parallel reads can fail.
	for freeCount := range 2 {
		c := New(nil, nil)
		expected := formatSnapshot(reloadCatalog(c, settings, nestedDirs))
		for _, part := range []string{
			"typed About typed. 1", "renamed:inner", "kit:a", "linked", "flat", "css", "example.com/team", "duplicate",
		} {
			if !strings.Contains(expected, part) || c.NeedsRetry() {
				t.Fatalf("the first scan lacks %q or failed: %s", part, expected)
			}
		}
		for _, tree := range c.trees {
			markSubtreeStale(tree.root)
		}
		faulttest.LimitDescriptors(t, freeCount, func() {
			for range 2 {
				actual := formatSnapshot(reloadCatalog(c, settings, nestedDirs))
				if actual != expected || freeCount == 0 && !c.NeedsRetry() {
					t.Errorf("%d free descriptors: NeedsRetry is %t, snapshot is\n%s\nexpected\n%s",
						freeCount, c.NeedsRetry(), actual, expected)
				}
			}
		})
		editedSkill := catalogtest.FormatSkill(fmt.Sprint("edited", freeCount))
		catalogtest.WriteFiles(t, settings.Home, fileMap{".claude/skills/typed/SKILL.md": editedSkill})
		for _, tree := range c.trees {
			if freeCount > 0 { // The skill may have no pending retry.
				markSubtreeStale(tree.root)
			}
		}
		actual := formatSnapshot(reloadCatalog(c, settings, nestedDirs))
		expected = formatSnapshot(reloadCatalog(New(nil, nil), settings, nestedDirs))
		if actual != expected || c.NeedsRetry() {
			t.Errorf("after the retry NeedsRetry is %t, snapshot is\n%s\nexpected\n%s", c.NeedsRetry(), actual, expected)
		}
		catalogtest.WriteFiles(t, settings.Home, fileMap{".claude/skills/typed/SKILL.md": catalogtest.FormatSkill("typed")})
	}
}

func TestTransientErrorInFirstScanIsRetried(t *testing.T) {
	settings, nestedDirs := createAllSourceTypes(t)
	expected := formatSnapshot(reloadCatalog(New(nil, nil), settings, nestedDirs))
	for freeCount := range 2 {
		c := New(nil, nil)
		faulttest.LimitDescriptors(t, freeCount, func() {
			partial := formatSnapshot(reloadCatalog(c, settings, nestedDirs))
			isValid := c.NeedsRetry() && strings.Contains(partial, "too many open files")
			if freeCount > 0 { // Only parallel reads can fail, and a failed comparison of two skills has no diagnostic.
				isValid = c.NeedsRetry() || partial == expected
			}
			if !isValid || strings.Contains(partial, "typed About typed. 0") {
				t.Errorf("%d free descriptors: NeedsRetry is %t, snapshot is %.2000s", freeCount, c.NeedsRetry(), partial)
			}
		})
		actual := formatSnapshot(reloadCatalog(c, settings, nestedDirs))
		if actual != expected || c.NeedsRetry() {
			t.Errorf("%d free descriptors: NeedsRetry is %t, snapshot is\n%s\nexpected\n%s",
				freeCount, c.NeedsRetry(), actual, expected)
		}
	}
}

func TestTransientErrorInClientSettingsFailsLoad(t *testing.T) {
	for _, path := range []string{
		".codex/config.toml", ".gemini/settings.json", ".config/opencode/opencode.json",
		".claude/plugins/installed_plugins.json", ".claude/settings.json",
	} {
		startup := catalogtest.NewStartupConfig(catalogtest.CreateDir(t, nil))
		catalogtest.WriteFiles(t, startup.Home, fileMap{path: "\n"})
		faulttest.LimitDescriptors(t, 0, func() {
			_, err := startup.LoadSettings(&watch.Inputs{})
			if !errclass.IsTransient(err) {
				t.Errorf("%s: LoadSettings returned %v, expected a transient error", path, err)
			}
		})
	}
}
