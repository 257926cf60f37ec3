package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/pathmatch"
	"skillmcp/internal/safefs"
	"skillmcp/internal/search"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

// MaxSearchedFiles is the maximum number of a skill's files that are compared with a misspelled path.
const MaxSearchedFiles = 2000

// SkillFileRequest contains the arguments of read_skill_file.
type SkillFileRequest struct {
	Skill    string `json:"skill" description:"The skill's name."`
	Path     string `json:"path" description:"Relative to the skill's base directory, such as references/api.md."`
	Offset   int    `json:"offset,omitempty" description:"Byte offset to continue from, as the previous page gives it."`
	Encoding string `json:"encoding,omitempty" description:"If not Unicode, such as shift_jis."`
}

// ReadSkillFile returns the file content or the directory listing at request.Path in the skill request.Skill.
func (r *Reader) ReadSkillFile(ctx context.Context, view *engine.View, request SkillFileRequest, _ ops.Call) (_ ops.Result, err error) {
	defer func() { view.RecordRead(request.Skill, request.Path, err) }()
	view, entry, err := view.FindSkill(request.Skill, engine.Model)
	if err != nil {
		return ops.Result{}, err
	}
	options := ReadOptions{Offset: request.Offset, Encoding: request.Encoding, NextCall: "read_skill_file with the same skill and path"}
	if uri, isURI := skilluri.Unwrap(request.Path); isURI {
		request.Path = uri
		content, err := r.ReadPath(ctx, view, uri, options)
		return content.Result, err
	}
	content, err := r.readPathInSkill(ctx, view, view.GuardEntry(entry), request.Path, options)
	return content.Result, err
}

// readPathInSkill reads the file or directory called name in entry, which must be guarded.
// If name does not exist or is out of scope, it retries with the result of [FindSkillPath].
func (r *Reader) readPathInSkill(ctx context.Context, view *engine.View, entry *catalog.Entry, name string, options ReadOptions) (Content, error) {
	readName := func(name string) (Content, error) {
		if err := safefs.CheckVolume(name, entry.Dir); err != nil {
			return Content{}, err
		}
		path := entry.ResolvePath(name)
		target := location{entry.FS, path, skilluri.FormatPath(entry, path), func() ([]safefs.Entry, error) { return entry.ReadDir(name) }}
		if entry.Flat && filepath.Clean(name) == "." {
			target.displayPath = skilluri.FormatBaseDir(entry)
			return formatListing(target, options)
		}
		return r.readLocation(ctx, view, target, options)
	}
	content, err := readName(name)
	hint := ""
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, safefs.ErrOutsideScope) || err != nil && safefs.CheckWritableNames(name) != nil {
		match, matchErr := FindSkillPath(entry, name)
		switch {
		case matchErr != nil:
			err = matchErr
		case match != "":
			content, err = readName(match)
		default:
			hint = suggestSkillFiles(view, entry, name)
		}
	}
	if err != nil {
		return content, fmt.Errorf("cannot read %s in the skill %s: %w%s", text.Quote(name), entry.Name, err, hint)
	}
	return content, nil
}

// suggestSkillFiles returns an error message suffix that suggests files in entry similar to name, or another next step.
func suggestSkillFiles(view *engine.View, entry *catalog.Entry, name string) string {
	files, _ := entry.ListFiles(MaxSearchedFiles)
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	name = filepath.ToSlash(filepath.Clean(strings.ReplaceAll(pathmatch.UnwrapPath(name), `\`, "/")))
	similar := search.FindSimilarNames(name, names, engine.MaxHints)
	switch {
	case len(similar) > 0:
		return "; did you mean " + strings.Join(similar, ", ") + "?"
	case view.Settings.AllowsFileTools():
		return `; the path "." lists the skill's files, and read_file reads the user's files`
	}
	return `; the path "." lists the skill's files`
}

// FindSkillPath returns the relative path in entry that input resolves to, or "" if no path matches. entry must be guarded.
func FindSkillPath(entry *catalog.Entry, input string) (string, error) {
	if len(input) > safefs.MaxPathLength {
		return "", nil
	}
	readDir := func(dir string) ([]safefs.Entry, error) { return entry.ReadDir(filepath.ToSlash(dir)) }
	matcher := &pathmatch.Matcher{ReadDir: readDir, Fold: pathmatch.FoldTypographyAndCase}
	for _, name := range pathmatch.ListPathVariants(input) {
		if filepath.IsAbs(name) {
			name, _ = filepath.Rel(entry.Dir, name) // the result is "" for a path on another volume
		}
		if name == "" {
			continue
		}
		match, err := pathmatch.SelectSingleMatch(input, matcher.FindPathsInDir(".", name))
		err = cmp.Or(matcher.Err(), err)
		if match != "" || err != nil {
			return filepath.ToSlash(match), err
		}
	}
	return "", nil
}
