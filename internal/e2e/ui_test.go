package e2e

import (
	"bufio"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

const injectedMarkup = `<img src=x onerror="document.title='hacked'"><script>document.title='hacked'</script>`

// startUI starts the web UI with flags, and returns a connection that, like a browser, sends no Authorization header.
func (e *testEnv) startUI(flags ...string) *httpServer {
	s := e.startListeningProcess(append([]string{"ui"}, flags...)...)
	s.header = http.Header{}
	return s
}

func TestUIEscapesContentAndRequiresAuthorization(t *testing.T) {
	t.Parallel()
	skills := generateSkills(60)
	skills["a/SKILL.md"] = "---\nname: a\ndescription: " + injectedMarkup +
		"\ndisable-model-invocation: true\n---\n$ARGUMENTS !`echo ran$((1+1))` [x](gone.md)"
	markupName := selectByOS("<b>.html", "<b>.html", "&lt.html") // A file name on Windows cannot contain "<".
	skills["a/"+markupName], skills["a/.env"], skills["barred/SKILL.md"], skills["old/SKILL.md"] = injectedMarkup, "WITHHELD", "WITHHELD", "\x97\xcc"
	e := newTestEnv(t, skills)
	e.writeConfig("deny: [barred]")
	e.writeFiles(e.home, files{"private.txt": "WITHHELD"})
	s := e.startUI("--bare", "--skills", e.skills)
	fetchPage := func(pairs ...string) string {
		query := url.Values{}
		for i := 0; i < len(pairs); i += 2 {
			query.Set(pairs[i], pairs[i+1])
		}
		page := s.getURL(s.url+"?"+query.Encode(), nil)
		assertEqual(t, page.status, http.StatusOK)
		assertContains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'")
		assertNotContains(t, page.body, "<img src=x", "<script>", markupName, "WITHHELD", "ran2")
		return html.UnescapeString(page.body)
	}
	assertContains(t, fetchPage(), "- skill-00059: About", " of 8000 bytes", "1–50 of 61", "?from=50")
	assertContains(t, fetchPage("from", "50"), "51–61 of 61")
	assertContains(t, fetchPage("q", "00042"), "<strong>skill-00042</strong>")
	assertContains(t, fetchPage("q", "onerror"), "<strong>a</strong>", "user only")
	assertContains(t, fetchPage("q", "zebra"), "No skill matches")
	assertContains(t, fetchPage("view", "problems"), "old/SKILL.md:1", "not UTF-8")
	assertContains(t, fetchPage("skill", "a", "args", injectedMarkup), "\n\n"+injectedMarkup, "not run, because this is a preview")
	assertContains(t, fetchPage("skill", "a", "view", "files"), markupName+"</a>")
	assertContains(t, fetchPage("skill", "a", "view", "source", "file", markupName), `<li id="L1">`+injectedMarkup)
	assertContains(t, fetchPage("skill", "a", "view", "lint"), `"gone.md" is not among`, "line=6")
	assertContains(t, fetchPage("skill", "barred"), "is not served", "not allowed")
	for _, file := range []string{".env", "../barred/SKILL.md", e.home + "/private.txt"} {
		assertContains(t, fetchPage("skill", "a", "view", "source", "file", file), `<pre class="error">`)
	}
	if _, err := os.Stat(e.workspace); err == nil {
		t.Error("the UI created the workspace")
	}

	root := s.url[:strings.LastIndexByte(strings.TrimSuffix(s.url, "/"), '/')+1]
	assertEqual(t, s.getURL(root, nil).status, http.StatusUnauthorized)
	assertEqual(t, s.getURL(root+"guess/style.css", nil).status, http.StatusUnauthorized)
	assertEqual(t, s.getURL(root, http.Header{"Authorization": {"Bearer " + strings.TrimSpace(e.readFile(e.getTokenPath()))}}).status,
		http.StatusOK)
	assertEqual(t, s.getURL(s.url, http.Header{"Origin": {"https://example.com"}}).status, http.StatusForbidden)
	assertEqual(t, s.getURL(s.url, http.Header{"Host": {"example.com"}}).status, http.StatusForbidden)
	assertEqual(t, s.sendHTTPRequest(http.MethodPost, nil, nil).status, http.StatusMethodNotAllowed)
	assertEqual(t, s.getURL(root+"guess/events", nil).status, http.StatusUnauthorized)
	assertEqual(t, s.getURL(s.url+"events", http.Header{"Origin": {"https://example.com"}}).status, http.StatusForbidden)
}

// fetchUIPage returns the page for query, with its HTML entities decoded.
func (s *httpServer) fetchUIPage(query string) string {
	s.Helper()
	page := s.getURL(s.url+"?"+query, nil)
	assertEqual(s, page.status, http.StatusOK)
	return html.UnescapeString(page.body)
}

// formatInspectTotal returns the context size that "skillmcp inspect" reports with flags, in the words of the page.
func (e *testEnv) formatInspectTotal(flags ...string) string {
	output := e.runExpectingSuccess(append([]string{"inspect", "--json"}, flags...)...)
	cost := parseJSON[struct {
		Context struct{ Bytes, EstimatedTokens int }
	}](e, []byte(output)).Context
	return fmt.Sprintf("%d bytes, about %d tokens", cost.Bytes, cost.EstimatedTokens)
}

func TestUIShowsInjectedCommandsOfTrustedProjectWithoutRunningThem(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	markerPath := e.project + "/marker"
	e.writeFiles(e.project, files{".claude/skills/status/SKILL.md": formatSkill("status", "!`touch "+markerPath+"; echo ran$((1+1))`")})
	e.runExpectingSuccess("trust")
	s := e.startUI("--no-sandbox")
	page := s.fetchUIPage("skill=status&args=x")
	assertContains(t, page, "not run, because this is a preview: `touch "+markerPath)
	assertNotContains(t, page, "ran2")
	assertEqual(t, e.countPaths(markerPath), 0)
	assertContains(t, e.runExpectingSuccess("inspect", "--no-sandbox", "--tool", "load_skill", "--arg", "name=status"), "ran2")
	assertEqual(t, e.countPaths(markerPath), 1)
}

func TestUIOpensBrowserOnlyFromTerminal(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		skipTest(t, "the script command of util-linux is unavailable", "Run the tests on Linux.")
	}
	e := newTestEnv(t, generateSkills(1))
	logPath := e.root + "/opened"
	e.writeFiles(e.root, files{"bin/xdg-open": "#!/bin/sh\necho \"$@\" >>" + logPath + "\n", "opened": ""})
	requireNoError(t, os.Chmod(e.root+"/bin/xdg-open", 0o755))
	e.variables = append(e.variables, "PATH="+e.root+"/bin")
	// startOnTerminal returns the printed URL. The server stops at the end of the test.
	startOnTerminal := func(flags string) string {
		cmd := exec.Command(requireProgram(t, "script"), "-qec", "exec "+programPath+" ui --bare --skills "+e.skills+flags, "/dev/null")
		cmd.Dir, cmd.Env = e.project, e.variables
		keyboard, err := cmd.StdinPipe()
		requireNoError(t, err)
		screen, err := cmd.StdoutPipe()
		requireNoError(t, err)
		requireNoError(t, cmd.Start())
		t.Cleanup(func() {
			_, _ = keyboard.Write([]byte{3}) // Ctrl-C
			requireNoError(t, cmd.Wait())
		})
		line, err := bufio.NewReader(screen).ReadString('\n')
		requireNoError(t, err)
		return serverURLPattern.FindStringSubmatch(line)[1]
	}
	e.startUI(e.buildBareArgs("ui")[1:]...).fetchUIPage("")
	e.newHTTPServer(startOnTerminal(" --no-open")).fetchUIPage("")
	s := e.newHTTPServer(startOnTerminal(""))
	e.waitUntil(func() bool { return strings.HasSuffix(e.readFile(logPath), "\n") })
	openedURLs := strings.Fields(e.readFile(logPath))
	assertEqual(t, len(openedURLs), 1)
	assertContains(t, openedURLs[0], s.getAddress())
	assertNotContains(t, openedURLs[0], strings.Split(s.url, "/")[3])
	assertContains(t, s.getURL(openedURLs[0], nil).body, "skill-00000")
	assertEqual(t, s.getURL(openedURLs[0], nil).status, http.StatusUnauthorized)
}

func TestUITotalEqualsInspectWithTypedToolsAndFullIndex(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateVerboseSkills(60))
	flags := []string{"--skills", e.skills, "--index-budget", "500"}
	page := e.startUI(flags...).fetchUIPage("")
	assertContains(t, page, e.formatInspectTotal(flags...), `id="tool-profile_csv"`, "Left out: the index is full")
}
