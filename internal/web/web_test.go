package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
	"skillmcp/internal/tools"
	"skillmcp/internal/watch"
)

func TestOneTimePathIsAcceptedOnce(t *testing.T) {
	handler := &Handler{secret: "secret", oneTimeToken: "token"}
	r := httptest.NewRequest(http.MethodGet, handler.GetOneTimePath(), nil)
	w := httptest.NewRecorder()
	first := handler.AuthorizeRequest(r)
	second := handler.AuthorizeRequest(r)
	if !first || second {
		t.Errorf("AuthorizeRequest returned %t and then %t, expected true and then false", first, second)
	}
	handler.ServeHTTP(w, r)
	if w.Header().Get("Location") != handler.GetHomePath() {
		t.Errorf("Location is %q, expected %q", w.Header().Get("Location"), handler.GetHomePath())
	}
}

// newTestHandler returns a handler that watches and serves skills, and the directory that contains them.
func newTestHandler(t *testing.T, skills fstest.MapFS) (handler *Handler, skillsDir string) {
	root := safefs.ResolveSymlinks(t.TempDir())
	skillsDir = filepath.Join(root, "skills")
	if err := os.CopyFS(skillsDir, skills); err != nil {
		t.Fatal(err)
	}
	env := &environ.Env{WorkingDir: root, HomeDir: root, ConfigDir: root, CacheDir: root, TempDir: root}
	startup, err := config.Resolve(env, config.Options{Skills: []string{skillsDir}, Bare: new(true), Project: skillsDir})
	if err != nil {
		t.Fatal(err)
	}
	watcher := watch.New(t.Context(), false)
	service, err := tools.NewService(t.Context(), startup, watcher)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(service.Close)
	return New(service, watcher), skillsDir
}

// assertPageContains requests the page for query, and checks that it contains expected.
func assertPageContains(t *testing.T, handler *Handler, query, expected string) {
	t.Helper()
	r := httptest.NewRequest(http.MethodGet, handler.GetHomePath()+"?"+query, nil)
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	if w.Code != http.StatusOK || !strings.Contains(w.Body.String(), expected) {
		t.Errorf("query %q: expected status 200 and %q, received status %d and:\n%s", query, expected, w.Code, w.Body)
	}
}

// TestTemplatesRenderEveryView executes every view, because the compiler does not check the names in templates.
func TestTemplatesRenderEveryView(t *testing.T) {
	handler, _ := newTestHandler(t, fstest.MapFS{
		"greet/SKILL.md":                 {Data: []byte("---\ndescription: Greets a walrus\nargument-hint: NAME\n---\nHello $0. See [notes](missing.md).\n")},
		"greet/notes.txt":                {Data: []byte("first\nsecond\n")},
		"greet/utf16.txt":                {Data: []byte("\xff\xfea\x00\r\x00\n\x00b\x00\r\x00c\x00")},
		"greet/logo.svg":                 {Data: []byte("<svg/>")},
		"greet/evals/trigger-evals.json": {Data: []byte(`[{"query": "welcome a seal", "should_trigger": true}]`)},
		"manual/SKILL.md":                {Data: []byte("---\ndescription: Feeds the walruses\ndisable-model-invocation: true\n---\nFeed.")},
		"lost/SKILL.md.txt":              {Data: []byte("text")},
	})
	for query, expected := range map[string]string{
		"":                                       "- greet: Greets a walrus",
		"view=index":                             "Left out: user only",
		"q=walrus":                               "<strong>greet</strong>",
		"q=feeding+a+walrus":                     `<ul id="hits"><li><a href="?q=feeding&#43;a&#43;walrus&amp;skill=manual"`,
		"q=zebra":                                "No skill matches",
		"from=1":                                 `rel="prev"`,
		"from=900":                               "1–2 of 2",
		"view=problems":                          "must be named SKILL.md",
		"skill=gret":                             `Did you mean <a href="?skill=greet">`,
		"skill=greet&args=Ada":                   "Hello Ada.",
		"skill=greet&view=files":                 "notes.txt</a><small>13 ",
		"skill=greet&view=lint":                  ">SKILL.md:5</a>",
		"skill=greet&view=source&file=notes.txt": `<li id="L2">second</li>`,
		"skill=greet&view=source&file=logo.svg":  `<img src="data:image/svg`,
		"skill=greet&view=source&file=utf16.txt": `<li id="L1">a</li><li id="L2">b</li><li id="L3">c</li>`,
		"skill=greet&view=triggers":              "0 of 1 queries pass",
		"skill=greet&view=triggers&draft=A+seal": "1 of 1 queries pass <small>(saved: 0)",
		"skill=greet&view=triggers&try=walrus":   "rank 1",
		"skill=manual&view=triggers&try=walrus":  "only the user can start it",
	} {
		assertPageContains(t, handler, query, expected)
	}
}

func TestEditOfDisplayedFileNotifiesPages(t *testing.T) {
	skills := fstest.MapFS{}
	for i := range maxWatchCount + 1 {
		skills[fmt.Sprintf("skill-%d/SKILL.md", i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "---\ndescription: Number %d\n---\nBody", i)}
	}
	skills["skill-0/a/b/notes.txt"] = &fstest.MapFile{}
	skills["evals/skill-0/trigger-evals.json"] = &fstest.MapFile{Data: []byte(`[{"query": "old", "should_trigger": true}]`)}
	handler, skillsDir := newTestHandler(t, skills)
	for i := range maxWatchCount + 1 { // The watch of skill-0 ends at the limit.
		assertPageContains(t, handler, fmt.Sprint("skill=skill-", i), "Body")
	}
	for _, test := range []struct{ query, path, content, expected string }{
		{"skill=skill-0&view=source&file=a/b/notes.txt", "skill-0/a/b/notes.txt", "first", "first"},
		{"skill=skill-0&view=source&file=a/b/notes.txt", "skill-0/a/b/notes.txt", "second", "second"},
		{"skill=skill-0&view=triggers", "evals/skill-0/trigger-evals.json", `[{"query": "third", "should_trigger": true}]`, "third"},
	} {
		// Notifications continue until the files are old enough to have a stable version.
		var changed <-chan struct{}
		for isIdle := false; !isIdle; {
			changed = handler.changes.getChangeSignal()
			assertPageContains(t, handler, test.query, "skill-0")
			isIdle = !waitForSignal(changed, 200*time.Millisecond)
		}
		if err := os.WriteFile(filepath.Join(skillsDir, test.path), []byte(test.content), 0o644); err != nil {
			t.Fatal(err)
		}
		if !waitForSignal(changed, 30*time.Second) {
			t.Fatalf("no notification followed the edit of %s", test.path)
		}
		assertPageContains(t, handler, test.query, test.expected)
	}
}

func waitForSignal(signal <-chan struct{}, timeout time.Duration) bool {
	select {
	case <-signal:
		return true
	case <-time.After(timeout):
		return false
	}
}
