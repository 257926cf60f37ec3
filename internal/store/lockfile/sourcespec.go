package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// SourceSpec is a parsed, unpinned source from user input. If From is a local path, it is absolute.
type SourceSpec struct {
	Source
	// Credentials is the userinfo of the URL. It is used for one fetch, and is never stored or displayed.
	Credentials *url.Userinfo
	// IsRefAmbiguous is true if the boundary between Ref and Path can be determined only from the repository's list of refs.
	IsRefAmbiguous bool
	// RefOrSkill is the name after "@" in owner/repo@name. It is a ref if the repository has such a ref, and otherwise a skill.
	RefOrSkill string
	// IsHashExpected is true if the fetch restores the content with Hash, instead of getting the latest content.
	IsHashExpected bool
}

var (
	// getRemotePattern matches a remote location. It requires two characters before the colon, to exclude Windows drive letters.
	getRemotePattern    = text.NewLazyRegexp(`^[^/\\]{2,}:`)
	getSCPPattern       = text.NewLazyRegexp(`^(\w[\w.-]*@)?\w[\w.-]+:[\pL\pN_/~.][^@:?#\s]*$`)
	getShorthandPattern = text.NewLazyRegexp(`^([A-Za-z0-9][A-Za-z0-9-]*/[\w.-]+)(?:/([^@#]*))?(?:#([^@]+))?(?:@(.+))?$`)

	errInvalidURL = errors.New("the source is not an https, http, ssh or git URL, or user@host:path " +
		"(the value is not shown because it may contain a password)")
)

// IsRemote reports whether git would interpret from as a remote location instead of a path.
func IsRemote(from string) bool { return getRemotePattern().MatchString(from) }

func isHTTPURL(from string) bool {
	return strings.HasPrefix(from, "https://") || strings.HasPrefix(from, "http://")
}

func isArchive(name string) bool {
	return slices.Contains([]string{".zip", ".skill"}, strings.ToLower(path.Ext(name))) || isTarArchive(name)
}

func isTarArchive(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

func trimArchiveExtension(name string) string {
	stem := strings.TrimSuffix(name, path.Ext(name))
	if strings.HasSuffix(strings.ToLower(name), ".tar.gz") {
		return stem[:len(stem)-len(".tar")]
	}
	return stem
}

// RedactSpec removes the parts of the source spec input that may be secret: the query and the text before "@".
func RedactSpec(input string) string {
	input, _, _ = strings.Cut(input, "?")
	if _, suffix, hasUserinfo := strings.CutLast(input, "@"); hasUserinfo {
		return "…@" + suffix
	}
	return input
}

// removeCredentials returns the remote location from, with its credentials removed. It rejects git transports that can execute a
// program specified in the URL.
func removeCredentials(from string) (string, error) {
	if getSCPPattern().MatchString(from) && !strings.Contains(from, "://") {
		return from, nil
	}
	u, err := url.Parse(from)
	switch {
	case err != nil, !slices.Contains([]string{"https", "http", "ssh", "git"}, u.Scheme), u.Hostname() == "", u.Fragment != "":
		return "", errInvalidURL
	case strings.HasPrefix(u.Host, "-"), strings.HasPrefix(u.User.Username(), "-"):
		return "", errInvalidURL
	case strings.Contains(u.Path, "@") && !strings.HasPrefix(from, gitHubURL): // the userinfo may be a token that contains a slash
		return "", text.WithFix(errors.New("the URL has an @ after the host"),
			"pass a ref with --ref, and a password through git's credential helper")
	case u.RawQuery != "":
		return "", text.WithFix(errors.New("the URL has a query, which cannot be stored because it may contain a secret"),
			"remove the query, or download the file and add the local copy")
	case u.Scheme == "ssh" && u.User != nil:
		u.User = url.User(u.User.Username())
	default:
		u.User = nil
	}
	return u.String(), nil
}

// ParseSourceSpec parses input, the argument of "skillmcp add". It resolves a relative path against workingDir. If ref
// or subdir is not empty, it overrides the corresponding part of input.
func ParseSourceSpec(input, ref, subdir, workingDir string) (spec SourceSpec, err error) {
	localPath := filepath.Clean(input)
	if !filepath.IsAbs(localPath) {
		localPath = filepath.Join(workingDir, localPath)
	}
	_, statErr := os.Stat(localPath)
	input = normalizeHost(input)
	shorthand := getShorthandPattern().FindStringSubmatch(input)
	switch {
	case input == "" || input[0] == '-':
		err = errors.New("the source must not be empty or start with a dash")
	case statErr == nil && !IsRemote(input):
		err = spec.setLocalPath(localPath)
	case strings.HasPrefix(input, "file://"):
		err = spec.setFileURL(input)
	case IsRemote(input):
		err = spec.setURL(input)
	case shorthand != nil && !isArchive(input):
		spec.Source = Source{Kind: Git, From: gitHubURL + shorthand[1], Path: shorthand[2], Ref: shorthand[3]}
		spec.setSuffix(shorthand[4])
	default:
		err = fmt.Errorf("the source %s does not exist; pass owner/repo, a URL, a .zip, .skill or .tar.gz archive, or a directory",
			text.Quote(RedactSpec(input)))
	}
	if err != nil {
		return SourceSpec{}, err
	}
	spec.IsRefAmbiguous = spec.IsRefAmbiguous && ref == "" && subdir == ""
	spec.Ref = cmp.Or(ref, spec.Ref)
	spec.Path = path.Clean(cmp.Or(filepath.ToSlash(subdir), spec.Path))
	if spec.Path == "." {
		spec.Path = ""
	}
	return spec, spec.validateLocation()
}

// setSuffix interprets name, the text after "@" in owner/repo@name.
func (spec *SourceSpec) setSuffix(name string) {
	switch {
	case name == "":
	case spec.Ref != "":
		spec.Skills = []string{name}
	case strings.Contains(name, "/"): // the name of a skill has no slash
		spec.Ref = name
	default:
		spec.RefOrSkill = name
	}
}

// isRepository reports whether dir is a git work tree or a bare repository.
func isRepository(dir string) bool {
	hasEntry := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	return hasEntry(".git") || hasEntry("HEAD") && hasEntry("objects") && hasEntry("refs")
}

// setLocalPath sets From to the resolved localPath, and Kind according to the file at that path.
func (spec *SourceSpec) setLocalPath(localPath string) error {
	localPath = safefs.ResolveSymlinks(localPath)
	info, err := os.Stat(localPath)
	spec.From = filepath.ToSlash(localPath)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", text.FormatPath(localPath), safefs.UnwrapPathError(err))
	case isRepository(localPath):
		spec.Kind = Git
	case info.IsDir():
		spec.Kind = Directory
	case isArchive(localPath):
		spec.Kind = Archive
	default:
		return fmt.Errorf("%s is not a .zip, .skill or .tar.gz archive; pass a directory, or extract the file first", text.FormatPath(localPath))
	}
	return nil
}

