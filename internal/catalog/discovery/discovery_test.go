package discovery

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/watch"
)

// formatSources returns "origin:path" for each source in result that exists below root, by decreasing precedence. Each item ends
// with the source's excluded clients, if any.
func formatSources(root string, result Result) string {
	slices.SortStableFunc(result.Sources, func(a, b Source) int { return CompareSources(&a, &b) })
	var items []string
	for _, source := range result.Sources {
		if safefs.IsWithinDir(root, source.Path) && safefs.Exists(source.Path) {
			item := source.Origin.String() + ":" + filepath.ToSlash(safefs.TrimDirPrefix(root, source.Path))
			items = append(items, strings.Join(append([]string{item}, source.ExcludedClients...), "!"))
		}
	}
	return strings.Join(items, " ")
}

func TestSettingsSelectSources(t *testing.T) {
	root := catalogtest.CreateDir(t, catalogtest.Files{
		"named/a.md":                        "",
		"home/.claude/skills/a.md":          "",
		"home/.claude/commands/a.md":        "",
		"home/kit/skills/a.md":              "",
		"home/.claude/settings.json":        `{"enabledPlugins": {"kit@shop": true}}`,
		"project/skills/a.md":               "",
		"project/.gitignore":                "build\n",
		"project/web/.agents/skills/a.md":   "",
		"project/web/.cursor/skills/a.md":   "",
		"project/build/.agents/skills/a.md": "",
	})
	catalogtest.WriteFiles(t, root, catalogtest.Files{
		"home/.claude/plugins/installed_plugins.json": fmt.Sprintf(`{"plugins": {"kit@shop": [{"installPath": %q}]}}`, root+"/home/kit"),
	})
	const user = "user:home/.claude/skills user:home/.claude/commands"
	for _, test := range []struct {
		name       string
		flags      config.Options
		nestedDirs []string
		expected   string
	}{
		{name: "defaults", expected: user + " project:project/skills plugin:home/kit"},
		{name: "bare", flags: config.Options{Bare: new(true), Skills: []string{filepath.Join(root, "named")}}, expected: "named:named"},
		{
			name:     "excluded origins",
			flags:    config.Options{Exclude: []string{"user", "plugins"}, Skills: []string{filepath.Join(root, "named")}},
			expected: "named:named project:project/skills",
		},
		{
			name:     "excluded commands and directory",
			flags:    config.Options{Exclude: []string{"commands", filepath.Join(root, "project")}},
			expected: "user:home/.claude/skills plugin:home/kit",
		},
		{
			name:     "sources of an excluded client remain",
			flags:    config.Options{Exclude: []string{config.Cursor}},
			expected: "user:home/.claude/skills!cursor user:home/.claude/commands project:project/skills plugin:home/kit",
		},
		{
			name:       "nested directories that git does not ignore",
			nestedDirs: []string{filepath.Join(root, "project", "build"), filepath.Join(root, "project", "web")},
			expected:   user + " project:project/skills project:project/web/.agents/skills plugin:home/kit",
		},
	} {
		startup := catalogtest.NewStartupConfig(root)
		startup.Flags = test.flags
		result := FindSources(catalogtest.LoadSettings(t, startup), test.nestedDirs, Result{}, &watch.Inputs{})
		if actual := formatSources(root, result); actual != test.expected {
			t.Errorf("%s: the sources are %q, expected %q", test.name, actual, test.expected)
		}
	}
}

func TestUntrustedProjectRestrictsItsSources(t *testing.T) {
	settings := catalogtest.LoadSettings(t, catalogtest.NewStartupConfig(catalogtest.CreateDir(t, nil)))
	for isTrusted, expectedBoundary := range map[bool]string{true: "", false: settings.Project} {
		settings.Trusted = isTrusted
		settings.ProjectCanRelax = isTrusted
		sources := FindSources(settings, nil, Result{}, &watch.Inputs{}).Sources
		source := sources[slices.IndexFunc(sources, func(s Source) bool { return s.Origin == OriginProject })]
		if source.IsUntrusted == isTrusted || source.SymlinkBoundary != expectedBoundary {
			t.Errorf("with Trusted set to %t, the source is %+v", isTrusted, source)
		}
	}
}

func TestLockFileAddsOnlySyncedSources(t *testing.T) {
	pin := lockfile.Source{
		Name: "team", Kind: lockfile.Git, From: "https://example.com/team",
		Commit: strings.Repeat("1", 40), Hash: lockfile.HashPrefix + strings.Repeat("0", 64),
	}
	lock, err := json.Marshal(lockfile.Lock{Version: 1, Sources: []lockfile.Source{pin}})
	catalogtest.RequireNoError(t, err)
	root := catalogtest.CreateDir(t, catalogtest.Files{"project/" + lockfile.FileName: string(lock)})
	settings := catalogtest.LoadSettings(t, catalogtest.NewStartupConfig(root))
	isAdded := func(s Source) bool { return s.Origin == OriginAdded }

	result := FindSources(settings, nil, Result{}, &watch.Inputs{})
	expected := []diagnostic.Diagnostic{{
		Kind: diagnostic.Unsynced, Path: filepath.Join(settings.Project, lockfile.FileName), Line: 1,
		Cause: "the skills of team are not on this machine yet", Fix: "run skillmcp sync",
	}}
	if slices.ContainsFunc(result.Sources, isAdded) || !slices.Equal(result.Diagnostics, expected) {
		t.Errorf("before the sync, the diagnostics are %v, expected %v and no added source", result.Diagnostics, expected)
	}

	contentDir := pin.GetContentDir(settings.GetStoreDir())
	catalogtest.WriteFiles(t, contentDir, catalogtest.Files{"tea/SKILL.md": "Tea."})
	result = FindSources(settings, nil, result, &watch.Inputs{})
	index := slices.IndexFunc(result.Sources, isAdded)
	if index < 0 || result.Diagnostics != nil {
		t.Fatalf("after the sync, the result is %+v, expected an added source and no diagnostics", result)
	}
	if source := result.Sources[index]; source.Path != contentDir || !source.IsUntrusted || source.PublishedFrom != "" {
		t.Errorf("the source is %+v, expected an untrusted source in %s that no grant can match", source, contentDir)
	}
}

func TestNestedSearchSkipsIgnoredAndHiddenDirs(t *testing.T) {
	files := catalogtest.Files{"project/.gitignore": "build\n", "project/web/.gitignore": "dist\n"}
	for dir := range strings.FieldsSeq(". web web/ui api build web/dist .worktree node_modules/p") {
		files["project/"+dir+"/.claude/skills/a.md"] = ""
	}
	settings := catalogtest.LoadSettings(t, catalogtest.NewStartupConfig(catalogtest.CreateDir(t, files)))
	formatDirs := func(dirs []string) string {
		return strings.ReplaceAll(filepath.ToSlash(strings.Join(dirs, " ")), filepath.ToSlash(settings.Project)+"/", "")
	}
	if actual := formatDirs(SearchNestedDirs(settings)); actual != "api web web/ui" {
		t.Errorf("SearchNestedDirs returned %q, expected \"api web web/ui\"", actual)
	}
	for path, expected := range map[string]string{"web/ui/app.js": "web/ui web", "main.go": "", "node_modules/p/index.js": ""} {
		if actual := formatDirs(FindNestedDirs(settings, filepath.Join(settings.Project, path))); actual != expected {
			t.Errorf("FindNestedDirs(%s) returned %q, expected %q", path, actual, expected)
		}
	}
}
