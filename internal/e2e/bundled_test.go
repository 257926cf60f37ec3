package e2e

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/platformtest"
)

const bundledSkillNames = "code-reviewer data-analyzer default doc-generator frontend-design knowledge-search slide-converter text-proofreading"

// newBundledEnv marks t as parallel, and returns an environment with only the bundled skills.
func newBundledEnv(t *testing.T) *testEnv {
	t.Parallel()
	requireProgram(t, "python3")
	return newTestEnv(t, nil)
}

// requireTimeZones skips the test on a Unix system without time zone data.
func requireTimeZones(t *testing.T) {
	if !platformtest.IsWindows {
		requireFile(t, timeZonePath)
	}
}

func TestBundledSkillsReferenceExistingFilesAndTools(t *testing.T) {
	e := newBundledEnv(t)
	c := e.connectWithDiscovery()
	assertEqual(t, c.listNames("prompts/list"), bundledSkillNames)
	assertEqual(t, e.runProgram("list", "--bare", "--skills", getRepositoryPath(t, "skills")).stderr, "") // loading from disk validates the tool schemas
	tools := " " + c.listNames("tools/list") + " post_review "                                            // post_review is listed only with its grant
	for name := range strings.FieldsSeq(bundledSkillNames) {
		text, _ := c.readResource("skill://" + name + "/SKILL.md")
		for _, match := range regexp.MustCompile("`((?:references|assets|scripts)/[^`]+)`").FindAllStringSubmatch(text, -1) {
			c.callExpectingSuccess("read_skill_file", object{"skill": name, "path": match[1]})
		}
		for _, match := range regexp.MustCompile("(?:with|[Cc]all) `([a-z]+_[a-z_]+)`").FindAllStringSubmatch(text, -1) {
			assertContains(t, tools, " "+match[1]+" ")
		}
		if !regexp.MustCompile(`description: .*Use when.*\p{Hiragana}`).MatchString(text) {
			t.Errorf("the description of %s must say when to use it, and have Japanese words", name)
		}
	}
}

func TestBundledScriptsPassUnitTests(t *testing.T) {
	e := newBundledEnv(t)
	requireTimeZones(t)
	suites, err := filepath.Glob(getRepositoryPath(t, "skills") + "/*/tests")
	requireNoError(t, err)
	assertEqual(t, len(suites), 6)
	for _, dir := range suites {
		// Under Wine, the first suite lacks sed, and the second takes minutes to start its processes.
		if name := filepath.Base(filepath.Dir(dir)); platformtest.IsWine() && (name == "code-reviewer" || name == "data-analyzer") {
			continue
		}
		cmd := exec.Command(requireProgram(t, "python3"), "-B", "-m", "unittest", "discover", "-s", dir)
		cmd.Env = append([]string{"PYTHONDONTWRITEBYTECODE=1", "PYTHONUTF8=1", "PATH=/usr/bin:/bin"}, e.variables...)
		if out := e.runCommand(cmd); out.code != 0 || strings.Contains(out.stderr, "Ran 0 tests") {
			t.Error(out.stderr)
		}
	}
}

