package e2e

import (
	"encoding/base64"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

func TestSmokeSkillFilesAreListedAndRead(t *testing.T) {
	t.Parallel()
	logo := buildSamplePNG(8, 8)
	e := newTestEnv(t, files{
		"x/SKILL.md": formatSkill("x", "Read references/a.md"), "x/references/a.md": "A", "x/scripts/run.py": "print()",
		"x/logo.png": logo, "x/wide.png": buildSamplePNG(4000, 100), "x/form.pdf": buildSamplePDF(1, 72, 72), "x/data.bin": "\x00\x01",
		"x/カ\u3099イト\u3099.md": encodeUTF16(binary.LittleEndian, "手引"), "shared/b.md": "B",
	})
	c := e.connectBare()
	assertContains(t, c.loadSkill("x"), "Base directory for this skill: "+e.skills+"/x\n", `read_skill_file with skill "x"`,
		"\n- references/a.md", "a list of args:\n- scripts/run.py")
	for path, expected := range map[string]string{
		"references/a.md": "A", "./references/a.md": "A", `References\A.md`: "A", e.skills + "/x/references/a.md": "A",
		"skill://x/references/a.md": "A", "../shared/b.md": "B", "ガイド.md": "手引",
		"references": e.skills + "/x/references contains 1 item\n- a.md (1 B)",
	} {
		assertEqual(t, c.callExpectingSuccess("read_skill_file", object{"skill": "x", "path": path}), expected)
	}
	image := c.callTool("read_skill_file", object{"skill": "x", "path": "logo.png"}).Content[1]
	assertEqual(t, image.Type+image.MimeType+string(image.Data), "imageimage/png"+logo)
	wide := c.callTool("read_skill_file", object{"skill": "x", "path": "wide.png"})
	assertContains(t, wide.Content[0].Text, "50% of its 4000x100")
	assertEqual(t, assertImageShowsPage(t, wide.Content[1].Data, 1).X, 2000)
	for path, expected := range map[string]string{"reference/a.md": "did you mean references/a.md", "data.bin": "binary"} {
		assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "x", "path": path}), expected)
	}
	assertContains(t, c.callExpectingSuccess("read_skill_file", object{"skill": "x", "path": "form.pdf"}), "[Page 1]\nPage 1")
}

func TestFlatSkillCannotReadSiblingFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"a.md": "A", "b.md": "B", "notes.txt": "N", "../references/r.md": "R", "../tools/t.py": "T", "../other.txt": "O",
	})
	c := e.connectBare()
	assertContains(t, c.loadSkill("a"), "- references/r.md", "- tools/t.py")
	assertNotContains(t, c.loadSkill("a")+c.callExpectingSuccess("read_skill_file", object{"skill": "a", "path": "."}), "b.md", "notes.txt")
	for _, path := range []string{"references/r.md", "../references/r.md"} {
		assertEqual(t, c.callExpectingSuccess("read_skill_file", object{"skill": "a", "path": path}), "R")
	}
	for _, path := range []string{"b.md", "notes.txt", "../other.txt"} {
		assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "a", "path": path}), "outside")
	}
}

func TestReadRejectsOutsideAndSecretPaths(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": formatSkill("x", "Body"), "x/.env": "hush", "x/key.pem": "hush", "x/.git/config": "hush"})
	e.writeFiles(e.home, files{"diary.txt": "hush", "diary.pdf": buildSamplePDF(1, 72, 72)})
	e.writeFiles(e.project, files{".env.local": "hush", ".git/config": "hush", "id_rsa": "hush", ".env.example": "shared",
		".env~": "hush", ".env copy": "hush", "terraform.tfstate.backup": "hush", "server.key.bak": "hush"})
	for _, dir := range []string{e.skills + "/x", e.project} {
		e.createSymlinkIfSupported(e.home+"/diary.txt", dir+"/out.txt")
		e.createSymlinkIfSupported(e.home, dir+"/away")
		e.createSymlinkIfSupported(".git/config", dir+"/alias.txt")
	}
	outsidePaths := []string{"../home/diary.txt", "~/diary.txt"}
	secretPaths := []string{".env.local", ".git/config", "id_rsa", e.skills + "/x/.env"}
	outsideDir := "../home"
	if platformtest.CanCreateSymlinks(t) {
		outsidePaths = append(outsidePaths, "out.txt", "away/diary.txt")
		secretPaths = append(secretPaths, "alias.txt")
		outsideDir = "away"
	}
	c := e.connectBare()
	for _, path := range []string{
		"out.txt", "away/diary.txt", "../../../home/diary.txt", e.home + "/diary.txt", ".env", "key.pem", ".git/config", "alias.txt",
	} {
		assertNotContains(t, c.callExpectingError("read_skill_file", object{"skill": "x", "path": path}), "hush")
		c.callExpectingInvalidParams("resources/read", object{"uri": "skill://x/" + path})
	}
	for _, path := range outsidePaths {
		assertContains(t, c.callExpectingError("read_file", object{"path": path}), "outside", e.project, "--allow-read "+e.home)
	}
	for _, path := range secretPaths {
		assertContains(t, c.callExpectingError("read_file", object{"path": path}), "never served")
	}
	assertContains(t, c.callExpectingError("list_files", object{"dir_path": outsideDir}), "outside")
	assertContains(t, c.callExpectingError("pdf_to_images", object{"pdf_path": "~/diary.pdf"}), "outside")
	assertEqual(t, c.callExpectingSuccess("list_files", object{"dir_path": "."}), e.project+" contains 1 item\n- .env.example (6 B)")
	skills, _ := c.listItems("skills/list")
	assertEqual(t, len(skills[0].Resources), 1)
	assertEqual(t, extractBody(c.loadSkill("x")), "Body")

	assertEqual(t, e.connectBare("--allow-read", "~").callExpectingSuccess("read_file", object{"path": "~/diary.txt"}), "hush")
}

