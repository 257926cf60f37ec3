package lint

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"skillmcp/internal/catalog"
	"skillmcp/internal/safefs"
)

func newDescribedEntry(name, description string) *catalog.Entry {
	entry := &catalog.Entry{Name: name, Base: name}
	entry.FS, entry.Path, entry.Description = &safefs.Scope{}, "/"+name+"/SKILL.md", description
	return entry
}

func TestSimilarDescriptions(t *testing.T) {
	const minutes = "Turn meeting notes into minutes with decisions and action items."
	const patterns = " design patterns, best practices, testing and deployment for production services."
	for _, c := range []struct {
		firstName, first, secondName, second string
		expectedCount                        int
	}{
		{"a", minutes, "b", minutes, 2},
		{"a", minutes, "b", "TURNS the meeting note into minutes, with action items and decisions", 2},
		{"a", minutes, "b", strings.Replace(minutes, "Turn", "Convert", 1), 2},
		{"a", minutes, "b", minutes + " Also emails attendees and schedules the next meeting.", 0},
		{"a", minutes, "a", minutes, 0},
		{"mysql", "MySQL" + patterns, "redis", "Redis" + patterns, 0},
		{"spring", "Spring" + patterns, "kotlin-spring", "Kotlin Spring" + patterns, 0},
		{"pdf-to-word", "Convert PDF files to Word.", "word-to-pdf", "Convert Word files to PDF.", 0},
		{"a", "会議のメモから議事録を作る", "b", "会議メモから議事録を作成します。", 2},
		{"a", "ＰＤＦの表をｴｸｾﾙに変換する", "b", "PDFの表をエクセルへ変換します", 2},
		{"a", "請求書の画像を読み取り、金額と日付を構造化データで返す", "b", "見積書の画像を読み取り、金額と日付を構造化データで返す", 0},
		{"a", "しゃしんをPDFにする", "b", "ぶんしょうをPDFにする", 0},
		{"a", PlaceholderDescription, "b", PlaceholderDescription, 0},
	} {
		entries := []*catalog.Entry{newDescribedEntry(c.firstName, c.first), newDescribedEntry(c.secondName, c.second)}
		if findings := new(Linter).checkSimilarDescriptions(entries, entries); len(findings) != c.expectedCount {
			t.Errorf("%+v: got %v", c, findings)
		}
	}
}

func TestUserOnlySkillHasNoSimilarDescription(t *testing.T) {
	entries := []*catalog.Entry{newDescribedEntry("a", "Deploy the site."), newDescribedEntry("b", "Deploy the site.")}
	entries[1].UserOnly = true
	if findings := new(Linter).checkSimilarDescriptions(entries, entries); len(findings) != 0 {
		t.Errorf("got %v", findings)
	}
}

// BenchmarkSimilarDescriptions compares skills of which half follow one template, and half have random words.
func BenchmarkSimilarDescriptions(b *testing.B) {
	for _, skillCount := range []int{2800, 28000} {
		random := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 10, 20000)
		var entries []*catalog.Entry
		for i := range skillCount / 2 {
			var words strings.Builder
			for range 40 {
				fmt.Fprint(&words, " word", random.Uint64())
			}
			name := fmt.Sprint("service", i)
			entries = append(entries, newDescribedEntry(fmt.Sprint("skill", i), words.String()),
				newDescribedEntry(name, "Automate "+name+" tasks through its API, and search its tools for current schemas."))
		}
		b.Run(fmt.Sprint("all/", skillCount), func(b *testing.B) {
			for b.Loop() {
				new(Linter).checkSimilarDescriptions(entries, entries)
			}
		})
		b.Run(fmt.Sprint("one/", skillCount), func(b *testing.B) {
			linter := &Linter{}
			linter.checkSimilarDescriptions(entries[:1], entries)
			for b.Loop() {
				linter.checkSimilarDescriptions(entries[:1], entries)
			}
		})
	}
}
