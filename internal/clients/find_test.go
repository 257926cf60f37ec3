package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
)

func TestFindEntriesReadsAllScopes(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	env := &environ.Env{
		Variables: []string{"CLAUDE_CONFIG_DIR=" + root, "CODEX_HOME=" + root},
		HomeDir:   root, ConfigDir: root,
	}
	b := &config.StartupConfig{Env: env, Home: root, Project: filepath.Join(root, "repo/app")}
	for name, content := range map[string]string{
		"repo/.git/HEAD": "",
		".claude.json": `{"mcpServers": {"a": {"command": "npx"}, "b": {"command": "/bin/skillmcp", "args": ["serve"]}},
			"projects": {"` + filepath.ToSlash(root) + `/repo": {"mcpServers": {"c": {"command": "skillmcp"}}}}}`,
		"repo/app/.mcp.json": "{} // none",
		"config.toml":        "a = 1\n[",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	var actual []string
	for _, f := range FindEntries(b) {
		hasLineError := strings.HasPrefix(fmt.Sprint(f.Err), f.Path+":2: ")
		actual = append(actual, fmt.Sprintln(f.Client.Name, f.Scope, filepath.Base(f.Path), f.Entries, f.Warning != "", hasLineError))
	}
	const expected = `claude-code user .claude.json [{b /bin/skillmcp [serve]   map[] []}] false false
claude-code local .claude.json [{c skillmcp []   map[] []}] false false
claude-code project .mcp.json [] true false
codex user config.toml [] false true
`
	if strings.Join(actual, "") != expected {
		t.Errorf("actual\n%sexpected\n%s", strings.Join(actual, ""), expected)
	}
}
