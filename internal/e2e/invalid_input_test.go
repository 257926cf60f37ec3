//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestYAMLAliasBombIsRejected(t *testing.T) {
	t.Parallel()
	bomb := []string{"l0: &l0 [a, a, a, a, a, a, a, a, a]"}
	for i := 1; i < 12; i++ {
		bomb = append(bomb, fmt.Sprintf("l%d: &l%[1]d [%s]", i, strings.Repeat(fmt.Sprintf("*l%d, ", i-1), 9)))
	}
	e := newTestEnv(t, files{
		"bomb/SKILL.md": formatSkill("bomb", "Body", append(bomb, "metadata: {a: *l11}", "allowed-tools: *l11")...),
		"loop/SKILL.md": formatSkill("loop", "Body", "allowed-tools: &a [*a]"),
		"x/SKILL.md":    formatSkill("x", "Body"),
	})
	c := e.connectBare()
	for _, name := range []string{"bomb", "loop"} {
		assertContains(t, c.callExpectingError("load_skill", object{"name": name}), e.skills+"/"+name+"/SKILL.md:", "aliases")
	}
	assertEqual(t, c.listNames("skills/list"), "skill://x/SKILL.md")
	assertEqual(t, extractBody(c.loadSkill("x")), "Body")
}

func TestNamedPipesAndOversizedFilesAreRejected(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": formatSkill("x", "Body"), "x/huge.txt": "", "huge/SKILL.md": "", "pipe/a.txt": ""})
	for _, path := range []string{"x/pipe.txt", "pipe/SKILL.md", "flat.md"} {
		requireNoError(t, syscall.Mkfifo(filepath.Join(e.skills, path), 0o644))
	}
	for _, path := range []string{"x/huge.txt", "huge/SKILL.md"} {
		requireNoError(t, os.Truncate(filepath.Join(e.skills, path), 1<<30))
	}
	c := e.connectBare()
	for name, expected := range map[string]string{"pipe": "not a regular file", "huge": "the file is 1 GiB, over the limit"} {
		assertContains(t, c.callExpectingError("load_skill", object{"name": name}), expected)
		assertContains(t, c.callExpectingInvalidParams("resources/read", object{"uri": "skill://x/" + name + ".txt"}), expected)
		assertEqual(t, extractBody(c.loadSkill("x")), "Body")
	}
	for name, expected := range map[string]string{"pipe.txt": "not a regular file", "huge.txt": "line 1: a NUL byte"} {
		assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "x", "path": name}), expected)
		assertContains(t, c.callExpectingError("read_file", object{"path": e.skills + "/x/" + name}), expected)
	}
	assertContains(t, c.callExpectingError("load_skill", object{"name": "flat"}), "not a regular file")
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": e.skills + "/x/pipe.txt"}), "not a regular file")
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": e.skills + "/x/huge.txt"}), "not a PDF")
	assertContains(t, c.callExpectingInvalidParams("skills/get", object{"uri": "skill://x/SKILL.md"}), "over the limit of 16 MiB")
}

func TestUnreadableDirectoryIsReported(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"good/SKILL.md": "Fine", "locked/SKILL.md": "Locked"})
	requireNoError(t, os.Chmod(e.skills+"/locked", 0))
	t.Cleanup(func() { _ = os.Chmod(e.skills+"/locked", 0o755) })
	cmd := e.newCommand(e.buildBareArgs("list")...)
	if os.Getuid() == 0 { // root ignores file permissions
		requireNoError(t, os.Chmod(filepath.Dir(e.root), 0o755))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	out := e.runCommand(cmd)
	assertContains(t, out.stdout, "good\tFine\t")
	assertContains(t, out.stderr, e.skills+"/locked:1: skipped", "permission denied")
}
