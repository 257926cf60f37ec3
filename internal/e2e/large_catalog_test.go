package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"skillmcp/internal/platformtest"
)

func (e *testEnv) listCacheFiles() []string {
	paths, err := filepath.Glob(e.getCacheDir() + "/index-cache/*")
	requireNoError(e, err)
	return paths
}

// blockCacheDir switches to a home directory whose index cache is a regular file, so that the cache cannot be written.
func (e *testEnv) blockCacheDir() {
	e.home = e.root + "/other-home"
	e.variables = append(e.variables, "HOME="+e.home, "LOCALAPPDATA="+filepath.Join(e.home, "AppData/Local"))
	e.writeFiles(e.getCacheDir(), files{"index-cache": ""})
}

// newCacheEnv marks t as parallel, and returns an environment with enough skills to enable the index cache.
// The skill "full" sets every header field.
func newCacheEnv(t *testing.T) *testEnv {
	t.Parallel()
	skills := generateSkills(900)
	skills["full/SKILL.md"] = "---\nname: 全部\ndescription: Use when: all\nwhen_to_use: Always\nargument-hint: '[a] [b]'\narguments: a b\npaths: '*.go, *.c'\nuser-invocable: maybe\n---\nwalrus"
	skills["manual/SKILL.md"] = formatSkill("manual", "walrus", "disable-model-invocation: true", "arguments: a b", "argument-hint: x y")
	e := newTestEnv(t, skills)
	time.Sleep(100 * time.Millisecond) // a recently modified file is not cached
	return e
}

func TestIndexCacheDoesNotChangeResponses(t *testing.T) {
	e := newCacheEnv(t)
	progressPattern := regexp.MustCompile(`(?m)^skillmcp: .*\n`) // A command reports progress after one second.
	collectResponses := func() string {
		c := e.connectBare()
		listed := e.runProgram(e.buildBareArgs("list")...)
		listed.stderr = progressPattern.ReplaceAllString(listed.stderr, "")
		return fmt.Sprint(listed, e.runProgram(e.buildBareArgs("search", "walrus", "body", "00017")...).stdout,
			c.getSkillIndex(), string(c.sendRequest("prompts/list", nil).Result), c.searchSkillNames("always", 5))
	}
	expected := collectResponses()
	assertContains(t, expected, "full\tUse when: all", "for *.go, *.c", "repaired", "user only", "[full]")
	paths := e.listCacheFiles()
	assertEqual(t, len(paths), 5) // the header cache and four index segments
	assertEqual(t, collectResponses(), expected)

	r := rand.New(rand.NewPCG(1, 2))
	for name, corruptData := range map[string]func([]byte) []byte{
		"truncated": func(b []byte) []byte { return b[:len(b)/2] },
		"empty":     func([]byte) []byte { return nil },
		"zeroed":    func(b []byte) []byte { return make([]byte, len(b)) },
		"bit-flipped": func(b []byte) []byte {
			for offset := 100; offset < len(b)/2; offset += 1 + r.IntN(50) {
				b[offset] ^= 1 << r.IntN(8)
			}
			return b
		},
	} {
		for _, path := range paths {
			requireNoError(t, os.WriteFile(path, corruptData([]byte(e.readFile(path))), 0o600))
		}
		if actual := collectResponses(); actual != expected {
			t.Errorf("responses changed with a cache that is %s: %.500s", name, actual)
		}
	}
	running := e.connectBare()
	before := running.searchSkillNames("body 00017", 3)
	for _, path := range paths {
		requireNoError(t, os.Truncate(path, 10))
	}
	assertEqual(t, fmt.Sprint(running.searchSkillNames("body 00017", 3)), fmt.Sprint(before))

	e.blockCacheDir()
	assertEqual(t, collectResponses(), expected)
}

