package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"skillmcp/internal/safefs"
)

// TestDevicePathsAreRefused uses device paths of local files, so a missing check would read the file and contact no host.
// The product applies the same check to UNC paths.
func TestDevicePathsAreRefused(t *testing.T) {
	t.Parallel()
	const refusal = "network share or a device"
	e := newTestEnv(t, files{"x/SKILL.md": "Body", "x/a.txt": "hush"})
	e.writeFiles(e.workspace, files{"a.txt": "hush"})
	c := e.connectBare()
	for _, prefix := range []string{`\\?\`, `\\.\`, `\??\`, "//./", "file://///./"} {
		path := prefix + filepath.FromSlash(e.workspace+"/a.txt")
		assertContains(t, c.callExpectingError("read_file", object{"path": path}), refusal)
		assertContains(t, c.callExpectingError("list_files", object{"dir_path": `"` + path + `"`}), refusal)
		assertContains(t, c.callExpectingError("write_file", object{"path": path, "content": "", "overwrite": true}), refusal)
		assertContains(t, c.callExpectingError("write_file", object{"path": path, "content": "", "remove": true}), refusal)
	}
	assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "x", "path": `\\?\` + filepath.FromSlash(e.skills+"/x/a.txt")}), refusal)

	e.writeFiles(e.project, files{"kit/SKILL.md": "Kit"})
	e.runExpectingSuccess("add", "./kit", "--yes", "--scope", "project")
	lock := strings.Replace(e.readFile(e.project+"/skillmcp.lock"), "./kit", "//?/"+e.project+"/kit", 1)
	e.writeFiles(e.project, files{"skillmcp.lock": lock})
	assertContains(t, e.runExpectingFailure("sync"), "skillmcp trust")
}

func TestDevicePathIsNotUsedAsRoot(t *testing.T) {
	e := newRootsEnv(t)
	_, c := e.connectWithRoots(modern)
	params := object{"name": "list_files"}
	params["requestState"] = callMethod[struct{ RequestState string }](c, "tools/call", params).RequestState
	params["inputResponses"] = object{"roots": object{"roots": []object{{"uri": "file://///./" + e.project}, {"uri": "file://./" + e.project}}}}
	assertContains(t, callMethod[toolResult](c, "tools/call", params).Content[0].Text, e.home+"/skillmcp-out")
}

func TestInvalidWindowsNameIsExplained(t *testing.T) {
	t.Parallel()
	c := newTestEnv(t, nil).connectBare()
	for path, expected := range map[string]string{
		"report 10:30.md": `cannot contain ":"`, `notes\aux.md`: `"notes\aux.md"`, "aux.md": "name of a device", "notes./a.md": "end with a dot",
	} {
		assertContains(t, c.callExpectingError("write_file", object{"path": path, "content": ""}), expected)
	}
}

// getShortPath returns path with the 8.3 alias of its last element, or path itself if the volume has no aliases.
func getShortPath(t *testing.T, path string) string {
	buffer := make([]uint16, windows.MAX_LONG_PATH)
	_, err := windows.GetShortPathName(windows.StringToUTF16Ptr(filepath.FromSlash(path)), &buffer[0], uint32(len(buffer)))
	requireNoError(t, err)
	return filepath.Join(filepath.Dir(path), filepath.Base(windows.UTF16ToString(buffer)))
}

func TestWindowsSpellingsDoNotBypassProtection(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	listSpellings := func(name string) []string {
		path := e.project + "/" + name
		return []string{
			getShortPath(t, path), filepath.Join(getShortPath(t, filepath.Dir(path)), filepath.Base(path)),
			path + ".", path + " ", path + "::$DATA", filepath.FromSlash(path), strings.ToUpper(path),
		}
	}
	secrets := []string{".env.local", ".password-store/a.txt", "confidential/salaries.txt"}
	protected := []string{"CLAUDE.local.md", ".vscode/tasks.json"}
	for _, name := range slices.Concat(secrets, protected) {
		e.writeFiles(e.project, files{name: "hush"})
	}
	e.writeFiles(e.project, files{".claude/settings.json": `{"permissions": {"deny": ["Read(./confidential/salaries.txt)"]}}`})
	c := e.connectBare("--allow-write", e.project)
	for _, name := range secrets {
		for _, path := range listSpellings(name) {
			assertNotContains(t, c.callExpectingError("read_file", object{"path": path}), "hush")
		}
	}
	for _, name := range slices.Concat(secrets, protected) {
		for _, path := range listSpellings(name) {
			c.callExpectingError("write_file", object{"path": path, "content": "changed", "overwrite": true})
		}
		assertEqual(t, e.readFile(e.project+"/"+name), "hush")
	}
}

func TestRunningServerLocksNoDirectory(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"tea/SKILL.md": "Tea", "tea/references/a.md": "A"})
	e.writeFiles(e.project, files{".claude/skills/cake/SKILL.md": "Cake"})
	c := e.connectWithDiscovery("--skills", e.skills)
	c.loadSkill("cake")
	c.callExpectingSuccess("read_skill_file", object{"skill": "tea", "path": "references/a.md"})
	c.callExpectingSuccess("write_file", object{"path": "a.txt", "content": "A"})
	requireNoError(t, safefs.RenamePath(e.skills+"/tea", e.skills+"/chai"))
	c.waitForResult(func() bool { return strings.Contains(c.listNames("prompts/list"), "chai") })
	requireNoError(t, safefs.RenamePath(e.project, e.root+"/renamed"))
	c.waitForResult(func() bool { return !strings.Contains(c.listNames("prompts/list"), "cake") })
}
