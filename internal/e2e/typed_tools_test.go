package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const printArgsScript = `printf '<%s>' "$@"; cat`

const countTool = `tools:
  - name: count
    description: Count things.
    input-schema:
      type: object
      properties:
        what: {type: string}
        file: {type: string, format: path}
        limit: {type: integer, minimum: 1, default: 5}
        tags: {type: array, items: {type: string}}
        loud: {type: boolean}
        more: {type: array, items: {type: string, format: path}}
        version: {type: string, enum: [1.10]}
      required: [what]
    command: [scripts/args.sh, {what}, "--limit={limit}", [--file, "{file}"], [--tags, "{tags}"], [--loud, "{loud}"], data.txt]
`

func TestTypedToolBuildsCommandFromInput(t *testing.T) {
	forEachTransport(t, files{
		"x/SKILL.md": "X", "x/scripts/args.sh": printArgsScript, "x/tools.yaml": countTool, "x/data.txt": "",
	}, func(t *testing.T, c *client) {
		c.writeFiles(c.project, files{"in.txt": ""})
		data := "<" + c.skills + "/x/data.txt>"
		assertContains(t, string(c.sendRequest("tools/list", nil).Result), `"properties":{"what":{"type":"string"},"file":`)
		const what = "a; $(b) {limit} 語"
		expected := "<" + what + "><--limit=5>" + data + `{"limit":5,"what":"` + what + `"}`
		assertEqual(t, c.callExpectingSuccess("count", object{"what": what, "file": nil}), expected)
		assertContains(t, c.callExpectingSuccess("count", object{
			"what": "a", "limit": 2, "file": "in.txt", "tags": []string{"x y", "z"}, "loud": true,
		}),
			"<a><--limit=2><--file><"+c.project+"/in.txt><--tags><x y><z><--loud>"+data)

		assertContains(t, c.callExpectingSuccess("count", object{
			"what": "a", "more": []string{"in.txt"}, "version": "1.10", "limit": json.Number("2.0"),
		}), "<--limit=2>", "["+quotePath(c.project+"/in.txt")+"]")

		input := `{"what": "` + what + `"}`
		assertContains(t, c.loadSkill("x"), `its name as script`, "\n- count\n")
		assertEqual(t, c.callExpectingSuccess("run_skill_script", object{"skill": "x", "script": "count", "stdin": input}), expected)
		assertEqual(t, c.runExpectingSuccess(c.buildBareArgs("run", "x", "count", input)...), expected)

		for expected, input := range map[string]object{
			"missing property 'what'":       {},
			"limit must be of type integer": {"what": "a", "limit": "many"},
			"minimum":                       {"what": "a", "limit": 0},
			`"wat"; did you mean "what"`:    {"what": "a", "wat": 1},
			"parse it as an option":         {"what": "--delete"},
		} {
			assertContains(t, c.callExpectingError("count", input), expected)
		}
		c.callExpectingInvalidParams("tools/call", object{"name": "no_such_tool"})
	})
}

func TestTypedToolReloadsOnChange(t *testing.T) {
	forEachWatchMode(t, func(t *testing.T, e *testEnv, flags ...string) {
		e.writeFiles(e.skills, files{"x/SKILL.md": "X", "x/scripts/args.sh": printArgsScript})
		c := e.connectBare(flags...)
		assertNotContains(t, c.listNames("tools/list"), "count")
		readNotification := c.subscribeToChanges()
		e.writeFileAtomically(e.skills+"/x/tools.yaml", countTool)
		assertEqual(t, readNotification(), "tools")
		assertContains(t, c.callExpectingSuccess("count", object{"what": "a"}), "<a>")

		e.writeFileAtomically(e.skills+"/x/tools.yaml", "- {name: git version, description: A program., command: echo hello there}")
		assertEqual(t, readNotification(), "tools")
		assertEqual(t, c.callExpectingSuccess("git_version", nil), "hello there")
		c.callExpectingInvalidParams("tools/call", object{"name": "count"})
	})
}

