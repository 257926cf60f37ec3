package store

import (
	"context"
	"fmt"

	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/watch"
)

// recordProvenance writes the provenance of f to the provenance file of contentDir. It never changes a
// Published record to Unverified.
func (s *Store) recordProvenance(f *fetchedSource, contentDir string) error {
	path := lockfile.GetProvenancePath(contentDir)
	if f.provenanceErr == nil {
		return s.writeFile(path, []byte(lockfile.Published))
	}
	record, _ := new(watch.Inputs).ReadText(path) // an unreadable record is replaced
	if lockfile.Provenance(record) == lockfile.Published {
		return nil
	}
	return s.writeFile(path, []byte(lockfile.Unverified))
}

// isPublished reports whether the store records the content of source as published.
func (s *Store) isPublished(source lockfile.Source) bool {
	return source.ReadProvenance(s.dir, &watch.Inputs{}) == lockfile.Published
}

// describeProvenance returns a note if the grants for the location of f do not apply to its content.
func (s *Store) describeProvenance(f *fetchedSource) []string {
	if f.provenanceErr == nil || s.isPublished(f.Source) {
		return nil
	}
	subject := "this source"
	if f.SelectedPin != nil {
		subject = "the skill " + f.SelectedPin.Skill
	}
	return []string{fmt.Sprintf("Grants for %s do not apply because %v.", subject, f.provenanceErr)}
}

// refreshProvenance fetches and installs r.Source again unless it is recorded as published, and returns notes on the result. It
// fetches the entire content, because the lock could pair a published commit with the hash of other content.
func (s *Store) refreshProvenance(ctx context.Context, r Report) []string {
	if s.isPublished(r.Source) {
		return nil
	}
	f, err := s.fetchPinnedSource(ctx, r.Lock, r.Source)
	if err == nil {
		err = s.installContent(ctx, f)
	}
	if err != nil {
		return []string{fmt.Sprintf("Grants for this source do not apply because its commit could not be verified: %v", err)}
	}
	return s.describeProvenance(f)
}
