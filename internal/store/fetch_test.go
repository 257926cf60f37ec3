package store

import (
	"testing"

	"skillmcp/internal/store/manifest"
	"skillmcp/internal/store/unpack"
)

// TestManifestHashIsStable checks the hash format, on which committed lock files depend.
func TestManifestHashIsStable(t *testing.T) {
	const expected = "sha256:52541be6a702595872c01e434e44a1477a0ed4487efd47d55f9f36db343e7841"
	tree, err := unpack.WriteEntries(t.Context(), t.TempDir(), []unpack.Entry{
		unpack.NewTextEntry("b/run", unpack.Executable, "x"), unpack.NewTextEntry("a.md", unpack.Regular, ""),
		unpack.NewTextEntry("c", unpack.Symlink, "./b/run"),
	})
	if err != nil {
		t.Fatal(err)
	}
	if actual := manifest.New(tree.Files).ComputeHash(); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}
