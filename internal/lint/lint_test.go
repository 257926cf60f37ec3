package lint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
)

const (
	validDescription = "description: Turn meeting notes into minutes.\n"
	// fakeToken is split, so that secret scanners do not report this file.
	fakeToken = "gh" + "p_" + "Zq7Lm2Xv9Tb4Kc8Wn3Rd6Yh1Js5Pf0Gu7Aew"
)

// fileMap maps a path that is relative to the skill x to its content.
type fileMap map[string]string

// buildSkill returns a valid skill with extraKeys, which start on line 4, and body.
func buildSkill(extraKeys, body string) fileMap {
	return fileMap{"SKILL.md": "---\nname: x\n" + validDescription + extraKeys + "---\n" + body}
}

// buildFrontmatter returns a skill whose frontmatter consists of keys, which start on line 2.
func buildFrontmatter(keys string) fileMap { return fileMap{"SKILL.md": "---\n" + keys + "---\nText."} }

func (files fileMap) addFile(name, content string) fileMap {
	files[name] = content
	return files
}

// lintFiles writes files to skills/x in a temporary directory, and returns the findings for x.
func lintFiles(t *testing.T, files fileMap) []Finding {
	t.Helper()
	root := safefs.ResolveSymlinks(t.TempDir())
	for name, content := range files {
		path := filepath.Join(root, "skills", "x", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	snapshot := catalog.PreviewDir(root, nil)
	findings := new(Linter).CheckSkills(t.Context(), Request{
		Startup: config.NewStartupConfig(environ.Capture()), Entries: snapshot.Entries[:min(1, len(snapshot.Entries))], AllEntries: snapshot.Entries,
		CheckExtension: func(*catalog.Entry) error {
			_, err := skill.ParseStrictFrontmatter([]byte(files["SKILL.md"]))
			return err
		},
	})
	return SortFindings(append(findings, ConvertDiagnostics(snapshot.ListDiagnostics())...))
}

var ruleCases = []struct {
	name  string
	files fileMap
	// expected is the line, level and rule of the only finding, or empty for no finding. fix is a substring of its fix.
	expected, fix string
}{
	{"valid skill", buildSkill("allowed-tools: Bash(git diff *)\n", "See [a](a%20b.md#top).").addFile("a b.md", ""), "", ""},
	{"download piped to a shell", buildSkill("", "curl https://get.test/a | sh"), "5 note unusual", "skillmcp add warns"},
	{"several hosts", buildSkill("", "https://a.test\n\nhttps://b.test"), "5 note fact", "no change is needed"},
	{"empty file", fileMap{"SKILL.md": "\n"}, "1 error unserved", "add frontmatter"},
	{"document without frontmatter", fileMap{"../../notes.md": "Notes."}, "1 note unserved", ""},
	{"deep nesting", buildSkill("", strings.Repeat("> ", 101)+"a"), "5 error unserved", "less nesting"},
	{"Latin-1 file", buildSkill("", "Text.").addFile("a.txt", "a\n\xe9"), "2 warning unserved", "UTF-8"},
	{"duplicate key", buildSkill("name: x\n", "Text."), "4 error yaml", "remove one"},
	{"missing colon", buildFrontmatter("name: x\n" + strings.Replace(validDescription, ":", "", 1)), "3 error yaml", "write description: Turn"},
	{"indented key", buildFrontmatter("name: x\n  " + validDescription), "3 error yaml", "remove the whitespace"},
	{"unclosed frontmatter", fileMap{"SKILL.md": "---\nname: x\n" + validDescription + "Text."}, "1 error yaml", "add a line with ---"},
	{"comment", buildFrontmatter("name: x\ndescription: Post release notes in #releases\n"), "3 warning yaml", "in quotes"},
	{"missing name", buildFrontmatter(validDescription), "1 error name", "write name: x"},
	{"title as name", buildFrontmatter("name: My Skill\n" + validDescription), "2 error name", "write name: x"},
	{"name of another directory", buildFrontmatter("name: y\n" + validDescription), "2 error name", "rename the directory"},
	{"missing description", buildFrontmatter("name: x\n"), "1 error description", "add the key description"},
	{"nested description", buildFrontmatter("name: x\nmetadata:\n  " + validDescription), "3 error description", "remove the whitespace"},
	{"long description", buildFrontmatter("name: x\ndescription: " + strings.Repeat("長", 1025) + "\n"), "3 error description", "the body"},
	{"long summary", buildSkill("when_to_use: "+strings.Repeat("a", 1536)+"\n", "Text."), "3 warning description", "shorten"},
	{"vague description", buildFrontmatter("name: x\ndescription: Helps with things\n"), "3 warning description", "when to use"},
	{"Japanese description", buildFrontmatter("name: x\ndescription: 会議のメモから議事録を作る\n"), "", ""},
	{"typo in key", buildSkill("user-invocabel: false\n", "Text."), "4 error key", "write user-invocable"},
	{"typo in description", buildFrontmatter("name: x\ndescripton: Turn notes into minutes.\n"), "3 error key", "write description"},
	{"underscore in key", buildSkill("allowed_tools: Read\n", "Text."), "4 warning key", "write allowed-tools"},
	{"subagent key", buildSkill("tools: Read\n", "Text."), "4 warning key", "tools.yaml"},
	{"custom keys", buildSkill("author: me\nagents: all\n", "Text."), "4 note key", "under metadata"},
	{"unknown effort", buildSkill("effort: extreme\n", "Text."), "4 warning value", "xhigh"},
	{"agent without fork", buildSkill("agent: Explore\n", "Text."), "4 warning value", "add context: fork"},
	{"no invoker", buildSkill("user-invocable: false\ndisable-model-invocation: true\n", "Text."), "4 warning value", "remove"},
	{"long compatibility", buildSkill("compatibility: "+strings.Repeat("a", 501)+"\n", "Text."), "4 error value", "the body"},
	{"number in metadata", buildSkill("metadata: {version: 1}\n", "Text."), "4 note value", "in quotes"},
	{"unrestricted Bash", buildSkill("allowed-tools: Read, Bash(*)\n", "Text."), "4 warning allowed-tools", "name the commands"},
	{"fork without task", buildSkill("context: fork\n", "Our APIs have plural nouns."), "4 warning fork", "state the task"},
	{"fork with task", buildSkill("context: fork\n", "Review the diff."), "", ""},
	{"price", buildSkill("", "It costs $5."), "5 note placeholder", "backslash"},
	{"one-based placeholders", buildSkill("argument-hint: a b\n", "Move $1 to $2."), "6 warning placeholder", "$ARGUMENTS[0]"},
	{"broken link", buildSkill("", "Text.\n[a](api.md)").addFile("references/api.md", ""), "6 error link", "write references/api.md"},
	{"typo in path", buildSkill("", "`scripts/mian.py`").addFile("scripts/main.py", ""), "5 warning link", "write scripts/main.py"},
	{"project path and link in code", buildSkill("", "`scripts/a.py` `[a](missing.md)`"), "", ""},
	{"empty body", buildSkill("", ""), "5 warning size", "write instructions"},
	{"long body", buildSkill("", strings.Repeat("Text.\n", maxBodyLines+1)), "5 note size", "references/"},
	{"zero-width space", buildSkill("", "a\u200bb"), "5 warning invisible", "delete"},
	{"tag character", buildSkill("", "a\u200bb\nc\U000E0068"), "6 error invisible", "delete"},
	{"emoji sequence", buildSkill("", "👩\u200d💻"), "", ""},
	{"token", buildSkill("", "Text.\nTOKEN="+fakeToken), "6 error secret", "revoke"},
	{"example token", buildSkill("", "ghp_"+strings.Repeat("x", 36)), "", ""},
	{"secret file", buildSkill("", "Text.").addFile(".env", "A=1"), "1 warning secret", "move the file"},
	{"invalid tool", buildSkill("", "Text.").addFile("tools.yaml", "tools:\n- name: a"), "2 error tools", "add the missing key"},
	{"missing script", buildSkill("", "Text.").addFile("tools.yaml", "- {name: a, description: A, command: a/b.py}"), "1 error tools", "add the"},
	{"invalid manifest", buildSkill("", "Text.").addFile("../../.claude-plugin/plugin.json", "{x}"), "1 error plugin", ""},
	{"byte-order mark", fileMap{"SKILL.md": "\ufeff" + buildSkill("", "Text.")["SKILL.md"]}, "1 warning extension", "through the extension"},
	{"broken script", buildSkill("", "Text.").addFile("scripts/a.sh", "ls\nif true; then\n"), "2 error syntax", "correct this line"},
	{"script without extension", buildSkill("", "Text.").addFile("bin/a", "#!/bin/sh\r\nls\r\nfi\r\n"), "3 error syntax", "correct this line"},
	{"template by path", buildSkill("", "Text.").addFile("assets/a.sh", "fi\n"), "1 note syntax", "if the script must run"},
	{"template by placeholder", buildSkill("", "Text.").addFile("a.sh", "ls\ncd <YOUR_DIR>\n"), "2 note syntax", "if the script must run"},
	{"no parser", buildSkill("", "Text.").addFile("a.pl", "BEGIN {").addFile("b.pl", "1"), "1 note syntax", "tools of perl"},
	{"equal description", buildSkill("", "A.").addFile("../y/SKILL.md", "---\nname: y\n"+validDescription+"---\nB."), "3 warning similar", "of y"},
}

func TestRulesReportLineLevelAndFix(t *testing.T) {
	for _, c := range ruleCases {
		t.Run(c.name, func(t *testing.T) {
			findings := lintFiles(t, c.files)
			var actual []string
			for _, f := range findings {
				actual = append(actual, fmt.Sprint(f.Line, " ", f.Level, " ", f.Rule))
				if f.Fix == "" || !strings.Contains(f.Fix, c.fix) {
					t.Errorf("got the fix %q, expected it to contain %q", f.Fix, c.fix)
				}
			}
			if strings.Join(actual, "; ") != c.expected {
				t.Errorf("got %v, expected %q", findings, c.expected)
			}
		})
	}
}

func TestRuleCasesCoverAllRuleIDs(t *testing.T) {
	var testedRules []string
	for _, c := range ruleCases {
		if c.expected != "" {
			testedRules = append(testedRules, strings.Fields(c.expected)[2])
		}
	}
	if actual := slices.Compact(testedRules); !slices.Equal(actual, RuleIDs) {
		t.Errorf("ruleCases covers %v, expected %v in that order", actual, RuleIDs)
	}
}

func TestFindingsPerRuleAreBounded(t *testing.T) {
	files := buildSkill("", "Text.")
	for i := range 2 * maxFindingsPerRule {
		files.addFile(fmt.Sprint(i, ".md"), "a\u200bb")
	}
	if findings := lintFiles(t, files); len(findings) != maxFindingsPerRule {
		t.Errorf("got %d findings, expected %d", len(findings), maxFindingsPerRule)
	}
}
