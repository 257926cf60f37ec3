package e2e

import (
	"fmt"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

var promptSkills = files{
	"fix.md":        formatSkill("fix", "Fix <$ARGUMENTS>", "argument-hint: '[quick|careful] [file]'"),
	"move.md":       formatSkill("move", "Move <$from> to <$to>", "arguments: from to", "argument-hint: '[source path] [React|Vue]'"),
	"ship/a.md":     "A checklist.",
	"ship/SKILL.md": formatSkill("ship", "Hidden steps", "disable-model-invocation: true"),
	"lore/SKILL.md": formatSkill("lore", "Background", "user-invocable: false"),
}

func listArgumentNames(prompt listItem) (names []string) {
	for _, argument := range prompt.Arguments {
		names = append(names, argument.Name)
	}
	return names
}

func TestSmokePromptSubstitutesArguments(t *testing.T) {
	forEachTransport(t, promptSkills, func(t *testing.T, c *client) {
		prompts, _ := c.listItems("prompts/list")
		assertEqual(t, fmt.Sprint(listArgumentNames(prompts[0]), listArgumentNames(prompts[1])), "[arguments] [from to]")
		assertEqual(t, extractBody(c.getPrompt("fix", object{"arguments": "the login page"})), "Fix <the login page>")
		assertEqual(t, extractBody(c.getPrompt("move", object{"from": "Search Bar", "to": "Vue"})), "Move <Search Bar> to <Vue>")
		assertEqual(t, extractBody(c.getPrompt("move", object{"to": "Vue"})), "Move <> to <Vue>")
		assertEqual(t, extractBody(c.getPrompt("move", object{"arguments": "a b"})), "Move <a> to <b>")
		assertContains(t, c.getPrompt("move", object{"from": "a", "to": "b", "arguments": "c"}), "Move <a> to <b>", "ARGUMENTS: a b c")
		assertContains(t, c.callExpectingInvalidParams("prompts/get", object{"name": "move", "arguments": object{"form": "a"}}), `"form"`,
			"it takes from, to")
	})
}

func TestPromptHasPaddingArgumentsForClaudeCode(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{modern, legacy} {
		e := newTestEnv(t, promptSkills)
		c := e.newClient(e.startStdioServer(e.buildBareArgs("serve")...), revision, "claude-code")
		prompts, _ := c.listItems("prompts/list")
		fields := listArgumentNames(prompts[0])
		renderInput := func(words string) string {
			values := object{}
			for i, word := range strings.Fields(words) {
				values[fields[i]] = word
			}
			return extractBody(c.getPrompt("fix", values))
		}
		assertEqual(t, renderInput("fix the login page"), "Fix <fix the login page>")
		assertNotContains(t, renderInput(strings.Repeat("w ", len(fields)-1)), "missing")
		assertContains(t, renderInput(strings.Repeat("w ", len(fields))), "words may be missing")
	}
}

func (c *client) getCompletions(ref object, name, prefix string) string {
	c.Helper()
	params := object{"ref": ref, "argument": object{"name": name, "value": prefix}}
	return strings.Join(callMethod[struct{ Completion struct{ Values []string } }](c, "completion/complete", params).Completion.Values, ",")
}

var resourceTemplateRef = object{"type": "ref/resource", "uri": "skill://{+path}"}

func TestCompletionSuggestsValuesAndPaths(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, promptSkills)
	e.writeFiles(e.project, files{"src/main.go": "", ".env": "KEY=1"})
	c := e.connectBare()
	newPromptRef := func(name string) object { return object{"type": "ref/prompt", "name": name} }
	assertEqual(t, c.getCompletions(newPromptRef("fix"), "arguments", ""), "quick,careful")
	assertEqual(t, c.getCompletions(newPromptRef("fix"), "arguments", "quick src/m"), "quick src/main.go")
	assertEqual(t, c.getCompletions(newPromptRef("move"), "to", "v"), "Vue")
	assertEqual(t, c.getCompletions(newPromptRef("move"), "from", ""), "src/")
	assertEqual(t, c.getCompletions(newPromptRef("move"), "from", "../"), "")
	assertEqual(t, c.getCompletions(newPromptRef("none"), "from", ""), "")
	assertEqual(t, c.getCompletions(resourceTemplateRef, "path", "M"), "move/SKILL.md")
	assertEqual(t, c.getCompletions(resourceTemplateRef, "path", "ship/"), "ship/SKILL.md,ship/a.md")
	assertEqual(t, c.getCompletions(resourceTemplateRef, "path", "ship/../"), "")
}

func TestInvocationKeysRestrictModelAndUser(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, promptSkills)
	c := e.connectBare()
	if platformtest.CanCreateSymlinks(t) {
		e.createSymlink("../ship/SKILL.md", e.skills+"/lore/linked.md")
		assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "lore", "path": "linked.md"}), "only the user can start the skill ship")
	}

	assertNotContains(t, c.getSkillIndex()+c.callExpectingSuccess("search_skills", nil)+c.getCompletions(resourceTemplateRef, "path", ""), "ship")
	absentResult := c.callExpectingSuccess("search_skills", object{"query": "zebra"})
	assertEqual(t, c.callExpectingSuccess("search_skills", object{"query": "ship"}), strings.ReplaceAll(absentResult, "zebra", "ship"))
	assertNotContains(t, c.callExpectingError("load_skill", object{"name": "shipp"}), "mean")
	assertEqual(t, c.listNames("resources/list"), "fix lore move")
	for _, errorText := range []string{
		c.callExpectingError("load_skill", object{"name": "ship"}),
		c.callExpectingError("read_skill_file", object{"skill": "ship", "path": "SKILL.md"}),
		c.callExpectingError("read_skill_file", object{"skill": "ship", "path": "skill.MD"}),
		c.callExpectingError("read_skill_file", object{"skill": "lore", "path": "../ship/SKILL.md"}),
		c.callExpectingError("read_file", object{"path": e.skills + "/ship/SKILL.md"}),
		c.callExpectingError("read_file", object{"path": "skill://ship/SKILL.md"}),
	} {
		assertContains(t, errorText, "only the user can start the skill ship")
	}
	assertEqual(t, extractBody(c.getPrompt("ship", nil)), "Hidden steps")
	assertEqual(t, c.callExpectingSuccess("read_skill_file", object{"skill": "ship", "path": "a.md"}), "A checklist.")
	assertEqual(t, callMethod[struct{ Skill listItem }](c, "skills/get",
		object{"uri": "skill://ship/SKILL.md"}).Skill.Frontmatter["disable-model-invocation"], true)

	assertEqual(t, c.listNames("prompts/list"), "fix move ship")
	assertContains(t, c.callExpectingInvalidParams("prompts/get", object{"name": "lore"}), "user-invocable")
	assertEqual(t, extractBody(c.loadSkill("lore")), "Background")
	assertContains(t, c.getSkillIndex(), "- lore:")
}
