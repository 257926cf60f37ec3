package dirtree

import (
	"io/fs"

	"skillmcp/internal/safefs"
)

// Query specifies which entries of a directory tree a scan records.
type Query struct {
	// Root is the absolute path of the top directory.
	Root string
	// Key identifies the other fields. Queries with equal Root and Key share one cached tree.
	Key string
	// Revision is a comparable value. If it changes, the recorded entries are classified again without a new listing.
	// A revision must not affect Class.HasVersion, or whether a class is the zero value.
	Revision any
	// NewClassifier returns the classifier for the entries of dir. It is called concurrently.
	NewClassifier func(dir string) Classifier
	// TracksFiles must be set if a class can have HasVersion.
	TracksFiles bool
	// MinEntrySize is the minimum number of bytes that each recorded entry adds to [Tree.Size].
	MinEntrySize int64
	// RestoreAccess is optional. It is called if dir cannot be listed or traversed. If it succeeds, the listing is retried.
	RestoreAccess func(dir string) error
}

// Classifier returns the class of a directory entry. Its result is cached, so it must not depend on the file system.
type Classifier func(name string, fileType fs.FileMode) Class

// Class specifies how a scan treats an entry. An entry with the zero value is omitted.
type Class struct {
	// IsRecorded keeps an entry that has no other field set.
	IsRecorded bool
	// IsScanned makes the scan descend into a directory.
	IsScanned bool
	// HasVersion makes the scan track the version and size of a regular file.
	HasVersion bool
	// Labels contains flags that the caller defines. An entry with labels is listed in [Tree.Matches].
	Labels uint8
}

// entry is a recorded directory entry.
type entry struct {
	name     string
	fileType fs.FileMode
	Class
	version safefs.FileVersion // zero unless HasVersion is set
}
