package e2e

import (
	"strings"
	"testing"
)

const optionsManifest = `{"name": "kit", "userConfig": {
	"region": {"type": "string", "title": "Region", "description": "d"},
	"token": {"type": "string", "title": "Token", "description": "d", "sensitive": true},
	"size": {"type": "number", "title": "Size", "description": "d", "default": 2.5},
	"tags": {"type": "string", "title": "Tags", "description": "d", "multiple": true},
	"unset": {"type": "string", "title": "Unset", "description": "d"}}}`

const optionValues = `"pluginConfigs": {"kit@shop": {"options": {"region": "eu $ARGUMENTS; x", "token": "CANARY", "tags": ["a", "b"]}}}`

// marketplaceFiles is a marketplace with one plugin for each manifest format.
var marketplaceFiles = files{
	".claude-plugin/marketplace.json": `{"name": "shop", "owner": {"name": "me"}, "plugins": [
		{"name": "kit", "source": "./kit"}, {"name": "named", "source": "./named"},
		{"name": "loose", "source": "./loose", "strict": false},
		{"name": "both", "source": "./both", "strict": false, "skills": ["./listed"]}]}`,
	"kit/.claude-plugin/plugin.json": optionsManifest,
	"kit/skills/show/SKILL.md": formatSkill("show",
		"<${user_config.region}|${user_config.size}|${user_config.tags}|${user_config.unset}>\n${user_config.token}"),
	"kit/skills/team/deep/SKILL.md": formatSkill("deep", "x"),
	"named/.claude-plugin/plugin.json": `{"name": "named", "commands": {
		"about": {"source": "./README.md", "description": "About about.", "argumentHint": "[topic]"},
		"inline": {"content": "INLINE $ARGUMENTS", "description": "About inline."}}}`,
	"named/README.md":                  "README BODY",
	"named/commands/replaced.md":       "About replaced.",
	"loose/.claude-plugin/plugin.json": `{"name": "loose", "skills": ["./extra"]}`,
	"loose/extra/more/SKILL.md":        formatSkill("more", "x"),
	"both/.claude-plugin/plugin.json":  `{"name": "both"}`,
	"both/listed/entry/SKILL.md":       formatSkill("entry", "x"),
}

var marketplacePlugins = []string{"kit", "named", "loose", "both"}

// installMarketplace writes marketplaceFiles and the records that Claude Code creates for a local marketplace.
// It returns the marketplace's directory.
func (e *testEnv) installMarketplace() string {
	dir, pluginsDir := e.root+"/shop", e.home+"/.claude/plugins"
	e.writeFiles(dir, marketplaceFiles)
	var records, enabledPlugins []string
	for _, name := range marketplacePlugins {
		copyDir := pluginsDir + "/cache/shop/" + name + "/1"
		e.writeFiles(copyDir, generateSkillsInDirs("skills/stale"))
		records = append(records, `"`+name+`@shop": [{"installPath": "`+copyDir+`"}]`)
		enabledPlugins = append(enabledPlugins, `"`+name+`@shop": true`)
	}
	e.writeFiles(pluginsDir, files{
		"installed_plugins.json":  `{"version": 2, "plugins": {` + strings.Join(records, ",") + `}}`,
		"known_marketplaces.json": `{"shop": {"source": {"source": "directory", "path": "` + dir + `"}, "installLocation": "` + dir + `"}}`,
		"../settings.json":        `{"enabledPlugins": {` + strings.Join(enabledPlugins, ",") + `}, ` + optionValues + `}`,
	})
	return dir
}

func TestLocalMarketplaceIsReadInPlace(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	dir := e.installMarketplace()
	assertEqual(t, e.listDiscoveredNames(), "both:entry kit:deep kit:show loose:more named:about named:inline")
	assertContains(t, e.runProgram("list").stderr, "Claude Code does not load it")
	assertEqual(t, e.listDiscoveredNames("--exclude", "claude-code"), "both:entry kit:deep")

	client := e.connectWithDiscovery()
	client.getSkillIndex()
	e.writeFiles(dir, generateSkillsInDirs("kit/skills/added"))
	client.waitForResult(func() bool { return strings.Contains(client.getSkillIndex(), "- kit:added: ") })

	e.writeFiles(e.home, files{
		".claude/plugins/known_marketplaces.json": `{"shop": {"source": {"source": "github", "repo": "o/r"}, "installLocation": "` + dir +
			`"}}`,
	})
	assertContains(t, e.listDiscoveredNames(), "kit:stale")
}

