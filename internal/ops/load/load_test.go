package load

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog"
	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/plugin"
	"skillmcp/internal/sandbox"
)

// mainFile is the fixture-relative path of the demo skill's main file.
const mainFile = "skills/demo/SKILL.md"

// newLoader returns a loader without a runner, so a test fails if it runs a command.
func newLoader() *Loader {
	reader := files.NewReader(nil)
	return NewLoader(reader, run.NewRunner(&sandbox.Runner{}, reader))
}

func formatDemo(body string, frontmatter ...string) string {
	return enginetest.FormatSkill("demo", body, frontmatter...)
}

func TestLoadSkillRendersPreambleAndBody(t *testing.T) {
	const toolFile = "- {name: count-words, description: Counts., command: [wc]}"
	for name, c := range map[string]struct {
		files    enginetest.Files
		expected []string
	}{
		"variables": {
			enginetest.Files{mainFile: formatDemo("$ARGUMENTS[1] in ${CLAUDE_PROJECT_DIR} ${CLAUDE_PLUGIN_ROOT}")},
			[]string{"skill: $ROOT/skills/demo\n", "not replaced: ${CLAUDE_PLUGIN_ROOT}\n\ntwo in $ROOT/project ${CLAUDE_PLUGIN_ROOT}", "!Files:"},
		},
		"files and scripts": {
			enginetest.Files{"skills/demo/notes.md": "", "skills/demo/scripts/run.py": `"""Converts a file."""`},
			[]string{"Files:\n- notes.md\nScripts. To run one", "- scripts/run.py: Converts a file.", "!- SKILL.md"},
		},
		"typed tool": {
			enginetest.Files{"skills/demo/tools.yaml": toolFile},
			[]string{"- count-words (listed as count_words)\n", "schemas are in the skill's tools.yaml", "!Input:"},
		},
		"unlisted typed tool": {
			enginetest.Files{"skills/demo/tools.yaml": toolFile, enginetest.ConfigFile: "tool-limit: 0"},
			[]string{"- count-words: Counts. Input: {"},
		},
		"typed tool without its grant": {
			enginetest.Files{"skills/demo/tools.yaml": "- {name: post, description: Posts., command: [curl], needs: {network: true}}"},
			[]string{"- post: the user must first run skillmcp grant --skills $ROOT/skills demo --network", "!Input:"},
		},
		"shell disabled": {
			enginetest.Files{
				mainFile: formatDemo("!`date`"), "skills/demo/run.py": "", "skills/demo/tools.yaml": toolFile, enginetest.ConfigFile: "shell: false",
			},
			[]string{"Scripts, which this server does not run", "[shell command execution disabled by policy]", "!count-words"},
		},
		"PowerShell": {
			enginetest.Files{mainFile: formatDemo("!`date`", "shell: powershell")},
			[]string{"[Command not run, because the skill uses PowerShell"},
		},
		"client requests": {
			enginetest.Files{mainFile: formatDemo("Body", "allowed-tools: Read", "model: opus", "hooks: {Stop: [{command: a && b}]}")},
			[]string{"- allowed-tools (approved in advance): Read\n- model: opus\n" + `- hooks: {"Stop":[{"command":"a && b"}]}`},
		},
		"fork": {
			enginetest.Files{mainFile: formatDemo("Body", "context: fork")},
			[]string{`subagent of type "general-purpose"`, "below this line.\nBase directory"},
		},
		"shadowed skill": {
			enginetest.Files{"home/.claude/skills/demo/SKILL.md": formatDemo("Other")},
			[]string{"Other files declare this name:\n- $ROOT/home/.claude/skills/demo/SKILL.md"},
		},
		"shared server": {
			enginetest.Files{mainFile: formatDemo("${CLAUDE_SKILL_DIR}/a.md"), enginetest.ServerFile: "version: 1"},
			[]string{"skill: skill://demo\n", "not on your machine", "skill://demo/a.md", "!$ROOT", "!write_file"},
		},
		"user-only skill": {
			enginetest.Files{mainFile: formatDemo("Body", "disable-model-invocation: true")},
			[]string{"error: only the user can start the skill demo"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "PowerShell" {
				platformtest.SkipOnWindows(t, "default that disables PowerShell")
			}
			allFiles := enginetest.Files{mainFile: formatDemo("Body")}
			maps.Copy(allFiles, c.files)
			f := enginetest.Start(t, allFiles)
			result, err := newLoader().LoadSkill(t.Context(), f.GetView(), Request{Name: "demo", Arguments: "one two"}, ops.Call{})
			f.CheckOutput(result.Text, err, c.expected...)
			if hasRuntime := result.Runtime != nil; hasRuntime != strings.Contains(result.Text, "asks its client") {
				t.Errorf("the runtime %+v does not match the preamble", result.Runtime)
			}
		})
	}
}

