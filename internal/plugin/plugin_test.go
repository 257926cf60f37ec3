package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

const (
	pluginJSON      = ManifestDir + "/" + manifestFileName
	marketplaceJSON = ManifestDir + "/" + marketplaceFileName
)

// createDir writes files to a temporary directory called "root", and returns its path. It replaces $ROOT in each file with that path.
func createDir(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(safefs.ResolveSymlinks(t.TempDir()), "root")
	fileSystem := fstest.MapFS{}
	for name, content := range files {
		fileSystem[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(content, "$ROOT", filepath.ToSlash(dir)))}
	}
	if err := os.CopyFS(dir, fileSystem); err != nil {
		t.Fatal(err)
	}
	return dir
}

// formatPlugins returns the name, the skills and the commands of each element of plugins, with paths relative to dir.
func formatPlugins(dir string, plugins []Plugin) string {
	var items []string
	for _, p := range plugins {
		items = append(items, fmt.Sprint(p.Name, " ", p.Skills, p.Commands))
	}
	return filepath.ToSlash(strings.ReplaceAll(strings.Join(items, ", "), dir+string(filepath.Separator), ""))
}

func TestManifestsDeclareSkillsAndCommands(t *testing.T) {
	for _, test := range []struct {
		name, manifest, marketplace string
		expected                    string
		expectedError, expectedFix  string
	}{
		{name: "defaults", manifest: `{"name": "kit"}`, expected: "kit [skills] [commands]"},
		{name: "no name", manifest: `{}`, expected: "root [skills] [commands]"},
		{
			name:     "skills extend and commands override the defaults",
			manifest: `{"name": "kit", "skills": "./extra", "commands": ["./extra/a.md"]}`,
			expected: "kit [extra skills] [extra/a.md]",
		},
		{
			name:     "named commands",
			manifest: `{"name": "kit", "commands": {"b": {"source": "./extra/a.md"}, "a": {"content": "Text."}}}`,
			expected: "kit [skills] [.claude-plugin/#a extra/a.md]",
		},
		{
			name: "command with source and content", manifest: `{"name": "kit", "commands": {"a": {"source": "a.md", "content": "Text."}}}`,
			expected: "kit [skills] []", expectedError: `either "source" or "content"`,
		},
		{
			name: "path outside the plugin", manifest: `{"name": "kit", "skills": "../other"}`,
			expected: "kit [skills] [commands]", expectedError: "in skills is outside the plugin",
		},
		{
			name: "missing path", manifest: `{"name": "kit", "skills": "./missing"}`,
			expected: "kit [missing skills] [commands]", expectedError: "in skills does not exist",
		},
		{
			name: "invalid type", manifest: `{"name": "kit", "skills": 1}`,
			expected: "kit [skills] [commands]", expectedError: "skills is not a path or a list of paths",
		},
		{
			name: "only local marketplace entries",
			marketplace: `{"metadata": {"pluginRoot": "./extra"}, "plugins": [
				{"name": "a", "source": "a"}, {"name": "b", "source": "../b"}, {"name": "c", "source": {"repo": "o/c"}}]}`,
			expected: "a [extra/a/skills] [extra/a/commands]",
		},
		{
			name:        "entry at the marketplace root has only its listed skills",
			marketplace: `{"plugins": [{"name": "a", "source": "./", "skills": ["./extra"]}]}`,
			expected:    "a [extra] [commands]",
		},
		{
			name: "entry conflicts with the manifest", manifest: `{"name": "kit"}`,
			marketplace: `{"plugins": [{"name": "a", "source": "./", "strict": false, "commands": "./extra"}]}`,
			expected:    "a [skills] [extra]", expectedError: "its plugin.json is ignored", expectedFix: `remove "strict"`,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := createDir(t, map[string]string{pluginJSON: test.manifest, marketplaceJSON: test.marketplace, "extra/a.md": ""})
			plugins, errs := LoadDir(dir, &watch.Inputs{})
			if actual := formatPlugins(dir, plugins); actual != test.expected {
				t.Errorf("the plugins are %q, expected %q", actual, test.expected)
			}
			hasExpectedError := len(errs) == 1 && strings.Contains(errs[0].Cause, test.expectedError) && errs[0].Fix == test.expectedFix
			if test.expectedError == "" && errs != nil || test.expectedError != "" && !hasExpectedError {
				t.Errorf("the errors are %v, expected %q with the fix %q", errs, test.expectedError, test.expectedFix)
			}
		})
	}
}

