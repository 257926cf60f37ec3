package workspace

import (
	"fmt"
	"os"
	"slices"
	"time"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// protectionCheckInterval is the interval at which [ProcessAccess.CheckProtectedPaths] reads the file system.
const protectionCheckInterval = time.Second

// protectionMonitor contains the state for detecting that a run has gained access to a protected or hidden path.
type protectionMonitor struct {
	// mountedFiles maps each path in a writable directory that only a mount protects to the identity of its file.
	mountedFiles  map[string]safefs.FileID
	nextCheckTime time.Time
}

// startMonitor records the protected and hidden paths in the writable directories.
func (a *ProcessAccess) startMonitor() {
	a.monitor = protectionMonitor{mountedFiles: map[string]safefs.FileID{}, nextCheckTime: time.Now().Add(protectionCheckInterval)}
	for _, path := range slices.Concat(a.ReadOnlyPaths, a.HiddenPaths) {
		if safefs.IsWithinAnyDir(a.WritePaths, path) {
			a.monitor.mountedFiles[path] = readFileID(path)
		}
	}
}

func readFileID(path string) safefs.FileID {
	info, err := os.Lstat(path)
	if err != nil {
		return safefs.FileID{}
	}
	return safefs.GetVersion(info).ID
}

// CheckProtectedPaths returns an error if the run must be stopped, because other programs could load a file that it can write.
// That is the case if a protected path was created outside the workspace, or if an editor has replaced a file and thereby removed
// the mount on it. It does nothing until protectionCheckInterval has passed since the last check.
func (a *ProcessAccess) CheckProtectedPaths() error {
	if a.isUnconfined || time.Now().Before(a.monitor.nextCheckTime) {
		return nil
	}
	a.monitor.nextCheckTime = time.Now().Add(protectionCheckInterval)
	for path, originalID := range a.monitor.mountedFiles {
		if id := readFileID(path); id != originalID && id != (safefs.FileID{}) && a.state.sandbox.HasNamespaces() {
			return fmt.Errorf("another program replaced %s, which a run must not change", text.FormatPath(path))
		}
	}
	for _, path := range a.takeRunSnapshot().protectedPaths {
		if _, isMounted := a.monitor.mountedFiles[path]; !isMounted && !safefs.IsWithinDir(a.OutputDir, path) {
			return fmt.Errorf("%s was created, and other programs would execute it or read it as configuration", text.FormatPath(path))
		}
	}
	return nil
}