func TestOffsetCountsOnlyBody(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{mainFile: formatDemo(strings.Repeat("a", ops.PageSize) + "ending")})
	for offset, expected := range map[int][]string{
		0:            {"Base directory", `call load_skill with name "demo" and offset 30000.]`, "!ending"},
		ops.PageSize: {"ending", "!a"},
	} {
		result, err := newLoader().LoadSkill(t.Context(), f.GetView(), Request{Name: "demo", Offset: offset}, ops.Call{})
		f.CheckOutput(result.Text, err, expected...)
	}
}

func TestPreviewRunsNoCommand(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{mainFile: formatDemo("!`date`")})
	rendered, err := newLoader().RenderSkill(t.Context(), f.GetView(), Params{Name: "demo", Invoker: engine.Author, IsPreview: true})
	f.CheckOutput(rendered.Text, err, "[Command not run, because this is a preview: `date`]")
}

func TestReferencesAttachReadableFiles(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		mainFile:              formatDemo("Body"),
		"skills/demo/own.md":  "own text",
		"skills/demo/both.md": "skill text",
		"project/both.md":     "project text",
		"project/docs/a.md":   "",
		"outside.md":          "outside text",
	})
	for body, expected := range map[string][]string{
		"See @own.md.":                {"<file path=\"$ROOT/skills/demo/own.md\">\nown text\n</file>"},
		"@own.mdを参照":                  {"own text"},
		"@own.md and @./own.md":       {"own text", "!</file>\n\n<file"},
		"@both.md":                    {"project text", "!skill text"},
		"@docs/":                      {"contains 1 item"},
		"@docs @user @types/node":     {"@types/node", "!<file", "!not attached"},
		"@missing.md":                 {"[@missing.md is not attached: "},
		"@" + f.GetPath("outside.md"): {"is not attached: ", "!outside text"},
	} {
		f.WriteFiles(enginetest.Files{mainFile: formatDemo(body)})
		result, err := newLoader().LoadSkill(t.Context(), f.GetView(), Request{Name: "demo"}, ops.Call{})
		f.CheckOutput(result.Text, err, expected...)
	}
}

func TestApprovalKeyAppliesToOneSkillAndArguments(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		mainFile:                formatDemo("Body"),
		"skills/other/SKILL.md": enginetest.FormatSkill("other", "Body"),
		enginetest.ConfigFile:   "default: ask",
	})
	loader := newLoader()
	_, err := loader.LoadSkill(t.Context(), f.GetView(), Request{Name: "demo", Arguments: "a"}, ops.Call{})
	approval, ok := errors.AsType[*engine.ApprovalRequiredError](err)
	if !ok {
		t.Fatalf("LoadSkill returned %v, expected an ApprovalRequiredError", err)
	}
	f.CheckOutput(approval.Prompt, nil, `Load the skill demo, from $ROOT/skills/demo/SKILL.md, with the arguments "a"?`)
	for request, expected := range map[Request]string{
		{Name: "demo", Arguments: "a"}:  "Body",
		{Name: "demo", Arguments: "b"}:  "error: the user must approve each load of the skill demo",
		{Name: "other", Arguments: "a"}: "error: the user must approve each load of the skill other",
	} {
		result, err := loader.LoadSkill(t.Context(), f.GetView(), request, ops.Call{ApprovedKey: approval.Key})
		f.CheckOutput(result.Text, err, expected)
	}
	for invoker, expected := range map[engine.Invoker]string{engine.User: "error: the user must approve", engine.Author: "Body"} {
		rendered, err := loader.RenderSkill(t.Context(), f.GetView(), Params{Name: "demo", Invoker: invoker})
		f.CheckOutput(rendered.Text, err, expected)
	}
}

