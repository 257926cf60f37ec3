//go:build dist

package e2e

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// findPackage returns the path of the "make dist" artifact whose file name ends in extension.
func findPackage(tb testing.TB, extension string) string {
	found, _ := filepath.Glob(getRepositoryPath(tb, "dist/skillmcp-*"+extension))
	if len(found) != 1 {
		tb.Fatalf("found %d packages with extension %s, expected 1; run make dist", len(found), extension)
	}
	return found[0]
}

// assertSlideWorkflow tests the steps of the slide-converter skill: it renders a PDF in the directory readable,
// and writes an HTML file to workspace.
func (c *client) assertSlideWorkflow(readable, workspace string) {
	c.Helper()
	c.writeFiles(readable, files{"発表 資料.pdf": buildSamplePDF(2, 720, 405)})
	assertContains(c, c.getSkillIndex(), "- slide-converter: ")
	assertContains(c, c.loadSkill("slide-converter"), "assets/template.html")
	assertContains(c, c.callExpectingSuccess("read_skill_file", object{"skill": "slide-converter", "path": "assets/template.html"}),
		"<html")
	assertContains(c, c.callTool("pdf_to_images", object{"pdf_path": readable + "/発表 資料.pdf"}).Content[0].Text, "Rendered 2 of 2 pages")
	assertImageShowsPage(c, []byte(c.readFile(workspace+"/発表 資料/page-002.jpg")), 2)
	c.callExpectingSuccess("write_file", object{"path": "deck.html", "content": "<h1>発表</h1>"})
	assertEqual(c, c.readFile(workspace+"/deck.html"), "<h1>発表</h1>")
}

// assertInstalledProgramWorks runs the install command of the executable at the path installed, and tests the resulting server entry.
func (e *testEnv) assertInstalledProgramWorks(installed string) {
	e.configureCommand = func(cmd *exec.Cmd) { cmd.Path, cmd.Args[0] = installed, installed }
	entry := e.readServerEntry(e.runInstallCommand("install", "claude-code").Path, "mcpServers")
	assertEqual(e, entry.Command, installed)
	e.startServerEntry(entry, e.project).assertSlideWorkflow(e.project, e.workspace)
}

func TestDistArchiveInstallsAndRuns(t *testing.T) {
	e := newTestEnv(t, nil)
	archive := findPackage(t, ".tar.gz")
	e.requireSuccess(exec.Command("tar", "-xzf", archive, "-C", e.home))
	dir := filepath.Join(e.home, strings.TrimSuffix(filepath.Base(archive), ".tar.gz"))
	assertContains(t, e.readFile(dir+"/LICENSE"), "AFFERO")
	assertContains(t, e.readFile(dir+"/docs/clients.md"), "skillmcp install")
	e.assertInstalledProgramWorks(dir + "/skillmcp")
	assertContains(t, filepath.Base(archive), "skillmcp-"+strings.Fields(e.runExpectingSuccess("--version"))[2]+"-")
}

func TestDistCloneInstallsAndRuns(t *testing.T) {
	e := newTestEnv(t, nil)
	clone := e.root + "/clone"
	e.runGit(e.root, "clone", "--depth", "1", "file://"+getRepositoryPath(t, "."), clone)
	install := exec.Command("go", "install", "./cmd/skillmcp")
	install.Dir = clone
	install.Env = append(os.Environ(), "GOBIN="+e.home+"/go/bin")
	e.requireSuccess(install)
	requireNoError(t, os.RemoveAll(clone))
	e.assertInstalledProgramWorks(e.home + "/go/bin/skillmcp")
}

// bundleSettings contains the user's configuration of the MCPB bundle. A nil field represents an unset option.
type bundleSettings struct {
	Skills    []string `json:"skills,omitzero"`
	Readable  []string `json:"readable,omitzero"`
	Workspace *string  `json:"workspace,omitzero"`
	NoSandbox bool     `json:"no_sandbox,omitzero"`
	Commands  bool     `json:"commands,omitzero"`
}

