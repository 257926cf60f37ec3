package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type lintFinding struct {
	Path, Level, Rule, Message, Fix string
	Line                            int
}

const validDescription = "description: Turn meeting notes into minutes. Use after a meeting.\n"

func TestLintRulesReportFindings(t *testing.T) {
	t.Parallel()
	formatWithKeys := func(keys, body string) string { return "---\nname: x\n" + validDescription + keys + "---\n" + body }
	formatWithDescription := func(description string) string { return "---\nname: x\ndescription: " + description + "\n---\nDo it." }
	token := "gh" + "p_" + "Zq7Lm2Xv9Tb4Kc8Wn3Rd6Yh1Js5Pf0Gu7Aew"
	for name, test := range map[string]struct {
		files    files
		expected string // the line, level and rule of each finding
		fix      string
	}{
		"valid": {
			files{
				"SKILL.md": formatWithKeys("allowed-tools: Bash(git diff *)\n",
					"See [a](references/a%20b.md#top), [web](https://example.com/a.md), [any](URL) and `src/app.ts`.\n```\n[b](gone.md)\n```\n👩\u200d💻 ❤\ufe0f 葛\U000E0100 AKIAIOSFODNN7EXAMPLE \\$1"),
				"references/a b.md": "",
			},
			"",
			"",
		},
		"Japanese":       {files{"SKILL.md": formatWithDescription("会議のメモから議事録を作る")}, "", ""},
		"no frontmatter": {files{"SKILL.md": "Do it."}, "1 error description; 1 error name", "write name: x"},
		"title as name": {
			files{"SKILL.md": "---\nname: My Skill\n" + validDescription + "---\nDo it."}, "2 error name", "write name: x",
		},
		"name mismatch": {
			files{"SKILL.md": "---\nname: y\n" + validDescription + "---\nDo it."}, "2 error name", "rename the directory",
		},
		"repaired YAML": {
			files{"SKILL.md": formatWithDescription("Write minutes. Use when: a meeting has ended")}, "3 error yaml", "in quotes",
		},
		"description too long": {
			files{"SKILL.md": formatWithDescription(strings.Repeat("長", 1025))}, "3 error description", "move the rest",
		},
		"vague": {
			files{"SKILL.md": formatWithDescription("Helps with various things")}, "3 warning description", "when to use it",
		},
		"vague in Japanese": {files{"SKILL.md": formatWithDescription("便利なスキルです")}, "3 warning description", ""},
		"keys": {
			files{"SKILL.md": formatWithKeys("disable-model-invocaton: true\nallowed_tools: Read\nauthor: me\n", "Do it.")},
			"4 error key; 5 warning key; 6 note key",
			"write disable-model-invocation",
		},
		"values": {
			files{"SKILL.md": formatWithKeys("effort: extreme\nagent: Explore\n", "Do it.")}, "4 warning value; 5 warning value", "xhigh",
		},
		"unrestricted Bash": {
			files{"SKILL.md": formatWithKeys("allowed-tools: Read, Bash(*)\n", "Do it.")}, "4 warning allowed-tools", "Bash(git diff *)",
		},
		"fork": {
			files{"SKILL.md": formatWithKeys("context: fork\n", "Our APIs have plural nouns.")}, "4 warning fork", "$ARGUMENTS",
		},
		"fork with a task": {files{"SKILL.md": formatWithKeys("context: fork\n", "The subject is $ARGUMENTS.")}, "", ""},
		"price as placeholder": {
			files{"SKILL.md": formatWithKeys("", "Plan $ARGUMENTS.\n\nIt costs $5.")}, "7 warning placeholder", "backslash",
		},
		"one-based placeholders": {
			files{"SKILL.md": formatWithKeys("argument-hint: '[a] [b]'\n", "Move $1 to $2.")}, "6 warning placeholder", "$ARGUMENTS[0]",
		},
		"links": {
			files{
				// A case-insensitive disk opens API.md.
				"SKILL.md":          formatWithKeys("", "[a]("+selectByOS("references/API.md", "api.md", "api.md")+")\r\n`scripts/gone.py`"),
				"references/api.md": "", "scripts/a.py": "",
			},
			"5 error link; 6 warning link",
			"write references/api.md",
		},
		"invisible": {
			files{"SKILL.md": formatWithKeys("", "a\u200bb"), "notes.md": "\ufeffok\nhi\U000E0068\U000E0069"},
			"5 warning invisible; 2 error invisible",
			"delete",
		},
		"secrets": {
			files{"SKILL.md": formatWithKeys("", "Do it."), ".env": "A=1", "scripts/a.sh": "\nTOKEN=" + token},
			"1 warning secret; 2 error secret",
			"revoke",
		},
		"extension": {files{"SKILL.md": "\ufeff" + formatWithKeys("", "Do it.")}, "1 warning extension", ""},
		"tools": {
			files{"SKILL.md": formatWithKeys("", "Do it."), "tools.yaml": "tools:\n  - name: a\n"}, "2 error tools", "",
		},
		"comment": {
			files{"SKILL.md": formatWithDescription("Post release notes to the channel #releases. Use after one.")},
			"3 warning yaml",
			"in quotes",
		},
		"full-width colon": {files{"SKILL.md": "---\nname： x\n" + validDescription + "---\nDo it."}, "2 error yaml", "ASCII colon"},
		"kana":             {files{"SKILL.md": formatWithDescription("ぶんしょうをやさしいことばになおします")}, "", ""},
		"missing scripts": {
			files{
				"SKILL.md":        formatWithKeys("", "```sh\npython ./scripts/mian.py -x\n```\n[a]: gone.md\n"),
				"scripts/main.py": "",
				"tools.yaml":      "tools:\n- {name: a, description: A, command: python scripts/mian.py}",
			},
			"6 warning link; 8 error link; 2 error tools",
			"write scripts/main.py",
		},
		"Shift-JIS script": {
			files{"SKILL.md": formatWithKeys("", "Do it."), "a.py": "# \x97\xcc\n" + token}, "1 warning unserved; 2 error secret", "UTF-8",
		},
		"Shift-JIS": {files{"SKILL.md": formatWithKeys("", "\x97\xcc\x8e\xfb")}, "5 error unserved", "UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newTestEnv(t, nil)
			e.writeFiles(e.project+"/skills/x", test.files)
			out := e.runProgram("lint", "--json")
			var actual []string
			for _, f := range parseJSON[[]lintFinding](t, []byte(out.stdout)) {
				actual = append(actual, fmt.Sprint(f.Line, " ", f.Level, " ", f.Rule))
				if f.Fix == "" || !strings.HasPrefix(filepath.ToSlash(f.Path), "skills/x/") {
					t.Errorf("%+v lacks a fix or a relative path", f)
				}
			}
			assertEqual(t, strings.Join(actual, "; "), test.expected)
			assertEqual(t, out.code == 1, strings.Contains(test.expected, "error"))
			assertContains(t, out.stdout, test.fix)
			assertNotContains(t, out.stdout, token)
		})
	}
}

