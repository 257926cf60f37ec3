package watch

import (
	"io/fs"
	"os"
	"path/filepath"

	"skillmcp/internal/safefs"
	"skillmcp/internal/walk"
)

// ListTreeTargets returns a target for the directory root and for each directory and file below it, shallowest first. It follows
// symlinks, skips the entries for which isIgnored is true, and stops at maxCount targets.
func ListTreeTargets(root string, maxCount int, isIgnored func(name string) bool) (targets []*Target) {
	visited := map[string]bool{}
	walk.VisitSerially([]string{safefs.ResolveSymlinks(root)}, func(path string) (children []string, proceed bool) {
		info, err := os.Lstat(path)
		if err != nil || visited[path] {
			return nil, true
		}
		visited[path] = true
		switch {
		case info.Mode()&fs.ModeSymlink != 0:
			targets = append(targets, NewPathTarget(path))
			children = []string{safefs.ResolveSymlinks(path)}
		case info.IsDir():
			targets = append(targets, NewDirTarget(path, info))
			entries, _ := os.ReadDir(path) // The target reports when an unreadable directory changes.
			for _, entry := range entries {
				if !isIgnored(entry.Name()) {
					children = append(children, filepath.Join(path, entry.Name()))
				}
			}
		default:
			targets = append(targets, NewFileTarget(path, info))
		}
		return children, len(targets) < maxCount
	})
	return targets
}