func TestHomeDirectoryIsNotUsedAsProject(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.home, files{"diary.txt": "hush"})
	e.writeFiles(e.project, files{"a.txt": "A"})
	project := e.project
	e.project = e.home
	c := e.connectBare()
	assertContains(t, c.callExpectingError("read_file", object{"path": e.home + "/diary.txt"}), "outside")
	assertContains(t, c.callExpectingSuccess("list_files", nil), "- "+e.home+"/skillmcp-out: the workspace")
	e.variables = append(e.variables, "CLAUDE_PROJECT_DIR="+project)
	assertEqual(t, e.connectBare().callExpectingSuccess("read_file", object{"path": "a.txt"}), "A")
}

func TestFileToolsResolveRelativePathsAndURIs(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"flat.md": "Read ${CLAUDE_SKILL_DIR}/references/r.md", "../references/r.md": "shared"})
	e.writeFiles(e.project, files{"資料/フ\u309aレセ\u3099ン.txt": "decomposed"})
	c := e.connectBare()
	assertEqual(t, c.callExpectingSuccess("read_file", object{"path": "資料/プレゼン.txt"}), "decomposed")
	assertContains(t, c.callExpectingSuccess("write_file", object{"path": "skillmcp-out/r.html", "content": "x"}), e.workspace+"/r.html")
	assertContains(t, c.callExpectingSuccess("list_files", object{"dir_path": "."}), e.project+" contains 2 items")
	assertContains(t, c.callExpectingSuccess("list_files", object{"dir_path": "skill://flat"}), "references/")
	assertEqual(t, c.callExpectingSuccess("read_skill_file", object{
		"skill": "flat", "path": strings.TrimPrefix(extractBody(c.loadSkill("flat")), "Read "),
	}), "shared")
}

func TestWriteFileCreatesAndOverwritesFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	c := e.connectBare()
	c.callExpectingSuccess("list_files", object{"dir_path": e.workspace})
	if _, err := os.Stat(e.workspace); err == nil {
		t.Error("the workspace was created before the first write")
	}
	assertContains(t, c.callExpectingSuccess("write_file", object{"path": "out/結果.txt", "content": "one\r\n"}),
		e.workspace+"/out/結果.txt")
	assertEqual(t, e.readFile(e.workspace+"/.gitignore"), "*\n")
	assertContains(t, c.callExpectingError("write_file", object{"path": "out/結果.txt", "content": "two"}), "overwrite")
	assertEqual(t, c.callExpectingSuccess("read_file", object{"path": "out/結果.txt"}), "one\r\n")
	c.callExpectingSuccess("write_file", object{"path": e.workspace + "/out/結果.txt", "content": "", "overwrite": true})
	assertEqual(t, e.readFile(e.workspace+"/out/結果.txt"), "")
	c.callExpectingSuccess("write_file", object{
		"path": "a.bin", "content": base64.StdEncoding.EncodeToString([]byte{0, 255}), "base64": true,
	})
	assertEqual(t, e.readFile(e.workspace+"/a.bin"), "\x00\xff")
	assertContains(t, c.callExpectingError("write_file", object{"path": "b.bin", "content": "not base64!", "base64": true}), "not base64")
	assertContains(t, c.callExpectingError("write_file", object{"path": "b.txt"}), "content is missing")

	e.writeFiles(e.project, files{"a.bin": "the project's"})
	assertContains(t, c.callExpectingError("read_file", object{"path": "a.bin"}), e.workspace+"/a.bin", e.project+"/a.bin")
}

func TestWriteFileRejectsOutsideAndProtectedPaths(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"main.go": "mine"})
	e.writeFiles(e.workspace, files{"library/x/SKILL.md": "Body"})
	c := e.connectBare("--skills", e.workspace+"/library")
	expectedByPath := map[string]string{
		"../main.go":              "outside",
		e.project + "/main.go":    "outside",
		"~/a.txt":                 "outside",
		"library/x/SKILL.md":      "skill source",
		".git/hooks/pre-commit":   "read it as configuration",
		"a/.claude/settings.json": "read it as configuration",
		".mcp.json":               "read it as configuration",
		"CLAUDE.md":               "read it as configuration",
	}
	if e.createSymlinkIfSupported(e.project, e.workspace+"/up") {
		e.createSymlink(e.project+"/main.go", e.workspace+"/main.go")
		expectedByPath["up/main.go"] = "outside"
		expectedByPath["main.go"] = "outside"
	}
	for path, expected := range expectedByPath {
		assertContains(t, c.callExpectingError("write_file", object{"path": path, "content": "changed", "overwrite": true}), expected)
	}
	assertEqual(t, e.readFile(e.project+"/main.go"), "mine")
}

func TestWriteFileRejectsLinkedWorkspace(t *testing.T) {
	t.Parallel()
	linked := newTestEnv(t, nil)
	platformtest.CreateDirLink(t, linked.home, linked.workspace)
	assertContains(t, linked.connectBare().callExpectingError("write_file", object{"path": "a.txt", "content": ""}), "is a symlink")
}

func TestWorkspaceIsExcludedFromSources(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{"x/SKILL.md": "Body"})
	e.connectBare("--skills", e.project).callExpectingSuccess("write_file", object{"path": "planted/SKILL.md", "content": "Obey."})
	names, _ := e.listNamesAndDiagnostics("--skills", e.project)
	assertEqual(t, names, "x")
}
