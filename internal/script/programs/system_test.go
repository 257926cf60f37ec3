//go:build unix

package programs

import (
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/script/scripttest"
)

func TestSystemFilesAreUnmodifiedAndPublic(t *testing.T) {
	root := scripttest.CreateTempDir(t)
	var status strings.Builder
	for name := range strings.FieldsSeq("etc/whole/a etc/whole/sub/b etc/edited/a etc/edited/b etc/extended/a etc/private etc/server.pem etc/top") {
		scripttest.CreateFile(t, filepath.Join(root, name), "original")
		fmt.Fprintf(&status, " /%s %x\n", name, md5.Sum([]byte("original")))
	}
	for name, content := range map[string]string{
		packageStatusPath:      "Package: a\nConffiles:\n" + status.String(),
		"var/lib/ucf/hashfile": fmt.Sprintf("%x  /etc/generated\n", md5.Sum([]byte("original"))),
		"etc/generated":        "original", "etc/edited/b": "password", "etc/extended/local": "password", "etc/unpackaged": "password",
		"usr/share/dictionary/a": "", "var/lib/dictionary/words": "", "var/lib/unrelated/a": "",
		"usr/lib/service/a": "", "var/lib/service/a": "", "var/lib/service/state": "",
	} {
		scripttest.CreateFile(t, filepath.Join(root, name), content)
	}
	for _, name := range []string{"etc/private", "var/lib/service/state"} {
		if err := os.Chmod(filepath.Join(root, name), 0o640); err != nil {
			t.Fatal(err)
		}
	}
	files := findSystemFiles(root)
	expected := "/etc/edited/a /etc/extended/a /etc/generated /etc/top /etc/whole /var/lib/dictionary"
	if actual := strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(files.paths)), " "), root, ""); actual != expected {
		t.Errorf("paths = %s, expected %s", actual, expected)
	}

	files.inputs.IsUnreliable = false // The files were created too recently to be cached.
	files.packageInputs.IsUnreliable = false
	files.checkTime = time.Time{}
	if !files.isCurrent() {
		t.Error("the result is outdated before any change")
	}
	scripttest.CreateFile(t, filepath.Join(root, "etc/whole/sub/b"), "a new password")
	files.checkTime = time.Time{}
	if files.isCurrent() {
		t.Error("the result is current after an edit")
	}
}

func BenchmarkFindSystemFiles(b *testing.B) {
	for b.Loop() {
		findSystemFiles("/")
	}
}
