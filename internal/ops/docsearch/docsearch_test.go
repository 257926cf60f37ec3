package docsearch

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/document"
	"skillmcp/internal/document/office/officetest"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/files"
)

func TestSearchDocumentsNamesEverythingThatItOmits(t *testing.T) {
	content := enginetest.Files{
		"project/a.md": "walrus", "project/memo.txt": "walrus \x93\xFA\x96\x7B", "project/old.doc": "\x00\x01", "project/~$a.docx": "\x00",
		"project/table.csv": "walrus", "project/.drafts/a.md": "walrus", "project/node_modules/a.md": "walrus", "project/.env": "A=1",
		"project/large/photo.heic": "\x00",
	}
	for i := range 30 {
		content[fmt.Sprintf("project/large/%d.go", i)] = ""
		content[fmt.Sprintf("project/failing/%02d.txt", i)] = strings.Repeat("\n", i) + "\xFF"
	}
	f := enginetest.Start(t, content)
	searcher := New(files.NewReader(document.NewReader(nil)))
	for _, c := range []struct {
		request  Request
		expected []string
	}{
		{Request{}, []string{"old.doc", "table.csv", "dir_path: .drafts, node_modules", "!~$", "!.env"}},
		{Request{Dir: "large"}, []string{"31 files", "30 .go, photo.heic"}},
		{Request{Dir: "failing"}, []string{"30 files", `00.txt: line 1: byte 0xFF is not UTF-8; retry with encoding "shift_jis"`, "29.txt"}},
		{Request{Dir: "memo.txt"}, []string{"retry with encoding"}},
		{Request{Dir: "memo.txt", Encoding: "shift_jis"}, []string{"walrus 日本", "!Not searched"}},
		{Request{Dir: "memo.txt", Encoding: "utf-8"}, []string{"walrus \uFFFD", "some bytes are not valid utf-8"}},
		{Request{Dir: "table.csv"}, []string{"table.csv:1-1]\nwalrus"}},
		{Request{Encoding: "klingon"}, []string{"error: encoding must be"}},
	} {
		c.request.Query = "walrus"
		result, err := searcher.SearchDocuments(t.Context(), f.GetView(), c.request, ops.Call{})
		f.CheckOutput(result.Text, err, c.expected...)
	}
}

func TestSearchDocumentsNamesPartlyReadOfficeFiles(t *testing.T) {
	const picture = "<p:pic><p:nvPicPr/></p:pic>"
	f := enginetest.Start(t, enginetest.Files{
		"project/damaged.pptx":  string(officetest.NewPptx(officetest.FormatShape("", "walrus"), "<p:sp>").Zip()),
		"project/pictures.pptx": string(officetest.NewPptx(picture+officetest.FormatShape("", "zebra"), picture).Zip()),
		"project/scan.docx":     string(officetest.NewDocx("<w:p><w:r><w:drawing><a:blip/></w:drawing></w:r></w:p>").Zip()),
		"project/chunk.docx":    string(officetest.NewDocx("<w:altChunk/>").Zip()),
		"project/complete.docx": string(officetest.NewDocx("<w:ins>" + officetest.FormatParagraph("zebra") + "</w:ins>").Zip()),
		"project/empty.xlsx":    "",
	})
	result, err := New(files.NewReader(document.NewReader(nil))).SearchDocuments(t.Context(), f.GetView(), Request{Query: "walrus"}, ops.Call{})
	f.CheckOutput(result.Text, err, "damaged.pptx: The file is partly damaged", "pictures.pptx: These slides (2) have only images",
		"scan.docx: It has only images", "chunk.docx: The content of each [Embedded object]", "empty.xlsx: the file has 0 bytes", "!complete.docx")
}

func TestPassageInsideTableShowsHeader(t *testing.T) {
	table := "| Item | Price |\n|---|---|\n| first | 1 |\n" + strings.Repeat("| other item | 2 |\n", 300) + "| walrus | 3 |\n"
	f := enginetest.Start(t, enginetest.Files{"project/a.md": table + "\n" + strings.Repeat("Text.\n", 300) + "\n| zebra |\n"})
	for query, expected := range map[string]string{"walrus": "]\n| Item | Price |\n|---|---|\n| first | 1 |\n| … |\n| other", "zebra": "!Price"} {
		result, err := New(files.NewReader(nil)).SearchDocuments(t.Context(), f.GetView(), Request{Query: query}, ops.Call{})
		f.CheckOutput(result.Text, err, query, expected)
	}
}

func TestSheetHeaderExtendsPastTitleRows(t *testing.T) {
	const expected = "| Row | A | B | C |\n|---|---|---|---|\n| 1 | Ledger | ← | ← |\n| 2 | | | in yen |\n| 3 | Date | In | Out |\n"
	if actual := findOpenTableHeader(expected+"| 4 | 4/1 | 1 | 2 |\n", ""); actual != expected {
		t.Errorf("the header is %q, expected %q", actual, expected)
	}
}

