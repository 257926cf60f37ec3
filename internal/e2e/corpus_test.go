package e2e

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// extractCorpus extracts the corpus of public skills, and returns the path of its subdirectory dir.
func (e *testEnv) extractCorpus(dir string) string {
	e.Helper()
	archivePath := requireTestData(e, "corpus.tar.xz")
	e.requireSuccess(exec.Command("tar", "-xJf", archivePath, "-C", e.root))
	return filepath.Join(e.root, "corpus", dir)
}

// loadWholeSkill returns all pages of the skill name, or its prompt if the model cannot invoke it.
func (c *client) loadWholeSkill(name, argumentText string) string {
	arguments := object{"name": name, "arguments": argumentText}
	result := c.callTool("load_skill", arguments)
	loaded := result.Content[0].Text
	if result.IsError && strings.Contains(loaded, "disable-model-invocation") {
		return c.getPrompt(name, object{"arguments": argumentText})
	}
	if pageFooterPattern.MatchString(loaded) {
		parts, _ := c.readAllPages("load_skill", arguments)
		return strings.Join(parts, "")
	}
	return loaded
}

func TestCorpusSkillsAndCommandsLoad(t *testing.T) {
	t.Parallel()
	e := newTestEnvOutsideTmp(t, nil).disableRaceDetector() // In /tmp, each injected command would need a mount for each plugin.
	e.skills = e.extractCorpus("repos")
	isAccountedFor := map[string]bool{}
	longest := 0
	c := e.connectBare()
	for _, skill := range e.listBareSkills() {
		isAccountedFor[skill.Path] = true
		loaded := c.loadWholeSkill(skill.Name, "one-word another-word")
		if skill.Description == "" || !strings.Contains(loaded, "one-word") || !strings.Contains(loaded, "another-word") {
			t.Errorf("%s has the description %q and loads as %.200q", skill.Path, skill.Description, loaded)
		}
		longest = max(longest, len(loaded))
	}
	omittedCounts := map[string]int{}
	for _, d := range parseJSON[[]struct{ Kind, Path string }](t,
		[]byte(e.runExpectingSuccess(e.buildBareArgs("list", "--problems", "--json")...))) {
		isOmitted := slices.Contains([]string{"backup", "fixture", "dependency", "document"}, d.Kind)
		if isOmitted {
			omittedCounts[d.Kind]++
		}
		isAccountedFor[d.Path] = isAccountedFor[d.Path] || d.Kind == "duplicate" || isOmitted
	}
	assertEqual(t, fmt.Sprint(omittedCounts), "map[backup:5 document:280 fixture:23]")
	skillCount := 0
	requireNoError(t, filepath.WalkDir(e.skills, func(path string, entry fs.DirEntry, err error) error {
		isCommand := strings.Contains(path, "/commands/") && strings.HasSuffix(path, ".md") && entry.Name() != "README.md"
		if err == nil && (isCommand || strings.EqualFold(entry.Name(), "SKILL.md")) {
			skillCount++
			if !isAccountedFor[path] {
				t.Errorf("%s is not served", path)
			}
		}
		return err
	}))
	if skillCount < 4900 || longest < 290_000 {
		t.Errorf("the corpus has %d skills and commands, the longest of %d bytes; expected at least 4900 and 290000", skillCount, longest)
	}
}

func TestCorpusPDFsRender(t *testing.T) {
	t.Parallel()
	dir := requireTestData(t, "pdf")
	c := newTestEnv(t, nil).disableRaceDetector().connectBare("--allow-read", dir)
	paths, _ := filepath.Glob(dir + "/*.pdf")
	assertEqual(t, len(paths) > 10, true)
	for _, path := range paths {
		arguments := object{"pdf_path": path, "pages": "1"}
		if filepath.Base(path) == "password.pdf" {
			assertContains(t, c.callExpectingError("pdf_to_images", arguments), "password")
			arguments["password"] = "openpassword"
		}
		result := c.callTool("pdf_to_images", arguments)
		assertContains(t, result.Content[0].Text, "Rendered 1 of ")
		assertEqual(t, len(result.Content), 2)
	}
}
