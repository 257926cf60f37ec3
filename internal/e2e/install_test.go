package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/text"

	"github.com/pelletier/go-toml/v2"
)

// installResult is the output of install and uninstall with --json.
type installResult struct {
	Path, Action, Backup, Next  string
	Line, Was, Notes, Variables []string
}

func (e *testEnv) runInstallCommand(args ...string) installResult {
	e.Helper()
	return parseJSON[installResult](e, []byte(e.runExpectingSuccess(append(args, "--json")...)))
}

// serverEntry is a server's entry in a client's config file.
type serverEntry struct {
	Type, Command string
	Args          []string
	Env           map[string]string
}

func (e *testEnv) readServerEntry(path, key string) serverEntry {
	e.Helper()
	var file map[string]map[string]serverEntry
	if data := []byte(e.readFile(path)); filepath.Ext(path) == ".toml" {
		requireNoError(e, toml.Unmarshal(data, &file))
	} else {
		file = parseJSON[map[string]map[string]serverEntry](e, data)
	}
	return file[key]["skills"]
}

// startServerEntry runs the command of r with the working directory dir, and returns a connected client.
func (e *testEnv) startServerEntry(r serverEntry, dir string) *client {
	clientEnv := *e
	clientEnv.configureCommand = func(cmd *exec.Cmd) {
		cmd.Path, cmd.Dir = r.Command, dir
		for name, value := range r.Env {
			cmd.Env = append(cmd.Environ(), name+"="+strings.ReplaceAll(value, "${workspaceFolder}", e.project))
		}
	}
	return clientEnv.newClient(clientEnv.startStdioServer(r.Args...), modern, "test")
}

// quotePath returns path with the system's separators, as a JSON or TOML string.
func quotePath(path string) string { return strconv.Quote(filepath.FromSlash(path)) }

func (e *testEnv) getAppDataDir() string { return filepath.Dir(filepath.Dir(e.config)) }

func (e *testEnv) getFileMode(path string) os.FileMode {
	e.Helper()
	info, err := os.Lstat(path)
	requireNoError(e, err)
	return info.Mode()
}

func TestInstallRegistersWithEachClient(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, scope, file, key, transport, native string }{
		{"claude-code", "user", "~/.claude.json", "mcpServers", "stdio", ".claude"},
		{"claude-code", "project", "./.mcp.json", "mcpServers", "stdio", ".claude"},
		{"claude-desktop", "user", "@/Claude/claude_desktop_config.json", "mcpServers", "", ""},
		{"cursor", "user", "~/.cursor/mcp.json", "mcpServers", "stdio", ".cursor"},
		{"cursor", "project", "./.cursor/mcp.json", "mcpServers", "stdio", ".cursor"},
		{"vscode", "user", "@/Code/User/mcp.json", "servers", "stdio", ".copilot"},
		{"vscode", "project", "./.vscode/mcp.json", "servers", "stdio", ".copilot"},
		{"codex", "user", "~/.codex/config.toml", "mcp_servers", "", ".codex"},
		{"codex", "project", "./.codex/config.toml", "mcp_servers", "", ".codex"},
		{"gemini", "user", "~/.gemini/settings.json", "mcpServers", "", ".gemini"},
		{"gemini", "project", "./.gemini/settings.json", "mcpServers", "", ".gemini"},
	} {
		t.Run(c.name+" "+c.scope, func(t *testing.T) {
			e := newTestEnv(t, oneSkill)
			e.writeFiles(e.home, files{
				c.native + "/skills/native/SKILL.md":        formatSkill("native", "x"),
				".config/opencode/skills/borrowed/SKILL.md": formatSkill("borrowed", "x"),
			})
			path := map[byte]string{'~': e.home, '.': e.project, '@': e.getAppDataDir()}[c.file[0]] + c.file[1:]
			install := []string{"install", c.name, "--scope", c.scope, "--skills", "../library/skills"}

			assertContains(t, e.runExpectingSuccess(append(install, "--dry-run")...), `Would add "skills" to `+path,
				programPath+" serve --skills "+e.skills)
			assertEqual(t, e.runInstallCommand(install...).Action, "added")
			written := e.readFile(path)
			entry := e.readServerEntry(path, c.key)
			assertEqual(t, entry.Command, programPath)
			assertEqual(t, entry.Type, c.transport)
			assertContains(t, e.runExpectingSuccess(install...), "is already in", "the server")
			assertEqual(t, e.readFile(path), written)

			from, workspace := e.project, e.workspace
			switch c.name {
			case "cursor":
				from = e.home
			case "claude-desktop":
				from, workspace = e.skills, e.home+"/skillmcp-out"
			}
			server := e.startServerEntry(entry, from)
			assertContains(t, server.getSkillIndex(), "- x: ", "- borrowed: ")
			assertNotContains(t, server.getSkillIndex(), "- native: ")
			assertContains(t, server.callExpectingSuccess("write_file", object{"path": "a.txt", "content": "a"}), workspace+"/a.txt")

			uninstall := []string{"uninstall", c.name, "--scope", c.scope}
			assertContains(t, e.runExpectingSuccess(append(uninstall, "--dry-run")...), "Would remove")
			assertEqual(t, e.readFile(e.runInstallCommand(uninstall...).Backup), written)
			assertNotContains(t, e.readFile(path), "skills")
			assertEqual(t, e.runInstallCommand(uninstall...).Action, "absent")
		})
	}
}

