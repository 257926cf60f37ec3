//go:build unix

package pdf_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"skillmcp/internal/document/pdf"
	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
)

func TestFontDirsAreReusedUntilTheyChange(t *testing.T) {
	t.Parallel()
	root, store := safefs.ResolveSymlinks(t.TempDir()), safefs.ResolveSymlinks(t.TempDir())
	if err := os.Mkdir(root+"/nested", 0o755); err != nil {
		t.Fatal(err)
	}
	env := &environ.Env{Variables: []string{"SKILLMCP_FONT_DIRS=" + root}}
	renderer := pdf.NewRenderer(env, nil)
	listDirs := func() []string { return renderer.ListFontDirs(env, "/home/user") }
	// A result is reused only when its directories are older than the resolution of their timestamps.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if first, second := listDirs(), listDirs(); &first[0] == &second[0] {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("ListFontDirs never reused its result")
		}
	}
	if err := os.Symlink(store, root+"/nested/link"); err != nil {
		t.Fatal(err)
	}
	if actual, expected := listDirs(), []string{root, store}; !slices.Equal(actual, expected) {
		t.Errorf("ListFontDirs = %q, expected %q", actual, expected)
	}
}