func TestPluginCommandsLoadFromManifestObject(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	dir := e.installMarketplace()
	for _, client := range []*client{e.connectWithDiscovery(), e.connectWithDiscovery("--bare", "--skills", dir)} {
		assertContains(t, client.getSkillIndex(), "- named:about: About about.", "- named:inline: About inline.")
		assertNotContains(t, client.getSkillIndex(), "replaced")
		assertEqual(t, extractBody(client.loadSkill("named:about")), "README BODY")
		assertContains(t, client.getPrompt("named:inline", object{"arguments": "now"}), "INLINE now")
		assertContains(t, client.callExpectingSuccess("search_skills", object{"query": "inline"}), "named:inline")
	}

	client := e.connectWithDiscovery("--allow-read", dir)
	manifest := dir + "/named/.claude-plugin/plugin.json"
	client.loadSkill("named:inline")
	e.writeFiles("", files{manifest: strings.ReplaceAll(e.readFile(manifest), "INLINE", "CANARY")})
	client.waitForResult(func() bool { return strings.Contains(client.loadSkill("named:inline"), "CANARY") })
	e.writeConfig("deny: ['named:inline']")
	assertContains(t, e.connectWithDiscovery("--allow-read", dir).callExpectingError("read_file", object{"path": manifest}), "not allowed")
}

func TestPluginOptionsAreSubstituted(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	dir := e.installMarketplace()
	e.writeFiles(e.project, files{".claude/settings.json": `{"pluginConfigs": {"kit@shop": {"options": {"unset": "PROJECT"}}}}`})
	e.writeFiles(dir, files{
		"kit/skills/run/SKILL.md": formatSkill("run", "Output: !`echo \"${user_config.region}\" \"${user_config.token}\"`"),
	})
	client := e.connectWithDiscovery()
	loaded := client.loadSkill("kit:show")
	assertContains(t, loaded, "<eu $ARGUMENTS; x|2.5|a,b|${user_config.unset}>", "[sensitive option token",
		"These plugin options are not set")
	assertContains(t, client.loadSkill("kit:run"), "Output: eu $ARGUMENTS; x [sensitive option token")
	assertNotContains(t, loaded, "CANARY")

	// If the manifest is invalid, every option is treated as sensitive.
	e.writeFiles(dir, files{"kit/.claude-plugin/plugin.json": optionsManifest[:40]})
	assertNotContains(t, e.connectWithDiscovery().loadSkill("kit:show"), "CANARY")
}

// skillsDirPlugins contains plugins to be written directly into a Claude Code skills directory.
var skillsDirPlugins = files{
	"on/.claude-plugin/plugin.json":    `{"name": "on"}`,
	"on/skills/a/SKILL.md":             formatSkill("a", "x"),
	"on/commands/b.md":                 formatSkill("b", "x"),
	"dir/.claude-plugin/plugin.json":   `{"name": "off"}`,
	"dir/skills/c/SKILL.md":            formatSkill("c", "x"),
	"optin/.claude-plugin/plugin.json": `{"name": "optin", "defaultEnabled": false}`,
	"optin/skills/d/SKILL.md":          formatSkill("d", "x"),
}

func TestDisabledSkillsDirPluginIsNotServed(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	dir := e.home + "/.claude/skills"
	e.writeFiles(dir, skillsDirPlugins)
	assertEqual(t, e.listDiscoveredNames(), "off:c on:a on:b")
	assertContains(t, e.runProgram("list").stderr, `"optin@skills-dir" is disabled`)
	client := e.connectWithDiscovery("--allow-read", dir)
	client.loadSkill("off:c")

	e.writeFiles(e.home, files{".claude/settings.json": `{"enabledPlugins": {"off@skills-dir": false, "optin@skills-dir": true}}`})
	assertEqual(t, e.listDiscoveredNames(), "on:a on:b optin:d")
	assertEqual(t, e.listDiscoveredNames("--exclude", "claude-code"), "")
	client.waitForResult(func() bool { return !strings.Contains(client.getSkillIndex(), "off:c") })
	assertContains(t, client.callExpectingError("read_file", object{"path": dir + "/dir/skills/c/SKILL.md"}), "off@skills-dir")
}
