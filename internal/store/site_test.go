package store

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"skillmcp/internal/store/lockfile"
)

func buildTarGz(headers ...tar.Header) string {
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressor)
	for _, header := range headers { // the content of a regular file is "X"
		_ = archive.WriteHeader(&header)
		_, _ = archive.Write([]byte("X")[:header.Size])
	}
	_ = archive.Close()
	_ = compressor.Close()
	return data.String()
}

// startSite serves the subdirectory "site" of f.dir, and returns its URL. onRequest is called for each request.
func (f *fixture) startSite(onRequest func(path string)) string {
	fileServer := http.FileServer(http.Dir(f.dir + "/site"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		onRequest(r.URL.Path)
		fileServer.ServeHTTP(w, r)
	}))
	f.Cleanup(server.Close)
	return server.URL
}

// publishSite writes artifacts, whose keys are "NAME.md" or "NAME.tar.gz", to the site's directory version, and lists them in the index.
func (f *fixture) publishSite(version string, artifacts fileMap) {
	var entries []lockfile.Artifact
	for fileName, content := range artifacts {
		name, extension, _ := strings.Cut(fileName, ".")
		entry := lockfile.Artifact{Name: name, Type: lockfile.ArchiveArtifact, URL: "/" + version + "/" + fileName}
		entry.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		if extension == "md" {
			entry.Type = lockfile.MarkdownArtifact
		}
		entries = append(entries, entry)
	}
	index, _ := json.Marshal(map[string]any{"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json", "skills": entries})
	f.writeFiles("site/"+version, artifacts)
	f.writeFiles("site", fileMap{lockfile.IndexPath: string(index)})
}

func TestSiteDigestsAreVerified(t *testing.T) {
	f := newFixture(t)
	site := f.startSite(func(string) {})
	archive := buildTarGz(tar.Header{Name: "./SKILL.md", Size: 1}, tar.Header{Name: "copy.md", Typeflag: tar.TypeLink, Linkname: "./SKILL.md"})
	f.assertError(f.addSource(site, ""), "/.well-known/agent-skills/index.json: the server returned 404")
	f.publishSite("v1", fileMap{"a.md": "1", "b.tar.gz": archive})
	f.writeFiles("site", fileMap{"v1/a.md": "tampered"})
	f.assertError(f.addSource(site, ""), "the skill a: the download does not match its digest")
	f.requireNoError(f.addSource(site+"/.well-known/agent-skills/b/SKILL.md", ""))
	f.assertServed("b=X")
	f.writeFiles("site", fileMap{"v1/a.md": "1"})
	f.requireNoError(f.addSource(site, "", "a"))
	f.assertServed("a=1 b=X")

	f.publishSite("v2", fileMap{"a.md": "2", "b.tar.gz": archive})
	if problems := f.syncNewStore(); !strings.Contains(problems, "Grants for this source do not apply") {
		t.Errorf("got %q for a digest that the index does not list", problems)
	}
	f.assertServed("a=1 b=X")
	f.writeFiles("site", fileMap{"v1/a.md": "tampered", "v2/a.md": "tampered"})
	if problems := f.syncNewStore(); !strings.Contains(problems, "does not match its digest; run skillmcp update") {
		t.Errorf("got %q for a modified file", problems)
	}
	f.assertError(f.updateSources(), "does not match its digest")
	f.writeFiles("site", fileMap{"v2/a.md": "2"})
	f.requireNoError(f.updateSources(site))
	f.assertServed("a=2 b=X")
	f.requireNoError(f.removeSource("a"))
	f.requireNoError(f.updateSources())
	if f.changes[0].Action != Unchanged {
		t.Errorf("got %+v after a removal, expected no change", f.changes[0])
	}
}

func TestSiteArchivesAreValidated(t *testing.T) {
	f := newFixture(t)
	site := f.startSite(func(string) {})
	for expected, header := range map[string]tar.Header{
		"could resolve outside":       {Name: "../a/SKILL.md", Size: 1},
		"resolves outside the skill":  {Name: "link", Typeflag: tar.TypeSymlink, Linkname: "../a"},
		"does not refer to a file in": {Name: "link", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"},
		"a device or a pipe":          {Name: "pipe", Typeflag: tar.TypeFifo},
	} {
		f.publishSite("v1", fileMap{"b.tar.gz": buildTarGz(tar.Header{Name: "SKILL.md", Size: 1}, header)})
		f.assertError(f.addSource(site+lockfile.IndexPath, ""), expected)
	}
	f.publishSite("v1", fileMap{"a.md": "1", "b c.md": "2"})
	f.assertError(f.addSource(site+lockfile.IndexPath, "", "b c"), "was skipped: name must be")
	if _, err := os.Stat(f.lockPath); err == nil {
		t.Error("a lock file was written")
	}
}

func TestSiteArtifactsAreDownloadedConcurrently(t *testing.T) {
	f := newFixture(t)
	var arrivals sync.WaitGroup
	arrivals.Add(3)
	site := f.startSite(func(path string) {
		if strings.HasSuffix(path, ".md") { // each response waits for all requests
			arrivals.Done()
			arrivals.Wait()
		}
	})
	f.publishSite("v1", fileMap{"a.md": "1", "b.md": "2", "c.md": "3"})
	f.requireNoError(f.addSource(site+lockfile.IndexPath, ""))
	f.assertServed("a=1 b=2 c=3")
}

func TestSiteProblemsAreReported(t *testing.T) {
	f := newFixture(t)
	f.publishSite("v1", fileMap{"a.md": "1", "b.zip": buildZip(fileMap{"README.md": "2"})})
	f.requireNoError(f.addSource(f.startSite(func(string) {})+lockfile.IndexPath, ""))
	f.assertNotes(`The archive of the index entry "b" has no SKILL.md`)

	protected := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer protected.Close()
	f.assertError(f.addSource(protected.URL, ""), "403 Forbidden; if it needs a password")
}
