package skilluri

import (
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/catalog"
)

func newEntry(name string) *catalog.Entry {
	return &catalog.Entry{Name: name, Base: name[strings.LastIndexByte(name, ':')+1:], Source: &catalog.Source{}}
}

func TestFormatEncodesNameAndPath(t *testing.T) {
	for _, c := range []struct{ name, path, expected string }{
		{"pdf", "", "skill://pdf"},
		{"pdf", "references/", "skill://pdf/references"},
		{"pdf", "a b/c#?%.md", "skill://pdf/a%20b/c%23%3F%25.md"},
		{"plugin:git:commit", "SKILL.md", "skill://~plugin%3Agit/commit/SKILL.md"},
	} {
		if uri := Format(newEntry(c.name), c.path); uri != c.expected {
			t.Errorf("Format(%q, %q) = %s, expected %s", c.name, c.path, uri, c.expected)
		}
	}
}

func TestParseInvertsFormat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"pdf", "請求書", "plugin:pdf", "a:b:c"}
	pieces := []string{"a", ".md", " ", "%", "%2F", ":", "~", "#", "?", "+", `\`, "語", "/b"}
	for range 1000 {
		name := names[random.IntN(len(names))]
		path := "f"
		for range random.IntN(6) {
			path += pieces[random.IntN(len(pieces))]
		}
		uri := Format(newEntry(name), path)
		parsedName, parsedPath, err := Parse(uri)
		if err != nil || parsedName != name || parsedPath != path {
			t.Fatalf("Parse(%s) = %q, %q, %v, expected %q and %q", uri, parsedName, parsedPath, err, name, path)
		}
	}
}

func TestParseRejectsInvalidURI(t *testing.T) {
	for _, uri := range []string{"pdf/a", "file://pdf/a", "skill://", "skill:///a", "skill://pdf//a", "skill://pdf/../a", "skill://pdf/%2E%2E%2Fa", "skill://pdf/%"} {
		if name, path, err := Parse(uri); err == nil {
			t.Errorf("Parse(%s) = %q, %q, expected an error", uri, name, path)
		}
	}
}

func FuzzParseReturnsPathInsideSkill(f *testing.F) {
	for _, uri := range []string{"skill://pdf", "skill://pdf/", "skill://~a/b/c%20d", "skill://~a", "skill://a/%2e%2e/b", "skill://a/%ff"} {
		f.Add(uri)
	}
	f.Fuzz(func(t *testing.T, uri string) {
		name, path, err := Parse(uri)
		if err == nil && (name == "" || strings.Contains(name, "/") || !fs.ValidPath(path)) {
			t.Errorf("Parse(%q) = %q, %q", uri, name, path)
		}
	})
}

func TestFormatPathHidesServerPathFromRemoteClient(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "pdf")
	for _, c := range []struct {
		isRemote, isFlat bool
		name, expected   string
	}{
		{false, false, "a.md", filepath.Join(dir, "a.md")},
		{true, false, "a.md", "skill://pdf/a.md"},
		{true, false, "main.md", "skill://pdf/SKILL.md"},
		{true, false, ".", "skill://pdf"},
		{true, false, "../references/a.md", "../references/a.md"},
		{true, true, "../references/a.md", "skill://pdf/references/a.md"},
	} {
		entry := newEntry("pdf")
		entry.Dir = dir
		entry.Path = filepath.Join(dir, "main.md")
		entry.Flat = c.isFlat
		entry.Source.IsRemote = c.isRemote
		if actual := FormatPath(entry, filepath.Join(dir, c.name)); actual != c.expected {
			t.Errorf("%+v: FormatPath returned %s", c, actual)
		}
	}
}
