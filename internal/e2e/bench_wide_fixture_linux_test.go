package e2e

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// systemPath is the PATH of the program and of the floors. It omits version managers, whose shims start slowly.
const systemPath = "/usr/local/bin:/usr/bin:/bin"

// surveyFixture has the inputs of [BenchmarkSurvey] at one scale.
type surveyFixture struct {
	*testEnv
	scale int
	flags []string // configure a server
	// python is the interpreter that runs scripts. subject is the directory of a skill with many files.
	python, subject string
	// repository is a git repository with a copy of the catalog.
	repository string
}

// newSurveyFixture creates a catalog from the public skills in pool, and a git project with Go sources, documents and data files.
func newSurveyFixture(b *testing.B, pool string, scale int) *surveyFixture {
	e := newTestEnv(b, nil)
	e.program = cmp.Or(os.Getenv("SKILLMCP_BENCH_PROGRAM"), programPath)
	e.variables = append(e.variables, "PATH="+systemPath)
	f := &surveyFixture{testEnv: e, scale: scale, flags: []string{"--skills", e.skills}}
	f.subject = e.skills + "/subject"
	f.repository = e.root + "/repository"
	f.python = strings.TrimSpace(e.requireSuccess(exec.Command("env", "PATH="+systemPath, "which", "python3")))
	f.writeCatalog(pool)

	goRoot := strings.TrimSpace(e.requireSuccess(exec.Command("go", "env", "GOROOT")))
	e.writeFiles(e.project+"/src", f.sampleFiles(goRoot+"/src", ".go", 500*scale))
	e.writeFiles(e.project+"/docs", f.sampleFiles(pool+"/../repos", ".md", 500*scale))
	e.commitFiles(e.project, files{".gitignore": "data/\nskillmcp-out/\n"})
	e.writeFiles(e.project+"/data", files{
		"sales.csv": generateSalesCSV(10_000 * scale),
		"draft.md":  f.collectJapaneseText(pool+"/../repos", 100_000*scale),
		"photo.png": buildSamplePNG(400*scale, 1000),
	})
	e.writeFiles(e.project+"/data/python", f.samplePythonFiles(20*scale))
	for index := range 200 * scale {
		e.writeFiles(e.project+"/data/invoices", files{fmt.Sprintf("請求書-%05d.txt", index): "paid"})
	}
	writeAuditLog(b, e.root+"/audit.log", 20_000*scale)
	syscall.Sync()
	time.Sleep(100 * time.Millisecond) // a recently modified file is not cached
	return f
}

// writeCatalog writes 100 public skills for each unit of f.scale. One in five gets a module of Python's library as a script.
func (f *surveyFixture) writeCatalog(pool string) {
	paths := f.copySkillsFromPool(pool, 100*f.scale)
	for index, script := range slices.Sorted(maps.Values(f.samplePythonFiles(len(paths) / 5))) {
		f.writeFiles(filepath.Dir(paths[5*index]), files{"scripts/main.py": script})
	}
	f.writeFiles(f.subject, files{
		"SKILL.md":                 formatSkill("subject", "Run scripts/empty.sh."),
		"scripts/empty.sh":         "",
		"evals/trigger-evals.json": `[{"query": "subject", "should_trigger": true}, {"query": "convert a PDF", "should_trigger": false}]`,
		"tests/test_empty.sh":      "echo passed",
		"large.md":                 f.collectJapaneseText(pool+"/../repos", 20_000*f.scale),
	})
	f.writeFiles(f.subject+"/references", f.sampleFiles(pool, ".md", 20*f.scale))
	requireNoError(f, os.CopyFS(f.repository+"/skills", os.DirFS(f.skills)))
	f.commitFiles(f.repository, nil)
	f.runGit(f.repository, "gc", "-q")
}

// listFiles returns the sorted paths of the regular files below root that have the extension, except in hidden and test directories.
func (f *surveyFixture) listFiles(root, extension string) (paths []string) {
	requireNoError(f, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "test")):
			return fs.SkipDir
		case entry.Type().IsRegular() && filepath.Ext(path) == extension:
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}

// sampleFiles returns up to count evenly spaced files below root that have the extension. It renames SKILL.md, so that it is not a skill.
func (f *surveyFixture) sampleFiles(root, extension string, count int) files {
	root = filepath.Clean(root)
	paths := f.listFiles(root, extension)
	sample := files{}
	for index := range count {
		path := paths[index*len(paths)/count]
		sample[strings.Replace(strings.TrimPrefix(path, root), "SKILL.md", "guide.md", 1)] = f.readFile(path)
	}
	return sample
}

func (f *surveyFixture) samplePythonFiles(count int) files {
	library := f.requireSuccess(exec.Command(f.python, "-c", "import os; print(os.path.dirname(os.__file__), end='')"))
	return f.sampleFiles(library, ".py", count)
}

// collectJapaneseText returns about size bytes of whole lines from the Japanese Markdown files below root.
func (f *surveyFixture) collectJapaneseText(root string, size int) string {
	var collected strings.Builder
	for _, path := range f.listFiles(filepath.Clean(root), ".md") {
		if content := f.readFile(path); strings.Contains(content, "ます。") {
			collected.WriteString(content)
		}
		if collected.Len() >= size {
			return collected.String()[:strings.LastIndexByte(collected.String()[:size], '\n')+1]
		}
	}
	f.Fatalf("%s has under %d bytes of Japanese text", root, size)
	return ""
}

// generateSalesCSV returns rowCount orders with Japanese text, dates, codes and formatted amounts.
func generateSalesCSV(rowCount int) string {
	random := rand.New(rand.NewPCG(1, 2))
	pickWord := func(words string) string {
		choices := strings.Split(words, ",")
		return choices[random.IntN(len(choices))]
	}
	var table strings.Builder
	table.WriteString("注文番号,注文日,地域,顧客名,商品,数量,単価,金額,割引率,備考\n")
	for index := range rowCount {
		date := time.Date(2025, 1, 1+random.IntN(730), 0, 0, 0, 0, time.UTC).Format("2006/01/02")
		customer := pickWord("佐藤,鈴木,高橋,田中,伊藤,渡辺,山本,中村") + pickWord("商事,工業,物産,電機,食品") + fmt.Sprint(" 第", random.IntN(50), "支店")
		quantity := 1 + random.IntN(40)
		price := 1000 + random.IntN(20_000)
		fmt.Fprintf(&table, "A-%07d,%s,%s,%s,%s,%d,%d,\"%d,%03d\",%.2f,%s\n", index, date, pickWord("北海道,東北,関東,中部,近畿,九州"), customer,
			pickWord("ノート,ボールペン,コピー用紙,トナー,椅子"), quantity, price, quantity*price/1000, quantity*price%1000,
			random.Float64()*0.3, pickWord(",,,至急,午前中に配達してください"))
	}
	return table.String()
}
