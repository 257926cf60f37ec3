package catalog

import (
	"maps"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
)

// findOutcome scans files as a source, and returns the kind of the diagnostic for the file at name, or "served".
func findOutcome(t *testing.T, files fileMap, name string) Kind {
	dir := catalogtest.CreateDir(t, files)
	snapshot := PreviewDir(dir, nil)
	file := filepath.Join(dir, name)
	if snapshot.FindByName("tea") == nil || !strings.HasSuffix(snapshot.FindByName("tea").Dir, "tea") {
		t.Errorf("%s: the skill tea is not served from its own directory", name)
	}
	e := snapshot.FindByFile(file)
	if e != nil && e.IsServed() {
		return "served"
	}
	for _, d := range snapshot.FindAllDiagnostics() {
		if d.Path == file {
			return d.Kind
		}
	}
	return "unreported"
}

func TestCopiesOfSkillAreOmitted(t *testing.T) {
	if testing.Short() {
		t.Skip("the test scans more than 100 directory trees")
	}
	for expected, dirs := range map[Kind][]string{
		Backup: {
			".tea-backup-2026-10-01", "tea.bak-20261001", "tea.old", "tea.orig", "tea~", "tea copy", "tea copy 2", "tea 2",
			"tea (1)", "tea(2)", "tea - Copy",
			"tea - コピー", "tea - コヒ\u309aー (2)", "tea のコピー", "Copy of tea", "tea_backup", "tea-backup", "tea-old", "tea_OLD2",
			"tea-copy", "tea-2026-10-01",
			"tea_bak_20261001", "tea-backup-before-refactor", "old-tea", "backup_tea", ".tea", "_tea",
			"tea (conflicted copy 2026-10-01)", "tea_旧", "tea.save", "tea.disabled", "tea.prev",
			".archive/cake", "_archive/cake", "archive/2025/cake", "old/cake", ".backup/cake", "backups/2026/cake", "backup/tea",
			"backup-2026-10-01/cake",
			".trash/cake", ".Trash-1000/files/cake", "__MACOSX/tea", ".stversions/tea", ".claude/worktrees/fix/tea", "cake.bak",
			"cake~",
		},
		Fixture: {
			"tests/fixtures/x", "tests/fixtures", "test/x", "pkg/testdata/x", "pkg/testdata", "src/__fixtures__/x",
			"src/__tests__/x", "fixtures/x", "skills/tests/fixtures/x",
			"tea/examples/x", "tea/examples", "tea/references/samples/x", "tea/assets/x", "tea/templates/x", "tea/tests/x",
			"tea/evals/x",
		},
		Dependency: {
			"node_modules/p/skills/x", "tea/node_modules/p", "lib/site-packages/p/.agents/skills/x", "vendor/github.com/o/r/x",
			"env/share/x", "conda/share/x", "tea/.venv/x", "repo/.tox/x",
		},
	} {
		for _, dir := range dirs {
			for _, content := range []string{catalogtest.FormatSkill("tea"), catalogtest.FormatSkill("tea") + " edited"} {
				files := fileMap{
					"tea/SKILL.md": catalogtest.FormatSkill("tea"), dir + "/SKILL.md": content,
					"env/pyvenv.cfg": "", "conda/conda-meta/history": "",
				}
				actual := findOutcome(t, files, dir+"/SKILL.md")
				if actual != expected {
					t.Errorf("%s is %s, expected %s", dir, actual, expected)
				}
			}
		}
	}
}

func TestSkillsWithSimilarNamesAreServed(t *testing.T) {
	for _, dir := range []string{
		"backup-database", "db-backup", "tea-backup", "tea-old", "cake-old", "tea-copy", "cake copy", "cake (1)",
		"cake.backup", "tea-save", "tea.js", "tea-2", "tea2", "tea.2", "tea-2026-10-01",
		"examples", "examples/x", "tests", "test", "fixtures", "testdata", "vendor", "archive", "backup", "old", "templates",
		"backup/postgres", "skills/test/unit",
		".system/x", ".curated/x", "tea/sub", "tea/skills/examples", "tea/templates", "tea/references/x", "deprecated/x",
		"docs/x", "third-party/x",
	} {
		files := fileMap{
			"tea/SKILL.md": catalogtest.FormatSkill("tea"), "db/SKILL.md": catalogtest.FormatSkill("db"),
			dir + "/SKILL.md": catalogtest.FormatSkill(path.Base(dir)),
		}
		actual := findOutcome(t, files, dir+"/SKILL.md")
		if actual != "served" {
			t.Errorf("%s is %s, expected served", dir, actual)
		}
	}
}

