//go:build unix

package script

import (
	"path/filepath"
	"testing"

	"skillmcp/internal/script/scripttest"
)

func TestFindInterpreterResolvesShim(t *testing.T) {
	homeDir := scripttest.CreateTempDir(t)
	expected := scripttest.CreateFile(t, filepath.Join(homeDir, ".pyenv/versions/3.14/bin/python3"), "")
	scripttest.CreateFile(t, filepath.Join(homeDir, ".pyenv/shims/python3"), "#!/bin/sh\necho '"+expected+"'\n")
	actual, err := new(Runner).FindInterpreter(scripttest.NewSettings(homeDir, "/usr/bin"), "/opt/author/bin/python")
	if actual != expected || err != nil {
		t.Errorf("FindInterpreter = %q, %v; expected %q", actual, err, expected)
	}
}
