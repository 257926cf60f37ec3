package e2e

import (
	"path/filepath"
	"runtime"
	"testing"

	"skillmcp/internal/platformtest"
)

func formatFileURL(path string) string { return platformtest.FormatFileURL(path) }

func TestToolsResolvePathVariants(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, echoTools)
	const storedName, inputName = "Guest’s フォルタ\u3099/Capture 9.05\u202fAM.txt", "Guest's フォルダ/Capture 9.05 AM.txt"
	e.writeFiles(e.project, files{storedName: "needle"})
	e.writeFiles(e.skills+"/x", files{storedName: "needle", "it’s.sh": "echo ran"})
	c := e.connectBare()
	listVariants := func(dir string) []string {
		return []string{
			inputName, dir + "/" + inputName, `"` + storedName + `"`, "'" + dir + "/" + inputName + "'",
			formatFileURL(dir + "/" + storedName), formatFileURL(dir + "/" + inputName), "file://" + dir + "/" + storedName,
		}
	}
	for _, path := range listVariants(e.project) {
		assertEqual(t, c.callExpectingSuccess("read_file", object{"path": path}), "needle")
		assertContains(t, c.callExpectingSuccess("search_documents", object{"query": "needle", "dir_path": path}), e.project+"/"+storedName+":1")
		assertContains(t, c.callExpectingSuccess("echo", object{"rows": []object{{"source": path}}}), e.project+"/"+storedName)
	}
	for _, path := range listVariants(e.skills + "/x") {
		assertEqual(t, c.callExpectingSuccess("read_skill_file", object{"skill": "x", "path": path}), "needle")
		assertContains(t, filepath.ToSlash(c.callExpectingSuccess("search_documents", object{"query": "needle", "skill": "x", "dir_path": path})),
			storedName+":1")
	}
	e.writeFiles(e.project, files{"Guest’s.pdf": buildSamplePDF(1, 72, 72)})
	assertContains(t, c.callExpectingSuccess("pdf_to_images", object{
		"pdf_path": formatFileURL(e.project + "/Guest's.pdf"), "output_dir": `"pages"`,
	}), e.workspace+"/pages/page-001.jpg")
	assertContains(t, c.callExpectingSuccess("list_files", object{"dir_path": `"Guest's フォルダ"`}), "contains 1 item")
	assertContains(t, c.callExpectingSuccess("run_skill_script", object{
		"skill": "x", "script": "it's.sh", "cwd": formatFileURL(e.project),
	}), "ran")
	assertEqual(t, c.callExpectingSuccess("read_file", object{"path": `"skill://x/echo.sh"`}), "cat")
}

func TestPathLookupPrefersExactMatchAndRejectsAmbiguity(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{
		"it's":      "straight",
		"it’s":      "curly",
		"q":         "plain",
		"a%20b":     "percent",
		"a b":       "space",
		"1\u202fAM": "",
		"1\u00a0AM": "",
	})
	c := e.connectBare()
	for path, expected := range map[string]string{
		"it's":                            "straight",
		"it’s":                            "curly",
		"'q'":                             "plain",
		"a%20b":                           "percent",
		formatFileURL(e.project + "/a b"): "space",
	} {
		assertEqual(t, c.callExpectingSuccess("read_file", object{"path": path}), expected)
	}
	expected := "plain"
	if !platformtest.IsWindows { // A name on Windows cannot contain a quote.
		expected = "quoted"
		e.writeFiles(e.project, files{`"q"`: expected})
	}
	assertEqual(t, c.callExpectingSuccess("read_file", object{"path": `"q"`}), expected)
	assertContains(t, c.callExpectingError("read_file", object{"path": "1 AM"}), "could be", e.project+"/1\u202fAM",
		e.project+"/1\u00a0AM", `\u202f`)
}

