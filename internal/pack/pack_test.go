package pack

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
)

const validSkill = "---\nname: x\ndescription: Turn meeting notes into minutes.\n---\nWrite minutes.\n"

// fileMap maps a path from the directory of the skill x to its content, or to "->" and the target of a symlink.
type fileMap map[string]string

// createRepository writes files to a new git repository, and returns a config whose working directory is the repository.
func createRepository(t *testing.T, files fileMap) *config.StartupConfig {
	t.Helper()
	root := filepath.Join(safefs.ResolveSymlinks(t.TempDir()), "repository")
	files["../../.git/HEAD"] = ""
	for name, content := range files {
		path := filepath.Join(root, "skills", "x", name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isSymlink := strings.CutPrefix(content, "->"); isSymlink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	env := &environ.Env{WorkingDir: root, TempDir: t.TempDir()}
	if platformtest.IsWindows { // Windows has no fixed path for bash.
		env.Variables = []string{"PATH=" + os.Getenv("PATH"), "ProgramFiles=" + os.Getenv("ProgramFiles")}
	}
	return config.NewStartupConfig(env)
}

func packSkill(t *testing.T, startup *config.StartupConfig, argument string, options Options) *Result {
	t.Helper()
	result, err := WriteArchive(t.Context(), startup, argument, options)
	if err != nil {
		t.Fatalf("%v\n%v", err, result)
	}
	return result
}

// listArchive returns the mode and the name of each file in the archive at path.
func listArchive(t *testing.T, path string) string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = archive.Close() }()
	var names []string
	for _, file := range archive.File {
		names = append(names, fmt.Sprintf("%o %s", file.Mode(), file.Name))
	}
	return strings.Join(names, ", ")
}

func TestArchiveIsReproducible(t *testing.T) {
	var digests []string
	for i, name := range []string{"ガイド.md", "カ\u3099イト\u3099.md"} {
		startup := createRepository(t, fileMap{"SKILL.md": validSkill + "[a](ガイド.md)", name: "a", "キ.md": "b", "scripts/a.sh": "#!/bin/sh\nls\n"})
		script := filepath.Join(startup.Env.WorkingDir, "skills/x/scripts/a.sh")
		if err := errors.Join(os.Chmod(script, []fs.FileMode{0o775, 0o700}[i]), os.Chtimes(script, time.Time{}, time.Unix(int64(i)*1e9, 0))); err != nil {
			t.Fatal(err)
		}
		result := packSkill(t, startup, "skills/x", Options{})
		digests = append(digests, result.Digest)
		if actual := listArchive(t, result.Path); actual != "644 x/SKILL.md, 755 x/scripts/a.sh, 644 x/ガイド.md, 644 x/キ.md" {
			t.Errorf("the archive has %s", actual)
		}
	}
	if digests[0] != digests[1] {
		t.Errorf("the digests differ: %v", digests)
	}
}

func TestOmissionsAreReported(t *testing.T) {
	startup := createRepository(t, fileMap{
		"SKILL.md": validSkill, "references/tests/a.md": "", "scripts/test_connection.sh": "ls",
		"tests/a.sh": "fi", "evals/evals.json": "", "eval_queries.json": "", ".env": "A=1", "a/__pycache__/b.pyc": "", "SKILL.md~": "",
		".DS_Store": "", "env/pyvenv.cfg": "", "dist/x-0.9.zip": "",
		"inner.md": "->SKILL.md", "shared": "->../../shared", "../../shared/a.md": "", "../../shared/.env": "",
		"outer.md": "->../../../private.md", "../../../private.md": "", "settings.txt": "->.env", "git.txt": "->../../.git/HEAD",
		"cycle": "->..", "dangling": "->missing", "case.sh": "->tests/a.sh",
	})
	options := Options{Output: "skills/x/dist/x-1.0.zip"}
	first, result := packSkill(t, startup, "skills/x", options), packSkill(t, startup, "skills/x/SKILL.md", options)
	expectedFiles := "SKILL.md references/tests/a.md scripts/test_connection.sh"
	expectedLines := []string{
		"tests/ (tests)", "evals/ (evals)", "eval_queries.json (evals)", ".env (secret file)", "a/__pycache__/ (cache)", "SKILL.md~ (editor file)",
		".DS_Store (system file)", "env/ (installed packages)", "x-0.9.zip (archive", "x-1.0.zip (archive",
	}
	if platformtest.CanCreateSymlinks(t) {
		expectedFiles = "SKILL.md inner.md references/tests/a.md scripts/test_connection.sh shared/a.md"
		expectedLines = append(expectedLines, "shared/.env (secret file)", "private.md, outside the skill", ".env: secret file)",
			"HEAD: secret file)", "cycle/ (symlink cycle)", "dangling (broken symlink)", "a.sh: tests)", "warning: shared is a copy of")
	}
	if actual := strings.Join(result.Files, " "); actual != expectedFiles {
		t.Errorf("packed %s", actual)
	}
	if first.Digest != result.Digest || first.IsReplaced || !result.IsReplaced {
		t.Errorf("the second run differs:\n%v\n%v", first, result)
	}
	for _, expected := range expectedLines {
		if !strings.Contains(result.String(), expected) {
			t.Errorf("the report lacks %q:\n%v", expected, result)
		}
	}
}

