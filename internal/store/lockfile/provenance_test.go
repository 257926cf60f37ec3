package lockfile

import (
	"os"
	"path/filepath"
	"testing"

	"skillmcp/internal/watch"
)

func TestReadProvenanceUsesRecordOrSourceKind(t *testing.T) {
	const repositoryURL = "https://example.com/team/kit"
	localRepository := t.TempDir()
	err := os.Mkdir(filepath.Join(localRepository, ".git"), 0o755)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		kind         Kind
		from, record string
		expected     Provenance
	}{
		{Git, repositoryURL, "published", Published},
		{Git, repositoryURL, "unverified", Unverified},
		{Git, repositoryURL, "damaged", Unverified},
		{Git, repositoryURL, "", Unrecorded},
		{Archive, repositoryURL, "", Unrecorded},
		{Archive, repositoryURL + ".zip", "", Published},
		{Directory, localRepository, "", Unrecorded},
		{Directory, t.TempDir(), "", Published},
	} {
		storeDir := t.TempDir()
		source := Source{Kind: test.kind, From: test.from, Hash: HashPrefix + "0"}
		err := os.MkdirAll(source.GetContentDir(storeDir), 0o755)
		if err == nil && test.record != "" {
			err = os.WriteFile(GetProvenancePath(source.GetContentDir(storeDir)), []byte(test.record), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		provenance := source.ReadProvenance(storeDir, &watch.Inputs{})
		if provenance != test.expected {
			t.Errorf("%+v: got %q", test, provenance)
		}
	}
}
