package store

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

var getLinkNamePattern = text.NewLazyRegexp(`^[0-9a-f]{8}$`)

// createVersionLink creates the short symlink to versionDir, unless its name is taken. A failure is only logged, because a version
// without a symlink is served under its full path.
func createVersionLink(versionDir string) {
	linkPath, target := lockfile.GetVersionLink(versionDir)
	err := os.MkdirAll(filepath.Dir(linkPath), 0o755)
	if err == nil {
		err = os.Symlink(target, linkPath)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		slog.Debug("creating a version symlink failed", "path", linkPath, "error", err)
	}
}

// removeDanglingLinks deletes the symlinks to deleted versions. If a deletion fails, the next command retries it.
func (s *Store) removeDanglingLinks() {
	dir := lockfile.GetLinksDir(s.dir)
	links, _ := os.ReadDir(dir)
	for _, link := range links {
		path := filepath.Join(dir, link.Name())
		if _, err := os.Stat(path); safefs.IsNotExist(err) && getLinkNamePattern().MatchString(link.Name()) {
			_ = os.Remove(path)
		}
	}
}
