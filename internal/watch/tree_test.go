package watch

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
)

func TestListTreeTargetsFollowsSymlinksOnceAndStopsAtLimit(t *testing.T) {
	platformtest.RequireSymlinks(t)
	root := safefs.ResolveSymlinks(t.TempDir())
	err := os.CopyFS(root, fstest.MapFS{
		"skill/a/deep.txt":    {},
		"skill/ignored/x.txt": {},
		"skill/cycle":         {Data: []byte("."), Mode: os.ModeSymlink},
		"skill/link":          {Data: []byte("../shared.txt"), Mode: os.ModeSymlink},
		"shared.txt":          {},
	})
	if err != nil {
		t.Fatal(err)
	}
	expected := []string{"skill", "skill/a", "skill/cycle", "skill/link", "skill/a/deep.txt", "shared.txt"}
	for _, maxCount := range []int{2, 100} {
		var paths []string
		for _, target := range ListTreeTargets(filepath.Join(root, "skill"), maxCount, func(name string) bool { return name == "ignored" }) {
			paths = append(paths, filepath.ToSlash(safefs.TrimDirPrefix(root, target.GetPath())))
		}
		if prefix := expected[:min(maxCount, len(expected))]; !slices.Equal(paths, prefix) {
			t.Errorf("maxCount %d: the targets are %v, expected %v", maxCount, paths, prefix)
		}
	}
}
