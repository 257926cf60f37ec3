package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"skillmcp/internal/config"
	"skillmcp/internal/dirtree"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
)

func appendString(files *Files, path, suffix string) error {
	_, err := files.AppendFile(path, func(io.Reader) ([]byte, error) { return []byte(suffix), nil })
	return err
}

// TestConcurrentUpdatesLoseNothing uses two values of State, like two servers that share a directory.
func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	const updateCount = 20
	root, files := newTestFiles(t, fstest.MapFS{"project/out/log": {}})
	path := filepath.Join(root, "project/out/log")
	var group sync.WaitGroup
	for _, server := range []*Files{files, New(NewState(config.NewStartupConfig(&environ.Env{}), nil, dirtree.NewCache(0)), files.settings, files.rule, nil, nil)} {
		for range updateCount {
			group.Go(func() {
				_, err := server.RewriteFile(path, func(target string) ([]byte, error) {
					data, err := os.ReadFile(target)
					return append([]byte("e"), data...), err
				})
				if err == nil {
					err = appendString(server, path, "a")
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
	if data, _ := os.ReadFile(path); string(data) != strings.Repeat("e", 2*updateCount)+strings.Repeat("a", 2*updateCount) {
		t.Errorf("got %q, expected %d edits and appends", data, 2*updateCount)
	}
}

func TestOpenParentDirRejectsSymlink(t *testing.T) {
	platformtest.RequireSymlinks(t)
	dir, _ := newTestFiles(t, fstest.MapFS{"a/b/file": {}, "link": {Mode: fs.ModeSymlink, Data: []byte("a")}})
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	if _, err := openParentDir(root, "link/b/file"); !errors.Is(err, ErrPathChanged) {
		t.Errorf("got the error %v, expected %v", err, ErrPathChanged)
	}
}

func TestUpdatesEnforceQuota(t *testing.T) {
	root, files := newTestFiles(t, fstest.MapFS{"project/out/log": {Data: make([]byte, 600<<10)}})
	path := filepath.Join(root, "project/out/log")
	files.settings.Server = &config.Server{WorkspaceMiB: 1}
	_, rewriteErr := files.RewriteFile(path, func(string) ([]byte, error) { return make([]byte, 1<<20), nil })
	suffix := strings.Repeat("a", 300<<10)
	firstErr := appendString(files, path, suffix)
	secondErr := appendString(files, path, suffix)
	if data, _ := os.ReadFile(path); rewriteErr == nil || firstErr != nil || secondErr == nil || len(data) != 900<<10 {
		t.Errorf("got %d bytes and the errors %v, %v, %v; expected only the first append to succeed", len(data), rewriteErr, firstErr, secondErr)
	}
}
