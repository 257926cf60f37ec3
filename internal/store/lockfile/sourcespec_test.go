package lockfile

import (
	"fmt"
	"testing"
)

func TestParseSourceSpecAcceptsGitHubPages(t *testing.T) {
	const repository = "git https://github.com/o/r"
	// Each value is "Kind From|Ref|Path|IsRefAmbiguous".
	for input, expected := range map[string]string{
		"https://github.com/o/r#readme":                                 repository + "|||false",
		"https://github.com/o/r#readme-ov-file":                         repository + "|||false",
		"https://github.com/o/r?tab=readme-ov-file#installation":        repository + "|||false",
		"https://github.com/o/r#v2":                                     repository + "|v2||false",
		"https://github.com/o/r.git#readme":                             repository + ".git|readme||false",
		"https://example.com/r#readme":                                  "git https://example.com/r|readme||false",
		"https://www.github.com/o/r":                                    repository + "|||false",
		"www.github.com/o/r/tree/main/a#usage":                          repository + "|main|a|true",
		"http://GitHub.com/o/r":                                         repository + "|||false",
		"https://github.com/o/r/tree/refs/heads/main":                   repository + "|main||false",
		"https://github.com/o/r/tree/refs/tags/v1/skills/a":             repository + "|v1|skills/a|true",
		"https://github.com/o/r/releases/tag/v1.2":                      repository + "|v1.2||false",
		"https://github.com/o/r/releases/tag/kit%2Fv1":                  repository + "|kit/v1||false",
		"https://github.com/o/r/commit/0123abc#diff-1":                  repository + "|0123abc||false",
		"https://github.com/o/r/blob/main/a/SKILL.md?plain=1#L3":        repository + "|main|a|true",
		"https://github.com/o/r/raw/refs/heads/main/a/SKILL.md":         repository + "|main|a|true",
		"https://raw.githubusercontent.com/o/r/main/SKILL.md":           repository + "|main||false",
		"https://raw.githubusercontent.com/o/r/refs/heads/v/a/SKILL.md": repository + "|v|a|true",
		"https://raw.githubusercontent.com/o/r/main/a.zip":              "archive https://raw.githubusercontent.com/o/r/main/a.zip|||false",
		"https://github.com/o/r/raw/main/a.skill":                       "archive https://github.com/o/r/raw/main/a.skill|||false",
		"https://github.com/o/r/releases/download/v1/a.zip":             "archive https://github.com/o/r/releases/download/v1/a.zip|||false",
		"https://github.com/o/r/archive/refs/tags/v1.zip":               "archive https://github.com/o/r/archive/refs/tags/v1.zip|||false",
	} {
		a, err := ParseSourceSpec(input, "", "", t.TempDir())
		actual := fmt.Sprintf("%s %s|%s|%s|%t", a.Kind, a.From, a.Ref, a.Path, a.IsRefAmbiguous)
		if err != nil || actual != expected {
			t.Errorf("%s: got %q and the error %v, expected %q", input, actual, err, expected)
		}
	}
}

func TestParseSourceSpecAcceptsSkillsGitLabPagesAndSites(t *testing.T) {
	const project = "https://gitlab.com/g/s/r"
	const site = "https://example.com/.well-known/agent-skills"
	// Each value is "Kind From|Ref|Path|RefOrSkill|Skills".
	for input, expected := range map[string]string{
		"o/r@tea":                    "git https://github.com/o/r|||tea|[]",
		"o/r/a@v1.2":                 "git https://github.com/o/r||a|v1.2|[]",
		"o/r@pull/1/head":            "git https://github.com/o/r|pull/1/head|||[]",
		"o/r#v1@tea":                 "git https://github.com/o/r|v1|||[tea]",
		"https://github.com/o/r@tea": "git https://github.com/o/r|||tea|[]",
		"gitlab.com/g/s/r":           "git " + project + "||||[]",
		project + "/-/tree/main/a?ref_type=heads":               "git " + project + "|main|a||[]",
		project + "/-/blob/v1/a/SKILL.md?ref_type=tags&plain=1": "git " + project + "|v1|a||[]",
		project + "/-/raw/main/a/SKILL.md":                      "git " + project + "|main|a||[]",
		project + "/-/commit/0123abc":                           "git " + project + "|0123abc|||[]",
		project + "/-/tags/v1":                                  "git " + project + "|v1|||[]",
		project + "/-/releases/v1":                              "git " + project + "|v1|||[]",
		project + "/-/archive/v1/r-v1.tar.gz?ref_type=tags":     "archive " + project + "/-/archive/v1/r-v1.tar.gz||||[]",
		site:                   "index " + site + "/index.json||||[]",
		site + "/index.json":   "index " + site + "/index.json||||[]",
		site + "/tea/SKILL.md": "index " + site + "/index.json||||[tea]",
		site + "/tea.zip":      "archive " + site + "/tea.zip||||[]",
	} {
		spec, err := ParseSourceSpec(input, "", "", t.TempDir())
		actual := fmt.Sprintf("%s %s|%s|%s|%s|%v", spec.Kind, spec.From, spec.Ref, spec.Path, spec.RefOrSkill, spec.Skills)
		if err != nil || actual != expected {
			t.Errorf("%s: got %q and the error %v, expected %q", input, actual, err, expected)
		}
	}
}
