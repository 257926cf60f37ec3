package docsearch

import (
	"os"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/files"
)

func TestSearchDocumentsOmitsHiddenPathsAtEveryDepth(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		"project/a/b/public.md": "walrus in public", "project/a/b/id_rsa.txt": "walrus CANARY", "project/a/b/.ssh/notes.md": "walrus CANARY",
		"project/a/b/bare/HEAD": "", "project/a/b/bare/objects/a.md": "walrus CANARY", "project/a/b/bare/refs/a.md": "walrus CANARY",
		"project/a/b/server.key": "CANARY", "outside/a.md": "walrus CANARY",
	})
	catalogtest.RequireNoError(t, os.Symlink(f.GetPath("outside"), f.GetPath("project/a/b/link")))
	result, err := New(files.NewReader(nil)).SearchDocuments(t.Context(), f.GetView(), Request{Query: "walrus"}, ops.Call{})
	f.CheckOutput(result.Text, err, "in 1 file", "walrus in public", "!CANARY", "!id_rsa", "!.ssh", "!bare", "!server.key", "!link")
}
