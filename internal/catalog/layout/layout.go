// Package layout interprets the names of the files and directories in a skill source. It does not access the disk.
package layout

import (
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/config"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// IsMainFile reports whether name is SKILL.md, in any letter case.
func IsMainFile(name string) bool { return strings.EqualFold(name, skill.MainFile) }

// IsMarkdown reports whether name has the extension .md, in any letter case.
func IsMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

// IsSkillsDirName reports whether name is "skills", in any letter case.
func IsSkillsDirName(name string) bool { return strings.EqualFold(name, "skills") }

// IsSkippedName reports whether scans skip the file or directory called name. The default workspace
// of any server is skipped, so that an output file never becomes a skill.
func IsSkippedName(name string) bool {
	return skill.IsIgnoredName(name) || name == config.DefaultWorkspace
}

// IsUpperCaseName reports whether name is in upper case up to its first dot, like README.md. Only ASCII names match, because a name
// such as "PDF変換" follows no convention for documents.
func IsUpperCaseName(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	return stem != strings.ToLower(stem) && !strings.ContainsFunc(stem, func(r rune) bool { return r >= 'a' })
}

// IsPlainIdentifier reports whether name matches [A-Za-z0-9][A-Za-z0-9._-]{0,63}. A regular expression would
// account for 3% of the scan time.
func IsPlainIdentifier(name string) bool {
	for i, r := range name {
		isAlphanumeric := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if !isAlphanumeric && (i == 0 || r != '.' && r != '_' && r != '-') {
			return false
		}
	}
	return name != "" && len(name) <= 64
}

// TrimExtension returns name without its file extension.
func TrimExtension(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// SlugifyName converts name to a form that is valid in a slash command and in a URI.
func SlugifyName(name string) string {
	words := strings.FieldsFunc(norm.NFC.String(name), func(r rune) bool { return !text.IsNameRune(r) })
	return strings.Trim(strings.Join(words, "-"), ".")
}

// NormalizePath returns a map key for path. On macOS and Windows, paths that differ only in letter case have the same key.
func NormalizePath(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return text.Fold(path)
	}
	return path
}
