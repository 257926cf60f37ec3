package pdf

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
)

// fontDirList is the result of a search for fonts, with the inputs that it depends on.
type fontDirList struct {
	roots    []string
	home     string
	versions safefs.InputVersions
	paths    []string
}

// ListFontDirs returns the resolved paths of the directories and files that contain the installed fonts of the user
// whose home directory is home. It includes the targets of symlinks, because the sandbox would otherwise deny access to them.
// It reuses the previous result until a font directory changes. The caller must not modify the result.
func (r *Renderer) ListFontDirs(env *environ.Env, home string) []string {
	var roots []string
	for _, dir := range listFontRoots(env, home) {
		if dir != "" && !filepath.IsAbs(dir) {
			dir = filepath.Join(env.WorkingDir, dir)
		}
		if filepath.IsAbs(dir) {
			roots = append(roots, filepath.Clean(dir))
		}
	}
	list := r.lastFontDirs.Load()
	if list == nil || list.home != home || !slices.Equal(list.roots, roots) || !list.versions.IsCurrent() {
		list = &fontDirList{roots: roots, home: home}
		list.collectPaths()
		r.lastFontDirs.Store(list)
	}
	return list.paths
}

// collectPaths sets l.paths to l.roots and the targets of the symlinks below them, and records l.versions.
func (l *fontDirList) collectPaths() {
	addPath := func(path string) {
		if !safefs.IsWithinAnyDir(l.paths, path) {
			l.paths = append(l.paths, path)
		}
	}
	for _, root := range l.roots {
		l.versions.RecordPath(root)
		addPath(safefs.ResolveSymlinks(root))
	}
	home := safefs.ResolveSymlinks(l.home)
	for i := 0; i < len(l.paths); i++ { // The loop appends to l.paths.
		walkFiles(l.paths[i], func(path string, fileType fs.FileMode) {
			if !fileType.IsRegular() {
				l.versions.RecordPath(path)
			}
			if fileType != fs.ModeSymlink {
				return
			}
			target := safefs.ResolveSymlinks(path)
			info, err := os.Stat(target)
			if err == nil && (info.IsDir() || isFontFile(target)) && !safefs.IsHomeOrAncestor(target, home) {
				addPath(target)
			}
		})
	}
}

// listFontRoots returns the directories in SKILLMCP_FONT_DIRS, or else the standard font directories of the operating system.
func listFontRoots(env *environ.Env, home string) []string {
	if dirs := env.Get("SKILLMCP_FONT_DIRS"); dirs != "" {
		return filepath.SplitList(dirs)
	}
	switch runtime.GOOS {
	case "darwin":
		return []string{"/System/Library/Fonts", "/Library/Fonts", home + "/Library/Fonts"}
	case "windows":
		return []string{cmp.Or(env.Get("SystemRoot"), `C:\Windows`) + `\Fonts`, home + `\AppData\Local\Microsoft\Windows\Fonts`}
	}
	return []string{"/usr/share/fonts", "/usr/local/share/fonts", home + "/.local/share/fonts", home + "/.fonts"}
}

// walkFiles calls visit for root and every entry below it. It skips unreadable directories.
func walkFiles(root string, visit func(path string, fileType fs.FileMode)) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil {
			visit(path, entry.Type())
		}
		return nil
	})
}

// isFontFile reports whether path has the extension of a font file.
// It excludes the LastResort font of macOS, which has a placeholder glyph for every character.
func isFontFile(path string) bool {
	return !strings.HasPrefix(filepath.Base(path), "LastResort") &&
		slices.Contains([]string{".ttf", ".ttc", ".otf", ".otc"}, strings.ToLower(filepath.Ext(path)))
}

// listFontFiles returns the regular font files in and below dirs.
func listFontFiles(dirs []string) (files []string) {
	for _, dir := range dirs {
		walkFiles(dir, func(path string, fileType fs.FileMode) {
			if fileType.IsRegular() && isFontFile(path) {
				files = append(files, path)
			}
		})
	}
	return files
}