func TestOmissionDependsOnOtherFiles(t *testing.T) {
	const manifest = "/.claude-plugin/plugin.json"
	for _, test := range []struct {
		name       string
		expected   Kind
		otherFiles fileMap
	}{
		{"Memo copy.md", Backup,
			fileMap{"Memo.md": catalogtest.FormatSkill("memo"), "Memo copy.md": catalogtest.FormatSkill("memo") + "2"}},
		{"commands/fix (1).md", Backup, fileMap{"commands/fix.md": "Fix."}},
		{"commands/fix-old.md", Backup, fileMap{"commands/fix.md": "Fix."}},
		{"commands/db-backup.md", "served", fileMap{"commands/db.md": "Query."}},
		{"commands/archive/x.md", "served", nil},
		{"commands/docs/x.md", "served", nil},
		{"commands/README.md", Skipped, nil},
		{"commands/readme.md", "served", nil},
		{"docs/commands/x.md", Document, nil},
		{"docs/skills/x.md", Document, fileMap{"docs/skills/x.md": catalogtest.FormatSkill("x")}},
		{"plugins/docs/commands/x.md", "served", fileMap{"plugins/docs" + manifest: `{"name": "docs"}`}},
		{"cake_backup/SKILL.md", Backup, fileMap{"cake/SKILL.md": "Text."}},
		{"cake_backup/SKILL.md", "served", fileMap{"cake/SKILL.md": "Bake."}},
		{"cake-old/SKILL.md", "served", fileMap{"cake-old/SKILL.md": catalogtest.FormatSkill("cake")}},
		{"team.old/x/SKILL.md", Backup, nil},
		{"team-old/x/SKILL.md", Backup, fileMap{"team/y/SKILL.md": "Y."}},
		{"team_backup/x/SKILL.md", Backup, fileMap{"team/x/SKILL.md": "X."}},
		{"team_backup/y/SKILL.md", "served", fileMap{"team/x/SKILL.md": "X."}},
		{"kit-old/skills/x/SKILL.md", Backup, fileMap{"kit" + manifest: `{"name": "kit"}`, "kit-old" + manifest: `{"name": "kit"}`}},
		{"db-backup/skills/x/SKILL.md", "served", fileMap{"db/skills/x/SKILL.md": "X.", "db-backup" + manifest: `{"name": "db-backup"}`}},
		{"vendor/kit/skills/x/SKILL.md", "served",
			fileMap{".claude-plugin/marketplace.json": `{"plugins": [{"name": "kit", "source": "./vendor/kit"}]}`}},
		{"env/SKILL.md", "served", fileMap{"env/pyvenv.cfg": ""}},
		{"tests/fixtures/broken/SKILL.md", Fixture, fileMap{"tests/fixtures/broken/SKILL.md": "\x83\x65"}},
	} {
		files := fileMap{"tea/SKILL.md": catalogtest.FormatSkill("tea"), test.name: "Text."}
		maps.Copy(files, test.otherFiles)
		actual := findOutcome(t, files, test.name)
		if actual != test.expected {
			t.Errorf("%s with %v is %s, expected %s", test.name, test.otherFiles, actual, test.expected)
		}
	}
}

func TestSaveSuffixDoesNotMarkBackup(t *testing.T) {
	for _, name := range []string{"commands/context-save.md", "memory-save/SKILL.md", "game-save/load/SKILL.md"} {
		files := fileMap{
			"tea/SKILL.md": catalogtest.FormatSkill("tea"), "commands/context.md": "Shows",
			"memory/SKILL.md": "Recalls", "game/play/SKILL.md": "Plays", name: "Saves",
		}
		actual := findOutcome(t, files, name)
		if actual != "served" {
			t.Errorf("%s is %s, expected served", name, actual)
		}
	}
}
