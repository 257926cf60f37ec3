package config

import (
	"reflect"
	"testing"

	"skillmcp/internal/policy"
)

func TestModeControlsToolsAndQuota(t *testing.T) {
	for _, test := range []struct {
		name, serverContent string
		// expected contains the formatted values of AllowsFileTools, AllowsScripts, GetWorkspaceQuota, Project, Workspace and Skills.
		expected string
	}{
		{"personal", "", "true true 0 [project] [out] [home/own]"},
		{"shared", "version: 1", "false false 268435456 [] [] []"},
		{"shared with files", "files: true\nworkspace-mib: 1", "true false 1048576 [] [out] []"},
		{"shared with scripts", "scripts: true", "true true 268435456 [] [out] []"},
	} {
		t.Run(test.name, func(t *testing.T) {
			env := newTestEnv(t, fileMap{serverFilePath: test.serverContent, userFilePath: "skills: ~/own\ndeny: a"})
			env.isShared = test.serverContent != ""
			s := env.loadSettings(Options{Workspace: env.getPath("out")})
			actual := env.formatValues(s.AllowsFileTools(), s.AllowsScripts(), s.GetWorkspaceQuota(),
				[]string{s.Project}, []string{s.Workspace}, s.Skills)
			assertEqual(t, actual, test.expected)
			assertEqual(t, s.Bare, env.isShared)
			assertEqual(t, evaluateName(s, "a"), policy.Deny)
			for field, value := range reflect.ValueOf(s.Mode).Fields() {
				if value.Bool() != env.isShared {
					t.Errorf("Mode.%s is %t", field.Name, value.Bool())
				}
			}
		})
	}
}

func TestSharedModeDisablesToolsWithoutServerSettings(t *testing.T) {
	s := &Settings{StartupConfig: &StartupConfig{Mode: newSharedMode()}}
	assertEqual(t, s.AllowsFileTools(), false)
	assertEqual(t, s.AllowsScripts(), false)
}

func TestSharedModeRejectsInvalidSettings(t *testing.T) {
	for _, test := range []struct {
		serverContent string
		flags         Options
		expected      string
	}{
		{"# comment", Options{}, ":1: the file is missing or empty"},
		{"scripts: true", Options{Workspace: "out", Sandbox: new(false)}, "only in the sandbox"},
		{"files: true", Options{}, "need --workspace"},
		{"files: true", Options{Workspace: "out", AllowRead: []string{"."}}, "overlaps the workspace"},
		{"version: 1", Options{AllowRead: []string{"../server"}}, "callers could read it"},
		{"rate: 0", Options{}, ":1: rate must be at least 1"},
		{"tokens:\n- name: a\n  env: UNSET", Options{}, ":3: tokens has an invalid setting: env must contain a token"},
		{"rules:\n- deny: a\n- deny: Bash(ls)", Options{}, ":3: rules must contain only skill names; move"},
	} {
		env := newTestEnv(t, fileMap{serverFilePath: test.serverContent})
		env.isShared = true
		env.assertLoadError(test.flags, test.expected)
	}
}
