package catalog

import (
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
)

func TestAddedSourceOmitsOnlyCopiesForOtherClients(t *testing.T) {
	// The body of each file is a text and its path. A path with the prefix "!" has an unrelated text.
	// expected lists the served paths, with the prefix "~" if the skill has a qualified name.
	for _, test := range []struct{ paths, expected string }{
		{"skills/drinks/hot/tea .codex/skills/tea codex/.codex/skills/tea", "skills/drinks/hot/tea"},
		{".aider/skills/tea .claude/skills/tea", ".claude/skills/tea"},
		{"a/.claude/skills/tea b/.claude/skills/tea", "a/.claude/skills/tea ~b/.claude/skills/tea"},
		{"commands/go.md .cursor/commands/go.md app/.claude/commands/go.md", "commands/go.md ~app/.claude/commands/go.md"},
		{"skills/tea !.claude/skills/tea", "skills/tea ~.claude/skills/tea"},
		{"skills/hot/tea !.claude/skills/tea", ".claude/skills/tea ~skills/hot/tea"},
		{".claude/skills/tea !a/b/tea x/y/z/tea", "x/y/z/tea ~a/b/tea"},
		{"p/skills/tea .claude/skills/tea .cursor/skills/tea", "p/skills/tea"},
		{"p/skills/tea !q/skills/tea .claude/skills/tea .cursor/skills/tea", ".claude/skills/tea p/skills/tea q/skills/tea"},
		{"skills/tea p/.claude/skills/tea", "p/.claude/skills/tea skills/tea"},
	} {
		contents := fileMap{"p/.claude-plugin/plugin.json": `{"name": "p"}`, "q/.claude-plugin/plugin.json": `{"name": "q"}`}
		for field := range strings.FieldsSeq(test.paths) {
			path, isUnrelated := strings.CutPrefix(field, "!")
			content := path + "\n\nお湯を沸かす。茶葉を量る。三分待つ。Pour the water over the leaves, wait three minutes, and serve it hot."
			if isUnrelated {
				content = path + "\n\n在庫を数える。Count the boxes in stock, and order more if fewer than ten remain."
			}
			contents[strings.Replace(path+"/SKILL.md", ".md/SKILL", "", 1)] = content
		}
		var served []string
		for _, e := range PreviewDir(catalogtest.CreateDir(t, contents), nil).Entries {
			if e.Name != e.GetPreferredName() {
				served = append(served, "~"+e.Description)
			} else {
				served = append(served, e.Description)
			}
		}
		slices.Sort(served)
		if actual := strings.Join(served, " "); actual != test.expected {
			t.Errorf("%s: got %q, expected %q", test.paths, actual, test.expected)
		}
	}
}
