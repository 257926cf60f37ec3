package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
)

// waitForSkills polls until the skill index equals expected, whose format is "name: description; name: description".
func (c *client) waitForSkills(expected string) {
	c.Helper()
	c.waitForResult(func() bool {
		_, actual, _ := strings.Cut(c.getSkillIndex(), "\n- ")
		return strings.ReplaceAll(actual, "\n- ", "; ") == expected
	})
}

// subscribeToChanges subscribes to list changes and to updates of each resource in uris. The returned function blocks until the next
// notification, and returns the updated resource's URI or the changed list's name: "tools", "prompts" or "resources".
func (c *client) subscribeToChanges(uris ...string) func() string {
	var readMessage func() message
	if c.revision == modern {
		readMessage = c.openStream(c.encodeRequest("subscriptions/listen", object{"notifications": object{
			"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true, "resourceSubscriptions": uris,
		}}))
		assertEqual(c, readMessage().Method, "notifications/subscriptions/acknowledged")
	} else {
		for _, uri := range uris {
			callMethod[object](c, "resources/subscribe", object{"uri": uri})
		}
		readMessage = c.openStream(nil, http.Header{"Mcp-Protocol-Version": {c.revision}})
	}
	id := c.lastID
	return func() string {
		m := readMessage()
		var params struct {
			URI  string
			Meta struct {
				ID int `json:"io.modelcontextprotocol/subscriptionId"`
			} `json:"_meta"`
		}
		if m.Params != nil {
			requireNoError(c, json.Unmarshal(m.Params, &params))
		}
		if c.revision == modern {
			assertEqual(c, params.Meta.ID, id)
		}
		if params.URI != "" {
			return params.URI
		}
		return strings.Split(m.Method, "/")[1]
	}
}

func TestChangeSendsEachNotificationOnce(t *testing.T) {
	hasFullIndex := !platformtest.IsWindows // Windows polls a large catalog only every few seconds.
	skills := generateSkills(selectByOS(1000, 1000, 10))
	skills["a/SKILL.md"] = formatSkill("a", "One")
	skills["a/notes.txt"] = "one"
	skills["mark/SKILL.md"] = "mark"
	skills["mark/n"] = ""
	forEachTransport(t, skills, func(t *testing.T, c *client) {
		const main, notes, late, sentinel = "skill://a/SKILL.md", "skill://a/notes.txt", "skill://late/SKILL.md", "skill://mark/n"
		c.getSkillIndex()
		readNotification := c.subscribeToChanges(main, notes, late, sentinel)
		// assertNotifications writes content to path, or removes path if content is empty, and compares the notifications with
		// expected. It then modifies the sentinel resource to verify that no other notification is pending.
		assertNotifications := func(path, content string, expected ...string) {
			t.Helper()
			if content == "" {
				requireNoError(t, safefs.RetryWhileBusy(func() error { return os.RemoveAll(path) }))
			} else {
				c.writeFileAtomically(path, content)
			}
			var actual []string
			for range expected {
				actual = append(actual, readNotification())
			}
			c.writeFileAtomically(c.skills+"/mark/n", time.Now().String())
			for notification := readNotification(); notification != sentinel; notification = readNotification() {
				actual = append(actual, notification)
			}
			if !slices.Equal(slices.Sorted(slices.Values(actual)), slices.Sorted(slices.Values(expected))) {
				t.Errorf("change to %s sent notifications %v, expected %v", path, actual, expected)
			}
		}
		a := c.skills + "/a/SKILL.md"
		assertNotifications(a, formatSkill("a", "Two"), main)
		assertNotifications(a, formatSkill("a", "Two"))
		assertNotifications(c.skills+"/a/notes.txt", "two", notes)
		assertNotifications(a, formatSkill("a", "Two", "argument-hint: x"), "prompts", main)
		if hasFullIndex {
			assertNotifications(c.config, "pin: [a]", "tools")
			assertNotifications(c.skills+"/skill-00999/SKILL.md", "---\ndescription: Past the index.\n---\nx", "prompts", "resources")
		}
		assertNotifications(a, "---\ndescription: New.\n---\nTwo", "tools", "prompts", "resources", main)
		assertNotifications(c.skills+"/late/SKILL.md", formatSkill("late", "x", "user-invocable: false"), "tools", "resources", late)
		assertNotifications(c.config, "deny: [a]", "tools", "prompts", "resources", main, notes)
		assertNotifications(c.skills+"/a/notes.txt", "three")
		assertNotifications(c.skills+"/late", "", "tools", "resources", late)
		if c.revision == legacy {
			callMethod[object](c, "resources/unsubscribe", object{"uri": late})
			assertNotifications(c.skills+"/late/SKILL.md", formatSkill("late", "x", "disable-model-invocation: true"), "prompts")
		}
	})
}

