package safefs

import (
	"os"

	"skillmcp/internal/errclass"
)

// InputVersions records the versions of the files and directories from which a cached result was computed.
// The zero value is ready to use.
type InputVersions struct {
	// byPath contains the zero value for a missing path.
	byPath map[string]FileVersion
	// IsUnreliable is true if an input could not be read because of a transient error, or could change without a new version.
	IsUnreliable bool
}

// RecordPath records the current version of path. It must be called before path is read.
func (v *InputVersions) RecordPath(path string) {
	if v.byPath == nil {
		v.byPath = map[string]FileVersion{}
	}
	version := readVersion(path)
	v.byPath[path] = version
	v.IsUnreliable = v.IsUnreliable || version != FileVersion{} && !version.IsStable()
}

// ListDir records dir and returns its entries.
func (v *InputVersions) ListDir(dir string) []os.DirEntry {
	v.RecordPath(dir)
	entries, err := os.ReadDir(dir)
	v.IsUnreliable = v.IsUnreliable || errclass.IsTransient(err)
	return entries
}

// ReadFile records path and returns its content, or nil if it cannot be read.
func (v *InputVersions) ReadFile(path string) []byte {
	v.RecordPath(path)
	data, err := os.ReadFile(path)
	v.IsUnreliable = v.IsUnreliable || errclass.IsTransient(err)
	return data
}

// IsCurrent reports whether no recorded path has changed.
func (v *InputVersions) IsCurrent() bool {
	for path, version := range v.byPath {
		if readVersion(path) != version {
			return false
		}
	}
	return !v.IsUnreliable
}

func readVersion(path string) FileVersion {
	info, err := os.Stat(path)
	if err != nil {
		return FileVersion{}
	}
	return GetVersion(info)
}
