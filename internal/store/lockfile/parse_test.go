package lockfile

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"skillmcp/internal/text"
)

// storedLock is a lock file in the format of the first release. It contains every key and that encoder's escape sequences.
var storedLock = `{
  "version": 1,
  "sources": [
    {
      "name": "kit",
      "kind": "git",
      "from": "https://example.com/a&b",
      "ref": "v1",
      "path": "表\u2028<x>",
      "skills": [
        "a",
        "a"
      ],
      "commit": "` + testCommit + `",
      "hash": "` + testHash + `"
    }
  ]
}
`

func TestStoredLockIsWrittenBackUnchanged(t *testing.T) {
	for _, content := range []string{storedLock, strings.Replace(storedLock, `"sources"`, `"Sources"`, 1)} {
		lock, err := Parse([]byte(content), "/project")
		if err != nil || !bytes.Equal(lock.Encode(), []byte(storedLock)) {
			t.Errorf("got %v and\n%s", err, lock.Encode())
		}
	}
}

func TestInvalidLockIsRejectedWithItsLine(t *testing.T) {
	for _, test := range []struct {
		line              int // the text is inserted before this line
		inserted, message string
		expectedLine      int
	}{
		{3, `"sources": [],`, `duplicate key "sources"`, 4},
		{3, `"Sources": [],`, `duplicate key "sources"`, 4},
		{3, `"s\u006furces": null,`, `duplicate key "sources"`, 4},
		{3, `"version": 1,`, `duplicate key "version"`, 3},
		{9, `"ref": "v2",`, `duplicate key "ref"`, 9},
		{9, `"branch": "v2",`, `unknown key "branch"`, 9},
		{9, `"pins": [{"skill": "a", "ref": "v0", "commit": "` + testCommit + `", "hash": "../x"}],`, `the pin of "a": hash must`, 5},
		{9, `"pins": [{"skill": "../a", "ref": "v0"}],`, "a pin must have a ref and the name", 5},
		{4, `{"name": "a b"},`, "source 1: name must", 4},
		{17, ",\n{\n\"kind\": \"git\"}", "source 2: name must", 19},
		{17, ",\nnull", "source 2: name must", 18},
		{11, `7,`, `"/sources/0/skills/0" has the wrong type`, 11},
		{1, "<<<<<<< HEAD", "resolve its merge conflict", 1},
		{8, "||||||| base", "resolve its merge conflict", 8},
		{12, "=======", "resolve its merge conflict", 12},
		{19, ">>>>>>> theirs", "resolve its merge conflict", 19},
		{19, storedLock, "invalid JSON", 19},
	} {
		lines := strings.SplitAfter(storedLock, "\n")
		lines[test.line-1] = test.inserted + "\n" + lines[test.line-1]
		_, err := Parse([]byte(strings.Join(lines, "")), "/project")
		lineErr, hasLine := errors.AsType[*text.LineError](err)
		if !hasLine || lineErr.Line != test.expectedLine || !strings.Contains(lineErr.FormatMessage(), test.message) {
			t.Errorf("%.40s causes %v, expected line %d and %s", test.inserted, err, test.expectedLine, test.message)
		}
	}
}