func TestTypedToolNamesAreSanitizedAndUnique(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"a/SKILL.md":      "A",
		"b/SKILL.md":      "B",
		"校正/SKILL.md":     "C",
		"hidden/SKILL.md": formatSkill("hidden", "H", "disable-model-invocation: true"),
	})
	builtIn := strings.Fields(e.connectBare().listNames("tools/list"))
	declareTools := func(skill string, names ...string) {
		var list strings.Builder
		for _, name := range names {
			fmt.Fprintf(&list, "- {name: %s, description: D., command: [echo, %s]}\n", name, skill)
		}
		e.writeFiles(e.skills, files{skill + "/tools.yaml": list.String()})
	}
	declareTools("a", append([]string{"same", "Make-PDF.v2", strings.Repeat("long", 20), "3d"}, builtIn...)...)
	declareTools("b", "same")
	declareTools("校正", "文字数", "行数")
	declareTools("hidden", "secret")
	c := e.connectBare()
	typedNames := strings.Fields(c.listNames("tools/list"))[len(builtIn):]
	assertEqual(t, len(typedNames), 7+len(builtIn))
	seen := map[string]bool{}
	for _, name := range append(typedNames, builtIn...) {
		if !regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`).MatchString(name) || seen[name] {
			t.Errorf("tool name %q is invalid or a duplicate", name)
		}
		seen[name] = true
	}
	assertEqual(t, c.callExpectingSuccess("same", nil)+c.callExpectingSuccess("b_same", nil)+c.callExpectingSuccess("make_pdf_v2", nil)+
		c.callExpectingSuccess("a_write_file", nil)+c.callExpectingSuccess(typedNames[len(typedNames)-1], nil), "abaa校正")
	assertContains(t, c.loadSkill("b"), "- same (listed as b_same)")

	capped := e.connectBare("--tool-limit", "2")
	assertEqual(t, len(strings.Fields(capped.listNames("tools/list"))), len(builtIn)+2)
	assertEqual(t, capped.runScript("校正", "文字数")+capped.runScript("hidden", "secret"), "校正hidden")
}

func TestInvalidTypedToolDoesNotAffectOtherTools(t *testing.T) {
	t.Parallel()
	const good = "tools:\n  - {name: good, description: D., command: [echo, fine]}\n"
	for bad, expected := range map[string]string{
		"{name: bad, descripton: D., command: x}":                                                                            "did you mean description?",
		"{name: bad, description: D.}":                                                                                       "needs a name, a description and a command",
		"{name: good, description: D., command: x}":                                                                          "another tool has the name good",
		"{name: bad, description: D., command: a.sh | b.sh}":                                                                 "not passed to a shell",
		"{name: bad, description: D., command: [a.sh, '{x}']}":                                                               "{x} is not among the properties",
		"{name: bad, description: D., command: x, schema: {type: string}}":                                                   "type: object",
		"{name: bad, description: D., command: x, schema: {properties: {a: {type: text}}}}":                                  "is not valid",
		"{name: bad, description: D., command: x, schema: {properties: {a: {$ref: 'file:///etc/x'}}}}":                       "cannot point outside the schema",
		"{name: bad, description: D., command: x, schema: {properties: {名前: {type: string}}}}":                               "only run_skill_script runs it",
		"{name: bad, description: D., command: [timeout, 5, sh, -c, 'echo {a}'], schema: {properties: {a: {type: string}}}}": "would execute an input as code",
		"{name: bad, description: D., command: x, schema: &a {type: object, properties: {a: *a, b: *a, c: *a, d: *a}}}":      "levels deep",
	} {
		e := newTestEnv(t, files{"x/SKILL.md": "X", "x/tools.yaml": good + "  - " + bad})
		assertContains(t, e.runProgram(e.buildBareArgs("list")...).stderr, e.skills+"/x/tools.yaml:3: ignored: ", expected)
		c := e.connectBare()
		assertContains(t, c.loadSkill("x"), expected)
		assertNotContains(t, c.listNames("tools/list"), "bad")
		assertEqual(t, c.callExpectingSuccess("good", nil), "fine")
	}
	for name, content := range map[string]string{"tools.yml": good, "tools.yaml": "tools:\n\t- name: a"} {
		e := newTestEnv(t, files{"x/SKILL.md": "X", "x/" + name: content})
		assertContains(t, e.runProgram(e.buildBareArgs("list")...).stderr, e.skills+"/x/"+name)
		assertEqual(t, extractBody(e.connectBare().loadSkill("x")), "X")
	}
}