// formatCodexVariables returns the env_vars value of a new Codex server entry, as a TOML array.
func formatCodexVariables(e *testEnv) string {
	return `["` + strings.Join(e.runInstallCommand("install", "codex", "--dry-run").Variables, `", "`) + `"]`
}

func TestInstallPreservesFormatting(t *testing.T) {
	t.Parallel()
	// In each test case, install must insert exactly the substrings of text that « and » delimit.
	for name, c := range map[string]struct{ client, text string }{
		"comments": {"gemini", `// top
{
	"theme": "dark", /* mine */
	"mcpServers": {
		"other": {"command": "npx"}«,» // about other«
		"skills": {
			"command": "PROGRAM",
			"args": ["serve", "--exclude", "gemini"]
		}»
	},
}`},
		"trailing comma": {
			"gemini", "{\n  \"mcpServers\": {\n    \"a\": {},«\n    \"skills\": {\n      \"command\": \"PROGRAM\",\n      \"args\": [\"serve\", \"--exclude\", \"gemini\"]\n    },»\n  }\n}\n",
		},
		"no servers": {
			"gemini", "{\n    \"mcpServers\": {«\n        \"skills\": {\n            \"command\": \"PROGRAM\",\n            \"args\": [\"serve\", \"--exclude\", \"gemini\"]\n        }\n    »}\n}\n",
		},
		"one line": {"gemini", `{"n":1.50,"mcpServers":{"a":{}«, "skills": {"command": "PROGRAM", "args": ["serve", "--exclude", "gemini"]}»}}`},
		"toml": {"codex", `model = 'm' # mine

[mcp_servers.other]
command = "npx"
# the end
«
[mcp_servers.skills]
command = "PROGRAM"
args = ["serve", "--exclude", "codex"]
omit_tools_from = ["deferred", "code_mode"]
env_vars = NAMES
»`},
	} {
		for _, encoding := range []struct{ bom, newline string }{{"", "\n"}, {"\uFEFF", "\r\n"}} {
			t.Run(name, func(t *testing.T) {
				e := newTestEnv(t, nil)
				e.variables = append(e.variables, "SKILLMCP_SYSTEM_DIR=") // otherwise the entry would forward this variable
				var before, after string
				for i, part := range strings.FieldsFunc(encoding.bom+
					strings.NewReplacer(`"PROGRAM"`, quotePath(programPath), "NAMES", formatCodexVariables(e), "\n", encoding.newline).Replace(c.text),
					func(r rune) bool { return r == '«' || r == '»' }) {
					after += part
					if i%2 == 0 {
						before += part
					}
				}
				path := e.runInstallCommand("install", c.client, "--dry-run").Path
				e.writeFiles("", files{path: before})
				assertEqual(t, e.readFile(e.runInstallCommand("install", c.client).Backup), before)
				assertEqual(t, e.readFile(path), after)
				e.runExpectingSuccess("uninstall", c.client)
				assertEqual(t, e.readFile(path), before)
			})
		}
	}
}

func TestReinstallPreservesUserKeys(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.variables = append(e.variables, "SKILLMCP_SYSTEM_DIR=") // otherwise the entry would forward this variable
	for client, template := range map[string]string{
		"cursor": "{\"mcpServers\": {\"skills\": {\n\"env\": {\"A\": \"1\"}, // mine\n\"args\": ARGS, \"command\": COMMAND}}}",
		"codex": "[mcp_servers.skills]\nargs = ARGS # mine\ncommand  =  COMMAND\nenabled = false\nenv_vars = " +
			formatCodexVariables(e) + "\n[mcp_servers.skills.env]\nA = '1'\n",
	} {
		path := e.runInstallCommand("install", client, "--dry-run").Path
		e.writeFiles("", files{path: strings.NewReplacer("COMMAND", `"C:\\old\\skillmcp.exe"`, "ARGS", "[\n\"serve\"\n]").Replace(template)})
		assertContains(t, e.runExpectingSuccess("install", client), "Updated", "was:    "+text.QuoteCommandArg(`C:\old\skillmcp.exe`)+" serve")
		assertEqual(t, e.readFile(path), strings.NewReplacer("COMMAND", quotePath(programPath), "ARGS", `["serve", "--exclude", "`+client+`"]`).Replace(template))
		e.runExpectingSuccess("uninstall", client)
		assertNotContains(t, e.readFile(path), "skills", "env")
	}
}

