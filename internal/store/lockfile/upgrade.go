package lockfile

import (
	"encoding/json"
	"path"
	"path/filepath"
	"strings"

	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

var (
	// getVersionSuffixPattern matches the version, the date or a browser's copy number at the end of a file's stem.
	getVersionSuffixPattern = text.NewLazyRegexp(
		`(?i)((^|[-_. @])(v\d+|\d+(\.\d+)+|\d{8}|\d{4}-\d\d-\d\d)(\.\d+)*([-.+]?(alpha|beta|rc|dev|pre)[.-]?\d*)?)?( ?\(\d+\))?$`)
	// getVersionDirPattern matches a URL whose last directory is a version, as for the files of a release.
	getVersionDirPattern = text.NewLazyRegexp(`^(https?://[^/]+/.+)/(v\d+|v?\d+(\.\d+)+)(-[\w.]+)?$`)
)

// TrimVersion returns name without a version at its end, so "check-1.1.0" and "check (1)" become "check".
func TrimVersion(name string) string { return getVersionSuffixPattern().ReplaceAllString(name, "") }

// GetArchiveStem returns the name of the archive fileName without its extension and its version.
func GetArchiveStem(fileName string) string { return TrimVersion(trimArchiveExtension(fileName)) }

// splitArchiveLocation returns the directory of the archive s without a version, and the result of [GetArchiveStem].
func (s Source) splitArchiveLocation() (dir, stem string) {
	dir, fileName := path.Split(filepath.ToSlash(s.GetLocation()))
	dir = getVersionDirPattern().ReplaceAllString(strings.TrimSuffix(dir, "/"), "$1")
	return dir, text.Fold(GetArchiveStem(strings.ReplaceAll(fileName, "%20", " ")))
}

// CompareArchives reports whether s and other are archives whose file names differ only in a version, and whether they are also in
// the same directory, apart from a version at the end of a URL's directory.
func (s Source) CompareArchives(other Source) (hasSameStem, hasSameOrigin bool) {
	dir, stem := s.splitArchiveLocation()
	otherDir, otherStem := other.splitArchiveLocation()
	hasSameStem = s.Kind == Archive && other.Kind == Archive && stem == otherStem && (stem != "" || dir == otherDir)
	return hasSameStem, hasSameStem && dir == otherDir
}

// Lineage records the older archives that the user upgraded to an archive, which inherits their grants, packages and data.
// It is recorded in the store when the user confirms the upgrade, because a value in the lock file could be forged.
type Lineage struct {
	// Identities contains the result of [Source.GetIdentity] for each older archive.
	Identities []string `json:"identities"`
	// SourceDirName is the name of the oldest archive's directory in the store. It identifies the packages and the data.
	SourceDirName string `json:"sourceDir"`
	// FormerPaths maps the name of a skill to the path of its Markdown file in the oldest archive that contained it.
	FormerPaths map[string]string `json:"formerPaths"`
}

// GetLineagePath returns the path of the lineage file for the content in contentDir.
func GetLineagePath(contentDir string) string {
	return filepath.Join(filepath.Dir(contentDir), ".lineage")
}

// ReadLineage returns the lineage of the source's content in storeDir. It is empty unless s is an upgraded archive.
func (s Source) ReadLineage(storeDir string, inputs *watch.Inputs) (lineage Lineage, err error) {
	if s.Kind != Archive || s.Hash == "" {
		return lineage, nil
	}
	data, err := inputs.ReadText(GetLineagePath(s.GetContentDir(storeDir)))
	if err != nil || json.Unmarshal(data, &lineage) != nil {
		return Lineage{}, err
	}
	return lineage, nil
}
