package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// formatAppConfig returns a server config with the team's tokens and the delegate token app, which has limits, followed by extra.
func formatAppConfig(limits, extra string) string {
	hash := sha256.Sum256([]byte(formatToken("app")))
	return formatTeamConfig(fmt.Sprintf("  - {name: app, groups: [eng], sha256: %x, delegate: true, limits: {%s}}\n%s", hash, limits, extra))
}

// cloneWithUser returns a copy of s that sends the token app and each of users in a Skillmcp-User header.
func (s *httpServer) cloneWithUser(users ...string) *httpServer {
	other := s.cloneWithToken(formatToken("app"))
	other.header["Skillmcp-User"] = users
	return other
}

func (s *httpServer) connectAsUser(user string) *client {
	return s.newClient(s.cloneWithUser(user), modern, "test")
}

func TestDelegatedUsersHaveSeparateFilesAndNoAddedRights(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x.md": "X", "pay.md": "P", "ops.md": "O"})
	rules := "rules: [{deny: pay, except: [group:people, user:boss, token:hr]}, {deny: ops, for: token:app}]"
	s := e.startSharedServer(formatAppConfig("", "commands: true\n"+rules), "--workspace", e.root+"/out")
	workspaces := map[string]bool{}
	for _, user := range []string{"boss", "Boss", "user:boss", "group:people", "token:hr", "../hr", "a@example.com", "a%40example.com", "が", "か\u3099"} {
		assertEqual(t, s.connectAsUser(user).listNames("prompts/list"), "x")
		workspaces[s.cloneWithUser(user).createWorkspace()] = true
	}
	assertEqual(t, len(workspaces), 10)
	assertEqual(t, s.cloneWithToken(formatToken("hr")).createWorkspace(), fmt.Sprintf("%s/out/%.12x", e.root, sha256.Sum256([]byte("token:hr"))))

	first, second := s.connectAsUser("山田"), s.connectAsUser("佐藤")
	output := first.callExpectingSuccess("run_command", object{
		"command": `for dir in "$PWD" "$HOME" "$TMPDIR"; do echo PRIVATE >"$dir/a.txt"; echo "path=$dir/a.txt"; done`,
	})
	paths := findMatches(`path=(\S+)`, output)
	assertEqual(t, len(paths), 3)
	readAll := object{"command": "cat " + strings.Join(paths, " ") + ` a.txt ~/a.txt ../.callers/*/*; ls ..; true`}
	assertEqual(t, strings.Count(first.callExpectingSuccess("run_command", readAll), "PRIVATE"), 5)
	assertNotContains(t, second.callExpectingSuccess("run_command", readAll), "PRIVATE", "delegated:")
	for _, path := range paths {
		assertNotContains(t, second.callExpectingError("read_file", object{"path": path}), "PRIVATE")
	}
	s.cloneWithUser("佐藤").requestFile(http.StatusNotFound, http.MethodGet, "a.txt", "")
	assertContains(t, e.readFile(e.root+"/audit.log"), `"msg":"command","caller":"delegated:app/山田"`)
}

func TestUserHeaderNeedsDelegateToken(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	s := e.startSharedServer(formatAppConfig("", ""))
	for _, users := range [][]string{nil, {""}, {"a", "b"}, {strings.Repeat("a", 513)}} {
		response := s.cloneWithUser(users...).sendPing()
		assertEqual(t, response.status, http.StatusBadRequest)
		assertContains(t, response.body, "Skillmcp-User")
	}
	assertEqual(t, s.cloneWithUser().getPath("/metrics").status, http.StatusOK)
	for _, other := range []*httpServer{s.cloneWithToken(formatToken("dev")), e.startHTTPServer(e.buildBareArgs("serve")...)} {
		other.header.Set("Skillmcp-User", "a")
		response := other.sendPing()
		assertEqual(t, response.status, http.StatusForbidden)
		assertContains(t, response.body, "delegate: true")
	}
}

