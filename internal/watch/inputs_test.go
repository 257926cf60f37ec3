package watch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestReadJSONAcceptsCommentsAndReportsErrorLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	for content, expected := range map[string]string{
		" \n":                      "false 0 <nil>",
		`{"count": 2}`:             "true 2 <nil>",
		`{"count": 2,} // comment`: "true 2 <nil>",
		"{\n\"count\": \"2\"}":     `false 0 line 2: "count" cannot be a JSON string`,
		"{\n\n=":                   "false 0 line 3: invalid JSON",
	} {
		writeFile(t, path, content)
		var value struct {
			Count int `json:"count"`
		}
		isFound, err := new(Inputs).ReadJSON(path, &value)
		if actual := fmt.Sprintln(isFound, value.Count, err); !strings.HasPrefix(actual, expected) {
			t.Errorf("%q: got %q, expected %q", content, actual, expected)
		}
	}
}

func TestReadTextDistinguishesMissingFileFromDanglingSymlink(t *testing.T) {
	dir := t.TempDir()
	platformtest.CreateSymlink(t, "missing", filepath.Join(dir, "symlink"))
	for name, expected := range map[string]error{
		"missing": nil, "missing/a": nil, "symlink": errDanglingSymlink, "symlink/a": errDanglingSymlink,
	} {
		var in Inputs
		data, err := in.ReadText(filepath.Join(dir, name))
		if data != nil || !errors.Is(err, expected) || len(in.Targets) != 1 {
			t.Errorf("%s: got %q, %v and %d targets; expected the error %v and 1 target", name, data, err, len(in.Targets), expected)
		}
	}
}
