package engine_test

import (
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/platformtest"
)

func createConditionalSkills() enginetest.Files {
	return enginetest.Files{
		"skills/always/SKILL.md":                     enginetest.FormatSkill("always", "Body"),
		"skills/golang/SKILL.md":                     enginetest.FormatSkill("golang", "Body", `paths: ["**/*.go"]`),
		"skills/docs/SKILL.md":                       enginetest.FormatSkill("docs", "Body", `paths: ["docs/*.md"]`),
		"project/web/.claude/skills/nested/SKILL.md": enginetest.FormatSkill("nested", "Body"),
	}
}

func TestConditionalSkillsMatchPaths(t *testing.T) {
	f := enginetest.Start(t, createConditionalSkills())
	for _, c := range []struct {
		paths    []string
		expected string
	}{
		{[]string{"cmd/main.go"}, "golang"},
		{[]string{f.GetPath("project/docs/a.md")}, "docs"},
		{[]string{"other/docs/a.md"}, ""},
		{[]string{"node_modules/a/main.go"}, ""},
		{[]string{"a.go", "b.go", "docs/a.md"}, "docs golang"},
		{[]string{"web/index.html"}, "nested"},
		{[]string{"index.html"}, ""},
	} {
		_, matches := f.GetView().FindSkillsForPaths(c.paths)
		checkNames(t, matches, c.expected)
	}
}

func TestUnknownNameStartsSearchForNestedSkills(t *testing.T) {
	f := enginetest.Start(t, createConditionalSkills())
	checkNames(t, f.GetView().Entries, "always docs golang")
	view, _, err := f.GetView().FindSkill("nested", engine.Model)
	catalogtest.RequireNoError(t, err)
	checkNames(t, view.Entries, "always docs golang nested")
}

func TestPinnedNestedSkillIsInFirstIndex(t *testing.T) {
	files := createConditionalSkills()
	files[enginetest.ConfigFile] = "pin: [nested]"
	f := enginetest.Start(t, files)
	f.CheckOutput(f.GetView().GetIndex().Text, nil, "- nested: About nested. (for files in $ROOT/project/web)\n- always", "!golang")
}

func TestStaleViewAddsNoNestedSkillsOfPreviousProject(t *testing.T) {
	files := createConditionalSkills()
	files["other/.claude/skills/other/SKILL.md"] = enginetest.FormatSkill("other", "Body")
	f := enginetest.New(t, files)
	f.Startup.Project = ""
	f.StartEngine(nil)
	f.Engine.SetRoots([]string{platformtest.FormatFileURL(f.GetPath("project"))})
	stale := f.GetView()
	f.Engine.SetRoots([]string{platformtest.FormatFileURL(f.GetPath("other"))})
	stale.FindSkillsForPaths([]string{"web/index.html"})
	stale.DiscoverNestedSkills()
	checkNames(t, f.GetView().Entries, "always docs golang other")
}
