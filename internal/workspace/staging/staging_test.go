package staging

import (
	"os"
	"path/filepath"
	"testing"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/tempdir"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFileIsInvisibleUntilMoved(t *testing.T) {
	for _, variant := range []string{"default", "named", "copied"} {
		t.Run(variant, func(t *testing.T) {
			dir := t.TempDir()
			stagingParent := t.TempDir()
			root, err := os.OpenRoot(dir)
			requireNoError(t, err)
			defer root.Close()
			unnamedDir := dir
			if variant != "default" { // No unnamed file can be created there, as on NFS.
				unnamedDir = filepath.Join(dir, "missing")
			}
			assertContent := func(expected string) {
				t.Helper()
				entries, _ := os.ReadDir(dir)
				if actual, _ := root.ReadFile("a"); string(actual) != expected || len(entries) != min(len(expected), 1) {
					t.Errorf("the directory has %v with the content %q, expected %q", entries, actual, expected)
				}
			}
			previous := ""
			for _, content := range []string{"created", "replaced", "discarded"} {
				file, err := Create(unnamedDir, func() (*tempdir.Dir, error) { return tempdir.CreateHidden(stagingParent) })
				requireNoError(t, err)
				_, err = file.Write([]byte(content))
				requireNoError(t, err)
				assertContent(previous)
				if variant == "copied" && !platformtest.IsWindows { // The rename then fails, as it does across file systems and on Windows.
					requireNoError(t, os.Remove(file.file.Name()))
				}
				if content != "discarded" {
					original, _ := root.Lstat("a")
					requireNoError(t, file.MoveTo(root, "a", original))
					previous = content
				}
				file.Close()
				assertContent(previous)
			}
			if entries, _ := os.ReadDir(stagingParent); len(entries) > 0 {
				t.Errorf("the staging directories %v remain", entries)
			}
		})
	}
}
