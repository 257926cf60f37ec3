package store

import (
	"fmt"

	"skillmcp/internal/safefs"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/text"
)

// runWithoutStore calls fn with a staging directory outside the store, so that a dry run needs no write access to the store.
func (s *Store) runWithoutStore(fn func() error) error {
	dir, err := tempdir.Create(s.settings.Env.TempDir)
	if err != nil {
		return fmt.Errorf("cannot create a temporary directory in %s: %w", text.FormatPath(s.settings.Env.TempDir), err)
	}
	defer dir.Remove()
	s.stagingParentDir = safefs.ResolveSymlinks(dir.Path)
	return fn()
}
