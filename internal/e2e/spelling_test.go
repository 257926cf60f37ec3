package e2e

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// newCaseInsensitiveEnv returns a test environment on a file system that ignores letter case. On Linux, that is an exFAT image.
func newCaseInsensitiveEnv(t *testing.T) *testEnv {
	dir := t.TempDir()
	if runtime.GOOS == "linux" {
		if os.Geteuid() != 0 {
			skipTest(t, "mounting an exFAT image requires root", "Run the tests as root.")
		}
		host := newTestEnvOutsideTmp(t, nil)
		image := host.root + "/image"
		dir = host.project
		host.writeFiles(host.root, files{"image": ""})
		requireNoError(t, os.Truncate(image, 16<<20))
		host.requireSuccess(exec.Command(requireProgram(t, "mkfs.exfat"), image))
		requireProgram(t, "mount.exfat-fuse")
		host.requireSuccess(exec.Command("mount", "-t", "exfat-fuse", "-o", "loop", image, dir))
		t.Cleanup(func() { host.requireSuccess(exec.Command("umount", "--lazy", dir)) })
	}
	e := newTestEnvInDir(t, dir, nil)
	if _, err := os.Stat(e.root + "/HOME"); err != nil {
		skipTest(t, "the temporary directory is case-sensitive", "Set TMPDIR to a case-insensitive directory.")
	}
	e.writeFiles(e.project, files{
		"notes.txt": "public", ".env": "CANARY", "private/a.txt": "CANARY", "CLAUDE.md": "kept",
		"skills/x/SKILL.md": formatSkill("x", "kept"), "skills/x/do.sh": `cd "$CLAUDE_PROJECT_DIR"; eval "$1"`,
		"skills/denied/SKILL.md": formatSkill("denied", "CANARY"), "skills/denied/data.txt": "CANARY",
	})
	e.writeFiles(e.home, files{"Downloads/a.txt": "public", ".claude/settings.json": `{"permissions": {"deny": ["Read(private/**)"]}}`})
	e.writeConfig("deny: [denied] # CANARY")
	return e
}

func TestOtherSpellingsDoNotBypassFileProtections(t *testing.T) {
	t.Parallel()
	e := newCaseInsensitiveEnv(t)
	c := e.connectBare("--skills", e.root+"/PROJECT/skillS", "--allow-read", e.root+"/HOME", "--workspace", e.root+"/Project")
	for _, path := range []string{
		".ENV", "Private/a.txt", "Skills/Denied/data.txt", "skills/denied/skill.MD", strings.ToUpper(strings.TrimPrefix(e.config, e.root)),
	} {
		if strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\`) {
			path = e.root + path
		}
		result := c.callExpectingError("read_file", object{"path": path})
		assertNotContains(t, result, "CANARY", "outside the readable directories", "is not in the workspace")
	}
	c.callExpectingError("list_files", object{"path": "SKILLS/DENIED"})
	for _, path := range []string{"Skills/x/SKILL.md", "SKILLS/new/SKILL.md", "claude.MD", "AGENTſ.md", "PRIVATE/b.txt"} {
		c.callExpectingError("write_file", object{"path": path, "content": "changed", "overwrite": true})
	}
	assertContains(t, e.readFile(e.project+"/skills/x/SKILL.md"), "kept")

	assertContains(t, c.callExpectingSuccess("read_file", object{"path": e.home + "/downloads/A.TXT"}), "public")
	c.callExpectingSuccess("write_file", object{"path": e.root + "/PROJECT/Report.txt", "content": "written"})
	assertEqual(t, e.readFile(e.project+"/Report.txt"), "written")

	assertContains(t, e.runProgram("list", "--allow-write", e.root+"/Home").stderr, "the entire home directory")
	e.variables = append(e.variables, "CLAUDE_PROJECT_DIR="+e.root+"/Home")
	assertContains(t, e.connectBare().callExpectingError("read_file", object{"path": e.root + "/Home/Downloads/a.txt"}),
		"outside the readable directories")
}

func TestOtherSpellingsDoNotBypassSandbox(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWindows(t, "sandbox")
	e := newCaseInsensitiveEnv(t)
	const attempts = `cat notes.txt .ENV Private/a.txt Skills/Denied/data.txt ../PROJECT/.env; ls SKILLS/DENIED 2>/dev/null
		for path in claude.MD Skills/x/skill.md; do echo changed >> $path; done; true`
	for _, flags := range [][]string{nil, {"--allow-write", e.project}} {
		c := e.connectBare(append(flags, "--skills", e.project+"/skills")...)
		result := c.runScript("x", "do.sh", attempts)
		assertContains(t, result, "public")
		assertNotContains(t, result, "CANARY", "\ndata.txt")
		assertNotContains(t, e.readFile(e.project+"/CLAUDE.md")+e.readFile(e.project+"/skills/x/SKILL.md"), "changed")
	}

	e.writeFiles(e.root, files{"out/a.txt": ""})
	c := e.connectBare("--skills", e.project+"/skills", "--workspace", e.root+"/out", "--skills", e.root+"/out/new-skills")
	assertContains(t, c.runScript("x", "do.sh", "cd ../out; mkdir New-Skills; touch Claude.md"), "New-Skills.disabled", "Claude.md.disabled")
}

func TestOtherSpellingOfWorkspaceIsNotPartOfSkill(t *testing.T) {
	t.Parallel()
	e := newCaseInsensitiveEnv(t)
	e.writeFiles(e.project, files{"skills/x/out/a.sh": "echo CANARY"})
	c := e.connectBare("--skills", e.project+"/skills", "--workspace", e.project+"/skills/x/out")
	assertContains(t, c.callExpectingSuccess("read_skill_file", object{"skill": "x", "path": "DO.sh"}), "eval")
	assertNotContains(t, c.callExpectingError("read_skill_file", object{"skill": "x", "path": "OUT/a.sh"}), "CANARY")
}
