package fetch

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/store/unpack"
)

func TestGitIndexRestoresCommittedForm(t *testing.T) {
	dir := t.TempDir()
	env := &environ.Env{Variables: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}}
	if _, err := env.LookPath("git"); err != nil {
		platformtest.SkipOnWine(t, "git, because no Windows build of it is installed")
		t.Skip("git is not installed")
	}
	runGit := func(commandLine string) {
		if output, err := buildGitCommand(t.Context(), env, dir, strings.Fields(commandLine)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", commandLine, err, output)
		}
	}
	for name, content := range map[string]string{
		".gitattributes": "*.bat text eol=crlf\n*.csv -text\n", "a.sh": "a\r\n", "a.bat": "a\r\n", "a.csv": "a\r\n", "new.md": "a\r\n", "link": "a.sh",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	runGit("init --template=")
	runGit("config core.autocrlf true")
	runGit("add --chmod=+x a.sh")
	runGit("add a.bat a.csv")
	runGit(fmt.Sprintf("update-index --add --cacheinfo 120000,%x,link", sha1.Sum([]byte("blob 4\x00a.sh"))))
	index := newGitIndex(t.Context(), env, dir)
	index.loadPath(".")
	for name, expected := range map[string]conversion{
		"a.sh": {kind: unpack.Executable, lineEnding: "\n"}, "new.md": {lineEnding: "\n"}, "link": {kind: unpack.Symlink}, "a.bat": {}, "a.csv": {},
	} {
		if actual := index.conversions[name]; actual != expected {
			t.Errorf("%s: got %+v, expected %+v", name, actual, expected)
		}
	}
}
