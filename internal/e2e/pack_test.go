package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestPackedSkillIsLintedAndInstalled(t *testing.T) {
	t.Parallel()
	author := newTestEnv(t, nil)
	author.writeFiles(author.project+"/skills/x", files{
		"SKILL.md": "---\nname: x\n" + validDescription + "---\nWrite minutes.", "scripts/a.sh": "ls\nfi\n", ".env": "A=1",
	})
	refused := author.runProgram("pack", "x")
	assertEqual(t, refused.code, 1)
	assertContains(t, filepath.ToSlash(refused.stdout), "skills/x/scripts/a.sh:2: error: the script does not parse", "left out  .env (secret file)")

	for _, flag := range []string{"--no-top-dir=false", "--no-top-dir"} {
		result := parseJSON[struct{ Path, Digest string }](t,
			[]byte(author.runExpectingSuccess("pack", "skills/x", "-o", "dist/x-1.0.skill", "--ignore", "syntax", "--json", flag)))
		data, err := os.ReadFile(result.Path)
		assertEqual(t, err, nil)
		assertEqual(t, result.Digest, fmt.Sprintf("sha256:%x", sha256.Sum256(data)))

		linted := author.runProgram("lint", "dist/x-1.0.skill")
		assertContains(t, filepath.ToSlash(linted.stdout), "dist/x-1.0.skill!/", "scripts/a.sh:2: error")
		assertEqual(t, linted.stderr, "1 skill: 1 error, 0 warnings, 0 notes\n")
		assertContains(t, author.runProgram("lint", "--sarif", "dist/x-1.0.skill").stdout, `"uri": "dist/x-1.0.skill"`, `"ruleId": "syntax"`)

		user := newTestEnv(t, nil)
		user.runExpectingSuccess("add", result.Path, "--yes")
		assertContains(t, user.runExpectingSuccess("show", "x"), "Write minutes.")
	}
}

func TestLintReportsInvalidArchive(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"x.zip": "not an archive"})
	out := e.runProgram("lint", "x.zip")
	assertEqual(t, out.code, 1)
	assertContains(t, out.stdout, "x.zip:1: error")
}
