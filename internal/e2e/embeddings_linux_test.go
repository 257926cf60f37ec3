package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"skillmcp/internal/embedding/embeddingtest"
)

var carModel = embeddingtest.Model{Dimension: 256, Synonyms: map[string]string{"automobile": "car", "repair": "fix"}}

// startEmbeddingsServer starts a mock endpoint, and writes a user config that names it, followed by extraConfig.
func (e *testEnv) startEmbeddingsServer(model embeddingtest.Model, extraConfig string) *embeddingtest.Server {
	server := embeddingtest.NewServer(e, model)
	e.variables = append(e.variables, "EMBEDDINGS_KEY=WITHHELD-KEY")
	e.writeConfig(formatEmbeddingsConfig(server) + extraConfig)
	return server
}

func formatEmbeddingsConfig(server *embeddingtest.Server) string {
	return "embeddings: {url: " + server.URL + ", model: mock, key-env: EMBEDDINGS_KEY}\n"
}

func takeSentText(server *embeddingtest.Server) string {
	return strings.Join(server.TakeInputs(), "\n")
}

func TestHybridSearchFindsSynonymsAndEmbedsOnlyChanges(t *testing.T) {
	t.Parallel()
	documents := generateSkills(10)
	documents["garage.md"] = formatDescribedSkill("Automobile repair", "")
	documents["fix.md"] = formatDescribedSkill("Correct the spelling of long reports", "")
	e := newTestEnv(t, documents)
	e.writeFiles(e.project, files{"a.txt": "Automobile repair", "b.txt": "Bread recipes", "c.txt": "Tax forms"})
	server := e.startEmbeddingsServer(carModel, "")
	c := e.connectBare()
	assertEqual(t, takeSentText(server), "")
	assertEqual(t, c.searchSkillNames("car", 1)[0], "garage")
	assertEqual(t, c.searchSkillNames("fix", 1)[0], "fix")
	assertContains(t, c.callExpectingSuccess("search_skills", object{"query": "car"}), "nearest in meaning")
	found := c.callExpectingSuccess("search_documents", object{"query": "car"})
	assertContains(t, strings.Split(found, "\n\n")[1], "a.txt")
	assertContains(t, found, "nearest in meaning")
	server.TakeInputs()

	e.writeFiles(e.project, files{"b.txt": "Cake recipes"})
	c.callExpectingSuccess("search_documents", object{"query": "car"})
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("search", "--limit", "1", "car")...), "garage")
	sent := takeSentText(server)
	assertContains(t, sent, "Cake recipes")
	assertNotContains(t, sent, "Automobile", "Tax")

	server.SetInterceptor(func(w http.ResponseWriter, r *http.Request, _ []string) bool {
		http.Error(w, r.Header.Get("Authorization"), http.StatusBadGateway)
		return true
	})
	failures := []string{
		c.callExpectingSuccess("search_skills", object{"query": "automobile"}),
		c.callExpectingSuccess("search_documents", object{"query": "automobile"}),
	}
	for _, result := range failures {
		assertContains(t, result, "Automobile repair", "words only", "status 502")
		assertNotContains(t, result, "WITHHELD")
	}
	server.SetInterceptor(nil)
	e.waitUntil(func() bool { return len(c.searchSkillNames("car", 1)) == 1 })
}

func TestEmbeddingsEndpointReceivesNothingWithheld(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{
		".claude/skills/denied/SKILL.md":   formatDescribedSkill("WITHHELD denied", "WITHHELD"),
		".claude/skills/denied/notes.md":   "WITHHELD notes",
		".claude/skills/asked/SKILL.md":    formatDescribedSkill("Visible header", "WITHHELD body"),
		".claude/skills/brief/SKILL.md":    formatDescribedSkill("WITHHELD description", ""),
		".claude/skills/personal/SKILL.md": formatSkill("personal", "WITHHELD", "disable-model-invocation: true"),
		".claude/skills/open/SKILL.md":     formatDescribedSkill("Visible skill", ""),
		".claude/skills/open/env.sh":       "env; cat \"$1\"",
		".ssh/notes.txt":                   "WITHHELD secret",
		"private/plan.md":                  "WITHHELD plan",
		"public.md":                        "Visible document",
	})
	e.writeFiles(e.home, files{".claude/settings.json": `{"permissions": {"deny": ["Read(private/**)"]}, "skillOverrides": {"brief": "name-only"}}`})
	server := e.startEmbeddingsServer(carModel, "deny: [denied]\nask: [asked]\nallow-read: [~/.cache]\n")
	e.runExpectingSuccess("trust")
	c := e.connectWithDiscovery()
	c.callExpectingSuccess("search_skills", object{"query": "car"})
	for _, dir := range []string{".", ".ssh", "private", ".claude/skills", ".claude/skills/denied", ".claude/skills/brief"} {
		c.callTool("search_documents", object{"query": "car", "dir_path": filepath.Join(e.project, dir)})
	}
	sent := takeSentText(server)
	assertContains(t, sent, "Visible header", "Visible skill", "Visible document")
	assertNotContains(t, sent, "WITHHELD", "personal", "brief")

	cacheFiles, _ := filepath.Glob(e.home + "/.cache/skillmcp/embeddings/*.v1")
	assertEqual(t, len(cacheFiles), 1)
	assertContains(t, c.callExpectingError("read_file", object{"path": cacheFiles[0]}), "secret")
	output := c.runScriptExpectingError("open", "env.sh", cacheFiles[0])
	assertContains(t, output, "PATH=")
	assertNotContains(t, output, "WITHHELD")
}

