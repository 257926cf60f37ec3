package safefs

import "skillmcp/internal/errclass"

// TransientRecorder is an [FS] that records its last transient error in Err, for an operation that skips unreadable
// files. It is not safe for concurrent use.
type TransientRecorder struct {
	FS
	Err error
}

// Open implements [FS].
func (r *TransientRecorder) Open(path string) (*File, error) {
	file, err := r.FS.Open(path)
	errclass.RecordTransient(&r.Err, err)
	return file, err
}

// ReadDir implements [FS].
func (r *TransientRecorder) ReadDir(path string) ([]Entry, error) {
	entries, err := r.FS.ReadDir(path)
	errclass.RecordTransient(&r.Err, err)
	return entries, err
}
