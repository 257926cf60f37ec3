package clientrules

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
)

func TestReadRulesDenyMatchingPaths(t *testing.T) {
	root := safefs.ResolveSymlinks(t.TempDir())
	parser := PathRuleParser{Home: root + "/home", ClaudeDir: filepath.Join(root, "home/.claude"), WorkingDirs: []string{root + "/project"}}
	const inProject, inHome = "/project/.claude/settings.json", "/home/.claude/settings.json"
	for _, test := range []struct {
		rules, file     string
		denied, allowed []string
	}{
		{"Read(./private/**)", inProject, []string{"project/private/a", "project/x/Private/b/c"},
			[]string{"project/private.txt", "other/private/a"}},
		{"Read(/private/**)", inProject, []string{"project/private/a"}, []string{"project/x/private/a"}},
		{"Read(/private/**)", inHome, []string{"home/.claude/private/a"}, []string{"project/private/a"}},
		{"Read(config/*.yml)", inHome, []string{"project/config/a.yml"}, []string{"project/config/x/a.yml", "project/x/config/a.yml"}},
		{"Read(**/*.csv)", inProject, []string{"project/a.csv", "project/x/y/a.CSV"}, []string{"other/a.csv"}},
		{"Read(~/Documents/*.pdf)", inProject, []string{"home/Documents/a.pdf"}, []string{"project/Documents/a.pdf"}},
		{"Read(~/**)", inProject, []string{"home/a"}, []string{"project/a"}},
		{"Read(//**/tax/**)", inProject, []string{"other/tax/a"}, []string{"other/taxi/a"}},
		{"Read(../other/**)", inProject, []string{"other/a"}, []string{"project/a"}},
		{"Read(./[2026] 給与 (old)/**)", inProject, []string{"project/[2026] 給与 (old)/a"}, []string{"project/a"}},
		{"Read(./a[b)", inProject, []string{"project/a[b"}, []string{"project/ab"}},
		{"Read(データ/)", inProject, []string{"project/テ\u3099ータ/a"}, []string{"project/データ"}},
		{"Read(*.{csv,tsv})", inProject, []string{"project/a.tsv"}, []string{"project/a.txt"}},
		{"Read(*.log);Read(!keep.log)", inProject, []string{"project/a.log"}, []string{"project/keep.log"}},
		{"Read(!keep.log);Read(*.log)", inProject, []string{"project/keep.log"}, nil},
		{"Read(logs/**);Read(!logs/keep.log)", inProject, []string{"project/logs/keep.log"}, nil},
		{"Read", inProject, []string{"project/a"}, []string{"home/a"}},
		{"Edit(a);ReadMcpResource(a)", inProject, nil, []string{"project/a"}},
	} {
		rules, err := parser.ParseReadRules(strings.Split(test.rules, ";"), nil, root+test.file)
		if err != nil {
			t.Fatal(err)
		}
		for expected, paths := range map[bool][]string{true: test.denied, false: test.allowed} {
			for _, path := range paths {
				if actual := rules.Match(filepath.Join(root, path), false) != nil; actual != expected {
					t.Errorf("%s in %s denies %s: %t, expected %t", test.rules, test.file, path, actual, expected)
				}
			}
		}
	}
}

func TestReadRuleDeniesSymlinkTarget(t *testing.T) {
	root := safefs.ResolveSymlinks(t.TempDir())
	if err := os.Mkdir(root+"/data", 0o755); err != nil {
		t.Fatal(err)
	}
	platformtest.CreateSymlink(t, root+"/data", root+"/project/linked")
	parser := PathRuleParser{WorkingDirs: []string{root + "/project"}}
	rules, err := parser.ParseReadRules([]string{"Read(./linked/**)"}, nil, root+"/settings.json")
	for path, expected := range map[string]bool{"project/linked/a": true, "data/a": true, "database/a": false} {
		if actual := rules.Match(filepath.Join(root, path), false) != nil; actual != expected || err != nil {
			t.Errorf("%s is denied: %t, expected %t; error: %v", path, actual, expected, err)
		}
	}
}

func TestReadRuleRejectsComplexPattern(t *testing.T) {
	parser := PathRuleParser{WorkingDirs: []string{"/project"}}
	_, err := parser.ParseReadRules([]string{"Read(" + strings.Repeat("**/a/", 6) + "b)"}, nil, "/settings.json")
	if err == nil || !strings.Contains(err.Error(), "too complex") {
		t.Errorf("got %v, expected an error about complexity", err)
	}
}
