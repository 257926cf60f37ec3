package lockfile

import (
	"errors"
	"path"
	"slices"
	"strings"

	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

const gitHubURL = "https://github.com/"

var (
	// getGitHubPrefixPattern matches the alternative forms of gitHubURL.
	getGitHubPrefixPattern = text.NewLazyRegexp(`(?i)^(https?://)?(www\.)?github\.com/`)
	getGitLabPrefixPattern = text.NewLazyRegexp(`(?i)^(https://)?(www\.)?gitlab\.com/`)
	getRawURLPattern       = text.NewLazyRegexp(`^(?:https://)?raw\.githubusercontent\.com/([^/]+/[^/]+)/([^?#]+/(?i:SKILL\.md))$`)
	// getGitHubSuffixPattern matches the URL of a GitHub repository, followed by "@" and a ref or a skill.
	getGitHubSuffixPattern = text.NewLazyRegexp(`^(https://github\.com/[^/?#]+/[^/?#@]+)@([^/?#@]+)$`)
	// getGitLabPagePattern matches the start of a page's URL on any GitLab host. GitLab reserves the path segment "-".
	getGitLabPagePattern = text.NewLazyRegexp(`^https?://[^?#]+/-/(tree|blob|raw|commit|tags|releases)/`)
	// getPageAnchorPattern matches the URL fragments that GitHub generates for anchors on a repository page.
	getPageAnchorPattern = text.NewLazyRegexp(`^(?i:readme|.*-ov-file|user-content-.*)$`)
	// getSitePattern matches the directory of a site's index, optionally followed by index.json or by the path of one skill.
	getSitePattern = text.NewLazyRegexp(`^(.*/\.well-known/(?:agent-)?skills)(?:/(?:index\.json|([\w-]+)(?:/|/SKILL\.md)?)?)?$`)
)

// normalizeHost returns input with the alternative forms of the URLs of GitHub and GitLab replaced.
func normalizeHost(input string) string {
	input = getGitHubPrefixPattern().ReplaceAllLiteralString(input, gitHubURL)
	input = getGitLabPrefixPattern().ReplaceAllLiteralString(input, "https://gitlab.com/")
	return getRawURLPattern().ReplaceAllString(input, gitHubURL+"$1/blob/$2")
}

// removeBrowserState returns the URL address and its fragment without the query and the anchor that a browser shows on the page of
// a repository, such as ?tab=readme or ?ref_type=heads. It does not change other URLs.
func removeBrowserState(address, fragment string) (_, ref string) {
	plainAddress, query, _ := strings.Cut(address, "?")
	isRefTypeQuery := query == "ref_type=heads" || query == "ref_type=tags"
	switch {
	case !strings.HasPrefix(address, gitHubURL) && !getGitLabPagePattern().MatchString(address) && !isRefTypeQuery:
		return address, fragment
	case query != "", getPageAnchorPattern().MatchString(fragment) && !strings.HasSuffix(plainAddress, ".git"):
		return plainAddress, ""
	}
	return plainAddress, fragment
}

// setPage sets spec.From, spec.Ref and spec.Path if spec.From is the page of a ref on GitHub or GitLab, and reports whether it is.
// segments are the decoded segments of the URL's path.
func (spec *SourceSpec) setPage(segments []string) (isPage bool, err error) {
	var repository string
	switch {
	case strings.HasPrefix(spec.From, gitHubURL) && len(segments) > 3:
		repository = gitHubURL + path.Join(segments[:2]...)
		segments = segments[2:]
	case getGitLabPagePattern().MatchString(spec.From):
		repository, _, _ = strings.Cut(spec.From, "/-/")
		segments = segments[slices.Index(segments, "-")+1:]
		if (segments[0] == "tags" || segments[0] == "releases") && !isArchive(spec.From) {
			segments = append([]string{"releases", "tag"}, segments[1:]...)
		}
	default:
		return false, nil
	}
	kind, rest := segments[0], segments[1:]
	if len(rest) > 2 && rest[0] == "refs" && (rest[1] == "heads" || rest[1] == "tags") {
		rest = rest[2:]
	}
	isSkillFile := len(rest) > 1 && strings.EqualFold(rest[len(rest)-1], skill.MainFile)
	switch {
	case len(rest) == 0:
		return false, nil
	case kind == "tree":
	case isSkillFile && (kind == "blob" || kind == "raw"):
		rest = rest[:len(rest)-1]
	case kind == "blob":
		return true, errors.New("the URL is the page of a single file; pass the URL of its directory, or download and add an archive")
	case kind == "commit":
		rest = rest[:1]
	case kind == "releases" && rest[0] == "tag" && len(rest) > 1:
		rest = []string{path.Join(rest[1:]...)}
	default:
		return false, nil
	}
	spec.From = repository
	spec.Ref = rest[0]
	spec.Path = path.Join(rest[1:]...)
	spec.IsRefAmbiguous = len(rest) > 1
	return true, nil
}

// setSite makes spec the index of a site if spec.From is in the directory of such an index, and reports whether it is.
func (spec *SourceSpec) setSite() bool {
	match := getSitePattern().FindStringSubmatch(spec.From)
	if match == nil {
		return false
	}
	spec.Kind = Index
	spec.From = match[1] + "/index.json"
	if match[2] != "" {
		spec.Skills = []string{match[2]}
	}
	return true
}

// MayBeSite reports whether spec, which was parsed as a git repository, could be the URL of a site with an index instead.
func (spec SourceSpec) MayBeSite() bool {
	return spec.Kind == Git && isHTTPURL(spec.From) && spec.Ref == "" && spec.Path == "" &&
		!strings.HasSuffix(spec.From, ".git") && !strings.HasPrefix(spec.From, gitHubURL) && !getGitLabPrefixPattern().MatchString(spec.From)
}