func TestInstallDoesNotModifyInvalidConfig(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	for _, c := range []struct{ client, text, expected string }{
		{"cursor", "{\n\"a\": 1\n\"b\": 2}", "mcp.json:3: invalid JSON"},
		{"cursor", "[]", "must be a JSON object"},
		{"cursor", `{"mcpServers": []}`, `"mcpServers" must be a JSON object`},
		{"cursor", "{\"mcpServers\": {},\n\"mcpServers\": {}}", `mcp.json:2: key "mcpServers" appears twice`},
		{"cursor", `{"mcpServers": {"skills": {"command": "skillmcp"}, "skills": {}}}`, `key "skills" appears twice`},
		{"cursor", strings.Repeat("[", 2_000_000), "not plain JSON"},
		{"cursor", "\xff\xfe{\x00}\x00", "UTF-16"},
		{"cursor", "{\"a\": \"\x93\xfa\"}", "not UTF-8"},
		{"cursor", `{"mcpServers": {"skills": {"command": "npx", "args": ["skillmcp"]}}}`, "does not run skillmcp; choose another name with --name"},
		{"cursor", `{"mcpServers": {"skills": {"url": "http://127.0.0.1/mcp"}}}`, "does not run skillmcp"},
		{"codex", "a = 1\na = 2", "config.toml:2: the file is not valid TOML"},
		{"codex", "[mcp_servers.a]\nargs = 'b'", "an array of strings"},
		{"codex", "[mcp_servers.skills]\ncommand = 'not-skillmcp'", "does not run skillmcp"},
	} {
		path := e.home + map[string]string{"cursor": "/.cursor/mcp.json", "codex": "/.codex/config.toml"}[c.client]
		e.writeFiles("", files{path: c.text})
		for _, command := range []string{"install", "uninstall"} {
			out := e.runProgram(command, c.client)
			assertEqual(t, out.code, 1)
			assertContains(t, out.stderr, path, c.expected, "nothing was changed")
			assertEqual(t, e.readFile(path), c.text)
		}
	}
	e.runExpectingSuccess("install", "codex", "--name", "mine")
	assertContains(t, e.readFile(e.home+"/.codex/config.toml"), "'not-skillmcp'", "[mcp_servers.mine]")
	e.writeFiles(e.home, files{".codex/config.toml": "mcp_servers = { a = { command = 'a' } }"})
	assertContains(t, e.runProgram("install", "codex").stderr, "one inline table")
}

func TestInstallPreservesSymlinksAndModes(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	privateMode := selectByOS[os.FileMode](0o600, 0o600, 0o666)
	link, target := e.home+"/.claude.json", e.home+"/dotfiles/claude.json"
	e.createSymlink("dotfiles/claude.json", link)
	assertContains(t, e.runProgram("install", "claude-code").stderr, "dangling")

	e.writeFiles("", files{target: ""})
	requireNoError(t, os.Chmod(target, 0o444))
	assertContains(t, e.runProgram("install", "claude-code").stderr, "read-only")
	requireNoError(t, os.Chmod(target, 0o666))
	assertEqual(t, e.getFileMode(e.runInstallCommand("install", "claude-code").Backup), privateMode)
	assertEqual(t, e.getFileMode(link).Type(), os.ModeSymlink)
	assertEqual(t, e.getFileMode(target), 0o666)
	assertEqual(t, e.readServerEntry(target, "mcpServers").Command, programPath)
	remaining, _ := os.ReadDir(filepath.Dir(target))
	assertEqual(t, len(remaining), 1)
	assertEqual(t, e.getFileMode(e.runInstallCommand("install", "codex").Path), privateMode)

	e.createSymlink(e.home+"/dotfiles", e.project+"/.cursor")
	assertContains(t, e.runProgram("install", "cursor", "--scope", "project").stderr, "resolves outside the project")
}

