package skills

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestAllFilesButTestsAreEmbedded(t *testing.T) {
	dirs, err := Bundled.ReadDir(".")
	if err != nil || len(dirs) == 0 {
		t.Fatalf("ReadDir returned %d skills and the error %v", len(dirs), err)
	}
	for _, dir := range dirs {
		err := fs.WalkDir(os.DirFS("."), dir.Name(), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.Contains(path, "/.") || strings.Contains(path, "/__pycache__/") {
				return err
			}
			_, statErr := fs.Stat(Bundled, path)
			isEmbedded := statErr == nil
			isTest := strings.HasPrefix(path, dir.Name()+"/tests/") || strings.HasPrefix(path, dir.Name()+"/evals/")
			if isEmbedded == isTest {
				t.Errorf("%s: embedded is %t, expected %t; correct the patterns in embed.go", path, isEmbedded, !isTest)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}
