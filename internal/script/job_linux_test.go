package script

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/script/scripttest"
	"skillmcp/internal/skill"
)

func TestJobRunsNormalizedScriptWithPrivateHome(t *testing.T) {
	homeDir := scripttest.CreateTempDir(t)
	settings := scripttest.NewSettings(homeDir, "/usr/bin")
	privateHome := scripttest.CreateTempDir(t)
	runner := &Runner{Sandbox: &sandbox.Runner{}}
	finder := runner.Programs.NewFinder(settings)
	skillDir := filepath.Join(homeDir, "skill")
	scripttest.CreateFile(t, filepath.Join(skillDir, "a.sh"), "echo saved >~/file && cat ~/file\r\ntouch file 2>/dev/null || echo denied\r\n")
	var output strings.Builder
	var trackedDir string
	job := &Job{
		Finder: finder, Index: finder.GetIndex(), HomeDir: privateHome, PrivateDirs: []string{privateHome}, ServerDir: scripttest.CreateTempDir(t),
		Runner: runner, Settings: settings, ScriptPath: "a.sh", Variables: map[string]string{},
		Skill: &skill.Skill{FS: &safefs.Scope{Roots: []string{skillDir}}, Dir: skillDir},
		Dir:   skillDir, ReadPaths: []string{skillDir}, Stdout: &output, Stderr: &output, Timeout: time.Minute, MaxMemory: 1 << 30,
		TrackDir: func(dir string) func() {
			trackedDir = dir
			return func() {}
		},
	}
	exit, err := job.Run(t.Context())
	if err != nil || exit != (sandbox.Exit{}) || output.String() != "saved\ndenied\n" {
		t.Errorf("exit = %+v, error = %v, output = %q", exit, err, output.String())
	}
	runner.WaitForCleanup()
	if trackedDir != job.RunDir || safefs.Exists(trackedDir) || !safefs.Exists(filepath.Join(privateHome, "file")) {
		t.Errorf("expected the tracked directory %q to be removed, and the file in %q to remain", trackedDir, privateHome)
	}
}
