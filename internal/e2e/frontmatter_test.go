package e2e

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
)

type listedSkill struct{ Name, Title, Description, Path, Source string }

func (e *testEnv) listBareSkills(extra ...string) []listedSkill {
	e.Helper()
	return parseJSON[[]listedSkill](e, []byte(e.runExpectingSuccess(e.buildBareArgs("list", append(extra, "--json")...)...)))
}

// listNamesAndDiagnostics runs list on the skills directory, and returns the space-separated names and stderr.
func (e *testEnv) listNamesAndDiagnostics(extra ...string) (names, diagnostics string) {
	e.Helper()
	for _, skill := range e.listBareSkills(extra...) {
		names += " " + skill.Name
	}
	return strings.TrimSpace(names), e.runProgram(e.buildBareArgs("list", extra...)...).stderr
}

func encodeUTF16(order binary.AppendByteOrder, s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + s)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestSkillParsingAcceptsEncodingsAndLineEndings(t *testing.T) {
	t.Parallel()
	const clean = "---\nname: tidy\ndescription: 文章を整える\nallowed-tools: Read\n---\nTidy $ARGUMENTS.\n\n二行目\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	e := newTestEnv(t, files{"x/SKILL.md": clean})
	expectedList := e.runProgram(e.buildBareArgs("list", "--json")...)
	expectedShow := e.runExpectingSuccess(e.buildBareArgs("show", "tidy", "it")...)
	assertContains(t, expectedList.stdout, `"description": "文章を整える"`)
	assertEqual(t, extractBody(expectedShow), "Tidy it.\n\n二行目\n")
	for name, saved := range map[string]string{
		"UTF-8 with BOM":    "\uFEFF" + clean,
		"UTF-16 LE":         encodeUTF16(binary.LittleEndian, crlf),
		"UTF-16 BE":         encodeUTF16(binary.BigEndian, clean),
		"CRLF":              crlf,
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"blank lines first": "\n \n" + clean,
		"--- twice":         "---\n" + clean,
		"spaces after ---":  strings.ReplaceAll(clean, "---\n", "---  \n"),
	} {
		e.writeFiles(e.skills, files{"x/SKILL.md": saved})
		if list, show := e.runProgram(e.buildBareArgs("list", "--json")...), e.runExpectingSuccess(e.buildBareArgs("show", "tidy",
			"it")...); list != expectedList || show != expectedShow {
			t.Errorf("%s:\n%v\n%s", name, list, show)
		}
	}
}

func TestDescriptionIsParsedOrDerived(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long ", 399) + "long."
	cases := map[string][2]string{
		"colon":    {"---\ndescription: Use when: a build fails\n---\nx", "Use when: a build fails"},
		"folded":   {"---\ndescription: >\n  One\n  two\n---\nx", "One two"},
		"literal":  {"---\ndescription: |\n  One\n  two\n---\nx", "One\ntwo"},
		"nameless": {"---\nlicense: MIT\n---\n# Title\n\nFirst prose.\nSecond.", "First prose."},
		"bare":     {"# Title\n\nOnly prose.\n", "Only prose."},
		"long":     {"---\ndescription: " + long + "\nmood: happy\n---\nx", long},
		"hash":     {"---\ndescription: Fix issue #12\n---\nx", "Fix issue #12"},
		"two":      {"---\ndescription: \"PDF\" or \"slides\"\n---\nx", `"PDF" or "slides"`},
		"bang":     {"---\ndescription: !Urgent work\n---\nx", "!Urgent work"},
		"quotes":   {"---\ndescription: \"Quoted\" at first\n---\nx", `"Quoted" at first`},
	}
	skills := files{}
	for name, c := range cases {
		skills[name+"/SKILL.md"] = c[0]
	}
	e := newTestEnv(t, skills)
	c := e.connectBare()
	actual := e.listBareSkills()
	assertEqual(t, len(actual), len(cases))
	for _, skill := range actual {
		assertEqual(t, skill.Description, cases[skill.Name][1])
		c.loadSkill(skill.Name)
	}
}

func TestArgumentHintPreservesBrackets(t *testing.T) {
	t.Parallel()
	prompts, _ := newTestEnv(t, files{
		"a/SKILL.md": formatSkill("a", "x", "argument-hint: [from] [to]"),
		"b/SKILL.md": formatSkill("b", "x", "argument-hint: [file]"),
	}).connectBare().listItems("prompts/list")
	assertEqual(t, prompts[0].Arguments[0].Description, "[from] [to]")
	assertEqual(t, prompts[1].Arguments[0].Description, "[file]")
}

func TestInvocationRestrictionAppliesDespiteInvalidKey(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"ship/SKILL.md": formatSkill("ship", "Ship it.", "tags: [unclosed, {", "disable-model-invocation: true")})
	c := e.connectBare()
	assertContains(t, c.getPrompt("ship", nil), "Ship it.")
	assertContains(t, c.callExpectingError("load_skill", object{"name": "ship"}), "disable-model-invocation")
}

