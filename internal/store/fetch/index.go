package fetch

import (
	"context"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// indexSchema identifies the supported version of the Agent Skills discovery index.
const indexSchema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"

const (
	maxIndexBytes  = 16 << 20
	maxIndexSkills = 10_000
	probeTimeout   = 30 * time.Second
)

// errNotIndex is the error for a document that is not an index of skills, such as a site's HTML page for every URL.
var errNotIndex = errors.New(`the document is not a JSON object with the list "skills"`)

// siteIndex is a parsed index.json.
type siteIndex struct {
	// artifacts is sorted by name, and has absolute URLs.
	artifacts []lockfile.Artifact
	// notes describes the invalid entries, which are skipped.
	notes []string
}

// downloadIndex downloads and parses the index that is the source of d.
func (d *downloader) downloadIndex(ctx context.Context) (*siteIndex, error) {
	response, err := d.sendRequest(ctx, d.source.String())
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxIndexBytes+1))
	if err != nil {
		return nil, err
	}
	baseURL := *response.Request.URL // the URL after redirects
	baseURL.User = nil
	return parseIndex(data, &baseURL)
}

// parseIndex parses data, the content of the index at baseURL.
func parseIndex(data []byte, baseURL *url.URL) (*siteIndex, error) {
	if len(data) > maxIndexBytes {
		return nil, errors.New("the index is over the limit of " + text.FormatSize(maxIndexBytes))
	}
	var document struct {
		Schema string              `json:"$schema"`
		Skills []lockfile.Artifact `json:"skills"`
	}
	decoded, err := text.DecodeAs(data, "")
	if err != nil {
		return nil, fmt.Errorf("%w: it is not UTF-8", errNotIndex)
	}
	err = jsonv2.Unmarshal([]byte(decoded.Text), &document)
	switch {
	case document.Schema != "" && document.Schema != indexSchema:
		return nil, fmt.Errorf("the index has the schema %s, expected %s; upgrade skillmcp", text.Quote(document.Schema), indexSchema)
	case err != nil:
		return nil, fmt.Errorf("%w: %s", errNotIndex, text.Truncate(text.CollapseWhitespace(err.Error()), 200))
	case document.Skills == nil:
		return nil, errNotIndex
	case len(document.Skills) == 0:
		return nil, errors.New("the index lists no skills")
	case len(document.Skills) > maxIndexSkills:
		return nil, fmt.Errorf("the index has over %d skills", maxIndexSkills)
	case !slices.ContainsFunc(document.Skills, func(a lockfile.Artifact) bool { return a.URL != "" }):
		return nil, errors.New("the index has a format before version 0.2.0, without a url and a digest for each skill; " +
			"add the publisher's git repository, or ask the publisher to upgrade the index")
	}
	index := &siteIndex{}
	isSeen := map[string]bool{}
	for _, artifact := range document.Skills {
		err := normalizeArtifact(&artifact, baseURL)
		if err == nil && isSeen[strings.ToLower(artifact.Name)] {
			err = errors.New("an earlier entry has the same name")
		}
		if err != nil {
			index.notes = append(index.notes, fmt.Sprintf("The index entry %s was skipped: %v.", text.Quote(artifact.Name), err))
			continue
		}
		isSeen[strings.ToLower(artifact.Name)] = true
		index.artifacts = append(index.artifacts, artifact)
	}
	if len(index.artifacts) == 0 {
		return nil, fmt.Errorf("the index has no valid entry. %s", index.notes[0])
	}
	slices.SortFunc(index.artifacts, func(a, b lockfile.Artifact) int { return strings.Compare(a.Name, b.Name) })
	return index, nil
}

// normalizeArtifact resolves the URL of artifact against baseURL, and validates artifact.
func normalizeArtifact(artifact *lockfile.Artifact, baseURL *url.URL) error {
	resolved, err := baseURL.Parse(artifact.URL)
	if err != nil || artifact.URL == "" || resolved.User != nil {
		return errors.New("url must be a URL without credentials")
	}
	artifact.URL = resolved.String()
	artifact.Digest = strings.ToLower(artifact.Digest)
	return artifact.Validate()
}

// findArtifact returns the artifact called name, or the zero value.
func (index *siteIndex) findArtifact(name string) (artifact lockfile.Artifact) {
	i, exists := slices.BinarySearchFunc(index.artifacts, name, func(a lockfile.Artifact, name string) int { return strings.Compare(a.Name, name) })
	if exists {
		artifact = index.artifacts[i]
	}
	return artifact
}

// selectArtifacts returns the artifacts whose names match one of patterns. It returns all artifacts if patterns is empty, or if a
// pattern matches none, because a skill can declare a name that differs from its name in the index.
func (index *siteIndex) selectArtifacts(patterns []string) []lockfile.Artifact {
	isSelected := map[string]bool{}
	for _, pattern := range patterns {
		hasMatch := false
		for _, artifact := range index.artifacts {
			if lockfile.MatchSkillName(pattern, artifact.Name) {
				hasMatch = true
				isSelected[artifact.Name] = true
			}
		}
		if !hasMatch {
			return index.artifacts
		}
	}
	return slices.DeleteFunc(slices.Clone(index.artifacts), func(a lockfile.Artifact) bool { return len(patterns) > 0 && !isSelected[a.Name] })
}

// FindSiteIndex returns the spec of the index of the site at spec.From. It returns an error if it finds no index.
// An index that exists but is invalid counts as a site, so that fetching it reports the cause.
func FindSiteIndex(ctx context.Context, spec lockfile.SourceSpec) (lockfile.SourceSpec, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	spec.Kind = lockfile.Index
	spec.From = strings.TrimRight(spec.From, "/") + lockfile.IndexPath
	d := newDownloader(spec)
	response, err := d.sendRequest(ctx, spec.From)
	if err != nil {
		return spec, errors.New(redactCredentials(err.Error(), spec))
	}
	defer response.Body.Close()
	prefix, _ := io.ReadAll(io.LimitReader(response.Body, 1024)) // fetching the index reports a read error
	if len(prefix) == 0 || strings.HasPrefix(strings.TrimSpace(string(prefix)), "<") {
		return spec, errNotIndex
	}
	return spec, nil
}
