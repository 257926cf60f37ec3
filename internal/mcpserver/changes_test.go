package mcpserver

import (
	"testing"

	"skillmcp/internal/engine"
	"skillmcp/internal/engine/enginetest"
)

func TestDiffListsReportsOnlyChangedLists(t *testing.T) {
	const mainFile = "skills/demo/SKILL.md"
	type changedLists struct{ tools, prompts, resources bool }
	formatDemo := func(frontmatter string) string { return enginetest.FormatSkill("demo", "New body", frontmatter) }
	for name, c := range map[string]struct {
		serverFile, path, content string
		expected                  changedLists
	}{
		"body":          {"", mainFile, formatDemo(""), changedLists{}},
		"summary":       {"", mainFile, formatDemo("when_to_use: Always."), changedLists{true, true, true}},
		"argument hint": {"", mainFile, formatDemo("argument-hint: FILE"), changedLists{prompts: true}},
		"user-only":     {"", mainFile, formatDemo("disable-model-invocation: true"), changedLists{tools: true, resources: true}},
		"model-only":    {"", mainFile, formatDemo("user-invocable: false"), changedLists{prompts: true}},
		"typed tool":    {"", "skills/demo/tools.yaml", "- {name: a, description: A., command: [wc]}", changedLists{tools: true}},
		"shared server": {"version: 1", mainFile, formatDemo(""), changedLists{true, true, true}},
	} {
		f := enginetest.Start(t, enginetest.Files{
			mainFile: enginetest.FormatSkill("demo", "Body"), enginetest.ServerFile: c.serverFile,
			enginetest.ConfigFile: "sandbox: false", // Windows otherwise lists no typed tool.
		})
		previous := f.GetView()
		f.WriteFiles(enginetest.Files{c.path: c.content})
		current := previous.Refresh(previous.Entries[0])
		diff := diffLists(engine.Change{Previous: previous, Current: current})
		actual := changedLists{diff.ToolsListChanged, diff.PromptsListChanged, diff.ResourcesListChanged}
		if current == previous || actual != c.expected {
			t.Errorf("%s: the changed lists are %+v, expected %+v and a new view", name, actual, c.expected)
		}
		diff = diffLists(engine.Change{Previous: previous, Current: current, IsToolListOnly: true})
		if c.serverFile == "" && (diff.ToolsListChanged != c.expected.tools || diff.PromptsListChanged || diff.ResourcesListChanged) {
			t.Errorf("%s: the filter for only the tool list is %+v", name, diff)
		}
	}
}
