package pack

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

// fileSet is the selection of a skill's files. All names are slash-separated, in NFC and relative to the skill.
type fileSet struct {
	entries   []unpack.Entry // entries is sorted by name.
	omissions []Omission
	warnings  []string
	// pathByName maps the name of each entry to its path on disk.
	pathByName map[string]string

	skill      *catalog.Entry
	outputPath string
	// rootDir is the repository that contains the skill, or else the skill's directory. No file outside of it is packed,
	// except for the target of SKILL.md.
	rootDir      string
	visitedCount int
}

// collectFiles selects the files of entry for the archive at outputPath.
func collectFiles(startup *config.StartupConfig, entry *catalog.Entry, outputPath string) (*fileSet, error) {
	rootDir, err := startup.FindTrustRoot(entry.Dir)
	if err != nil {
		return nil, err
	}
	s := &fileSet{
		omissions: []Omission{}, warnings: []string{}, pathByName: map[string]string{}, skill: entry, outputPath: outputPath, rootDir: rootDir,
	}
	info, err := os.Stat(entry.Path)
	if err != nil {
		return nil, err
	}
	s.addFile(skill.MainFile, entry.Path, info)
	if !entry.Flat && !safefs.IsWithinDir(entry.Dir, entry.Path) {
		s.warnAboutCopy(skill.MainFile, entry.Path)
	}
	if entry.Flat {
		err = s.addSharedDirs()
	} else {
		err = s.addDir(".", []string{entry.Dir})
	}
	slices.SortFunc(s.entries, func(a, b unpack.Entry) int { return strings.Compare(a.Name, b.Name) })
	return s, err
}

// addSharedDirs adds the directories that a flat skill shares with its siblings.
func (s *fileSet) addSharedDirs() error {
	entries, err := s.skill.ReadDir(".")
	for _, name := range skill.SharedDirs {
		isListed := slices.ContainsFunc(entries, func(e safefs.Entry) bool { return e.Name == name })
		if !isListed && safefs.Exists(s.skill.ResolvePath(name)) {
			s.omissions = append(s.omissions, Omission{name + "/", "not a directory that the skill can read"})
		}
	}
	for _, entry := range entries {
		if entry.IsDir && err == nil {
			s.warnings = append(s.warnings, "all of "+text.FormatPath(entry.Path)+" was copied, because a flat skill can read it")
			err = s.addDir(entry.Name, []string{safefs.ResolveSymlinks(entry.Path)})
		}
	}
	return err
}

// addDir adds the content of the directory called dirName. ancestors contains the resolved paths of its ancestors, and lastly its own.
func (s *fileSet) addDir(dirName string, ancestors []string) error {
	dir := ancestors[len(ancestors)-1]
	children, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if s.visitedCount += len(children); s.visitedCount > unpack.MaxEntryCount {
		return fmt.Errorf("the skill has over %d files and directories; remove those that it does not need", unpack.MaxEntryCount)
	}
	if len(children) == 0 {
		s.omissions = append(s.omissions, Omission{dirName + "/", "empty directory"})
	}
	for _, child := range children {
		name, childPath := path.Join(dirName, norm.NFC.String(child.Name())), filepath.Join(dir, child.Name())
		if name == skill.MainFile || strings.EqualFold(name, skill.MainFile) && safefs.ResolveSymlinks(childPath) == s.skill.Path {
			continue
		}
		target := childPath
		if child.Type()&os.ModeSymlink != 0 {
			target = safefs.ResolveSymlinks(childPath)
		}
		info, err := os.Stat(target)
		if err != nil && child.Type()&os.ModeSymlink == 0 {
			return err
		}
		isDir := err == nil && info.IsDir()
		reason := findExclusionReason(name, childPath, isDir)
		switch {
		case reason != "":
		case err != nil:
			reason = "broken symlink"
		case !isDir && !info.Mode().IsRegular():
			reason = "not a regular file"
		case s.isOutput(target):
			reason = "archive of a skill"
		case target != childPath:
			reason = s.checkSymlink(name, target, isDir, ancestors)
		}
		switch {
		case reason != "" && isDir:
			s.omissions = append(s.omissions, Omission{name + "/", reason})
		case reason != "":
			s.omissions = append(s.omissions, Omission{name, reason})
		case !isDir:
			s.addFile(name, target, info)
		default:
			if err := s.addDir(name, append(slices.Clip(ancestors), target)); err != nil {
				return err
			}
		}
	}
	return nil
}

// isOutput reports whether filePath is the output, or an archive next to it that is named after the skill, such as an earlier version.
func (s *fileSet) isOutput(filePath string) bool {
	return filePath == s.outputPath || filepath.Dir(filePath) == filepath.Dir(s.outputPath) &&
		preview.HasArchiveExtension(filePath) && strings.HasPrefix(filepath.Base(filePath), s.skill.Base)
}

// checkSymlink returns why the symlink called name is left out, or "" if its resolved target is copied in its place.
func (s *fileSet) checkSymlink(name, target string, isDir bool, ancestors []string) (reason string) {
	baseDir := s.skill.Dir
	if !safefs.IsWithinDir(baseDir, target) {
		baseDir = s.rootDir
	}
	switch {
	case !safefs.IsWithinDir(baseDir, target):
		return "symlink to " + text.FormatPath(target) + ", outside the skill and its repository"
	case slices.ContainsFunc(ancestors, func(ancestor string) bool { return safefs.IsWithinDir(target, ancestor) }):
		return "symlink cycle"
	}
	for current := target; current != baseDir; current = filepath.Dir(current) {
		if reason := findExclusionReason(filepath.ToSlash(safefs.TrimDirPrefix(baseDir, current)), current, isDir || current != target); reason != "" {
			return "symlink to " + text.FormatPath(target) + ": " + reason
		}
	}
	if baseDir != s.skill.Dir {
		s.warnAboutCopy(name, target)
	}
	return ""
}

func (s *fileSet) warnAboutCopy(name, target string) {
	s.warnings = append(s.warnings, text.FormatPath(name)+" is a copy of "+text.FormatPath(target)+", which is outside the skill")
}

func (s *fileSet) addFile(name, filePath string, info os.FileInfo) {
	s.pathByName[name] = filePath
	entry := unpack.Entry{
		Name: name, Kind: unpack.GetKind(info.Mode()), Size: info.Size(),
		OpenContent: func() (io.ReadCloser, error) { return safefs.OpenFile(filePath) },
	}
	if runtime.GOOS == "windows" && entry.Kind == unpack.Regular && entry.HasShebang() { // Windows has no executable bit.
		entry.Kind = unpack.Executable
	}
	s.entries = append(s.entries, entry)
}

func (s *fileSet) listNames() (names []string) {
	for _, entry := range s.entries {
		names = append(names, entry.Name)
	}
	return names
}

// findOmission returns the omission of the file called name or of one of its directories, or nil.
func (s *fileSet) findOmission(name string) *Omission {
	name = norm.NFC.String(name) + "/"
	for i, omission := range s.omissions {
		if strings.HasPrefix(name, strings.TrimSuffix(omission.Name, "/")+"/") {
			return &s.omissions[i]
		}
	}
	return nil
}
