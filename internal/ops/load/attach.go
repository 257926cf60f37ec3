package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

// maxAttachedBytes is the maximum number of bytes that @ references can append to a skill.
const maxAttachedBytes = 200_000

var (
	// getTrailingTextPattern separates a file name from trailing text, because Japanese text can follow a name without a space.
	getTrailingTextPattern = text.NewLazyRegexp(`^(.*?\.[A-Za-z0-9]+)(#.*|[^\x00-\x7F].*)$`)
	// getFileNamePattern matches references that are reported if the file does not exist. It excludes @user and @types/node.
	getFileNamePattern = text.NewLazyRegexp(`/.*\.[A-Za-z]\w*$|\.md$`)
)

// formatAttachments returns the content of the file for each of references, the @ references in the body of s.
// The content is formatted as by read_file.
func (l *Loader) formatAttachments(ctx context.Context, s *loadedSkill, references []string) string {
	var output strings.Builder
	isAttached := map[string]bool{}
	for _, reference := range references {
		name := strings.Trim(strings.TrimRight(reference, ".,;:!?)]*。、）」"), `"'`)
		path, content, err := l.readReference(ctx, s, name)
		if match := getTrailingTextPattern().FindStringSubmatch(name); match != nil && safefs.IsNotExist(err) {
			name = match[1]
			path, content, err = l.readReference(ctx, s, name)
		}
		if name == "" || isAttached[path] || safefs.IsNotExist(err) && !getFileNamePattern().MatchString(name) {
			continue
		}
		isAttached[path] = true
		path = filepath.ToSlash(path) // Quoting would double each backslash.
		switch {
		case err != nil:
			fmt.Fprintf(&output, "\n\n[@%s is not attached: %v]", text.FormatPath(name), err)
		case content.IsImage || output.Len()+len(content.Text) > maxAttachedBytes || s.isSynced():
			fmt.Fprintf(&output, "\n\n[@%s is not attached: call %s]", text.FormatPath(name), s.formatReadCall(path))
		default:
			fmt.Fprintf(&output, "\n\n<file path=%q>\n%s\n</file>", path, strings.TrimSuffix(content.Text, "\n"))
		}
	}
	return output.String()
}

// formatReadCall returns a description of the tool call that reads path on this server.
func (s *loadedSkill) formatReadCall(path string) string {
	if s.view.Settings.AllowsFileTools() {
		return fmt.Sprintf("read_file with path %q", path)
	}
	return fmt.Sprintf("read_skill_file with skill %q and path %q", s.entry.Name, path)
}

// listCandidatePaths returns the paths that the reference name can resolve to, in lookup order: the project, as in Claude
// Code, and then the skill directory.
func (s *loadedSkill) listCandidatePaths(name string) []string {
	entry := s.entry
	if filepath.IsAbs(name) || skilluri.IsURI(name) {
		if safefs.IsWithinDir(entry.Dir, filepath.FromSlash(name)) {
			name = entry.ResolvePath(name)
		}
		return []string{name}
	}
	pathInSkill := entry.ResolvePath(name)
	if entry.IsBundled() || entry.IsRemote() && filepath.IsLocal(name) {
		pathInSkill = skilluri.Format(entry, filepath.ToSlash(filepath.Clean(name)))
	}
	if project := s.view.Settings.Project; project != "" {
		return []string{filepath.Join(project, name), pathInSkill}
	}
	return []string{pathInSkill}
}

// readReference returns the first readable path that name resolves to, and the content at that path.
// If err is non-nil, path is the first candidate path.
func (l *Loader) readReference(ctx context.Context, s *loadedSkill, name string) (path string, content files.Content, err error) {
	settings := s.view.Settings
	name = config.ExpandHome(name, settings.Home)
	candidates := s.listCandidatePaths(name)
	err = fs.ErrNotExist
	for i, candidate := range candidates {
		options := files.ReadOptions{NextCall: s.formatReadCall(filepath.ToSlash(candidate)), SkipsImage: true}
		content, readErr := l.reader.ReadPath(ctx, s.view, candidate, options)
		isOutside := errors.Is(readErr, safefs.ErrOutsideScope)
		switch {
		case readErr == nil && content.IsDir && !strings.Contains(name, "/"): // a bare name such as @docs is not a reference
		case readErr == nil:
			return candidate, content, nil
		case safefs.IsNotExist(readErr), isOutside && (i > 0 || filepath.IsLocal(name) && settings.Project == ""):
		default:
			err = readErr
		}
	}
	return candidates[0], files.Content{}, err
}
