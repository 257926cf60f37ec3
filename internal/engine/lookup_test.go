package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"skillmcp/internal/catalog"
	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine"
	"skillmcp/internal/engine/enginetest"
)

// createSkills returns a skills/NAME/SKILL.md file for each of names.
func createSkills(names ...string) enginetest.Files {
	files := enginetest.Files{}
	for _, name := range names {
		files["skills/"+name+"/SKILL.md"] = enginetest.FormatSkill(name, "Body")
	}
	return files
}

func checkNames(t *testing.T, entries []*catalog.Entry, expected string) {
	t.Helper()
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	if actual := strings.Join(names, " "); actual != expected {
		t.Errorf("the skills are %q, expected %q", actual, expected)
	}
}

func TestFindSkillReturnsEntryOrNextStep(t *testing.T) {
	files := createSkills("review", "denied")
	files["skills/deploy/SKILL.md"] = enginetest.FormatSkill("deploy", "Body", "disable-model-invocation: true")
	files["skills/style/SKILL.md"] = enginetest.FormatSkill("style", "Body", "user-invocable: false")
	files["skills/x/common/SKILL.md"] = enginetest.FormatSkill("first", "Body")
	files["skills/y/common/SKILL.md"] = enginetest.FormatSkill("second", "Body")
	files[enginetest.ConfigFile] = "deny: [denied]"
	f := enginetest.Start(t, files)
	for _, c := range []struct {
		name     string
		invoker  engine.Invoker
		expected []string
	}{
		{"review", engine.Model, []string{"$ROOT/skills/review/SKILL.md"}},
		{"/Review", engine.User, []string{"$ROOT/skills/review/SKILL.md"}},
		{"reviw", engine.Model, []string{`error: skill "reviw" not found. Did you mean review? search_skills`}},
		{"reviw", engine.Author, []string{"error: ", "Run skillmcp list"}},
		{"deplo", engine.Model, []string{"error: ", "!deploy"}},
		{"deplo", engine.User, []string{"error: ", "Did you mean deploy?"}},
		{"styl", engine.User, []string{"error: ", "!style"}},
		{"styl", engine.Author, []string{"error: ", "Did you mean style?"}},
		{"common", engine.Model, []string{`error: "common" matches 2 skills`, "first, second"}},
		{"denied", engine.Model, []string{`error: the skill "denied" is not served`, "config.yaml:1"}},
	} {
		view, entry, err := f.GetView().FindSkill(c.name, c.invoker)
		if view == nil {
			t.Errorf("FindSkill(%s) returned no view", c.name)
		}
		path := ""
		if entry != nil {
			path = entry.Path
		}
		f.CheckOutput(path, err, c.expected...)
	}
}

func TestLargeCatalogServesEverySkillDuringInitialScan(t *testing.T) {
	const skillCount = 510 // exceeds the size of the first partial view
	synctest.Test(t, func(t *testing.T) {
		files := enginetest.Files{enginetest.ConfigFile: "list-limit: 1"}
		for i := range skillCount {
			files[fmt.Sprintf("skills/s%d.md", i)] = enginetest.FormatSkill(fmt.Sprint("s", i), "Body")
		}
		e, err := engine.New(t.Context(), enginetest.New(t, files).Startup, engine.Options{})
		catalogtest.RequireNoError(t, err)
		_, _, err = e.GetPartialView(nil).FindSkill("s99", engine.Model) // sorts last, so it is not in the first partial view
		catalogtest.RequireNoError(t, err)
		view := e.GetListView(nil) // the scan ends before the timeout, because the fake clock does not advance
		if listed := view.ApplyListLimit(view.Entries); len(view.Entries) != skillCount || len(listed) != 1 {
			t.Errorf("the view has %d skills and lists %d, expected %d and 1", len(view.Entries), len(listed), skillCount)
		}
	})
}

func TestEnginesInOneProcessAreIndependent(t *testing.T) {
	firstFiles := createSkills("common", "first")
	firstFiles[enginetest.ConfigFile] = "deny: [common]"
	first := enginetest.Start(t, firstFiles)
	second := enginetest.New(t, createSkills("common", "second"))
	second.WriteFiles(enginetest.Files{"claude/skills/extra/SKILL.md": enginetest.FormatSkill("extra", "Body")})
	second.Startup.Env.Variables = []string{"CLAUDE_CONFIG_DIR=" + second.GetPath("claude")}
	second.StartEngine(nil)
	checkNames(t, first.GetView().Refresh(nil).Entries, "first")
	checkNames(t, second.GetView().Entries, "common second extra")
	if first.GetView().GetSessionID() == second.GetView().GetSessionID() {
		t.Error("the engines have the same session ID")
	}
}

func TestRunPermissionDependsOnPolicyServerAndTrust(t *testing.T) {
	for _, c := range []struct{ path, content, skill, expected string }{
		{enginetest.ConfigFile, "version: 1", "named", "allowed"},
		{enginetest.ConfigFile, "shell: false", "named", "error: " + engine.ErrShellDisabled.Error()},
		{enginetest.ServerFile, "files: true", "named", "error: " + engine.ErrScriptsDisabled.Error()},
		{enginetest.ServerFile, "scripts: true", "named", "allowed"},
		{"project/.claude/skills/local/SKILL.md", enginetest.FormatSkill("local", "Body"), "local", "error: the project is not trusted"},
	} {
		files := createSkills("named")
		files[c.path] = c.content
		f := enginetest.Start(t, files)
		f.CheckOutput("allowed", f.GetView().CheckRunPermission(f.GetView().FindByName(c.skill)), c.expected)
	}
}