func TestCodeReviewerLoadsDiffAndPostsReview(t *testing.T) {
	platformtest.SkipOnWine(t, "sed, which the stand-in for Git Bash lacks")
	e := newBundledEnv(t)
	commitFiles := func(content files) {
		e.writeFiles(e.project, content)
		e.runGit(e.project, "add", "-A")
		e.runGit(e.project, "commit", "-m", "step")
	}
	e.runGit(e.project, "init", "-b", "main")
	commitFiles(files{"価格.py": "rate = 8\n"})
	e.runGit(e.project, "checkout", "-b", "topic")
	commitFiles(files{"価格.py": "rate = 10\n"})
	e.runGit(e.project, "checkout", "main")
	commitFiles(files{"later.py": "on main only\n"})
	e.runGit(e.project, "checkout", "topic")
	e.writeFiles(e.project, files{"価格.py": "rate = 10\nround = True\n", "new.py": ""})

	// The mock server's response conforms to GitHub's "Create a review for a pull request" API.
	requests := make(chan string, 1)
	github := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		requestBody, _ := io.ReadAll(r.Body)
		requests <- fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), " ", parseJSON[object](t, requestBody))
		fmt.Fprint(reply, `{"id": 80, "state": "COMMENTED", "html_url": "https://github.example/o/r/pull/7#pullrequestreview-80"}`)
	}))
	defer github.Close()
	e.variables = append(e.variables, "GITHUB_TOKEN=t0ken")
	c := e.connectWithDiscovery()
	loadReviewer := func(base string) string {
		return c.callExpectingSuccess("load_skill", object{"name": "code-reviewer", "arguments": base})
	}
	assertContains(t, loadReviewer(""), " M 価格.py\n?? new.py", " rate = 10\n+round = True")
	assertContains(t, loadReviewer("main"), "-rate = 8\n+rate = 10\n+round = True")
	assertNotContains(t, loadReviewer("main"), "on main only", "[Command")
	assertContains(t, loadReviewer("--output=x"), "Unknown base ref")

	review := object{
		"owner":       "o",
		"repo":        "r",
		"pull_number": 7,
		"body":        "確認しました",
		"comments":    []object{{"path": "価格.py", "line": 2, "body": "名前"}},
	}
	assertNotContains(t, c.listNames("tools/list"), "post_review")
	advice := c.callExpectingError("run_skill_script", object{"skill": "code-reviewer", "script": "post_review", "stdin": "{}"})
	if platformtest.IsWindows { // Only a sandbox can keep a secret from a script.
		assertContains(t, advice, "skillmcp grant code-reviewer --env GITHUB_TOKEN")
	} else {
		assertContains(t, advice, "skillmcp grant code-reviewer --secret GITHUB_TOKEN --host api.github.com")
		e.runExpectingSuccess("grant", "code-reviewer", "--yes", "--secret", "GITHUB_TOKEN", "--host", github.URL, "--env", "GITHUB_API_URL="+github.URL)
		assertContains(t, e.connectWithDiscovery().callExpectingSuccess("post_review", review), "pullrequestreview-80")
		assertContains(t, <-requests, "Bearer t0ken")
		assertNotContains(t, e.connectWithDiscovery("--no-sandbox").listNames("tools/list"), "post_review")
	}
	e.writeConfig("grants: {skill: code-reviewer, source: bundled, network: true, env: [GITHUB_TOKEN, 'GITHUB_API_URL=" + github.URL + "']}")
	assertContains(t, e.connectWithDiscovery().callExpectingSuccess("post_review", review), "pullrequestreview-80")
	assertEqual(t, <-requests, "POST /repos/o/r/pulls/7/reviews Bearer t0ken map[body:確認しました comments:[map[body:名前 line:2 path:価格.py side:RIGHT]] event:COMMENT]")
}

func TestDataAnalyzerProfilesAndChartsCSV(t *testing.T) {
	e := newBundledEnv(t)
	e.writeFiles(e.project, files{
		"売上.csv": "\uFEFF品目,金額\r\n茶,\"¥1,200\"\r\n米,300\r\n,\r\n", "old.csv": "\x95i\x96\xda,n\r\n\x92\x83,1\r\n",
	})
	c := e.connectWithDiscovery()
	assertContains(t, c.loadSkill("data-analyzer"), "- profile_csv\n", "schemas are in the skill's tools.yaml", "- assets/report.html")
	assertContains(t, c.callExpectingSuccess("read_skill_file", object{"skill": "data-analyzer", "path": "tools.yaml"}), "chart_type:")
	profile := parseJSON[struct {
		Rows    int
		Columns []struct {
			Name string
			Sum  float64
		}
	}](t, []byte(c.callExpectingSuccess("profile_csv", object{"path": "売上.csv"})))
	assertEqual(t, fmt.Sprint(profile), "{2 [{品目 0} {金額 1500}]}")
	assertContains(t, c.callExpectingError("profile_csv", object{"path": "old.csv"}), "encoding", "cp932")
	assertContains(t, c.callExpectingSuccess("profile_csv", object{"path": "old.csv", "encoding": "cp932"}), "品目")

	assertContains(t, c.callExpectingSuccess("execute_python", object{
		"code": "print('合計', 1200 + 300); open('sum.txt', 'w').write('1500')",
	}), "合計 1500", e.workspace+"/sum.txt")
	assertContains(t, c.callExpectingError("execute_python", object{"code": "x = 1\nimport MeCab"}), "line 2",
		"pip:mecab-python3", selectByOS("install_packages with", "install_packages with", "skillmcp setup"))

	chart := c.callTool("chart_generator", object{
		"chart_type": "bar", "title": "茶 & <米>", "labels": []string{"茶", "米"}, "series": []object{{"values": []int{1200, 300}}},
	})
	svg := e.readFile(e.workspace + "/chart.svg")
	requireNoError(t, xml.Unmarshal([]byte(svg), new(struct{})))
	assertContains(t, svg, "茶 &amp; &lt;米&gt;")
	if exec.Command(requireProgram(t, "python3"), "-c", "import matplotlib").Run() == nil {
		assertEqual(t, chart.Content[1].MimeType, "image/png")
	} else {
		assertContains(t, chart.Content[0].Text, "skillmcp setup data-analyzer matplotlib")
	}
	report := c.callExpectingSuccess("read_skill_file", object{"skill": "data-analyzer", "path": "assets/report.html"})
	assertContains(t, c.callExpectingSuccess("write_file", object{"path": "report.html", "content": report}), e.workspace+"/report.html")
}

