package config

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestEveryVariableIsClassified checks that each environment variable that the source code reads is either
// in a list of variables.go, which clients forward to the server, or in notForwarded.
func TestEveryVariableIsClassified(t *testing.T) {
	notForwarded := strings.Fields("PATH PATHEXT LANG LC_ALL TZ GOGC CLAUDE_EFFORT LOCALAPPDATA ProgramData SystemRoot " +
		"LD_LIBRARY_PATH NODE_PATH PYTHONPATH PLAYWRIGHT_BROWSERS_PATH DEVELOPER_DIR WINEHOMEDIR")
	notForwarded = append(notForwarded, "XDG_CONFIG_DIRS") // registry.ListVariables returns it if it locates a settings file.
	known := slices.Concat(PathVariables, FlagVariables, ContentVariables, notForwarded, []string{""})
	var names []string
	for _, dir := range AgentDirs {
		names = append(names, dir.Variable)
	}
	readPattern := regexp.MustCompile(`(?:Getenv|LookupEnv|UserDir|[Ee]nv\.Get|[Ee]nv\.Lookup)\("(\w+)"`)
	sources := os.DirFS("..")
	err := fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(sources, path)
		for _, match := range readPattern.FindAllStringSubmatch(string(source), -1) {
			names = append(names, match[1])
		}
		return err
	})
	if err != nil || !slices.Contains(names, "SKILLMCP_SYSTEM_DIR") {
		t.Fatalf("scanning the source found %v, %v", names, err)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			t.Errorf("%s is read, but is in no list of variables.go and not in notForwarded", name)
		}
	}
}
