package config

import (
	"strings"
	"testing"

	"skillmcp/internal/policy"
)

func TestLoadSettingsAppliesPrecedence(t *testing.T) {
	const userContent = "list-limit: 20\nworkspace: ~/user-out\nskills: ~/user\nallow-read: ~/data"
	const projectContent = "list-limit: 30\nworkspace: out\nskills: own\nallow-read: docs\nsandbox: false"
	for _, test := range []struct {
		name      string
		files     fileMap
		flags     Options
		isTrusted bool
		// expected contains ListLimit, Workspace, Skills, ProjectSkills, AllowRead, Sandbox and the number of ignored keys.
		expected string
	}{
		{name: "defaults", expected: "5000 project/skillmcp-out [] [] [] true 0"},
		{
			name:     "user overrides defaults",
			files:    fileMap{userFilePath: userContent + "\nsandbox: false"},
			expected: "20 home/user-out [home/user] [] [home/data] false 0",
		},
		{
			name:     "untrusted project cannot relax",
			files:    fileMap{userFilePath: userContent, projectFilePath: projectContent},
			expected: "20 home/user-out [home/user] [] [home/data] true 5",
		},
		{
			name:     "untrusted project can restrict",
			files:    fileMap{projectFilePath: "list-limit: 10"},
			expected: "10 project/skillmcp-out [] [] [] true 0",
		},
		{
			name:      "trusted project overrides user except sandbox",
			files:     fileMap{userFilePath: userContent, projectFilePath: projectContent},
			isTrusted: true,
			expected:  "30 project/out [home/user] [project/own] [home/data project/docs] true 1",
		},
		{
			name:  "flags override trusted project",
			files: fileMap{userFilePath: userContent, projectFilePath: projectContent},
			flags: Options{
				Ints: map[string]int{"list-limit": 40}, Workspace: "w", Skills: []string{"s"}, AllowRead: []string{"r"}, Bare: new(true),
			},
			isTrusted: true,
			expected:  "40 project/w [project/s] [] [project/r] true 1",
		},
		{
			name:     "managed file sets defaults",
			files:    fileMap{managedFilePath: "list-limit: 9000\nworkspace: ~/out\nallow-read: ~/data"},
			expected: "9000 home/out [] [] [home/data] true 0",
		},
		{
			name:     "managed file limits flags",
			files:    fileMap{managedFilePath: "list-limit: 15\nworkspace: ~/out"},
			flags:    Options{Ints: map[string]int{"list-limit": 40}, Workspace: "~/out/a"},
			expected: "15 home/out/a [] [] [] true 0",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			env := newTestEnv(t, test.files)
			if test.isTrusted {
				env.trustProject()
			}
			s := env.loadSettings(test.flags)
			actual := env.formatValues(s.ListLimit, s.Workspace, s.Skills, s.ProjectSkills, s.AllowRead, s.Sandbox, len(s.Ignored))
			assertEqual(t, actual, test.expected)
		})
	}
}

func TestManagedFileRejectsRelaxedSettings(t *testing.T) {
	for _, test := range []struct{ managedContent, userContent, expected string }{
		{"sandbox: true", "sandbox: false", ":1: the managed sandbox cannot be disabled"},
		{"\nallow-read: ~/data", "allow-read: ~/database", ":2: the managed allow-read setting does not allow"},
		{"workspace: ~/out", "workspace: ~/other", ":1: the managed workspace setting"},
		{"workspace: ~/out", "grants: {skill: a, source: bundled, write: ~/other}", ":1: the managed workspace setting"},
		{"bare: true", "skills: ~/own", ":1: the managed bare setting"},
	} {
		newTestEnv(t, fileMap{managedFilePath: test.managedContent, userFilePath: test.userContent}).assertLoadError(Options{}, test.expected)
	}
}

func TestTrustedProjectOverridesOnlyUserDefault(t *testing.T) {
	env := newTestEnv(t, fileMap{userFilePath: "allow: [a]\ndeny: [c]", projectFilePath: "allow: [a, b, c]"})
	assertEqual(t, evaluateName(env.loadSettings(Options{}), "b"), policy.Deny)
	env.trustProject()
	s := env.loadSettings(Options{})
	assertEqual(t, evaluateName(s, "b"), policy.Allow)
	assertEqual(t, evaluateName(s, "c"), policy.Deny)
}

func TestConfigFileWithYMLExtensionIsRejected(t *testing.T) {
	newTestEnv(t, fileMap{"project/.skillmcp.yml": "deny: [a]"}).assertLoadError(Options{}, ".skillmcp.yml:1: the file name must end in .yaml")
}

func TestResolveNamesInvalidFlag(t *testing.T) {
	env := newTestEnv(t, nil)
	for expected, flags := range map[string]Options{
		"--skills needs a path":                  {Skills: []string{""}},
		"--exclude must be a path":               {Exclude: []string{"vim"}},
		"--workspace home would let tools write": {Workspace: "~"},
		"--project project/a is not a directory": {Project: "a"},
		"--tool-limit must be at most 1000":      {Ints: map[string]int{"tool-limit": 1001}},
		"--script-memory must be at least 64":    {Ints: map[string]int{"script-memory": 63}},
	} {
		_, err := Resolve(&env.Env, flags)
		if !strings.HasPrefix(env.formatValues(err), expected) {
			t.Errorf("got the error %v, expected %s", err, expected)
		}
	}
}