// Under synctest, every file exceeds the minimum age for caching.
func TestParseCacheIsInvalidatedByEachFileChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := enginetest.Start(t, enginetest.Files{mainFile: formatDemo("first")})
		loader := newLoader()
		view := f.GetView()
		for _, step := range []struct{ path, content, expected string }{
			{mainFile, formatDemo("first"), "first"},
			{mainFile, formatDemo("again"), "again"},
			{"skills/demo/run.py", `"""Old summary."""`, "- run.py: Old summary."},
			{"skills/demo/run.py", `"""New summary."""`, "- run.py: New summary."},
			{mainFile, formatDemo("Body", "disable-model-invocation: true"), "error: only the user"},
		} {
			f.WriteFiles(enginetest.Files{step.path: step.content})
			result, err := loader.LoadSkill(t.Context(), view, Request{Name: "demo"}, ops.Call{})
			f.CheckOutput(result.Text, err, step.expected)
			first, _ := loader.parseCache.parseSkill(view, view.Entries[0])
			if second, _ := loader.parseCache.parseSkill(view, view.Entries[0]); first != second {
				t.Errorf("after writing %s, the skill is not cached", step.path)
			}
		}
		catalogtest.RequireNoError(t, os.RemoveAll(f.GetPath("skills/demo")))
		result, err := loader.LoadSkill(t.Context(), view, Request{Name: "demo"}, ops.Call{})
		f.CheckOutput(result.Text, err, `error: skill "demo" not found`)
	})
}

func TestPrefetchFillsCacheOnlyForSmallCatalog(t *testing.T) {
	for skillCount, expectedCount := range map[int]int{3: 3, maxPrefetchedSkills + 1: 0} {
		synctest.Test(t, func(t *testing.T) {
			skillFiles := enginetest.Files{}
			for i := range skillCount {
				name := fmt.Sprint("skill-", i)
				skillFiles["skills/"+name+"/SKILL.md"] = enginetest.FormatSkill(name, "Body")
			}
			f := enginetest.Start(t, skillFiles)
			loader := newLoader()
			loader.PrefetchSkills(f.GetView())
			if len(loader.parseCache.skills) != expectedCount {
				t.Errorf("%d of %d skills are cached, expected %d", len(loader.parseCache.skills), skillCount, expectedCount)
			}
		})
	}
}

func TestParseCacheIsBoundedBySizeAndGeneration(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{mainFile: formatDemo("Body")})
	parsed, err := readSkill(f.GetView(), f.GetView().Entries[0])
	catalogtest.RequireNoError(t, err)
	parsed.doc.Body = make([]byte, 0, maxParseCacheSize/100)
	var cache parseCache
	for i := range uint64(300) {
		cache.addSkill(1, parseCacheKey{viewID: i / 2}, parsed)
	}
	if len(cache.skills) != 99 || cache.size != 99*parsed.estimateSize() {
		t.Errorf("the cache has %d skills and %d bytes, expected 99 skills", len(cache.skills), cache.size)
	}
	cache.addSkill(2, parseCacheKey{}, parsed)
	if len(cache.skills) != 1 || cache.size != parsed.estimateSize() {
		t.Errorf("the next generation has %d skills and %d bytes, expected 1 skill", len(cache.skills), cache.size)
	}
}