func TestRelativePathResolvesInAllowedDirectories(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.root, files{
		"Ann’s/one.txt":   "one",
		"Ann’s/both.txt":  "",
		"Ann’s/own.txt":   "allowed",
		"b/both.txt":      "",
		"b/it’s.txt":      "curly",
		"outside.txt":     "",
		"project/own.txt": "project",
	})
	c := e.connectBare("--allow-read", e.root+"/Ann’s", "--allow-read", e.root+"/b")
	for path, expected := range map[string]string{
		"one.txt": "one", "it's.txt": "curly", "own.txt": "project", "Ann's/one.txt": "one", e.root + "/Ann's/one.txt": "one",
	} {
		assertEqual(t, c.callExpectingSuccess("read_file", object{"path": path}), expected)
	}
	assertContains(t, c.callExpectingError("read_file", object{"path": "both.txt"}), e.root+"/Ann’s/both.txt", e.root+"/b/both.txt")
	for _, path := range []string{
		"outside.txt", "b/../outside.txt", formatFileURL(e.root + "/outside.txt"), e.root + "/b/%2e%2e/outside.txt",
	} {
		c.callExpectingError("read_file", object{"path": path})
	}
}

func TestPathVariantsDoNotRevealHiddenFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.writeFiles(e.project, files{
		".claude/settings.json": `{"permissions": {"deny": ["Read(./Ann’s pay.txt)", "Read(./Bob’s/**)", "Read(./it’s.txt)"]}}`,
		"Ann’s pay.txt":         "CANARY",
		"Bob’s/a.txt":           "CANARY",
		"it’s.txt":              "CANARY",
		"it‘s.txt":              "public",
		".env":                  "CANARY",
		"か\u3099.pem":           "CANARY",
		"Ann’s.pem":             "CANARY",
	})
	e.writeFiles(e.root, files{"allowed/Cy’s.pem": "CANARY", "allowed/id_rsa": "CANARY"})
	c := e.connectBare("--allow-read", e.root+"/allowed")
	for _, path := range []string{
		"Ann's pay.txt", "Bob's/a.txt", `".env"`, "%2eenv", formatFileURL(e.project + "/.env"), "．env", "Ann's.pem", "Cy's.pem", "id_rsa",
		"が.pem",
	} {
		assertNotContains(t, c.callExpectingError("read_file", object{"path": path}), "CANARY", "’", "\u3099", "allowed/")
	}
	assertEqual(t, c.callExpectingSuccess("read_file", object{"path": "it's.txt"}), "public")
}

func TestWriteFileDoesNotOverwritePathVariant(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, echoTools)
	e.writeFiles(e.workspace, files{"it’s.txt": "old", "Ann’s/a.txt": "old"})
	c := e.connectBare()
	for path, expected := range map[string]string{
		"it's.txt":                              "it's.txt",
		`"quoted.txt"`:                          "quoted.txt",
		formatFileURL(e.workspace + "/a b.txt"): "a b.txt",
		"Ann's/new/b.txt":                       "Ann’s/new/b.txt",
	} {
		c.callExpectingSuccess("write_file", object{"path": path, "content": "new", "overwrite": true})
		assertEqual(t, e.readFile(e.workspace+"/"+expected), "new")
	}
	assertContains(t, c.callExpectingError("write_file", object{"path": "Ann's/a.txt", "content": "new", "overwrite": true}),
		e.workspace+"/Ann’s/a.txt")
	assertEqual(t, e.readFile(e.workspace+"/it’s.txt")+e.readFile(e.workspace+"/Ann’s/a.txt"), "oldold")
	assertContains(t, c.callExpectingError("write_file", object{"path": formatFileURL(e.project + "/a.txt"), "content": ""}),
		"outside the workspace")
	assertContains(t, c.callExpectingError("write_file", object{"path": `"CLAUDE.md"`, "content": ""}), "is read-only")
	assertContains(t, c.callExpectingSuccess("echo", object{"file": e.workspace + "/Ann's/a.txt"}), e.workspace+"/Ann's/a.txt")
	if runtime.GOOS == "linux" { // Other systems open a file by any letter case.
		assertContains(t, c.callExpectingError("echo", object{"file": "It’s.TXT"}), "is not in the workspace")
	}
}
