package seatbelt

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var updateGolden = flag.Bool("update", false, "rewrite the golden files in testdata")

// formatArgs checks the structure of args, and returns the profile with each parameter replaced by its value.
func formatArgs(t *testing.T, args []string) string {
	t.Helper()
	profile := args[2]
	if args[0] != ProgramPath || args[1] != "-p" || args[len(args)-1] != "--" {
		t.Errorf("unexpected arguments: %q", args)
	}
	if strings.Count(profile, "(") != strings.Count(profile, ")") || strings.Contains(profile, "/Users") {
		t.Errorf("the profile has unbalanced parentheses or contains a path:\n%s", profile)
	}
	for i := 3; args[i] == "-D"; i += 2 {
		name, value, _ := strings.Cut(args[i+1], "=")
		profile = strings.ReplaceAll(profile, `(param "`+name+`")`, "<"+value+">")
	}
	return profile
}

func TestProfileMatchesGoldenFile(t *testing.T) {
	const (
		project = "/Users/a/project"
		home    = "/Users/a/state/home"
	)
	for name, profile := range map[string]Profile{
		"base": {},
		"script": {
			ReadPaths:   []string{project, project + "/.git/refs", `/Users/a/") (allow default) ("日本`},
			WritePaths:  []string{home, project + "/out"},
			HiddenPaths: []string{project + "/.env", project + "/.git", project + "/.git/refs/id_rsa"}, SocketDirs: []string{home},
		},
		"command": {
			ReadPaths: []string{"/Users/a", project + "/.git/refs"}, WritePaths: []string{home, project},
			HiddenPaths:   []string{"/Users/a/state", project + "/.git"},
			ReadOnlyPaths: []string{project + "/.git", project + "/docs/CLAUDE.md"}, PinnedPaths: []string{project + "/docs"},
			SocketDirs: []string{home},
		},
		"hidden-root": {ReadPaths: []string{project}, HiddenPaths: []string{project}},
		"network":     {Network: true},
		"proxy":       {ProxyPort: 50000},
		"install":     {WritePaths: []string{home}, SocketDirs: []string{home}, ProxyPort: 50000, AllowsTrustService: true},
	} {
		t.Run(name, func(t *testing.T) {
			actual := formatArgs(t, profile.BuildArgs())
			if name != "base" {
				actual = strings.Replace(actual, baseRules, "; base.golden\n", 1)
			}
			path := "testdata/" + name + ".golden"
			if *updateGolden {
				if err := os.WriteFile(path, []byte(actual), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if expected, err := os.ReadFile(path); err != nil || actual != string(expected) {
				t.Errorf("%s differs (error: %v). If the change is intended, run this test with -update. Actual profile:\n%s", path, err, actual)
			}
		})
	}
}