func TestEmbeddingStopsAfterNewRule(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	for i := range 20 {
		e.writeFiles(e.project, files{fmt.Sprintf("private/%d.md", i): fmt.Sprint("Plan ", i)})
	}
	e.writeFiles(e.project, files{"public.md": "Automobile repair"})
	server := e.startEmbeddingsServer(carModel, "")
	hasRule := make(chan struct{})
	server.SetInterceptor(func(_ http.ResponseWriter, r *http.Request, inputs []string) bool {
		if !slices.Contains(inputs, "car") {
			select {
			case <-hasRule:
			case <-r.Context().Done():
			}
		}
		return false
	})
	c := e.connectWithDiscovery()
	search := func() string { return c.callExpectingSuccess("search_documents", object{"query": "car"}) }
	assertContains(t, search(), "still embedding passages: 0 of 21")
	e.writeFiles(e.home, files{".claude/settings.json": `{"permissions": {"deny": ["Read(private/**)"]}}`})
	e.waitUntil(func() bool { return c.callTool("read_file", object{"path": e.project + "/private/0.md"}).IsError })
	server.TakeInputs()
	close(hasRule)
	assertContains(t, search(), "Automobile repair")
	assertNotContains(t, takeSentText(server), "Plan")
}

func TestEmbeddingsConfigPrecedence(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, oneSkill)
	projectServer := embeddingtest.NewServer(t, carModel)
	e.writeFiles(e.project, files{".skillmcp.yaml": formatEmbeddingsConfig(projectServer)})
	e.runExpectingSuccess("trust")
	search := func() { e.runProgram("search", "--skills", e.skills, "car") }
	search()
	userServer := e.startEmbeddingsServer(carModel, "")
	report := e.runProgram("doctor")
	assertContains(t, report.stdout, "embeddings has no effect in a project", "with 256 dimensions", "does not understand Japanese")
	assertNotContains(t, report.stdout+report.stderr, "WITHHELD")
	assertEqual(t, takeSentText(projectServer), "")
	userServer.TakeInputs()

	managedServer := embeddingtest.NewServer(t, carModel)
	e.variables = append(e.variables, "SKILLMCP_SYSTEM_DIR="+e.root+"/system")
	e.writeFiles(e.root, files{"system/skillmcp/config.yaml": formatEmbeddingsConfig(managedServer)})
	search()
	assertContains(t, takeSentText(managedServer), "car")
	e.writeFiles(e.project, files{".skillmcp.yaml": "embeddings: false"})
	search()
	assertEqual(t, takeSentText(userServer)+takeSentText(managedServer), "")
}

func TestEmbeddingResumesAfterKill(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, generateSkills(40))
	server := e.startEmbeddingsServer(carModel, "")
	cmd := e.newCommand(e.buildBareArgs("search", "car")...)
	var requestCount, answeredCount atomic.Int32
	isBlocked := make(chan struct{})
	server.SetInterceptor(func(_ http.ResponseWriter, r *http.Request, inputs []string) bool {
		if requestCount.Add(1) < 4 {
			answeredCount.Add(int32(len(inputs) - 1)) // The first input is a fixed text.
			return false
		}
		close(isBlocked)
		<-r.Context().Done()
		return true
	})
	requireNoError(t, cmd.Start())
	<-isBlocked
	requireNoError(t, cmd.Process.Kill())
	_ = cmd.Wait()
	server.SetInterceptor(nil)
	server.TakeInputs()
	e.runExpectingSuccess(e.buildBareArgs("search", "car")...)
	cachedCount := int(answeredCount.Load()) - 1 // One input was the query.
	assertEqual(t, strings.Count(takeSentText(server), ": "), 40-cachedCount)
}

func TestHybridSearchSeparatesCallers(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"garage.md": formatDescribedSkill("Automobile repair", ""), "a.md": "Bread", "b.md": "Tax"})
	server := embeddingtest.NewServer(t, carModel)
	e.variables = append(e.variables, "EMBEDDINGS_KEY=WITHHELD-KEY")
	config := formatEmbeddingsConfig(server) + "files: true\nrules: [{for: [token:dev], deny: [garage]}]\n"
	s := e.startSharedServer(formatTeamConfig(config), "--workspace", e.root+"/workspaces")
	hr, dev := s.connectAsCaller("hr", modern), s.connectAsCaller("dev", modern)
	assertNotContains(t, dev.callExpectingSuccess("search_skills", object{"query": "car"})+takeSentText(server), "garage")
	assertEqual(t, hr.searchSkillNames("car", 1)[0], "garage")
	assertNotContains(t, dev.callExpectingSuccess("search_skills", object{"query": "car"}), "garage")
	for i, c := range []*client{hr, dev} {
		c.callExpectingSuccess("write_file", object{"path": "same.txt", "content": "Salary table"})
		c.callExpectingSuccess("write_file", object{"path": "own.txt", "content": fmt.Sprint("Automobile of caller", i)})
		found := c.callExpectingSuccess("search_documents", object{"query": "car", "dir_path": "."})
		assertContains(t, found, fmt.Sprint("of caller", i))
		assertNotContains(t, found, fmt.Sprint("of caller", 1-i))
		assertContains(t, takeSentText(server), "Salary table") // A cache hit would show that another caller has this text.
	}
	server.Close()
	failure := hr.callExpectingSuccess("search_skills", object{"query": "automobile"})
	assertContains(t, failure, "garage", "is unreachable")
	assertNotContains(t, failure, "127.0.0.1")
}