func TestInstalledPluginsUseEnabledInstallations(t *testing.T) {
	dir := createDir(t, map[string]string{
		"installed_plugins.json": `{"plugins": {
			"old@shop": {"installPath": "$ROOT/old"},
			"kit@shop": [{"installPath": "$ROOT/global"}, {"installPath": "$ROOT/scoped", "projectPath": "$ROOT/project"}],
			"off@shop": [{"installPath": "$ROOT/off"}],
			"dev@local": [{"installPath": "$ROOT/copy"}]}}`,
		"known_marketplaces.json":   `{"local": {"source": {"source": "directory", "path": "$ROOT/market"}}}`,
		"market/" + marketplaceJSON: `{"plugins": [{"name": "dev", "source": "./dev"}]}`,
		"project/file":              "",
	})
	settings := Settings{Enabled: map[string]bool{"old@shop": true, "kit@shop": true, "dev@local": true}}
	for project, expected := range map[string]string{"other": "market/dev global old", "project": "market/dev scoped old"} {
		plugins, errs := ListInstalled(dir, settings, []string{filepath.Join(dir, project)}, &watch.Inputs{})
		var roots []string
		for _, p := range plugins {
			roots = append(roots, filepath.ToSlash(safefs.TrimDirPrefix(dir, p.Root)))
		}
		if actual := strings.Join(roots, " "); actual != expected || errs != nil {
			t.Errorf("in %s the roots are %q with the errors %v, expected %q", project, actual, errs, expected)
		}
	}
	disabled := FindDisabled(dir, settings.Enabled, nil, &watch.Inputs{})
	if !maps.Equal(disabled, map[string]string{"off@shop": filepath.Join(dir, "off")}) {
		t.Errorf("FindDisabled returned %v, expected only off@shop", disabled)
	}
}

func TestOptionsMergeDefaultsAndHideSensitiveValues(t *testing.T) {
	dir := createDir(t, map[string]string{pluginJSON: `{"name": "kit", "defaultEnabled": false, "userConfig": {
		"region": {"default": "eu"}, "ports": {"default": 80}, "token": {"sensitive": true, "default": "x"}, "unset": {}}}`})
	settings := Settings{Options: OptionValues{}}
	settings.Options.Merge([]byte(`{"kit@skills-dir": {"options": {"ports": [1, "2"], "token": "secret", "region": null}}}`))
	plugins, _ := LoadDir(dir, &watch.Inputs{})
	if settings.ConfigureSkillsDirPlugin(&plugins[0]) {
		t.Error("a plugin with defaultEnabled set to false is enabled")
	}
	expected := map[string]Option{
		"region": {Value: "eu", IsSet: true},
		"ports":  {Value: "1,2", IsSet: true},
		"token":  {IsSensitive: true},
		"unset":  {},
	}
	if !maps.Equal(plugins[0].Options, expected) {
		t.Errorf("the options are %v, expected %v", plugins[0].Options, expected)
	}
}

func TestRemotePluginsHaveNormalizedSources(t *testing.T) {
	dir := createDir(t, map[string]string{marketplaceJSON: `{"plugins": [
		{"name": "local", "source": "./local"},
		{"name": "a", "source": {"repo": "owner/a", "ref": "v1", "sha": "ABC"}},
		{"name": "b", "source": {"url": "https://example.com/b.git", "path": "plugins/b"}},
		{"name": "c", "source": {"source": "npm", "package": "c"}}]}`})
	expected := []Remote{
		{Name: "a", URL: "https://github.com/owner/a", Ref: "v1", Commit: "abc"},
		{Name: "b", URL: "https://example.com/b.git", Path: "plugins/b"},
		{Name: "c"},
	}
	if actual := ListRemotePlugins(dir); !slices.Equal(actual, expected) {
		t.Errorf("ListRemotePlugins returned %v, expected %v", actual, expected)
	}
}

func TestOwnerIsInnermostPlugin(t *testing.T) {
	plugins := []Plugin{
		{Name: "outer", Root: filepath.FromSlash("/market")},
		{Name: "inner", Root: filepath.FromSlash("/market/inner")},
		{Name: "exclusive", Root: filepath.FromSlash("/market"), IsExclusive: true, Skills: []string{filepath.FromSlash("/market/listed")}},
	}
	for path, expected := range map[string]string{
		"/market/other": "outer", "/market/inner/skills/a": "inner", "/market/listed/a": "exclusive", "/elsewhere": "",
	} {
		if actual := cmp.Or(FindOwner(plugins, filepath.FromSlash(path)), &Plugin{}).Name; actual != expected {
			t.Errorf("the owner of %s is %q, expected %q", path, actual, expected)
		}
	}
}