// forEachWatchMode marks t as parallel, and runs test with file system events and with polling.
func forEachWatchMode(t *testing.T, test func(t *testing.T, e *testEnv, flags ...string)) {
	t.Parallel()
	for _, flag := range []string{"--poll=false", "--poll"} {
		if flag == "--poll" && platformtest.IsWindows { // Windows always polls.
			continue
		}
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			test(t, newTestEnv(t, nil), flag, "--exclude", "bundled")
		})
	}
}

func TestReloadDetectsEdits(t *testing.T) {
	forEachWatchMode(t, func(t *testing.T, e *testEnv, flags ...string) {
		c := e.connectWithDiscovery(flags...)
		dir := e.home + "/.claude/skills"
		c.waitForSkills("")
		e.writeFiles(dir, files{"team/a/SKILL.md": "One"}) // the parent directories did not exist at startup
		c.waitForSkills("a: One")
		e.writeFiles(dir, files{"team/a/SKILL.md": "Two"})
		c.waitForSkills("a: Two")
		e.writeFileAtomically(dir+"/team/a/SKILL.md", "Three")
		c.waitForSkills("a: Three")
		requireNoError(t, safefs.RenamePath(dir+"/team", dir+"/crew"))
		requireNoError(t, safefs.RenamePath(dir+"/crew/a", dir+"/crew/b"))
		c.waitForSkills("b: Three")
		e.writeFiles(dir, files{"crew/b/SKILL.md": "Four", "flat.md": "---\ndescription: Flat\n---\nx"})
		c.waitForSkills("b: Four; flat: Flat")
		e.writeFiles(e.project, files{".claude/commands/b.md": "Command"})
		c.waitForSkills("project.commands:b: Command; b: Four; flat: Flat")
		requireNoError(t, safefs.RenamePath(e.home+"/.claude", e.home+"/.claude.bak"))
		c.waitForSkills("b: Command")
		requireNoError(t, safefs.RenamePath(e.home+"/.claude.bak", e.home+"/.claude"))
		requireNoError(t, safefs.RetryWhileBusy(func() error { return os.RemoveAll(e.project + "/.claude") }))
		c.waitForSkills("b: Four; flat: Flat")
		requireNoError(t, safefs.RetryWhileBusy(func() error { return os.RemoveAll(dir) }))
		e.writeFiles(dir, files{"crew/b/SKILL.md": "Five"})
		c.waitForSkills("b: Five")
		e.writeFiles(dir, files{"crew/b/SKILL.md": "Six", "crew/.claude-plugin/plugin.json": `{"name": "x"}`})
		c.waitForSkills("x:b: Six")
		e.writeFiles(dir, files{"crew/.claude-plugin/plugin.json": `{"name": "y"}`})
		c.waitForSkills("y:b: Six")
		e.writeConfig("deny: [b]")
		c.waitForSkills("")
	})
}

