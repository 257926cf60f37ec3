//go:build unix

package programs

import (
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/script/scripttest"
)

func TestFindProgramFollowsSearchOrder(t *testing.T) {
	// No host has a program with this name installed. In the table, ~ is a placeholder for homeDir.
	const program = "mock-program"
	nvmPrograms := []string{".nvm/versions/node/v9.0.0/bin", ".nvm/versions/node/v22.9.0/bin", ".nvm/versions/node/v22.10.0/bin"}
	for _, test := range []struct {
		name, pathVariable, nvmDefault string
		programDirs                    []string
		expectedDir                    string
	}{
		{"PATH order", "~/b:~/a", "", []string{"a", "b"}, "b"},
		{"PATH before installer directory", "~/a", "", []string{"a", ".local/bin"}, "a"},
		{"installer directory with minimal PATH", "/usr/bin", "", []string{"a", ".local/bin"}, ".local/bin"},
		{"workspace is excluded", "~/workspace/bin:~/a", "", []string{"workspace/bin", "a"}, "a"},
		{"relative directory is excluded", "a", "", []string{"a"}, ""},
		{"highest nvm version", "", "", nvmPrograms, nvmPrograms[2]},
		{"nvm default alias", "", "9", nvmPrograms, nvmPrograms[0]},
		{"shim of unknown interpreter is skipped", "~/.asdf/shims:~/a", "", []string{".asdf/shims", "a"}, "a"},
	} {
		t.Run(test.name, func(t *testing.T) {
			homeDir := scripttest.CreateTempDir(t)
			t.Chdir(homeDir)
			for _, dir := range test.programDirs {
				scripttest.CreateFile(t, filepath.Join(homeDir, dir, program), "")
			}
			if test.nvmDefault != "" {
				scripttest.CreateFile(t, filepath.Join(homeDir, ".nvm/alias/default"), test.nvmDefault+"\n")
			}
			expected := ""
			if test.expectedDir != "" {
				expected = filepath.Join(homeDir, test.expectedDir, program)
			}
			settings := scripttest.NewSettings(homeDir, strings.ReplaceAll(test.pathVariable, "~", homeDir))
			if actual := new(Cache).NewFinder(settings).FindProgram(program); actual != expected {
				t.Errorf("findProgram = %q, expected %q", actual, expected)
			}
		})
	}
}
