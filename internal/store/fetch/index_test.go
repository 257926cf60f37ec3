package fetch

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/unpack"
)

var testIndexURL = &url.URL{Scheme: "https", Host: "example.com", Path: lockfile.IndexPath}

func formatIndex(name, artifactType, address string) string {
	return `{"$schema": "` + indexSchema + `", "extra": 1, "skills": [{"name": "` + name + `", "type": "` + artifactType +
		`", "url": "` + address + `", "digest": "sha256:` + strings.Repeat("a", 64) + `"}]}`
}

func TestParseIndex(t *testing.T) {
	valid := formatIndex("tea", "skill-md", "tea/SKILL.md")
	// Each value is a part of the artifact's URL or of the error.
	for index, expected := range map[string]string{
		valid:                     "https://example.com/.well-known/agent-skills/tea/SKILL.md",
		"\ufeff" + valid + "\r\n": "https://example.com/.well-known/agent-skills/tea/SKILL.md",
		formatIndex("tea", "archive", "//cdn.example/t.zip"):   "https://cdn.example/t.zip",
		formatIndex("../tea", "archive", "/t.zip"):             "name must be",
		formatIndex("tea", "oci", "/t"):                        `type is "oci"`,
		formatIndex("tea", "archive", "file:///etc/passwd"):    "url must be an https",
		strings.Replace(valid, "sha256:a", "md5:", 1):          "digest must be",
		strings.Replace(valid, "0.2.0", "0.3.0", 1):            "upgrade skillmcp",
		`{"skills": [{"name": "tea", "files": ["SKILL.md"]}]}`: "before version 0.2.0",
		`{"skills": []}`: "lists no skills",
		"<html>":         "not a JSON object",
		valid + strings.Repeat(" ", maxIndexBytes): "over the limit",
	} {
		parsed, err := parseIndex([]byte(index), testIndexURL)
		if err != nil && !strings.Contains(err.Error(), expected) || err == nil && parsed.artifacts[0].URL != expected {
			t.Errorf("%.200s: got %+v and the error %v, expected %q", index, parsed, err, expected)
		}
	}
}

// FuzzParseIndex checks that each accepted artifact has a web URL and a name that is one path segment.
func FuzzParseIndex(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "a", "a", "..", "/", `\\`, ":", "@", "?", "file:", "https://", "表"}
	generateText := func() string { return parts[random.IntN(len(parts))] + parts[random.IntN(len(parts))] }
	for range 200 {
		f.Add([]byte(formatIndex(generateText(), "archive", generateText())))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		index, err := parseIndex(data, testIndexURL)
		if err != nil {
			return
		}
		for _, artifact := range index.artifacts {
			if strings.ContainsAny(artifact.Name, `/\.:`) || !strings.HasPrefix(artifact.URL, "http") {
				t.Errorf("accepted %+v", artifact)
			}
		}
	})
}

func TestDownloaderLimitsSizeAndCredentials(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _, hasCredentials := r.BasicAuth(); hasCredentials {
			t.Error("another host received the source's credentials")
		}
		_, _ = w.Write([]byte("ab"))
	}))
	defer other.Close()
	path := filepath.Join(t.TempDir(), "file")
	spec := lockfile.SourceSpec{From: "http://127.0.0.1/index.json", Credentials: url.UserPassword("me", "secret")}
	d := newDownloader(spec)
	d.totalBytes.Store(unpack.MaxSourceBytes - 2)
	for _, expected := range []error{nil, errDownloadTooLarge} {
		if _, err := d.saveFile(t.Context(), other.URL, path); !errors.Is(err, expected) {
			t.Errorf("got %v, expected %v", err, expected)
		}
	}
	d.source.Scheme = "https"
	if _, err := d.saveFile(t.Context(), other.URL, path); err == nil || !strings.Contains(err.Error(), "not https") {
		t.Errorf("got %v for an http URL in an https source", err)
	}
}