func (spec *SourceSpec) setFileURL(input string) error {
	u, err := url.Parse(input)
	if err != nil || u.Host != "" && u.Host != "localhost" || !path.IsAbs(u.Path) {
		return errors.New("a file URL must be file:// followed by an absolute path")
	}
	spec.Ref = u.Fragment
	if filepath.VolumeName(u.Path[1:]) != "" {
		u.Path = u.Path[1:]
	}
	return spec.setLocalPath(filepath.FromSlash(u.Path))
}

// setURL sets the fields of spec from the remote location input, whose fragment is the ref.
func (spec *SourceSpec) setURL(input string) (err error) {
	input, spec.Ref, _ = strings.Cut(input, "#")
	if strings.Contains(spec.Ref, "@") { // the # was part of a password
		return errInvalidURL
	}
	if match := getGitHubSuffixPattern().FindStringSubmatch(input); match != nil {
		input = match[1]
		spec.setSuffix(match[2])
	}
	input, spec.Ref = removeBrowserState(input, spec.Ref)
	spec.From, err = removeCredentials(input)
	if err != nil {
		return err
	}
	spec.Kind = Git
	if !isHTTPURL(spec.From) {
		return nil
	}
	u, err := url.Parse(input)
	if err != nil {
		return errInvalidURL
	}
	spec.Credentials = u.User
	segments := strings.Split(strings.Trim(u.Path, "/"), "/")
	if isPage, err := spec.setPage(segments); isPage || spec.setSite() {
		return err
	}
	if isArchive(u.Path) && (!strings.HasPrefix(spec.From, gitHubURL) || len(segments) > 2) {
		spec.Kind = Archive
	}
	return nil
}

// MatchSkillName reports whether pattern, a value of --skill that may contain wildcards, matches name in any letter case.
func MatchSkillName(pattern, name string) bool {
	isMatch, _ := path.Match(text.NormalizeName(pattern), text.NormalizeName(name)) // an invalid pattern matches nothing
	return isMatch
}
