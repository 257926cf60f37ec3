package triggertest

import (
	"strings"
	"testing"
	"testing/fstest"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/safefs"
)

// FuzzReadSetFile checks that every file yields a case or a problem, and that each case has a query and a line.
func FuzzReadSetFile(f *testing.F) {
	f.Add(`[{"query": "a", "should_trigger": true}]`, true)
	f.Add(`{"evals": [{"prompt": "a", "expected_skill": "b", "acceptable_skills": [1]}]}`, true)
	f.Add("should_trigger_prompts: &list\n- prompt: a\nshould_not_trigger_prompts: *list\n", false)
	f.Add("tasks: &tasks\n- inputs: {prompt_file: a}\n- '*.yaml'\n- *tasks\n", false)
	f.Fuzz(func(t *testing.T, content string, isJSON bool) {
		file := safefs.Entry{Name: "evals.yaml"}
		if isJSON {
			file.Name = "evals.json"
		}
		file.Path = file.Name
		fileSystem := safefs.EmbeddedFS{Files: fstest.MapFS{file.Path: {Data: []byte(content)}}}
		r := &setReader{view: &engine.View{Snapshot: &catalog.Snapshot{}}, entry: &catalog.Entry{}, isRead: map[string]bool{}}
		r.readSetFile(location{fileSystem: fileSystem, dir: ".", isDedicated: true}, file)
		if len(r.Cases)+len(r.Problems) == 0 {
			t.Error("the file yields neither a case nor a problem")
		}
		for _, c := range r.Cases {
			if strings.TrimSpace(c.Query) == "" || c.Line < 1 {
				t.Errorf("invalid case %+v", c)
			}
		}
	})
}