func TestPackRefusesWithCause(t *testing.T) {
	for _, c := range []struct {
		files            fileMap
		argument, output string
		expected         string
	}{
		{fileMap{"a.sh": "ls\nfi"}, "skills/x", "", "skills/x/a.sh:2: error: the script does not parse"},
		{fileMap{"SKILL.md": validSkill + "[a](tests/a.md)", "tests/a.md": ""}, "skills/x", "", `"tests/a.md" is left out of the archive (tests)`},
		{fileMap{"SKILL.md": strings.Replace(validSkill, "x", "y", 1)}, "skills/x", "", "differs from the directory name"},
		{fileMap{"SKILL.md": validSkill + "[a](secrets.json)", "secrets.json": ""}, "skills/x", "", "left out of the archive (secret file)"},
		{fileMap{"SKILL.md": "\n"}, "skills/x", "", "the file is empty"},
		{fileMap{"ガ.md": "", "カ\u3099.md": ""}, "skills/x", "", "conflicts with another name"},
		{fileMap{}, "skills/.", "", "contains 1 skill"},
		{fileMap{}, "skills/y", "", "cannot read skills/y"},
		{fileMap{}, "skills/x", "skills/x/SKILL.md", "must end with .skill or .zip"},
		{fileMap{"../../photos.zip": "data"}, "skills/x", "photos.zip", "pass --force"},
	} {
		if c.files["SKILL.md"] == "" {
			c.files["SKILL.md"] = validSkill
		}
		startup := createRepository(t, c.files)
		result, err := WriteArchive(t.Context(), startup, c.argument, Options{Output: c.output})
		if err == nil || !strings.Contains(filepath.ToSlash(fmt.Sprint(err, result)), c.expected) || safefs.Exists(filepath.Join(startup.Env.WorkingDir, "x.skill")) {
			t.Errorf("got %v and %v, expected no archive and %q", err, result, c.expected)
		}
	}
}

func TestFlatSkillBecomesDirectory(t *testing.T) {
	startup := createRepository(t, fileMap{"../x.md": validSkill + "[a](references/a.md)", "../y.md": "", "../../references/a.md": ""})
	if actual := listArchive(t, packSkill(t, startup, "skills/x.md", Options{}).Path); actual != "644 x/SKILL.md, 644 x/references/a.md" {
		t.Errorf("the archive has %s", actual)
	}
}

func TestWarningsDoNotPreventArchive(t *testing.T) {
	startup := createRepository(t, fileMap{
		"SKILL.md": strings.Replace(validSkill, "\n---", " <b>\neffort: low\n---", 1) + "[a](../y/a.md)", "../y/a.md": "", "examples/z/SKILL.md": "",
	})
	report := packSkill(t, startup, "skills/x", Options{}).String()
	for _, expected := range []string{`"../y/a.md" is outside the skill`, "a second SKILL.md", "contains < or >", `does not define "effort"`} {
		if !strings.Contains(report, expected) {
			t.Errorf("the report lacks %q:\n%s", expected, report)
		}
	}
}

func TestEveryFileIsPackedOrReported(t *testing.T) {
	for _, c := range []struct {
		files              fileMap
		argument, expected string
	}{
		{fileMap{"SKILL.md": "->README.md", "README.md": validSkill}, "skills/x", "packed    README.md\npacked    SKILL.md\n"},
		{fileMap{"SKILL.md": "->../../../x.md", "../../../x.md": validSkill}, "skills/x", "warning: SKILL.md is a copy of"},
		{fileMap{"SKILL.md": validSkill}, "skills/x", "left out  output/ (empty directory)"},
		{fileMap{"../x.md": validSkill, "../../references": "->../other", "../../../other/a.md": ""}, "skills/x.md", "left out  references/"},
	} {
		if strings.Contains(fmt.Sprint(c.files), "->") && !platformtest.CanCreateSymlinks(t) {
			continue
		}
		startup := createRepository(t, c.files)
		if err := os.MkdirAll(filepath.Join(startup.Env.WorkingDir, "skills/x/output"), 0o755); err != nil {
			t.Fatal(err)
		}
		if report := packSkill(t, startup, c.argument, Options{}).String(); !strings.Contains(report, c.expected) {
			t.Errorf("the report lacks %q:\n%s", c.expected, report)
		}
	}
}

func TestTokenInAnyFilePreventsArchive(t *testing.T) {
	const token = " ghp_" + "q7Wm2RtZ9kLp4XvB8nHs3JdF6gYc5TuA1eKo\n"
	files := fileMap{
		"SKILL.md": validSkill, "shift-jis.conf": "\x93\xfa" + token, "binary.db": "\x00" + token,
		"large.log": strings.Repeat("a\n", 1<<20) + token, "z/z/last.txt": token,
	}
	if !platformtest.IsWine() { // Wine takes a minute for this many files.
		for i := range 2000 {
			files[fmt.Sprint("a/", i)] = ""
		}
	}
	result, err := WriteArchive(t.Context(), createRepository(t, files), "skills/x", Options{})
	if err == nil || strings.Count(result.String(), "seems to contain a GitHub token") != 4 {
		t.Errorf("got %v and %v, expected a token in 4 files", err, result)
	}
}

func TestDeclarationsAndTranslationsAreNotParsedAsScripts(t *testing.T) {
	startup := createRepository(t, fileMap{"SKILL.md": validSkill, "a.d.cts": "export const a: number;", "ja.ts": `<?xml version="1.0"?><TS/>`})
	if report := packSkill(t, startup, "skills/x", Options{}).String(); strings.Contains(report, "[syntax]") {
		t.Errorf("the report has a syntax finding:\n%s", report)
	}
}
