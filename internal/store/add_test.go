package store

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/store/manifest"
)

func TestAddSelectsSkills(t *testing.T) {
	f := newFixture(t)
	f.commitTree("v1", fileMap{
		"skills/tea-green/SKILL.md": "G", "skills/tea-black/SKILL.md": "B", "skills/cake/SKILL.md": header + "C",
		".codex/skills/cake/SKILL.md": header + "Codex", ".cursor/skills/cake/SKILL.md": header + "Cursor",
		".cursor/skills/pie/SKILL.md": header + "Cursor", ".claude/skills/pie/SKILL.md": header + "P",
		"skills/tea-draft/SKILL.md": internalHeader + "D",
	})
	const all = "cake=C pie=P tea-black=B tea-green=G"
	for _, test := range []struct{ spec, skill, expected string }{
		{"team/kit@cake", "", "cake=C"},
		{"team/kit@v1", "", all},
		{"team/kit", "tea-*", "tea-black=B tea-green=G"},
		{"team/kit#v1@tea-draft", "", "tea-draft=D"},
		{"https://gitlab.example/group/team/kit/-/tree/main/skills/cake?ref_type=heads", "", "cake=C"},
	} {
		f.requireNoError(os.RemoveAll(f.lockPath))
		f.requireNoError(f.addSource(test.spec, "", strings.Fields(test.skill)...))
		f.assertServed(test.expected)
		if count := len(f.changes[0].Skills); count != strings.Count(test.expected, "=") {
			t.Errorf("%s: the review counts %d skills, expected those of %q", test.spec, count, test.expected)
		}
	}
	f.requireNoError(os.Remove(f.lockPath))
	f.assertError(f.addSource("team/kit", "", "soup-*"), `no skill that matches "soup-*"`)
	f.requireNoError(f.addSource("team/kit", ""))
	f.assertNotes("name them with --skill: tea-draft")
	f.requireNoError(f.addSource("team/kit@tea-draft", ""))
	f.assertServed("cake=C pie=P tea-black=B tea-draft=D tea-green=G")
}

func TestAddCopiesLinkTargetsFromSameRepository(t *testing.T) {
	f := newFixture(t)
	f.writeFiles("", fileMap{"private.txt": "P"})
	f.commitTree("v1", fileMap{
		"skills/tea/SKILL.md": "T", "skills/tea/self.md": "-> SKILL.md", "skills/tea/shared": "-> ../../common", "skills/tea/a.md": "-> ../../alias/a.md",
		"skills/tea/outside": "-> ../../../private.txt", "skills/tea/root": "-> ../..", "skills/tea/missing": "-> ../none",
		"skills/tea/notes.md": "-> ../../.env", ".env": "S", "alias": "-> common", "linked": "-> skills/tea",
		"common/a.md": "A", "common/deep/b.md": "-> ../a.md", "common/cycle": "-> ../common",
	})
	f.assertError(f.addSource("team/kit/common/a.md", ""), `no directory "common/a.md"`)
	for _, spec := range []string{"team/kit/skills/tea", "./kit/skills/tea", "team/kit/linked"} {
		f.requireNoError(os.RemoveAll(f.lockPath))
		f.requireNoError(f.addSource(spec, ""))
		f.assertNotes(`"outside" was skipped`, `"shared/cycle" was skipped`, `"notes.md" was skipped`)
		if problems := f.syncNewStore(); problems != "" {
			t.Errorf("%s: %s", spec, problems)
		}
		source := f.readLock().Sources[0]
		dir := source.GetContentDir(f.store.dir)
		names := strings.Join(slices.Sorted(maps.Keys(manifest.Read(dir, source.Hash))), " ")
		content, _ := os.ReadFile(filepath.Join(dir, "shared", "deep", "b.md"))
		if names != "SKILL.md a.md self.md shared/a.md shared/deep/b.md" || string(content) != "A" {
			t.Errorf("%s: got the files %q and the content %q", spec, names, content)
		}
	}
}

// TestSyncOmitsLinkTargetsForVersion1Lock uses the hash that the first release wrote for a directory with an outside symlink.
func TestSyncOmitsLinkTargetsForVersion1Lock(t *testing.T) {
	f := newFixture(t)
	f.commitTree("v1", fileMap{"tea/SKILL.md": "T", "tea/a.md": "-> ../a.md", "a.md": "A"})
	f.writeFiles("", fileMap{"skillmcp.lock": `{"version": 1, "sources": [{"name": "tea", "kind": "folder", "from": "./kit/tea",
		"hash": "sha256:6d226325e97bf5be1971cd0100064933d97712b19ff5b2b5e9ff5c22797d4c4a"}]}`})
	if problems := f.syncNewStore(); problems != "" {
		t.Error(problems)
	}
	f.assertServed("tea=T")
}