func TestLintFlagsControlExitCode(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "---\nname: x\n" + validDescription + "allowed-tools: Bash\n---\n!`touch ran`"})
	e.writeConfig("deny: [x]") // lint must ignore the user's config, so that its results are machine-independent
	assertContains(t, e.runExpectingSuccess("lint", e.skills+"/x/SKILL.md"), e.skills+"/x/SKILL.md:4: warning: Bash lets",
		"[allowed-tools]\n    name the commands")
	assertEqual(t, e.runProgram("lint", "--strict", e.skills).code, 1)
	assertEqual(t, e.runProgram("lint", "--strict", "--ignore", "allowed-tools", e.skills),
		commandResult{"", "1 skill: 0 errors, 0 warnings, 0 notes\n", 0})
	assertEqual(t, e.runProgram("lint", "--ignore", "tool", e.skills).code, 2)
	assertEqual(t, e.runProgram("lint", e.skills, "gone").code, 1)
	assertEqual(t, e.runProgram("lint"), commandResult{"", "skillmcp: no skill was found; run skillmcp new NAME to create one\n", 1})
}

func TestBundledSkillsPassLint(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.project = "../.."
	assertEqual(t, e.runProgram("lint", "--ignore", "fact", "skills"), commandResult{"", "8 skills: 0 errors, 0 warnings, 0 notes\n", 0})
}

func TestLintRunsNoCodeOfSkillOrProject(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	marker := e.project + "/ran"
	python, node, shell := fmt.Sprintf("open(%q, 'w')\n", marker), fmt.Sprintf("require('fs').writeFileSync(%q, '')\n", marker), ": >"+marker+"\n"
	e.writeFiles(e.project, files{
		"skills/x/SKILL.md": "---\nname: x\n" + validDescription + "---\nDo it.",
		"skills/x/a.py":     python, "skills/x/a.js": node, "skills/x/a.sh": shell + "fi\n", "skills/x/b.py": "(\n", "skills/x/b.js": "(\n",
		"json.py": python, "sitecustomize.py": python, "bin/python3": "#!/bin/sh\n" + shell, "bin/bash": "#!/bin/sh\n" + shell,
	})
	assertEqual(t, errors.Join(os.Chmod(e.project+"/bin/python3", 0o755), os.Chmod(e.project+"/bin/bash", 0o755)), nil)
	e.variables = append(e.variables, "PATH="+e.project+"/bin"+string(os.PathListSeparator)+os.Getenv("PATH"), "PYTHONPATH="+e.project,
		"NODE_OPTIONS=--require="+e.project+"/skills/x/a.js", "BASH_ENV="+e.project+"/bin/bash")
	assertEqual(t, e.runProgram("lint").stderr, "1 skill: 3 errors, 0 warnings, 0 notes\n")
	if _, err := os.Stat(marker); err == nil {
		t.Error("lint ran code of the skill or the project")
	}
}
