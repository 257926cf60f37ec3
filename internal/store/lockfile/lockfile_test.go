package lockfile

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
)

var testHash, testCommit = HashPrefix + strings.Repeat("0", 64), strings.Repeat("1", 40)

// sourceSpecCases maps an input to the expected "kind from ref path", or to "" if the input is invalid.
var sourceSpecCases = map[string]string{
	"o/r":                              "git https://github.com/o/r  ",
	"o/r/a/b/#v1.2":                    "git https://github.com/o/r v1.2 a/b",
	"github.com/o/r?tab=readme":        "git https://github.com/o/r  ",
	"https://github.com/o/r/tree/main": "git https://github.com/o/r main ",
	"https://github.com/o/r/tree/v/%E8%A1%A8":  "git https://github.com/o/r v 表",
	"https://github.com/o/r/blob/v/a/SKILL.md": "git https://github.com/o/r v a",
	"https://me:s3cret@example.com/r.git#v2":   "git https://example.com/r.git v2 ",
	"https://s3cret@example.com/a.ZIP":         "archive https://example.com/a.ZIP  ",
	"ssh://git:s3cret@example.com:22/r":        "git ssh://git@example.com:22/r  ",
	"git@example.com:team/r.git#a/b":           "git git@example.com:team/r.git a/b ",
	"https://me:s3cret#x@example.com/r":        "",
	"https://s3cret/x@example.com/r":           "",
	"me:s3cret@example.com:r":                  "",
	"s3cret@example.com/r":                     "",
	"ssh://-oProxyCommand=x/r":                 "",
	"example.com:-x":                           "",
	"example.com:\x80":                         "",
	"ext::sh":                                  "",
	"other://example.com/r":                    "",
	"o/r#a:b":                                  "",
	"o/r/../x":                                 "",
}

func TestParseSourceSpecValidatesAndRedactsInput(t *testing.T) {
	for input, expected := range sourceSpecCases {
		a, err := ParseSourceSpec(input, "", "", t.TempDir())
		actual := strings.Join([]string{string(a.Kind), a.From, a.Ref, a.Path}, " ")
		if err != nil {
			actual = ""
			if strings.Contains(err.Error(), "s3cret") {
				t.Errorf("%s: the error contains the secret: %v", input, err)
			}
		}
		if actual != expected {
			t.Errorf("%s: got %q (%v), expected %q", input, actual, err, expected)
		}
	}
}

// FuzzParseSourceSpec checks that every accepted input can be stored in a lock, and that git cannot parse it as an
// option.
func FuzzParseSourceSpec(f *testing.F) {
	for input := range sourceSpecCases {
		f.Add(input)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, input string) {
		a, err := ParseSourceSpec(input, "", "", dir)
		if err != nil {
			return
		}
		a.Name = Lock{}.ChooseUniqueName(a.Source)
		a.Hash = testHash
		if a.Kind == Git {
			a.Commit = testCommit
		}
		if a.Kind == Index {
			a.Artifacts = []Artifact{{Name: "a", Type: MarkdownArtifact, Digest: testHash}}
		}
		lock, err := Parse(Lock{}.PutSource(a.Source).Encode(), dir)
		if err != nil || !lock.Sources[0].IsSameSource(a.Source) ||
			strings.HasPrefix(a.GetLocation(), "-") || strings.HasPrefix(a.Ref, "-") {
			t.Fatalf("%q parses to %+v: %v", input, a, err)
		}
	})
}

// FuzzParse checks that a parsed lock is unchanged by an encoding round trip, and that its content
// directories are inside the store.
func FuzzParse(f *testing.F) {
	lock := Lock{}.PutSource(Source{
		Name: "b", Kind: Git, From: "https://example.com/r", Ref: "v1", Path: "x", Skills: []string{"表"}, Commit: testCommit, Hash: testHash,
	})
	f.Add(lock.PutSource(Source{Name: "a", Kind: Directory, From: "../..", Hash: testHash}).Encode())
	f.Add(bytes.Replace(lock.Encode(), []byte("sha256:000"), []byte("sha256:../"), 1))
	f.Add([]byte(`{"version": 1, "sources": [null]}`))
	f.Add(lock.PutSource(lock.Sources[0].PutPin(Pin{Skill: "p:a", Ref: "v0", Commit: testCommit, Hash: testHash})).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		lock, err := Parse(data, "/project")
		if err != nil {
			return
		}
		reparsed, err := Parse(lock.Encode(), "/project")
		if err != nil || !bytes.Equal(reparsed.Encode(), lock.Encode()) {
			t.Fatalf("the round trip failed: %v\n%s", err, lock.Encode())
		}
		for _, s := range lock.ListVersions() {
			if dir := s.GetContentDir("store"); filepath.Dir(filepath.Dir(filepath.Dir(dir))) != GetSourcesDir("store") {
				t.Fatalf("the content directory %s is outside the store", dir)
			}
		}
	})
}
