package triggertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/environ"
	"skillmcp/internal/sandbox"
)

// BenchmarkDraftDescription measures one query with a draft description, among the 2,814 skills of the public corpus.
func BenchmarkDraftDescription(b *testing.B) {
	dataDir := os.Getenv("SKILLMCP_TEST_DATA")
	if dataDir == "" {
		b.Skip("set SKILLMCP_TEST_DATA to the directory of the public data")
	}
	root := b.TempDir()
	if output, err := exec.Command("tar", "-xJf", filepath.Join(dataDir, "corpus.tar.xz"), "-C", root, "corpus/pool").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	env := &environ.Env{WorkingDir: root, HomeDir: root, ConfigDir: root + "/config", CacheDir: root + "/cache"}
	startup, err := config.Resolve(env, config.Options{Skills: []string{root + "/corpus/pool"}, Bare: new(true)})
	if err != nil {
		b.Fatal(err)
	}
	e, err := engine.New(b.Context(), startup, engine.Options{Sandbox: &sandbox.Runner{}})
	if err != nil {
		b.Fatal(err)
	}
	view := e.GetView(nil)
	<-view.StartIndexing().Done
	cases := []Case{{Query: "Turn my notes from the weekly meeting into minutes with action items", ShouldTrigger: true}}
	for b.Loop() {
		results, err := EvaluateCases(b.Context(), view, view.ModelSkills[0], cases, Options{DraftDescription: cases[0].Query})
		if err != nil || !results[0].Passed {
			b.Fatal(results, err)
		}
	}
}