func TestInstallAppliesEnvironmentAndConfig(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.variables = append(e.variables, "CLAUDE_CONFIG_DIR=~/work", "CODEX_HOME="+e.root+"/codex", "GEMINI_CLI_HOME="+e.root,
		"SKILLMCP_ALLOW_READ=docs")
	assertEqual(t, e.runInstallCommand("install", "claude-code", "--dry-run").Path, e.home+"/work/.claude.json")
	assertEqual(t, e.runInstallCommand("install", "gemini", "--dry-run").Path, e.root+"/.gemini/settings.json")
	assertEqual(t, e.runInstallCommand("uninstall", "codex").Path, e.root+"/codex/config.toml")
	written, _ := os.ReadDir(e.home)
	assertEqual(t, len(written), 0)

	e.writeFiles("", files{e.config: "exclude: [bundled]", e.project + "/.skillmcp.yaml": "exclude: [plugins]"})
	e.runExpectingSuccess("trust")
	installed := e.runInstallCommand("install", "codex")
	assertEqual(t, strings.Join(installed.Line[1:], " "), "serve --allow-read "+e.project+"/docs --exclude bundled --exclude codex")
	assertContains(t, strings.Join(installed.Notes, "\n"), e.project+"/docs does not exist yet")
	assertContains(t, e.runExpectingSuccess("uninstall", "codex", "--scope", "project"), `"skills" is not in`,
		"skillmcp uninstall codex --scope user --name skills")
}

func TestInstallRejectsInvalidArguments(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	for line, expected := range map[string]string{
		"install":                                "specify exactly one client: claude-code, ",
		"uninstall claude":                       `unknown client "claude"; use one of claude-code, `,
		"install codex --scope local":            "user or project",
		"install codex --name a.b":               "--name must be",
		"install claude-desktop --scope project": "has no projects",
	} {
		out := e.runProgram(strings.Fields(line)...)
		assertEqual(t, out.code, 2)
		assertContains(t, out.stderr, expected)
	}
	e.project = e.home
	assertContains(t, e.runProgram("install", "codex", "--scope", "project").stderr, "cannot be a project")
}

func TestInstallSuggestsDownloadsDirectory(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	assertContains(t, e.runExpectingSuccess("install", "claude-desktop"), "again with --allow-read "+e.home+"/Downloads")
	assertNotContains(t, e.runExpectingSuccess("install", "claude-desktop", "--allow-read", "."), e.home+"/Downloads")
	if runtime.GOOS != "linux" { // The prompt needs runOnTerminal.
		return
	}
	for answer, added := range map[string]bool{"\n": true, "y\n": true, "no\n": false} {
		assertContains(t, e.runOnTerminal("install claude-desktop", answer), "/Downloads? [Y/n]")
		assertEqual(t, strings.Contains(e.readFile(e.getAppDataDir()+"/Claude/claude_desktop_config.json"), e.home+"/Downloads"), added)
	}
}

// copyExecutable copies the program at source to target. It prefers a hard link, because starting a new file can fail with ETXTBSY.
func (e *testEnv) copyExecutable(source, target string) {
	requireNoError(e, os.MkdirAll(filepath.Dir(target), 0o755))
	// Windows cannot delete a hard link to a running program.
	if platformtest.IsWindows || os.Link(source, target) != nil {
		requireNoError(e, os.WriteFile(target, []byte(e.readFile(source)), 0o755))
	}
}

func TestInstallRegistersStableExecutablePath(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	for _, dir := range []string{"/go-build123/b001/exe", "/cache/0a/" + strings.Repeat("0a", 32) + "-d"} {
		copyPath := e.root + dir + "/" + filepath.Base(programPath)
		e.copyExecutable(programPath, copyPath)
		e.configureCommand = func(cmd *exec.Cmd) { cmd.Path = copyPath }
		assertContains(t, e.runProgram("install", "codex").stderr, "built by go run", "go install")
	}
	name := "/bin/skills" + filepath.Ext(programPath)
	link := e.root + name
	if !e.createSymlinkIfSupported(programPath, link) {
		return
	}
	e.configureCommand = func(cmd *exec.Cmd) { cmd.Args[0] = ".." + name }
	assertEqual(t, e.runInstallCommand("install", "codex").Line[0], link)
	assertEqual(t, e.runInstallCommand("uninstall", "codex").Action, "removed")
}

func TestUnexpandedProjectVariableIsIgnored(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.variables = append(e.variables, "CLAUDE_PROJECT_DIR=${workspaceFolder}")
	assertContains(t, e.connectBare().callExpectingSuccess("write_file", object{"path": "a.txt", "content": "a"}),
		e.home+"/skillmcp-out/a.txt")
}
