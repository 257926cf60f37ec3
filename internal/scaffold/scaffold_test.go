package scaffold

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/catalog"
	"skillmcp/internal/lint"
	"skillmcp/internal/safefs"
)

func TestValidateEnforcesSpecification(t *testing.T) {
	for _, c := range []struct {
		skeleton      Skeleton
		expectedError string
	}{
		{Skeleton{Name: "pdf-2", Description: strings.Repeat("長", 1024)}, ""},
		{Skeleton{Name: "a", Description: strings.Repeat("長", 1025)}, "1025 characters"},
		{Skeleton{Name: "My Skill"}, "as in my-skill"},
		{Skeleton{Name: "議事録"}, "as in meeting-minutes"},
		{Skeleton{Name: "../a"}, "invalid name"},
		{Skeleton{Name: strings.Repeat("a", 65)}, "invalid name"},
		{Skeleton{}, "invalid name"},
	} {
		err := c.skeleton.Validate()
		if (err == nil) != (c.expectedError == "") || err != nil && !strings.Contains(err.Error(), c.expectedError) {
			t.Errorf("%q: got error %v, expected %q", c.skeleton.Name, err, c.expectedError)
		}
	}
}

func TestWriteCreatesValidSkill(t *testing.T) {
	const description = `Count words: "all" of them #fast`
	for _, c := range []struct {
		skeleton      Skeleton
		expectedFiles []string
		expectedTool  string
	}{
		{Skeleton{Name: "plain"}, []string{"SKILL.md"}, ""},
		{Skeleton{Name: "010"}, []string{"SKILL.md"}, ""},
		{Skeleton{Name: "script", Script: true}, []string{"SKILL.md", "scripts/main.py"}, ""},
		{Skeleton{Name: "word-count", Tool: true}, []string{"SKILL.md", "scripts/main.py", "tools.yaml"}, "run_word_count"},
		{Skeleton{Name: strings.Repeat("a", 64), Tool: true}, []string{"SKILL.md", "scripts/main.py", "tools.yaml"}, "run_" + strings.Repeat("a", 36)},
	} {
		t.Run(c.skeleton.Name, func(t *testing.T) {
			parentDir := filepath.Join(safefs.ResolveSymlinks(t.TempDir()), "skills")
			c.skeleton.Description = description
			c.expectedFiles = append(c.expectedFiles, TriggerFile)
			result, err := c.skeleton.Write(parentDir)
			if err != nil || result.Tool != c.expectedTool || len(result.Files) != len(c.expectedFiles) {
				t.Fatalf("got %+v, %v", result, err)
			}
			for i, name := range c.expectedFiles {
				info, err := os.Stat(result.Files[i])
				if err != nil || result.Files[i] != filepath.Join(parentDir, c.skeleton.Name, name) {
					t.Fatalf("got %s, %v; expected %s", result.Files[i], err, name)
				}
				if isExecutable := info.Mode()&0o100 != 0; runtime.GOOS != "windows" && isExecutable != strings.HasSuffix(name, ".py") {
					t.Errorf("%s has the mode %v", name, info.Mode())
				}
			}
			assertEntryCount(t, parentDir, 1)

			snapshot := catalog.PreviewDir(parentDir, nil)
			entry := snapshot.Entries[0]
			if entry.DeclaredName != c.skeleton.Name || entry.Description != description || (len(entry.Tools) == 1) != c.skeleton.Tool {
				t.Errorf("the catalog has %+v with %d tools", entry.Header, len(entry.Tools))
			}
			findings := slices.Concat(lint.CheckSkill(entry, func() error { return nil }), lint.ConvertDiagnostics(snapshot.ListDiagnostics()))
			if len(findings) > 0 {
				t.Errorf("lint reports %v", findings)
			}
		})
	}
}

func TestWriteDoesNotReplaceExistingPath(t *testing.T) {
	for _, name := range []string{"a", "a.md"} {
		parentDir := t.TempDir()
		if err := os.WriteFile(filepath.Join(parentDir, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := Skeleton{Name: "a"}.Write(parentDir)
		if err == nil || !strings.Contains(err.Error(), name+" already exists") {
			t.Errorf("%s: got error %v, expected a name conflict", name, err)
		}
		assertEntryCount(t, parentDir, 1)
	}
}

func assertEntryCount(t *testing.T, dir string, expected int) {
	t.Helper()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != expected {
		t.Errorf("%s contains %v (%v), expected %d entries", dir, entries, err, expected)
	}
}
