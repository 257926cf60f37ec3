package resources

import (
	"crypto/sha256"
	"fmt"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

// The per-skill limits defined by the Skills extension.
const (
	maxManifestFiles = 512
	maxManifestBytes = 16 << 20
)

// Manifest describes a skill in the format of the Skills extension.
type Manifest struct {
	URI         string         `json:"uri"`
	Frontmatter map[string]any `json:"frontmatter"`
	Files       []ManifestFile `json:"resources"`
}

// ManifestFile contains the digest and size that a host uses to verify a skill's file.
type ManifestFile struct {
	URI    string `json:"uri"`
	Digest string `json:"digest"`
	Size   int    `json:"size"`
}

// ListedManifest is an item of [ListManifests]. Err is a transient error, which must fail the listing.
type ListedManifest struct {
	*Manifest
	Err error
}

// ListManifests returns the manifests of the skills in view. An item's Manifest is nil if the skill does not conform to the
// Skills extension, or if it duplicates another skill's unqualified name, because the names in a listing should be unique.
func ListManifests(view *engine.View) ops.List[ListedManifest] {
	return ops.NewList(view.ApplyListLimit(view.Entries), func(entry *catalog.Entry) ListedManifest {
		if entry.IsSecondary {
			return ListedManifest{}
		}
		guarded := view.GuardEntry(entry)
		recorder := &safefs.TransientRecorder{FS: guarded.FS}
		guarded.FS = recorder
		manifest, _ := BuildManifest(guarded) // GetManifest reports this error for an individual skill
		return ListedManifest{manifest, recorder.Err}
	})
}

// GetManifest returns the manifest of the skill whose SKILL.md is at uri. view may be partial.
func GetManifest(view *engine.View, uri string) (*Manifest, error) {
	_, entry, name, err := resolveURI(view, uri)
	if err != nil {
		return nil, err
	}
	if name != skill.MainFile {
		return nil, fmt.Errorf("%s is not a skill's %s; request %s", text.Quote(uri), skill.MainFile, skilluri.Format(entry, skill.MainFile))
	}
	recorder := &safefs.TransientRecorder{FS: entry.FS}
	entry.FS = recorder // entry is a copy
	manifest, err := BuildManifest(entry)
	if recorder.Err != nil {
		return nil, fmt.Errorf("cannot read the skill %s: %w", entry.Name, recorder.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("the skill %s is omitted from the Skills extension, but load_skill serves it: %w", entry.Name, err)
	}
	return manifest, nil
}

// BuildManifest reads all files of entry and returns its manifest, or an error if entry does not conform to the Skills extension.
func BuildManifest(entry *catalog.Entry) (*Manifest, error) {
	mainData, err := entry.ReadFile(skill.MainFile, skill.MaxFileSize)
	if err != nil {
		return nil, err
	}
	frontmatter, err := skill.ParseStrictFrontmatter(mainData)
	if err != nil {
		return nil, err
	}
	if frontmatter["name"] != entry.Base {
		return nil, fmt.Errorf("the name in the frontmatter is no longer %s", entry.Base)
	}
	files, isComplete := entry.ListFiles(maxManifestFiles)
	if !isComplete {
		return nil, fmt.Errorf("the skill has over %d files, or a directory that cannot be read", maxManifestFiles)
	}
	var totalSize int64
	for _, file := range files {
		totalSize += file.Size
	}
	if totalSize > maxManifestBytes {
		return nil, fmt.Errorf("the skill's files are %s, over the limit of %s", text.FormatSize(totalSize), text.FormatSize(maxManifestBytes))
	}
	manifest := &Manifest{URI: skilluri.Format(entry, skill.MainFile), Frontmatter: frontmatter}
	for _, file := range files {
		data := mainData // the digest must match the frontmatter above
		if file.Name != skill.MainFile {
			data, err = entry.ReadFile(file.Name, engine.MaxResourceSize)
			if err != nil {
				return nil, err
			}
		}
		if text.IsLFSPointer(data) { // ReadFile refuses a pointer
			continue
		}
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
		manifest.Files = append(manifest.Files, ManifestFile{skilluri.Format(entry, file.Name), digest, len(data)})
	}
	return manifest, nil
}
