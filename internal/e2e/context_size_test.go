package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// generateSkillsWithTools returns count skills with description. Each has one typed tool, whose size depends on the skill's index.
func generateSkillsWithTools(count int, description string) files {
	skills := files{}
	for i := range count {
		name := fmt.Sprintf("skill-%04d", i)
		skills[name+"/SKILL.md"] = formatDescribedSkill(strings.Repeat(description, 4), "Body")
		skills[name+"/tools.yaml"] = fmt.Sprintf("- {name: convert, description: '%s', command: [echo], schema: {properties: {a: {description: '%s'}}}}",
			strings.Repeat(description, 1+i%5), description)
	}
	return skills
}

// measureContext returns the size in bytes of the tools/list result plus the server instructions.
func (c *client) measureContext() int {
	c.searchSkillNames("wait for the scan", 1)
	instructions := callMethod[struct{ Instructions string }](c, "server/discover", nil).Instructions
	return len(c.sendRequest("tools/list", nil).Result) + len(instructions)
}

func TestToolListFitsContextBudget(t *testing.T) {
	t.Parallel()
	for _, description := range []string{`Convert "<a>" & "<b>" to C:\out. `, "表計算の「売上」を集計して、報告書を作成する。"} {
		for _, count := range []int{60, selectByOS(2000, 2000, 200)} { // Wine needs minutes for 2,000 skills.
			e := newTestEnv(t, generateSkillsWithTools(count, description)).disableRaceDetector()
			c := e.connectWithDiscovery("--skills", e.skills)
			if size := c.measureContext(); size < 19_000 || size > 20_000 {
				t.Errorf("%d skills with %q: the tools and instructions have %d bytes, expected 19000 to 20000", count, description, size)
			}
			larger := e.connectWithDiscovery("--skills", e.skills, "--index-budget", "30000", "--tool-limit", "200")
			larger.measureContext()
			toolCount := len(strings.Fields(larger.listNames("tools/list")))
			if indexSize := len(larger.getSkillIndex()); indexSize < 8000 || toolCount < 50 {
				t.Errorf("%d skills with %q: larger limits give an index of %d bytes and %d tools", count, description, indexSize, toolCount)
			}
		}
	}
}

func TestWeakJapaneseMatchGivesShortResult(t *testing.T) {
	t.Parallel()
	documents := files{"keihi.md": formatDescribedSkill("領収書から経費を精算する", strings.Repeat("領収書は月末までに提出します。", 20)+"以上。")}
	for i := range 12 {
		sentence := fmt.Sprintf("手順%dを確認して、その結果について毎日の報告を書いてください。", i)
		documents[fmt.Sprintf("tejun-%d.md", i)] = formatDescribedSkill(strings.Repeat(sentence, 5), sentence)
	}
	e := newTestEnv(t, documents)
	e.writeFiles(e.project, documents)
	c := e.connectBare()
	for _, tool := range []string{"search_skills", "search_documents"} {
		for _, query := range []string{"明日の天気について教えてください", "weather forecast 明日の天気を確認してください"} {
			result := c.callExpectingSuccess(tool, object{"query": query})
			assertContains(t, result, "matches closely", "tejun-")
			if size := len(strings.ReplaceAll(result, filepath.Clean(e.project), "")); size > 1000 {
				t.Errorf("%s returns %d bytes for %q, expected at most 1000", tool, size, query)
			}
		}
		assertNotContains(t, c.callExpectingSuccess(tool, object{"query": "領収書の提出について教えてください"}), "matches closely")
	}
}

func TestAddedSkillHasShortBaseDirectory(t *testing.T) {
	t.Parallel()
	platformtest.RequireSymlinks(t)
	e := newTestEnv(t, nil)
	store := e.useStore("store")
	e.writeFiles(e.root+"/kit", files{
		"a/SKILL.md": formatSkill("a", "Read ${CLAUDE_SKILL_DIR}/notes.md"), "a/notes.md": "the notes", "a/show.sh": `cat "$(cat)"`,
	})
	e.runExpectingSuccess("add", e.root+"/kit", "--yes")
	checkBaseDir := func(pattern string) {
		c := e.connectWithDiscovery()
		loaded := c.loadSkill("a")
		dir := regexp.MustCompile(regexp.QuoteMeta(store) + pattern).FindString(platformtest.NormalizePaths(loaded))
		assertContains(t, loaded, "for this skill: "+dir+"\n", "Read "+dir+"/notes.md")
		assertContains(t, c.callExpectingSuccess("read_file", object{"path": dir + "/notes.md"}), "the notes")
		assertContains(t, c.callExpectingSuccess("read_skill_file", object{"skill": "a", "path": dir + "/notes.md"}), "the notes")
		request := object{"skill": "a", "script": dir + "/show.sh", "stdin": dir + "/notes.md", "cwd": dir}
		assertContains(t, c.callExpectingSuccess("run_skill_script", request), "the notes")
	}
	const shortPattern = `/v/[0-9a-f]{8}/kit/a`
	checkBaseDir(shortPattern)

	requireNoError(t, os.RemoveAll(store+"/v")) // a store of an older release has no symlinks
	checkBaseDir(`/sources/kit-[0-9a-f]{24}/[0-9a-f]{64}/kit/a`)
	e.runExpectingSuccess("sync")
	checkBaseDir(shortPattern)

	e.runExpectingSuccess("remove", "kit")
	assertEqual(t, e.countPaths(store+"/v/*"), 0)
}

func TestScriptOutputIsPlainTextUnlessForwarded(t *testing.T) {
	t.Parallel()
	const output = "\x1b[32mstart\x1b[0m\n\r 10%\r 50%\r100%\n"
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/bar.sh": "printf %b '" + strings.ReplaceAll(output, "\r", `\r`) + "'"})
	assertContains(t, e.connectBare().runScript("x", "bar.sh"), "start\n100%\n[Redrawn lines are shown in their last state")
	assertEqual(t, e.runProgram(e.buildBareArgs("run", "x", "bar.sh")...).stdout, output)
}
