package grants

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/grants/yamledit"
)

// parseTestFile returns data as the user's config file, or nil if it is invalid.
func parseTestFile(data []byte) *userFile {
	startup := config.NewStartupConfig(&environ.Env{HomeDir: filepath.Join(os.TempDir(), "nonexistent", "home")})
	f := &userFile{startup: startup, data: data}
	if f.parseData() != nil {
		return nil
	}
	return f
}

func TestEditThatChangesAnotherSettingIsRefused(t *testing.T) {
	// A line break after the last line would become part of the path.
	f := parseTestFile([]byte("workspace: |\n  /out"))
	_, _, err := f.applyEdit(edit{additions: []yamledit.Item{newItem(fields{envKey: {"A"}, commandsKey: {"true"}}, "")}})
	if err == nil || !strings.Contains(err.Error(), "another setting") {
		t.Errorf("the error is %v", err)
	}
}

// FuzzApplyEdit checks that an edit of a valid file never panics, and either fails or has exactly the intended effect.
func FuzzApplyEdit(f *testing.F) {
	for _, seed := range []string{
		"", "# 設定\r\ndeny: [a]\r\n", "\xFF\xFEg\x00r\x00a\x00n\x00t\x00s\x00:\x00", "grants: []\n---\nbare: true\n...\n", "{grants: {commands: true, env: [A, B]}}",
		"allow-read: &d [/a]\ngrants:\n- skill: a, b\n  source: &s bundled\n  read: *d\n  env:\n  - A # one\n  - 'B=c'\n- {skill: c, source: *s, env: A}\n",
		"grants:\n skill: >-\n  a\n source: \"bundled\"\n hosts: [a.example.com]\n secrets: [A]\n",
	} {
		f.Add([]byte(seed))
	}
	added := config.Grant{Env: []string{"NEW=a \"b\""}, Commands: true}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := parseTestFile(data)
		if file == nil {
			return
		}
		e := edit{updates: map[int]yamledit.Item{}, additions: []yamledit.Item{newItem(convertToFields(added), "")}}
		var expected []Summary
		for i, grant := range file.parsed.ListGrants() {
			kept, _ := convertToFields(grant).splitRights(func(_, value string) bool { return value == "A" })
			e.updates[i] = nil
			if kept.hasRights() {
				e.updates[i] = file.buildUpdate(i, kept)
				expected = append(expected, kept.summarize())
			}
		}
		edited, _, err := file.applyEdit(e)
		if err != nil {
			return
		}
		var actual []Summary
		for _, grant := range parseTestFile(edited).parsed.ListGrants() {
			actual = append(actual, Summarize(grant))
		}
		if expected = append(expected, Summarize(added)); !reflect.DeepEqual(actual, expected) {
			t.Errorf("%q became %q", data, edited)
		}
	})
}
