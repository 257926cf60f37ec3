package discovery

import "skillmcp/internal/store/lockfile"

// NewAddedSource returns the source that serves version from dir. version is an element of [lockfile.Source.ListVersions].
func NewAddedSource(dir string, version lockfile.Source) Source {
	source := Source{
		Path: dir, Origin: OriginAdded, Label: "added", SymlinkBoundary: dir,
		IsAdded: true, Commit: version.Commit, SelectedNames: version.Skills, OmittedNames: version.Omitted, Pin: version.SelectedPin,
	}
	if source.Pin != nil {
		source.SelectedNames = []string{source.Pin.GetNameAtCommit()}
	}
	for _, pin := range version.Pins {
		source.ReplacedNames = append(source.ReplacedNames, pin.Skill, pin.GetNameInSource())
	}
	return source
}
