package safefs

import (
	"iter"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// copyWords contains the words that editors, file managers, merge tools and users add to the name of a copied file.
var copyWords = []string{
	"bak", "bk", "bkp", "backup", "old", "new", "orig", "rej", "save", "swp", "swo", "swn", "un",
	"lock", "tmp", "txt", "local", "remote", "base",
	"copy", "kopie", "copie", "copia", "cópia", "копия", "のコピー", "コピー", "バックアップ", "旧", "副本", "拷贝", "복사본",
}

// IterateOriginalNames yields name in lowercase, and then each name from which name could have been derived by copying.
// For "a (1).json.bak" it yields "a (1).json.bak", "a (1).json" and "a.json".
func IterateOriginalNames(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		original := norm.NFC.String(strings.ToLower(name))
		for original != "" && yield(original) {
			original = removeCopyMarker(original)
		}
	}
}

// removeCopyMarker returns name without one copy marker, which may be at the end of name, before its extension or at its
// start. It returns "" if name has no marker.
func removeCopyMarker(name string) string {
	if trimmed := trimCopySuffix(name); trimmed != name {
		return trimmed
	}
	extension := filepath.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	if original, _, isConflict := strings.Cut(stem, ".sync-conflict-"); isConflict {
		return original + extension
	}
	if trimmed := trimCopySuffix(stem); trimmed != stem && trimmed != "" {
		return trimmed + extension
	}
	if _, original, found := strings.Cut(name, " of "); found && strings.HasPrefix(name, "copy ") {
		return original
	}
	for _, prefix := range []string{"コピー ～ ", "コピー ~ ", "#", "."} { // Vim prefixes the name of a swap file with ".".
		if original, found := strings.CutPrefix(name, prefix); found {
			return original
		}
	}
	return ""
}

// trimCopySuffix returns name without a trailing "~", "(1)", number or element of copyWords, and without the preceding separators.
func trimCopySuffix(name string) string {
	const separators = " \u3000._-"
	if trimmed := strings.TrimRight(name, "~#"+separators); trimmed != name {
		return trimmed
	}
	if index := strings.LastIndexAny(name, "(（"); index > 0 && (strings.HasSuffix(name, ")") || strings.HasSuffix(name, "）")) {
		return strings.TrimRight(name[:index], separators)
	}
	if withoutNumber := strings.TrimRight(name, "0123456789:"); withoutNumber != name {
		// In a timestamp such as 2026-10-01T10:00, the "t" is removed with the time.
		if date, found := strings.CutSuffix(withoutNumber, "t"); found && strings.TrimRight(date, "0123456789") != date {
			return date
		}
		return strings.TrimRight(withoutNumber, separators)
	}
	for _, word := range copyWords {
		rest, found := strings.CutSuffix(name, word)
		if !found {
			continue
		}
		trimmed := strings.TrimRight(rest, separators)
		if trimmed != rest || word[0] >= utf8.RuneSelf { // Japanese suffixes need no separator.
			return trimmed
		}
	}
	return name
}
