package gitview

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

func TestEncodedIndexIsReadableByGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		platformtest.SkipOnWine(t, "git, because no Windows build of it is installed")
		const reason = "git is not installed. Install the Debian package git."
		if os.Getenv("SKILLMCP_TEST_NO_SKIP") != "" {
			t.Fatal("SKILLMCP_TEST_NO_SKIP forbids skipping: " + reason)
		}
		t.Skip(reason)
	}
	random := rand.New(rand.NewPCG(1, 2))
	var expected []indexEntry
	for i := range 200 {
		e := indexEntry{
			path: fmt.Sprintf("%03d/日本\t\n%s", i, strings.Repeat("x", i*i%5000)), id: fmt.Sprintf("%040x", random.Uint64()), mode: 0o100644,
			ctime: [2]uint32{random.Uint32(), random.Uint32()}, mtime: [2]uint32{random.Uint32(), random.Uint32()},
			device: random.Uint32(), inode: random.Uint32(), uid: random.Uint32(), gid: random.Uint32(), size: random.Uint32(),
			flags: random.Uint32() & (flagAssumeValid | stageMask | extendedMask),
		}
		if e.flags&extendedMask != 0 {
			e.flags |= flagExtended
		}
		expected = append(expected, e)
	}
	dir := t.TempDir()
	files := map[string][]byte{"HEAD": []byte("ref: refs/heads/main\n"), "objects/keep": nil, "index": encodeIndex(expected, "sha1")}
	if err := writeGitDir(dir, files); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("git", "--git-dir", dir, "--work-tree", dir, "ls-files", "-z", "--stage", "--debug").Output()
	if err != nil {
		t.Fatal(err)
	}
	actual, err := parseIndex(string(output))
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("git listed %d entries that differ from the encoded entries, error %v", len(actual), err)
	}
}

func FuzzParseIndex(f *testing.F) {
	f.Add("100644 " + strings.Repeat("a", 40) + " 0\ta\x00  ctime: 1:2\n  mtime: 3:4\n  dev: 5\tino: 6\n  uid: 7\tgid: 8\n  size: 9\tflags: 0\n")
	f.Fuzz(func(t *testing.T, output string) {
		entries, err := parseIndex(output)
		if err == nil && (len(entries) != strings.Count(output, "\x00") || !bytes.HasPrefix(encodeIndex(entries, "sha1"), []byte("DIRC"))) {
			t.Errorf("parseIndex(%q) returned %d entries", output, len(entries))
		}
	})
}