func TestIndexCacheIsReusedAndInvalidated(t *testing.T) {
	e := newCacheEnv(t)
	var servers sync.WaitGroup
	for range 4 {
		servers.Go(func() { assertContains(t, e.runProgram(e.buildBareArgs("search", "walrus")...).stdout, "full\t") })
	}
	servers.Wait()
	statCacheFiles := func() (infos []os.FileInfo) {
		for _, path := range e.listCacheFiles() {
			info, err := os.Stat(path)
			requireNoError(t, err)
			infos = append(infos, info)
		}
		return infos
	}
	before := statCacheFiles()
	e.runExpectingSuccess(e.buildBareArgs("search", "walrus")...)
	assertEqual(t, len(before), 5)
	assertEqual(t, slices.EqualFunc(statCacheFiles(), before, os.SameFile), true)

	// Change the content, but preserve the size and mtime.
	path := e.skills + "/skill-00007/SKILL.md"
	info, err := os.Stat(path)
	requireNoError(t, err)
	e.writeFiles("", files{path: strings.NewReplacer("About", "Otter", "Body", "Lynx").Replace(e.readFile(path))})
	requireNoError(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	requireNoError(t, os.RemoveAll(e.skills+"/skill-00008"))
	e.writeFiles(e.skills, files{"skill-00009/inner/SKILL.md": "A walrus"})
	e.writeConfig("deny: [full]")
	assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("search", "lynx")...), "skill-00007\tOtter skill-00007.\n")
	assertEqual(t, e.runExpectingSuccess(e.buildBareArgs("search", "walrus")...), "inner\tA walrus\n")
	assertNotContains(t, e.runExpectingSuccess(e.buildBareArgs("list")...), "skill-00008")
	assertContains(t, e.connectBare("--allow-read", e.home).callExpectingError("read_file", object{"path": e.listCacheFiles()[0]}),
		"secret")
}

// If --list-limit is low, the server responds after scanning about 500 skills, and scans the remaining skills in the background.
func TestLargeCatalogIsServedDuringScan(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWine(t, "thousands of skills within the server's timeout")
	skills := generateSkills(5000)
	skills["zz-folder/SKILL.md"] = formatSkill("default", "Declared in the last folder")
	skills["a-first/SKILL.md"] = formatSkill("skill-04998", "Weaker than the folder of that name")
	e := newTestEnv(t, skills)
	startServer := func() *client { return e.connectWithDiscovery("--skills", e.skills, "--list-limit", "10") }
	assertEqual(t, extractBody(startServer().loadSkill("skill-04999")), "Body of skill-04999")
	assertEqual(t, extractBody(startServer().loadSkill("skill-04998")), "Body of skill-04998")
	assertEqual(t, extractBody(startServer().loadSkill("default")), "Declared in the last folder")
	assertEqual(t, startServer().searchSkillNames("04997", 1)[0], "skill-04997")

	c := startServer()
	assertContains(t, c.listNames("prompts/list"), "skill-00000 skill-00001")
	c.searchSkillNames("wait", 1)
	tools := c.sendRequest("tools/list", nil).Result
	assertContains(t, string(tools), "- skill-00000\\n", "- code-reviewer: ")
	if size := len(tools) + len(callMethod[struct{ Instructions string }](c, "server/discover", nil).Instructions); size > 20_000 {
		t.Errorf("the tools and instructions have %d bytes, expected at most 20000", size)
	}
	e.writeFiles(e.skills, files{"aa/SKILL.md": formatSkill("aa", "Twin"), "zz-twin/SKILL.md": formatSkill("aa", "Twin")})
	e.writeConfig("deny: [skill-04999, zz-twin]\npin: [skill-04990]")
	first := startServer().getSkillIndex()
	assertContains(t, first, "are:\n- skill-04990")
	assertNotContains(t, first, "- aa")
	assertContains(t, startServer().callExpectingError("load_skill", object{"name": "skill-04999"}), "not allowed")
}

func TestInitialSkillIndexIncludesDeepSkills(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWine(t, "thousands of skills within the server's timeout")
	skills := files{}
	for i := range 1500 {
		skills[fmt.Sprintf("owner%04d/repo/skills/s%04[1]d/SKILL.md", i)] = "Deep"
	}
	assertContains(t, newTestEnv(t, skills).connectBare("--list-limit", "10").getSkillIndex(), "- s0000")
}

func TestDebugLogReportsFailedCacheWrite(t *testing.T) {
	e := newCacheEnv(t)
	e.blockCacheDir()
	assertNotContains(t, e.runProgram(e.buildBareArgs("search", "walrus")...).stderr, "cache")
	result := e.runProgram(e.buildBareArgs("search", "walrus", "--log-level", "debug")...)
	assertContains(t, result.stderr, "DEBUG cache write failed", "index-cache")
	assertContains(t, result.stdout, "full\t")
}

// A partial tool list has the same names as the complete one, and the other lists are complete.
func TestFirstListsOfLargeCatalogMatchCompleteLists(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, generateSkills(1500)).connectBare()
	firstIndex := c.getSkillIndex()
	firstPrompts := c.listNames("prompts/list")
	c.searchSkillNames("wait", 1)
	assertEqual(t, firstIndex, c.getSkillIndex())
	assertEqual(t, firstPrompts, c.listNames("prompts/list"))
}