func TestCallersGetOwnFileListSessionAndAuditEvent(t *testing.T) {
	platformtest.RequireSymlinks(t)
	synctest.Test(t, func(t *testing.T) {
		f := enginetest.New(t, enginetest.Files{
			mainFile:                  formatDemo("Session ${CLAUDE_SESSION_ID}"),
			"skills/payroll/SKILL.md": enginetest.FormatSkill("payroll", "Body"),
			enginetest.ServerFile:     `rules: [{for: ["user:guest"], deny: [payroll]}]`,
		})
		catalogtest.WriteFiles(t, f.Root, enginetest.Files{"skills/demo/link": "-> ../payroll"})
		f.StartEngine(nil)
		loader := newLoader()
		for _, c := range []struct{ name, expected string }{{"user:a", "- link/"}, {"user:b", "- link/"}, {"user:guest", "!- link/"}} {
			caller, events := enginetest.NewCaller(c.name)
			result, err := loader.LoadSkill(t.Context(), f.Engine.GetView(caller), Request{Name: "demo"}, ops.Call{})
			f.CheckOutput(result.Text, err, "Session "+caller.ID(), c.expected)
			if !slices.Equal(*events, []audit.Event{{Action: "load", Skill: "demo", Outcome: "ok"}}) {
				t.Errorf("the events of %s are %v", c.name, *events)
			}
		}
	})
}

func TestPluginOptionsBecomeVariablesUnlessSensitive(t *testing.T) {
	entry := &catalog.Entry{Plugin: &plugin.Plugin{Options: map[string]plugin.Option{
		"region": {Value: "eu", IsSet: true},
		"token":  {Value: "secret", IsSet: true, IsSensitive: true},
	}}}
	for body, expected := range map[string]string{
		"text":                              "text map[] []",
		"${user_config.region}":             "${CLAUDE_PLUGIN_OPTION_REGION} map[CLAUDE_PLUGIN_OPTION_REGION:eu] []",
		"${user_config.token}":              "[sensitive option token is not available in skill content] map[] []",
		"${user_config.x} ${user_config.x}": "${user_config.x} ${user_config.x} map[] [${user_config.x}]",
	} {
		variables := map[string]string{}
		rewritten, unset := rewriteOptions([]byte(body), entry, variables)
		if actual := fmt.Sprintf("%s %v %v", rewritten, variables, unset); actual != expected {
			t.Errorf("the body, variables and unset options are %q, expected %q", actual, expected)
		}
	}
}

func TestPreambleCollapsesUnmentionedFiles(t *testing.T) {
	skillFiles := enginetest.Files{mainFile: formatDemo("Read rule-0.md."), "skills/demo/scripts/deep/run.py": "print(1)"}
	for i := range maxUncollapsedFiles + 2 {
		skillFiles[fmt.Sprintf("skills/demo/scripts/schemas/%d/a.xsd", i)] = ""
		skillFiles[fmt.Sprintf("skills/demo/scripts/module_%d.py", i)] = "def parse(): pass"
		skillFiles[fmt.Sprintf("skills/demo/rules/rule-%d.md", i)] = ""
		skillFiles[fmt.Sprintf("skills/demo/few/%d.md", i%maxUncollapsedFiles)] = ""
	}
	f := enginetest.Start(t, skillFiles)
	result, err := newLoader().LoadSkill(t.Context(), f.GetView(), Request{Name: "demo"}, ops.Call{})
	f.CheckOutput(result.Text, err, "- scripts/schemas/: 12 more files (.xsd), which read_skill_file lists\n", "- scripts/: 12 more files (.py)",
		"- rules/rule-0.md\n- rules/: 11 more files (.md)", "- few/9.md\n", "args:\n- scripts/deep/run.py\n\n", "!a.xsd", "!module_", "!incomplete")
}
