package manifest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"

	"skillmcp/internal/store/unpack"
)

// getLinksPath returns the path of the file that maps each symlink of the content directory dir that is stored as a copy to its target.
func getLinksPath(dir string) string { return filepath.Join(filepath.Dir(dir), ".links") }

// Write writes the manifest of files, which are in the content directory dir.
func Write(dir string, files map[string]unpack.File) error {
	targets := map[string]string{}
	for name, file := range files {
		if file.CopiedTarget != "" {
			targets[name] = file.CopiedTarget
		}
	}
	err := os.WriteFile(GetPath(dir), New(files).Encode(), 0o644)
	if err != nil || len(targets) == 0 {
		return err
	}
	data, _ := json.Marshal(targets) // encoding strings cannot fail
	return os.WriteFile(getLinksPath(dir), data, 0o644)
}

// ListStoredFiles returns the files that the content directory dir must have on this system if m is its manifest.
// The result differs from m only on Windows (see [unpack.PlanStoredFiles]).
func (m Manifest) ListStoredFiles(dir string) Manifest {
	if runtime.GOOS != "windows" || m == nil {
		return m
	}
	var targets map[string]string
	data, _ := os.ReadFile(getLinksPath(dir))
	_ = json.Unmarshal(data, &targets) // Without the targets, the copies are reported as changes.
	files := map[string]unpack.File{}
	for name, state := range m {
		file := unpack.File{Kind: state.Kind, Hash: state.Hash}
		if state == newSymlinkState(targets[name]) { // The lock file pins the hash of the target.
			file.CopiedTarget = targets[name]
		}
		files[name] = file
	}
	sourceByName, _, err := unpack.PlanStoredFiles(files)
	if err != nil {
		return m
	}
	stored := Manifest{}
	for name, source := range sourceByName {
		stored[name] = m[source]
	}
	return stored
}