func TestReloadFollowsSymlinks(t *testing.T) {
	platformtest.SkipOnWindows(t, "atomic replacement of a symlink to a directory")
	forEachWatchMode(t, func(t *testing.T, e *testEnv, flags ...string) {
		e.createSymlink(e.home+"/dotfiles/x", e.skills+"/x")
		e.createSymlink(e.home+"/dotfiles/y.md", e.skills+"/y/SKILL.md")
		e.createSymlink(e.skills, e.root+"/current")
		c := e.connectWithDiscovery(append(flags, "--skills", e.root+"/current")...)
		c.waitForSkills("")
		e.writeFiles(e.home, files{"dotfiles/x/SKILL.md": "One", "dotfiles/y.md": "Two"})
		c.waitForSkills("x: One; y: Two")
		e.writeFileAtomically(e.home+"/dotfiles/x/SKILL.md", "Three")
		e.writeFiles(e.home, files{"dotfiles/y.md": "Four"})
		c.waitForSkills("x: Three; y: Four")
		e.writeFiles(e.root, files{"next/x/SKILL.md": "Five"})
		e.replaceSymlink(e.root+"/next", e.root+"/current")
		assertEqual(t, extractBody(c.loadSkill("x")), "Five")
		c.waitForSkills("x: Five")
	})
}

func TestReloadDetectsKubernetesVolumeUpdate(t *testing.T) {
	platformtest.SkipOnWindows(t, "atomic replacement of a symlink to a directory")
	forEachWatchMode(t, func(t *testing.T, e *testEnv, flags ...string) {
		publishVersion := func(n int) {
			text := fmt.Sprint("Version ", n)
			e.writeFiles(fmt.Sprint(e.skills, "/..v", n), files{"x/SKILL.md": text, "flat.md": text})
			e.replaceSymlink(fmt.Sprint("..v", n), e.skills+"/..data")
		}
		publishVersion(0)
		e.createSymlink("..data/x", e.skills+"/x")
		e.createSymlink("..data/flat.md", e.skills+"/flat.md")
		c := e.connectWithDiscovery(append(flags, "--skills", e.skills)...)
		c.waitForSkills("flat: Version 0; x: Version 0")
		for n := 1; n < 6; n++ {
			publishVersion(n)
			if n%2 == 0 {
				requireNoError(t, os.RemoveAll(fmt.Sprint(e.skills, "/..v", n-1)))
			}
			assertEqual(t, extractBody(c.loadSkill("x"))+extractBody(c.loadSkill("flat")), fmt.Sprint("Version ", n, "Version ", n))
		}
		publishVersion(6)
		c.waitForSkills("flat: Version 6; x: Version 6")
	})
}

func TestReloadDetectsGitCheckout(t *testing.T) {
	requireProgram(t, "git")
	forEachWatchMode(t, func(t *testing.T, e *testEnv, flags ...string) {
		runGit := func(args ...string) { e.runGit(e.project, args...) }
		commitBranch := func(branch string, skills files) {
			runGit("checkout", "--orphan", branch)
			requireNoError(t, safefs.RetryWhileBusy(func() error { return os.RemoveAll(e.project + "/.claude") }))
			e.writeFiles(e.project+"/.claude/skills", skills)
			runGit("add", "-A")
			runGit("commit", "-m", branch)
		}
		runGit("init")
		commitBranch("one", files{"a/SKILL.md": "One", "b/SKILL.md": "One"})
		commitBranch("two", files{"a/SKILL.md": "Two", "c/SKILL.md": "Two"})
		c := e.connectWithDiscovery(flags...)
		for range 2 {
			c.waitForSkills("a: Two; c: Two")
			runGit("checkout", "one")
			assertEqual(t, extractBody(c.loadSkill("a")), "One")
			c.waitForSkills("a: One; b: One")
			runGit("checkout", "two")
		}
	})
}

func TestDuplicatesSplitAfterEdit(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"a/x/SKILL.md": "Same", "a/x/refs/r.md": "same", "b/x/SKILL.md": "Same", "b/x/refs/r.md": "same"})
	c := e.connectBare()
	c.waitForSkills("x: Same")
	e.writeFileAtomically(e.skills+"/b/x/refs/r.md", "other")
	c.waitForSkills("x: Same; library.b:x: Same")
}