func TestSearchDocumentsCitesMatchingPassages(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		"project/guide.md":           "# Animals\n\nThe walrus swims.\n",
		"project/copies/a.txt":       "The zebra runs.\n",
		"project/copies/b.txt":       "The zebra runs.\n",
		"project/broken/binary.txt":  "walrus\x00",
		"project/code/main.go":       "walrus in code",
		"project/.hidden/notes.md":   "walrus in a hidden directory",
		"project/node_modules/a.md":  "walrus in a dependency",
		"skills/zoo/SKILL.md":        enginetest.FormatSkill("zoo", "walrus in the body"),
		"skills/zoo/references/a.md": "walrus in a reference",
		"skills/manual/SKILL.md":     enginetest.FormatSkill("manual", "walrus for the user", "disable-model-invocation: true"),
	})
	searcher := New(files.NewReader(nil))
	for request, expected := range map[Request][]string{
		{Query: "walrus"}:                                    {"[$ROOT/project/guide.md:1-3, under \"Animals\"]", "The walrus swims.", "!walrus in"},
		{Query: "zebra"}:                                     {"the same text is in 1 other location"},
		{Query: "giraffe"}:                                   {"No passage matches in 4 files"},
		{Query: " "}:                                         {"error: query is empty"},
		{Query: "walrus", Dir: ".hidden"}:                    {"walrus in a hidden directory"},
		{Query: "walrus", Dir: "code"}:                       {"has no Markdown, text, PDF or Office files", "type: 1 file.", "\nmain.go"},
		{Query: "walrus", Dir: "broken"}:                     {"No passage matches", "Not searched, or only in part: 1 file", "binary.txt: "},
		{Query: "walrus", Dir: f.GetPath("project/missing")}: {"error: cannot read"},
		{Query: "walrus", Dir: "guide.md"}:                   {"in 1 file of $ROOT/project/guide.md"},
		{Query: "walrus", Skill: "zoo"}:                      {"1 file of the skill zoo", "walrus in a reference", "!body"},
		{Query: "walrus", Dir: "skill://zoo/references"}:     {"walrus in a reference"},
		{Query: "walrus", Skill: "zoo", Dir: "SKILL.md"}:     {"error: load_skill returns that file"},
		{Query: "walrus", Dir: f.GetPath("skills/manual")}:   {"No passage matches", "!for the user"},
	} {
		result, err := searcher.SearchDocuments(t.Context(), f.GetView(), request, ops.Call{})
		f.CheckOutput(result.Text, err, expected...)
	}
}

// Under synctest, every file exceeds the minimum age for caching.
func TestCachedIndexFollowsFileChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := enginetest.Start(t, enginetest.Files{"project/a.md": "old walrus", "project/b.md": "removed walrus"})
		searcher := New(files.NewReader(nil))
		checkSearch := func(expected ...string) *passageIndex {
			t.Helper()
			result, err := searcher.SearchDocuments(t.Context(), f.GetView(), Request{Query: "walrus"}, ops.Call{})
			f.CheckOutput(result.Text, err, expected...)
			return searcher.indexes.Values()[0].passages
		}
		if first := checkSearch("old walrus", "removed walrus"); checkSearch("old walrus") != first {
			t.Error("the index was rebuilt without a change")
		}
		f.WriteFiles(enginetest.Files{"project/a.md": "new walrus"})
		catalogtest.RequireNoError(t, os.Remove(f.GetPath("project/b.md")))
		checkSearch("new walrus", "!old walrus", "!removed walrus")
	})
}

func TestAuditEventNamesSkillThatIsNewerThanView(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := enginetest.StartPolling(t, enginetest.Files{enginetest.ServerFile: "version: 1"})
		caller, events := enginetest.NewCaller("user:a")
		stale := f.Engine.GetView(caller)
		f.WriteFiles(enginetest.Files{"skills/zoo/SKILL.md": enginetest.FormatSkill("zoo", "Body"), "skills/zoo/a.md": "walrus"})
		time.Sleep(1200 * time.Millisecond)
		for _, dir := range []string{"", "missing"} {
			_, _ = New(files.NewReader(nil)).SearchDocuments(t.Context(), stale, Request{Query: "walrus", Skill: "zoo", Dir: dir}, ops.Call{})
		}
		expected := []audit.Event{{Action: "read", Skill: "zoo", Outcome: "ok"}, {Action: "read", Skill: "zoo", Outcome: "failed"}}
		if !slices.Equal(*events, expected) {
			t.Errorf("the events are %v, expected %v", *events, expected)
		}
	})
}