// startBundle extracts the MCPB bundle, and starts the command that the official MCPB library derives from the manifest and chosen.
func (e *testEnv) startBundle(chosen bundleSettings) *client {
	bundle, err := zip.OpenReader(findPackage(e, ".mcpb"))
	requireNoError(e, err)
	dir := e.home + "/Claude Extensions/skillmcp"
	requireNoError(e, cmp.Or(os.CopyFS(dir, bundle), bundle.Close()))
	requireNoError(e, os.Chmod(dir+"/"+filepath.Base(programPath), 0o600)) // Claude Desktop can drop the execute bit.
	settings, err := json.Marshal(chosen)
	requireNoError(e, err)
	node := exec.Command("node", "--input-type=module", "-e", `
		import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
		const [manifest, chosen, extensionPath, HOME] = process.argv.slice(1);
		console.log(JSON.stringify(await getMcpConfigForManifest({
			manifest: JSON.parse(manifest), userConfig: JSON.parse(chosen), extensionPath, systemDirs: { HOME }, pathSeparator: "/",
		})));`, e.readFile(dir+"/manifest.json"), string(settings), dir, e.home)
	node.Dir = getRepositoryPath(e, ".tools/mcpb")
	return e.startServerEntry(parseJSON[serverEntry](e, []byte(e.requireSuccess(node))), dir)
}

func TestDistBundleAppliesUserSettings(t *testing.T) {
	t.Run("default settings", func(t *testing.T) {
		e := newTestEnv(t, nil)
		e.startBundle(bundleSettings{}).assertSlideWorkflow(e.home+"/Downloads", e.home+"/skillmcp-out")
	})
	t.Run("empty settings", func(t *testing.T) {
		e := newTestEnv(t, nil)
		e.writeFiles(e.home, files{"Downloads/a.txt": "a"})
		c := e.startBundle(bundleSettings{Skills: []string{}, Readable: []string{""}, Workspace: new("")})
		c.assertSlideWorkflow(e.home+"/skillmcp-out", e.home+"/skillmcp-out")
		assertContains(t, c.callExpectingError("read_file", object{"path": "~/Downloads/a.txt"}), "outside the readable directories",
			`use "Readable directories" under Settings`)
	})
	t.Run("custom settings", func(t *testing.T) {
		e := newTestEnv(t, oneSkill)
		e.writeFiles(e.root, files{"more skills/y/SKILL.md": formatSkill("y", "Y")})
		c := e.startBundle(bundleSettings{
			Skills: []string{e.skills, e.root + "/more skills"}, Readable: []string{e.project, e.root + "/入力"}, Workspace: new(e.root + "/out"),
		})
		assertContains(t, c.getSkillIndex(), "- x: ", "- y: ")
		c.assertSlideWorkflow(e.root+"/入力", e.root+"/out")
	})
}

func TestDistBundleSwitchesDisableSandbox(t *testing.T) {
	readOutsideFile := func(chosen bundleSettings) (scriptResult, commandResult string) {
		e := newTestEnv(t, files{"x/SKILL.md": "X", "x/read.sh": `cat "$1"`})
		e.writeFiles(e.root, files{"outside.txt": "CANARY"})
		chosen.Skills = []string{e.skills}
		c := e.startBundle(chosen)
		path := filepath.ToSlash(e.root + "/outside.txt")
		return c.getToolText("run_skill_script", object{"skill": "x", "script": "read.sh", "args": []string{path}}), c.runCommand("cat '" + path + "'")
	}
	scriptResult, commandResult := readOutsideFile(bundleSettings{Commands: true})
	assertNotContains(t, scriptResult+commandResult, "CANARY")
	scriptResult, commandResult = readOutsideFile(bundleSettings{NoSandbox: true})
	assertContains(t, scriptResult, "CANARY")
	assertContains(t, commandResult, `turn on "Also run Claude's own commands without a sandbox"`)
	_, commandResult = readOutsideFile(bundleSettings{NoSandbox: true, Commands: true})
	assertContains(t, commandResult, "CANARY")
}
