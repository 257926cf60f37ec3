package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// BenchmarkTriggerQueries measures skillmcp test with 500 of the public queries, for one skill among the 2,814 of the pool.
// The index is cached. The skill is passed by name, and as a path that must be added to the catalog.
func BenchmarkTriggerQueries(b *testing.B) {
	const queryCount = 500
	e := newTestEnv(b, nil)
	pool := e.extractCorpus("pool")
	lines := slices.Collect(strings.Lines(e.readFile(pool + "/../queries.jsonl")))
	var cases []object
	for i := range queryCount {
		query := parseJSON[struct{ Query string }](b, []byte(lines[i*len(lines)/queryCount])).Query
		cases = append(cases, object{"query": query, "should_trigger": i%2 == 0})
	}
	data, err := json.Marshal(cases)
	requireNoError(b, err)
	e.writeFiles(e.skills, files{
		"subject/SKILL.md":                 "---\ndescription: Write and test API endpoints, and document the code.\n---\nRun the tests.",
		"subject/evals/trigger-evals.json": string(data),
	})
	runQueries := func(args ...string) {
		out := e.runProgram(append([]string{"test", "--bare", "--skills", pool}, args...)...)
		assertEqual(b, strings.Count(out.stdout, " trigger: \""), queryCount)
	}
	runQueries(e.skills + "/subject")
	measured := samples{}
	for b.Loop() {
		measured.addDuration("ms/name", func() { runQueries("--skills", e.skills, "subject") })
		measured.addDuration("ms/path", func() { runQueries(e.skills + "/subject") })
	}
	measured.reportMedians(b)
}
