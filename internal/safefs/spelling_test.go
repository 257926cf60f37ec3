package safefs

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFoldNameEqualsForEverySpelling(t *testing.T) {
	for name, spelling := range map[string]string{
		"agents.md": "AGENTſ.MD", ".git": ".g\u200cit", ".gitconfig": ".gitconﬁg", ".ssh": ".ẞh", "skills": "S\u212aılls",
		"ガイド": "カ\u3099イト\u3099", "café": "CAFE\u0301",
	} {
		if actual := FoldName(spelling); actual != name {
			t.Errorf("FoldName(%q) = %q, expected %q", spelling, actual, name)
		}
	}
}

func TestSelectStoredNamePrefersClosestSpelling(t *testing.T) {
	names := []string{"ａ", "a", "カ\u3099イト\u3099", "Café", "Straße", "long name"}
	isSameEntry := func(stored, name string) bool { return stored == "long name" && name == "LONGNA~1" }
	for name, expected := range map[string]string{
		"A": "a", "Ａ": "ａ", "ガイド": "カ\u3099イト\u3099", "CAFE\u0301": "Café", "STRASSE": "Straße", "LONGNA~1": "long name", "new": "new",
	} {
		if actual := selectStoredName(names, name, isSameEntry); actual != expected {
			t.Errorf("selectStoredName(%q) = %q, expected %q", name, actual, expected)
		}
	}
}

// On a case-sensitive file system, the two spellings are separate directories, and each must be kept.
func TestResolveSymlinksReturnsStoredSpelling(t *testing.T) {
	dir := ResolveSymlinks(t.TempDir())
	for _, names := range [][2]string{{"Data", "DatA"}, {"カ\u3099", "ガ"}} {
		if err := os.Mkdir(filepath.Join(dir, names[0]), 0o755); err != nil {
			t.Fatal(err)
		}
		storedName := names[1]
		if err := os.Mkdir(filepath.Join(dir, names[1]), 0o755); os.IsExist(err) {
			storedName = names[0]
		}
		if actual, expected := ResolveSymlinks(filepath.Join(dir, names[1], "New")), filepath.Join(dir, storedName, "New"); actual != expected {
			t.Errorf("resolved path = %q, expected %q", actual, expected)
		}
	}
}
