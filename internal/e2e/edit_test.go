package e2e

import (
	"encoding/binary"
	"maps"
	"os"
	"syscall"
	"testing"

	"skillmcp/internal/platformtest"
)

func newEditArguments(path, oldText, newText string) object {
	return object{"path": path, "old_text": oldText, "new_text": newText}
}

// assertUnwritable checks that each kind of write to path fails with the message expected.
func (c *client) assertUnwritable(path, expected string) {
	c.Helper()
	assertContains(c.TB, c.callExpectingError("edit_file", newEditArguments(path, "old", "new")), expected)
	for _, mode := range []string{"append", "overwrite"} {
		assertContains(c.TB, c.callExpectingError("write_file", object{"path": path, "content": "new", mode: true}), expected)
	}
}

func TestSmokeEditAndAppendKeepFileFormat(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"run.sh": "a\r\nb\r\n", "utf16.txt": encodeUTF16(binary.LittleEndian, "一\r\n"), "sjis.txt": "\x82\xA0\n"})
	requireNoError(t, os.Chmod(e.project+"/run.sh", 0o777))
	editedPath := "link"
	if !e.createSymlinkIfSupported("run.sh", e.project+"/link") {
		editedPath = "run.sh"
	}
	pathCount := e.countPaths(e.project + "/*")
	c := e.connectBare("--allow-write", e.project)

	output := c.callExpectingSuccess("edit_file", newEditArguments(editedPath, "a\nb", "a\nc\nb"))
	assertEqual(t, output, "Made 1 replacement in "+e.project+"/run.sh\n1\ta\n2\tc\n3\tb")
	assertEqual(t, e.readFile(e.project+"/run.sh"), "a\r\nc\r\nb\r\n")
	info, err := os.Stat(e.project + "/run.sh")
	requireNoError(t, err)
	assertEqual(t, info.Mode(), selectByOS[os.FileMode](0o777, 0o777, 0o666))

	c.callExpectingSuccess("write_file", object{"path": "utf16.txt", "content": "二\n", "append": true})
	assertEqual(t, e.readFile(e.project+"/utf16.txt"), encodeUTF16(binary.LittleEndian, "一\r\n二\r\n"))

	edit := newEditArguments("sjis.txt", "あ", "い")
	assertContains(t, c.callExpectingError("edit_file", edit), "encoding", "shift_jis")
	edit["encoding"] = "shift_jis"
	c.callExpectingSuccess("edit_file", edit)
	c.callExpectingSuccess("write_file", object{"path": "sjis.txt", "content": "う", "append": true, "encoding": "shift_jis"})
	assertEqual(t, e.readFile(e.project+"/sjis.txt"), "\x82\xA2\n\x82\xA4")

	assertContains(t, c.callExpectingError("edit_file", newEditArguments(e.project+"/missing/a", "a", "b")), syscall.ENOENT.Error(), "list_files")
	assertEqual(t, e.countPaths(e.project+"/*"), pathCount)
	for range 2 {
		c.callExpectingSuccess("write_file", object{"path": "parts.bin", "content": "AAo=", "base64": true, "append": true})
	}
	assertEqual(t, e.readFile(e.workspace+"/parts.bin"), "\x00\n\x00\n")
}

func TestUnwritableFileNamesAllowWrite(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"src/a.txt": "old", "CLAUDE.md": "old"})
	c := e.connectBare()
	c.assertUnwritable(e.project+"/src/a.txt", "--allow-write "+e.project+"/src")
	assertContains(t, c.callExpectingError("edit_file", newEditArguments("src/a.txt", "old", "new")), "--allow-write "+e.project+"/src")
	for _, path := range []string{"CLAUDE.md", "~/a.txt"} {
		assertNotContains(t, c.callExpectingError("edit_file", newEditArguments(path, "old", "new")), "--allow-write")
	}
	c.callExpectingSuccess("write_file", object{"path": "src/a.txt", "content": "new", "overwrite": true})
	assertEqual(t, e.readFile(e.project+"/src/a.txt")+e.readFile(e.workspace+"/src/a.txt"), "oldnew")
}

func TestAllowWriteMakesDirectoryWritable(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	otherDir := e.home + "/.local/other"
	e.writeFiles(e.project, files{".gitignore": "old", "a.pdf": buildSamplePDF(1, 50, 50)})
	c := e.connectBare("--allow-write", e.project, "--allow-write", otherDir)
	c.callExpectingSuccess("edit_file", newEditArguments(e.project+"/.gitignore", "old", "new"))
	c.callExpectingSuccess("pdf_to_images", object{"pdf_path": "a.pdf", "output_dir": otherDir + "/pages"})
	assertEqual(t, e.readFile(e.project+"/.gitignore"), "new")
	assertEqual(t, e.countPaths(otherDir+"/pages/page-001.jpg"), 1)
	assertEqual(t, e.countPaths(otherDir+"/*"), 1)
	assertContains(t, c.callExpectingSuccess("list_files", nil), "the project, writable", otherDir+": allowed by the user, writable")
	c.assertUnwritable(e.workspace+"/.gitignore", "read-only")
}

