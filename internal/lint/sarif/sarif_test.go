package sarif

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/lint"
	"skillmcp/internal/platformtest"
)

func TestEveryRuleHasText(t *testing.T) {
	var ids []string
	for _, rule := range ruleTexts {
		ids = append(ids, rule.id)
	}
	if slices.Sort(ids); !slices.Equal(ids, slices.Sorted(slices.Values(lint.RuleIDs))) {
		t.Errorf("ruleTexts has %v, expected %v", ids, lint.RuleIDs)
	}
}

func TestResultsHaveRepositoryRelativeURIs(t *testing.T) {
	drive := filepath.VolumeName(t.TempDir()) // empty, except on Windows
	rootDir := filepath.FromSlash(drive + "/repo")
	for path, expected := range map[string]string{
		"a b/議#.md":                  `"uri":"skills/a%20b/%E8%AD%B0%23.md"},"region":{"startLine":7}`,
		drive + "/repo/a:b/SKILL.md": `"uri":"./a:b/SKILL.md"`,
		drive + "/other/SKILL.md":    `"uri":"` + platformtest.FormatFileURL(drive+"/other/SKILL.md"),
		"a.skill!/a/scripts/b.py":    `"uri":"skills/a.skill"},"region":{"startLine":1}}}],"message":{"text":"a/scripts/b.py:7: [a\\](b)`,
	} {
		finding := lint.Finding{Path: filepath.FromSlash(path), Line: 7, Level: lint.Error, Rule: "link", Message: "[a](b)", Fix: "fix"}
		log, err := json.Marshal(BuildLog([]lint.Finding{finding}, "1.0.0", filepath.Join(rootDir, "skills"), rootDir))
		if _, results, _ := strings.Cut(string(log), `"results"`); err != nil || !strings.Contains(results, expected) {
			t.Errorf("%s: got %.400s, %v; expected %s", path, results, err, expected)
		}
	}
}
