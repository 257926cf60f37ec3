package skillsearch

import (
	"fmt"
	"strings"
	"testing"

	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
)

func TestSearchSkillsFiltersRanksAndPages(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		"skills/alpha/SKILL.md":  enginetest.FormatSkill("alpha", "Feed the walrus."),
		"skills/asked/SKILL.md":  enginetest.FormatSkill("asked", "Feed the zebra."),
		"skills/golang/SKILL.md": enginetest.FormatSkill("golang", "Format code.", `paths: ["*.go"]`),
		"skills/python/SKILL.md": enginetest.FormatSkill("python", "Use the walrus operator.", `paths: ["*.py"]`),
		"skills/walrus/SKILL.md": enginetest.FormatSkill("walrus", "Body"),
		"skills/manual/SKILL.md": enginetest.FormatSkill("manual", "walrus", "disable-model-invocation: true"),
		enginetest.ConfigFile:    "ask: [asked]",
	})
	for _, c := range []struct {
		request  Request
		expected []string
	}{
		{Request{Limit: 2}, []string{"- alpha: About alpha.\n- asked: About asked.\n[Skills 1 to 2 of 5.", `with cursor "2".]`}},
		{Request{Cursor: "4"}, []string{"- walrus", "!python", "![Skills"}},
		{Request{Cursor: "5"}, []string{"No more skills match."}},
		{Request{Cursor: "6"}, []string{`error: the cursor "6"`}},
		{Request{Cursor: "x"}, []string{`error: the cursor "x"`}},
		{Request{Limit: -1}, []string{"error: limit must be"}},
		{Request{Files: make([]string, maxPaths+1)}, []string{"error: files accepts at most"}},
		{Request{Query: "walrus"}, []string{"- alpha", "- python", "!manual", "!golang"}},
		{Request{Query: "walrus", Limit: 1}, []string{"- walrus: About walrus.\n[Skills 1 to 1. ", `the same query and cursor "1"`}},
		{Request{Query: "asked"}, []string{"- asked"}},
		{Request{Query: "zebra"}, []string{"No skill matches."}}, // occurs only in the body of a skill that requires approval
		{Request{Files: []string{"a.go"}}, []string{"- golang: About golang. (for *.go)", "!alpha"}},
		{Request{Files: []string{"a.c"}}, []string{"No skill is specific to those files."}},
		{Request{Query: "walrus", Files: []string{"a.go"}}, []string{"- golang", "- alpha", "!python"}},
	} {
		result, err := SearchSkills(t.Context(), f.GetView(), c.request, ops.Call{})
		f.CheckOutput(result.Text, err, c.expected...)
	}
}

func TestSkillsWithOneDescriptionAreOneHit(t *testing.T) {
	files := enginetest.Files{}
	for i := range 5 {
		files[fmt.Sprintf("skills/copy%d/SKILL.md", i)] = fmt.Sprintf("---\ndescription: %s\n---\nBody %d", strings.Repeat("walrus ", 10), i)
	}
	f := enginetest.Start(t, files)
	result, err := SearchSkills(t.Context(), f.GetView(), Request{Query: "walrus"}, ops.Call{})
	f.CheckOutput(result.Text, err, "- copy0: ", "(similar: copy1, copy2, copy3 and 1 more)", "!\n")
}

func TestSearchIndexOfOneRuleGroupIsNotUsedForAnother(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		"skills/payroll/SKILL.md": enginetest.FormatSkill("payroll", "walrus salaries"),
		"skills/public/SKILL.md":  enginetest.FormatSkill("public", "walrus facts"),
		enginetest.ServerFile:     `rules: [{for: ["user:guest"], deny: [payroll]}]`,
	})
	for _, c := range []struct{ name, expected string }{{"user:admin", "payroll"}, {"user:guest", "!payroll"}, {"user:admin", "payroll"}} {
		caller, _ := enginetest.NewCaller(c.name)
		result, err := SearchSkills(t.Context(), f.Engine.GetView(caller), Request{Query: "walrus"}, ops.Call{})
		f.CheckOutput(result.Text, err, "- public", c.expected)
	}
}

func TestWeakMatchIsIndependentOfLimit(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		"skills/partial/SKILL.md":  enginetest.FormatSkill("partial", "walrus"),
		"skills/complete/SKILL.md": enginetest.FormatSkill("complete", strings.Repeat("filler ", 20_000)+"zebra filler walrus"),
	})
	result, err := SearchSkills(t.Context(), f.GetView(), Request{Query: "walrus zebra", Limit: 1}, ops.Call{})
	f.CheckOutput(result.Text, err, "- partial", "!- complete", "!matches closely")
}