func TestInventedUsersCannotExceedTokenLimits(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	s := e.startSharedServer(formatAppConfig("rate: 2, workspaces: 1", "files: true"), "--workspace", e.root+"/out")
	s.cloneWithUser("first").createWorkspace()
	e.waitUntil(func() bool { return e.countPaths(e.root+"/out/.callers/*/*") == 1 })
	assertContains(t, s.cloneWithUser("second").requestFile(http.StatusInsufficientStorage, http.MethodPut, "a", "").body, "limit of 1 workspaces")
	s.cloneWithUser("first").requestFile(http.StatusCreated, http.MethodPut, "a", "")
	batch := "[" + strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"ping"},`, 63) + `{"jsonrpc":"2.0","id":2,"method":"ping"}]`
	assertContains(t, s.cloneWithUser("first").sendHTTPRequest(http.MethodPost, []byte(batch), nil).body, `"result"`, "may make 2 requests")
	userCount := 0
	e.waitUntil(func() bool {
		userCount++
		return strings.Contains(s.cloneWithUser(fmt.Sprint(userCount)).sendPing().body, "all users of this token together may make 2 requests")
	})
	s.cloneWithToken(formatToken("dev")).requestFile(http.StatusCreated, http.MethodPut, "a", "")
}

// A second record would expire while the token uses its workspace again without delegate.
func TestMetricsRequestCreatesNoWorkspaceRecord(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	e.writeFiles(e.root, files{fmt.Sprintf("out/%.12x/a", sha256.Sum256([]byte("token:app"))): "stored without delegate"})
	s := e.startSharedServer(formatAppConfig("", "files: true"), "--workspace", e.root+"/out")
	assertEqual(t, s.cloneWithUser().getPath("/metrics").status, http.StatusOK)
	s.cloneWithUser("first").requestFile(http.StatusCreated, http.MethodPut, "a", "")
	recordPattern := fmt.Sprintf("%s/out/.callers/*/%.12x", e.root, sha256.Sum256([]byte("delegated:app/first")))
	e.waitUntil(func() bool { return e.countPaths(recordPattern) == 1 })
	assertEqual(t, e.countPaths(e.root+"/out/.callers/*/*"), 1)
}

func TestUnusedWorkspaceExpiresAcrossReplicas(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	settings := formatAppConfig("", "files: true\n")
	first := e.startSharedServer(settings, "--workspace", e.root+"/out")
	second := e.startSharedServer(settings, "--workspace", e.root+"/out")
	unusedDir := first.cloneWithUser("unused").createWorkspace()
	first.cloneWithUser("active").requestFile(http.StatusCreated, http.MethodPut, "a", "kept")
	e.writeFiles("", files{unusedDir + ".packages/a": "", unusedDir + ".state/a": "", e.root + "/out/notes/a": "the operator's file"})
	e.waitUntil(func() bool { return e.countPaths(e.root+"/out/.callers/*/*") == 2 })
	recordPaths, _ := filepath.Glob(e.root + "/out/.callers/*/*")
	for _, path := range recordPaths {
		requireNoError(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -31)))
	}
	second.connectAsUser("active").loadSkill("x")
	e.startSharedServer(settings+"workspace-ttl: 30d", "--workspace", e.root+"/out")
	e.waitUntil(func() bool {
		return strings.Contains(e.readFile(e.root+"/audit.log"), `"msg":"expire","caller":"delegated:app/unused"`)
	})
	assertEqual(t, e.countPaths(unusedDir+"*"), 0)
	assertEqual(t, first.cloneWithUser("active").requestFile(http.StatusOK, http.MethodGet, "a", "").body, "kept")
	assertEqual(t, e.readFile(e.root+"/out/notes/a"), "the operator's file")
	second.cloneWithUser("unused").requestFile(http.StatusCreated, http.MethodPut, "a", "")
	assertEqual(t, strings.Count(e.readFile(e.root+"/audit.log"), `"expire"`), 1)
}