func TestAllowWriteKeepsFilesProtected(t *testing.T) {
	t.Parallel()
	const protected, withheld = "read it as configuration", "cannot be read cannot be changed"
	e := newTestEnv(t, files{"served/SKILL.md": "old"})
	e.writeConfig("deny: [payroll]\nask: [approve]")
	e.variables = append(e.variables, "CODEX_HOME="+e.project+"/codex-home")
	expectedByPath := map[string]string{
		"Claude.MD": protected, "agentſ.md": protected, ".git/config": protected, ".claude/notes/a.txt": protected,
		"credentials.json": withheld, "bare/HEAD": withheld, "bare/objects/a": withheld, "bare/refs/a": withheld,
		"vendor/skills/renamed/notes.txt": withheld, "vendor/skills/approve/SKILL.md": withheld,
		"read-only.txt": "mode 0444", "codex-home/config.toml": "reads its settings", "../library/skills/served/SKILL.md": "skill source",
	}
	expectedByNewPath := map[string]string{"bare/hooks/update": withheld, "secrets.yaml": withheld}
	if platformtest.CanCreateSymlinks(t) {
		for _, path := range []string{"docs/rules.md", "hooks/pre-commit", "editor/settings.json", "dotfiles/bashrc"} {
			expectedByPath[path] = protected
		}
		maps.Copy(expectedByNewPath, map[string]string{"docs/future.md": protected, "dangling/rules": protected})
	}
	for path := range expectedByPath {
		e.writeFiles(e.project, files{path: "# old"})
	}
	e.writeFiles(e.project, files{"vendor/skills/renamed/SKILL.md": formatSkill("payroll", "old")})
	requireNoError(t, os.Chmod(e.project+"/read-only.txt", 0o444))
	for link, target := range map[string]string{
		"apps/web/CLAUDE.md": "../../docs/rules.md", ".git/hooks/pre-commit": "../../hooks/pre-commit", ".vscode": "editor",
		"../home/.bashrc": e.project + "/dotfiles/bashrc", "AGENTS.md": "docs/future.md", "alias": "Claude.MD", "dangling": ".cursor",
	} {
		e.createSymlinkIfSupported(target, e.project+"/"+link)
	}
	c := e.connectBare("--allow-write", e.project, "--allow-write", e.project+"/.claude/notes", "--allow-write", e.skills+"/served")
	for path, expected := range expectedByPath {
		c.assertUnwritable(e.project+"/"+path, expected)
		assertEqual(t, e.readFile(e.project+"/"+path), "# old")
	}
	if platformtest.CanCreateSymlinks(t) {
		c.assertUnwritable(e.project+"/alias", protected)
	}
	c.assertUnwritable(e.project+"/vendor/skills/renamed/SKILL.md", withheld)
	for path, expected := range expectedByNewPath {
		assertContains(t, c.callExpectingError("write_file", object{"path": e.project + "/" + path, "content": "new"}), expected)
	}

	requireNoError(t, os.Link(e.project+"/Claude.MD", e.project+"/hard-link"))
	c.callExpectingSuccess("write_file", object{"path": "hard-link", "content": " new", "append": true})
	assertEqual(t, e.readFile(e.project+"/Claude.MD")+e.readFile(e.project+"/hard-link"), "# old# old new")
}

func TestExcludedToolIsNotListedOrCalled(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.variables = append(e.variables, "SKILLMCP_EXCLUDE=tool:write_file"+selectByOS(":", ":", ";")+"codex")
	c := e.connectBare()
	assertNotContains(t, c.listNames("tools/list"), "write_file", "edit_file")
	assertContains(t, c.listNames("tools/list"), "read_file")
	assertContains(t, c.callExpectingError("write_file", nil), "--exclude tool:write_file")
	assertContains(t, c.callExpectingError("edit_file", nil), "--exclude codex")
}

func TestInstallForwardsAllowWriteAndExcludesNativeTools(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.runExpectingSuccess("install", "codex", "--bare", "--allow-write", ".")
	assertContains(t, e.readFile(e.home+"/.codex/config.toml"), `"--allow-write", `+quotePath(e.project), "tool:edit_file", "tool:run_command")
}
