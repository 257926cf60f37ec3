package skill

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/walk"
)

// MainFile is the name under which every skill's Markdown file is served.
const MainFile = "SKILL.md"

// SharedDirs are the siblings of a directory named "skills" that its flat skills can read.
var SharedDirs = []string{"references", "tools"}

// Skill is a skill's header and the location of its files.
// Its methods accept slash-separated names that are relative to the skill.
type Skill struct {
	Header
	FS   safefs.FS // FS restricts the files that are accessible through "../" and symlinks.
	Path string    // Path is the path of the Markdown file in FS.
	Dir  string    // Dir is the base directory in FS.
	Flat bool      // Flat is true if the skill is a single file. The other files in Dir are then not part of the skill.
}

// LoadDocument reads and parses the Markdown file. It caches nothing, so the body is never stale.
func (s *Skill) LoadDocument() (*Document, error) {
	data, _, err := safefs.ReadStableFile(s.FS.Open, s.Path, MaxFileSize, true)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// ResolvePath converts name, which is relative to the skill, to a path in s.FS.
func (s *Skill) ResolvePath(name string) string {
	// ${CLAUDE_SKILL_DIR}/references/x expands to a path in s.Dir, but a flat skill's shared directories are outside s.Dir.
	if native := filepath.FromSlash(name); s.Flat && native != s.Path && safefs.IsWithinDir(s.Dir, native) {
		name = safefs.TrimDirPrefix(s.Dir, native)
	}
	// A path on another network share is joined to s.Dir, so that no caller contacts its host.
	if filepath.IsAbs(name) && safefs.CheckVolume(name, s.Dir) == nil {
		return filepath.FromSlash(name)
	}
	name = path.Clean(filepath.ToSlash(name))
	topDir, _, _ := strings.Cut(name, "/")
	switch {
	case name == MainFile:
		return s.Path
	case s.Flat && slices.Contains(SharedDirs, topDir):
		return filepath.Join(s.Dir, "..", name)
	}
	return filepath.Join(s.Dir, name)
}

// ReadFile returns the content of the file that name resolves to. It returns an error if the file exceeds limit bytes.
func (s *Skill) ReadFile(name string, limit int64) ([]byte, error) {
	file := s.ResolvePath(name)
	data, _, err := safefs.ReadStableFile(s.FS.Open, file, limit, file == s.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return data, nil
}

// ReadDir lists the directory that name resolves to, excluding the entries for which [IsIgnoredName] is true.
func (s *Skill) ReadDir(name string) ([]safefs.Entry, error) {
	isRoot := path.Clean(name) == "."
	if isRoot && s.Flat {
		return s.listFlatRoot()
	}
	entries, err := s.FS.ReadDir(s.ResolvePath(name))
	entries = slices.DeleteFunc(entries, func(e safefs.Entry) bool { return IsIgnoredName(e.Name) })
	if isRoot && !slices.ContainsFunc(entries, func(e safefs.Entry) bool { return e.Name == MainFile }) {
		if index := slices.IndexFunc(entries, func(e safefs.Entry) bool { return e.Path == s.Path }); index >= 0 {
			entries[index].Name = MainFile // The name on disk differs in case, as in skill.md.
		}
	}
	return entries, err
}

// listFlatRoot returns the root entries of a flat skill: its Markdown file and the shared directories that exist.
func (s *Skill) listFlatRoot() ([]safefs.Entry, error) {
	file, err := s.FS.Open(s.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries := []safefs.Entry{{Name: MainFile, Path: s.Path, Size: file.Info.Size()}}
	for _, name := range SharedDirs {
		if _, err := s.FS.ReadDir(s.ResolvePath(name)); err == nil {
			entries = append(entries, safefs.Entry{Name: name, Path: s.ResolvePath(name), IsDir: true})
		}
	}
	return entries, nil
}

// ListFiles lists the skill's files breadth-first. The Name of each entry is its path relative to the skill. It stops after limit
// files or limit subdirectories. isComplete is false if limit was exceeded or a directory was unreadable.
func (s *Skill) ListFiles(limit int) (files []safefs.Entry, isComplete bool) {
	type directory struct {
		name string
		// resolvedPaths contains the resolved paths of this directory and its ancestors.
		// A symlink whose target contains any of these paths is a cycle.
		resolvedPaths []string
	}
	dirCount := 0
	hasReadError := false
	visitedAll := walk.VisitSerially([]directory{{".", []string{s.Dir}}}, func(dir directory) (children []directory, proceed bool) {
		entries, err := s.ReadDir(dir.name)
		hasReadError = hasReadError || err != nil
		for _, entry := range entries {
			entry.Name = path.Join(dir.name, entry.Name)
			isInsideEntry := func(ancestor string) bool { return safefs.IsWithinDir(entry.Path, ancestor) }
			switch {
			case !entry.IsDir && len(files) == limit, entry.IsDir && dirCount >= limit:
				return nil, false
			case !entry.IsDir:
				files = append(files, entry)
			case !slices.ContainsFunc(dir.resolvedPaths, isInsideEntry):
				dirCount++
				children = append(children, directory{entry.Name, append(slices.Clip(dir.resolvedPaths), entry.Path)})
			}
		}
		return children, true
	})
	return files, visitedAll && !hasReadError
}

// IsIgnoredName reports whether name is a file or directory that tools or operating systems generate.
// Such an entry is neither searched for skills nor listed among a skill's files.
func IsIgnoredName(name string) bool {
	switch name {
	case ".git", "node_modules", "__pycache__", ".venv", ".trash", ".Trash", ".DS_Store", "__MACOSX", "Icon\r", "Thumbs.db":
		return true
	}
	// The files in the "..data" directory of a Kubernetes volume are found through the symlinks next to it.
	return strings.HasPrefix(name, "._") || strings.HasPrefix(name, "..")
}