func TestProfileCSVParametersOverrideDetection(t *testing.T) {
	e := newBundledEnv(t)
	e.writeFiles(e.project, files{"report.csv": "売上表,,\n取引日,店舗,売上\n46113,新宿,100\n46114,梅田,200\n,合計,300\n出典：当社,,\n"})
	c := e.connectWithDiscovery()
	assertContains(t, c.callExpectingSuccess("profile_csv", object{"path": "report.csv"}), `"rows": 2`, `"sum": 300`,
		`"min": "2026-04-01"`, "header_line", "keep_lines", "number_columns")
	overridden := c.callExpectingSuccess("profile_csv", object{
		"path": "report.csv", "header_line": 2, "header_rows": 1, "keep_lines": "5", "skip_lines": "3",
		"number_columns": []string{"取引日"}, "decimal": ".", "date_order": "dmy", "quotes": "strict",
	})
	assertContains(t, overridden, `"rows": 2`, `"sum": 500`, `"sum": 46114`)
	code := fmt.Sprintf("from spreadsheet import Table, to_date, to_number\n"+
		"for row in Table(%q): print(to_date(row['取引日'], numeric=True), to_number(row['売上']))", filepath.Join(e.project, "report.csv"))
	assertContains(t, c.callExpectingSuccess("execute_python", object{"code": code}), "2026-04-01 100", "\n2026-04-02 200")
}

func TestTextProofreadingCountsCharactersAndSentences(t *testing.T) {
	e := newBundledEnv(t)
	const text = "　彼は「行く。待て！」と言った。円周率は3.14です。\n　次の段落だ。"
	e.writeFiles(e.project, files{"原稿.txt": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")})
	c := e.connectWithDiscovery()
	assertContains(t, c.callExpectingSuccess("load_skill", object{"name": "text-proofreading", "arguments": "原稿.txt"}),
		"Request: 原稿.txt")
	type counts struct{ Characters, Sentences, Paragraphs int }
	for _, input := range []object{{"text": text}, {"path": "原稿.txt"}} {
		assertEqual(t, parseJSON[counts](t, []byte(c.callExpectingSuccess("analyze_text", input))), counts{34, 3, 2})
	}
	assertEqual(t, parseJSON[counts](t, []byte(c.callExpectingSuccess("analyze_text", object{"text": "Dr. Lee paid 3.50. Done!"}))),
		counts{24, 2, 1})
}

func TestDefaultSkillReturnsCurrentTime(t *testing.T) {
	e := newBundledEnv(t)
	requireTimeZones(t)
	e.variables = append(e.variables, "TZ=Asia/Tokyo")
	e.project = filepath.VolumeName(e.root) + "/"
	c := e.connectWithDiscovery()
	for zone, offset := range map[string]string{"": "+09:00", "Asia/Kolkata": "+05:30"} {
		before := time.Now().Truncate(time.Second)
		actual := parseJSON[struct{ Datetime time.Time }](t,
			[]byte(c.callExpectingSuccess("get_current_datetime", object{"timezone": zone}))).Datetime
		if actual.Before(before) || actual.After(time.Now()) || actual.Format("-07:00") != offset {
			t.Errorf("time zone %q: %s is not the current local time", zone, actual)
		}
	}
	assertContains(t, c.callExpectingError("get_current_datetime", object{"timezone": "Mars/Base"}), "Mars/Base")
}

func TestDocGeneratorAndKnowledgeSearchReadProjectFiles(t *testing.T) {
	e := newBundledEnv(t)
	e.writeFiles(e.project, files{
		"cart.py":  "def total(items: list, tax=0.1):\n    \"\"\"税込の合計。\"\"\"\ndef _own(): pass\n",
		"規程/経費.md": "領収書は30日以内に提出する",
	})
	c := e.connectWithDiscovery()
	outline := c.runScript("doc-generator", "scripts/outline.py")
	assertContains(t, outline, "cart.py", "total(items: list, tax=0.1)", "税込の合計。")
	assertNotContains(t, outline, "_own")
	template := c.callExpectingSuccess("read_skill_file", object{"skill": "doc-generator", "path": "assets/library.md"})
	assertContains(t, c.callExpectingSuccess("write_file", object{"path": "api.md", "content": template}), e.workspace+"/api.md")

	assertContains(t, c.loadSkill("knowledge-search"), "search_documents")
	assertContains(t, c.callExpectingSuccess("search_documents", object{"query": "領収書 提出 期限", "dir_path": "規程"}),
		"経費.md:1-1]\n領収書は30日以内")
}