func TestMalformedFrontmatterIsRepaired(t *testing.T) {
	t.Parallel()
	const keys, text = "description: デプロイ\ndisable-model-invocation: true\n", "# Deploy\n\nIMPORTANT: keep files\n\n---\n\nStep two\n"
	e := newTestEnv(t, files{
		"unclosed.md": "---\n" + keys + "\n" + text,
		"unopened.md": keys + "---\n" + text,
		"titled.md":   "# Deploy\n---\n" + keys + "---\n" + strings.TrimPrefix(text, "# Deploy\n"),
		"dashes.md":   "—\n" + keys + "—\n" + text,
		"wide.md":     "---\n" + strings.Replace(keys, "\nd", "\n\u3000d", 1) + "---\n" + text,
	})
	c := e.connectBare()
	assertEqual(t, len(e.listBareSkills()), 5)
	for _, skill := range e.listBareSkills() {
		assertEqual(t, skill.Description, "デプロイ")
		assertEqual(t, extractBody(c.getPrompt(skill.Name, nil)), text)
		assertContains(t, c.callExpectingError("load_skill", object{"name": skill.Name}), "disable-model-invocation")
	}
	_, diagnostics := e.listNamesAndDiagnostics()
	assertContains(t, diagnostics, "unclosed.md:1: repaired", "unopened.md:1: repaired", "titled.md:2: repaired")
}

func TestAllowedToolsAcceptsEveryListSyntax(t *testing.T) {
	t.Parallel()
	skills := files{
		"spaces.md": formatSkill("spaces", "x", "allowed-tools: Read Bash(git diff *) Bash(a, b)"),
		"commas.md": formatSkill("commas", "x", "allowed-tools: Read, Bash(git diff *),Bash(a, b)"),
		"flow.md":   formatSkill("flow", "x", "allowed-tools: [Read, Bash(git diff *), Bash(a, b)]"),
		"block.md":  formatSkill("block", "x", "allowed-tools:", "  - Read", "  - Bash(git diff *)", "  - Bash(a, b)"),
	}
	c := newTestEnv(t, skills).connectBare()
	for file := range skills {
		assertContains(t, c.loadSkill(strings.TrimSuffix(file, ".md")), ": Read, Bash(git diff *), Bash(a, b)\n")
	}
}

func TestLoadReportsRuntimeKeys(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": formatSkill("x", "Body", "when_to_use: On Mondays.", "model: opus", "effort: high",
		"context: fork",
		"agent: Explore", "background: false", "shell: powershell", "disallowed-tools: Write", "compatibility: Needs git",
		"allowed-tools: Bash(${CLAUDE_SKILL_DIR}/run.sh *)", "hooks: {Stop: [{command: a && b}]}")})
	e.variables = append(e.variables, "CLAUDE_CODE_USE_POWERSHELL_TOOL=0")
	c := e.connectBare()
	assertContains(t, c.loadSkill("x"), "- model: opus", "- effort: high", "- context: fork", "- agent: Explore", "- background: false",
		"- shell: powershell",
		"- disallowed-tools: Write", "- compatibility: Needs git", "Bash("+e.skills+"/x/run.sh *)",
		`- hooks: {"Stop":[{"command":"a && b"}]}`)
	assertContains(t, c.getSkillIndex(), "- x: About x. On Mondays.")
}

func TestJapaneseNameIsUsedAsTitle(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"text-proofreading/SKILL.md": "---\nname: 文章校正・要約\ndescription: 校正する\n---\n本文"})
	assertEqual(t, e.listBareSkills()[0], listedSkill{
		"text-proofreading", "文章校正・要約", "校正する", e.skills + "/text-proofreading/SKILL.md", e.skills,
	})
	c := e.connectBare()
	assertEqual(t, extractBody(c.loadSkill("text-proofreading")), "本文")
	assertEqual(t, extractBody(c.loadSkill("文章校正・要約")), "本文")
	prompts, _ := c.listItems("prompts/list")
	assertEqual(t, prompts[0].Title, "文章校正・要約")
}

func TestLegacyEncodingsAreReported(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"good/SKILL.md":  formatSkill("good", "Fine"),
		"sjis/SKILL.md":  "---\nname: sjis\ndescription: \x8dZ\x90\xb3\n---\nx",
		"latin/SKILL.md": formatSkill("latin", "One\ncaf\xe9"),
	})
	names, diagnostics := e.listNamesAndDiagnostics()
	assertEqual(t, names, "good")
	assertContains(t, diagnostics, e.skills+"/sjis/SKILL.md:3: skipped", e.skills+"/latin/SKILL.md:6: skipped", "not UTF-8")
	c := e.connectBare()
	assertContains(t, c.callExpectingError("load_skill", object{"name": "sjis"}), e.skills+"/sjis/SKILL.md:3", "save text as UTF-8")
	assertContains(t, c.loadSkill("good"), "Fine")
}
