package e2e

import (
	"os"
	"testing"
)

// diaryScript appends its argument to a file in each private directory, and prints those files.
const diaryScript = `mkdir -p ~/.config/diary
for f in ~/.config/diary/log ~/home.txt "$CLAUDE_PLUGIN_DATA/data.txt" "$TMPDIR/temp.txt"; do printf "$1" >> "$f"; cat "$f"; printf ,; done`

var diarySkills = files{
	"diary/SKILL.md": "${CLAUDE_PLUGIN_DATA} !`cat ${CLAUDE_PLUGIN_DATA}/data.txt`", "diary/a.sh": diaryScript,
	"other/SKILL.md": "X", "other/a.sh": diaryScript,
}

func TestLargeOrHiddenPrivateDirsAreSummarized(t *testing.T) {
	t.Parallel()
	output := newTestEnv(t, nil).connectBare().runCommand(
		"cd ~; mkdir -p few many .config/app .cache; touch few/{a,b} many/{1..11} .config/app/{a,b} .cache/a top{1..11}")
	assertContains(t, output, "/home/few/b (0 B)", "/home/top11 (0 B)", "Also saved: 2 files in ", "/home/.config/app, 11 files in ", "/home/many")
	assertNotContains(t, output, "many/1", ".cache")
}

func TestStateCommandListsAndClearsFiles(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, diarySkills)
	assertContains(t, e.runExpectingSuccess("state"), "No skill has stored files")
	runDiary := func(skill, entry string) string {
		return e.runExpectingSuccess(e.buildBareArgs("run", skill, "a.sh", entry)...)
	}
	runDiary("diary", "A")
	assertEqual(t, runDiary("other", "B"), "B,B,B,AB,")
	entries := parseJSON[[]struct {
		Name, Path string
		Size       int
	}](t, []byte(e.runExpectingSuccess("state", "--json", "Diary")))
	assertEqual(t, len(entries), 1)
	assertEqual(t, entries[0].Size, 3)
	requireNoError(t, os.Chmod(entries[0].Path+"/home/.config", 0o500))
	assertContains(t, e.runExpectingFailure("state", "--clear"), "--yes")
	assertContains(t, e.runExpectingFailure("state", "--clear", "--yes", "missing"), "has no stored files")
	e.runExpectingSuccess("state", "--clear", "--yes", "diary")
	assertEqual(t, runDiary("diary", "C")+runDiary("other", "D"), "C,C,C,ABC,BD,BD,BD,ABCD,")
}
