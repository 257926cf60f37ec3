package e2e

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/embedding/embeddingtest"
)

// rankedQuery is a query with the names of its expected results.
type rankedQuery struct {
	set, query string
	expected   []string
}

// BenchmarkEmbeddingsRanking reports Hit@1 and recall with a real model, beside those of words alone; see docs/embeddings.md.
func BenchmarkEmbeddingsRanking(b *testing.B) {
	url, model := os.Getenv("SKILLMCP_BENCH_EMBEDDINGS_URL"), os.Getenv("SKILLMCP_BENCH_EMBEDDINGS_MODEL")
	questionDir := os.Getenv("SKILLMCP_BENCH_QUESTIONS")
	if url == "" || model == "" || questionDir == "" {
		fmt.Println("BenchmarkEmbeddingsRanking is skipped: set SKILLMCP_BENCH_EMBEDDINGS_URL, SKILLMCP_BENCH_EMBEDDINGS_MODEL and SKILLMCP_BENCH_QUESTIONS")
		b.SkipNow()
	}
	configs := map[string]string{"words": "embeddings: false", "hybrid": fmt.Sprintf("embeddings: {url: %q, model: %q}", url, model)}
	passageFiles, _ := filepath.Glob(questionDir + "/*.passages.jsonl")
	for _, path := range passageFiles {
		prefix := strings.TrimSuffix(path, "passages.jsonl")
		for _, mode := range []string{"words", "hybrid"} {
			b.Run(filepath.Base(prefix)+mode, func(b *testing.B) { measurePassageRanking(b, prefix, configs[mode]) })
		}
	}
	for _, mode := range []string{"words", "hybrid"} {
		b.Run("skills."+mode, func(b *testing.B) { measureSkillRanking(b, configs[mode]) })
	}
}

// measurePassageRanking searches the passages in the file prefix+"passages.jsonl" for the questions in the other files with prefix.
func measurePassageRanking(b *testing.B, prefix, config string) {
	e := newTestEnv(b, nil)
	e.writeConfig(config)
	var queries []rankedQuery
	paths, _ := filepath.Glob(prefix + "*.jsonl")
	for _, path := range paths {
		set := strings.TrimSuffix(strings.TrimPrefix(path, prefix), ".jsonl")
		for i, line := range slices.Collect(strings.Lines(e.readFile(path))) {
			row := parseJSON[struct {
				Text, Query string
				Passage     int
			}](b, []byte(line))
			if set == "passages" {
				e.writeFiles(e.project, files{fmt.Sprintf("p%d.txt", i): row.Text})
			} else {
				queries = append(queries, rankedQuery{set, row.Query, []string{fmt.Sprint(row.Passage)}})
			}
		}
	}
	c := e.connectBare()
	citationPattern := regexp.MustCompile(`\[\S*/p(\d+)\.txt:`)
	reportRanking(b, queries, 8, func(query string) (passages []string) {
		for _, match := range citationPattern.FindAllStringSubmatch(c.searchWhenEmbedded("search_documents", object{"query": query}), -1) {
			passages = append(passages, match[1])
		}
		return passages
	})
}

func measureSkillRanking(b *testing.B, config string) {
	e := newTestEnv(b, nil)
	e.writeConfig(config)
	e.skills = e.extractCorpus("pool")
	dirNames := map[string]string{}
	for _, skill := range e.listBareSkills() {
		dirNames[skill.Name] = filepath.Base(filepath.Dir(skill.Path))
	}
	var queries []rankedQuery
	for _, q := range e.readPublicQueries(e.skills) {
		queries = append(queries, rankedQuery{q.Source, q.Query, q.Relevant})
	}
	c := e.connectBare()
	namePattern := regexp.MustCompile(`(?m)^- (\S+?)(: |$)`)
	reportRanking(b, queries, 10, func(query string) (names []string) {
		for _, match := range namePattern.FindAllStringSubmatch(c.searchWhenEmbedded("search_skills", object{"query": query, "limit": 10}), -1) {
			names = append(names, dirNames[match[1]])
		}
		return names
	})
}

// searchWhenEmbedded calls tool until the result lacks no vector, and returns that result.
func (c *client) searchWhenEmbedded(tool string, arguments object) string {
	for {
		result := c.callExpectingSuccess(tool, arguments)
		if !strings.Contains(result, "is still embedding") && !strings.Contains(result, "not embedded yet") {
			assertNotContains(c, result, "not by meaning: the embeddings endpoint")
			return result
		}
		time.Sleep(time.Second)
	}
}

// reportRanking reports Hit@1 and the recall at resultCount in percent for each set of queries, and for its held-out half.
func reportRanking(b *testing.B, queries []rankedQuery, resultCount int, search func(query string) []string) {
	ranks := map[string][]int{}
	for b.Loop() {
		for _, q := range queries {
			rank := slices.IndexFunc(search(q.query), func(name string) bool { return slices.Contains(q.expected, name) })
			ranks[q.set] = append(ranks[q.set], rank)
			if crc32.ChecksumIEEE([]byte(q.expected[0]))%2 == 1 {
				ranks[q.set+"-held"] = append(ranks[q.set+"-held"], rank)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for set, setRanks := range ranks {
		for unit, limit := range map[string]int{"-hit@1": 1, fmt.Sprint("-recall@", resultCount): resultCount} {
			hits := slices.DeleteFunc(slices.Clone(setRanks), func(rank int) bool { return rank < 0 || rank >= limit })
			b.ReportMetric(100*float64(len(hits))/float64(len(setRanks)), set+unit)
		}
	}
}

// BenchmarkEmbeddingsSpeed measures hybrid search among 160,000 skills. The times include those of a mock endpoint on loopback.
// SKILLMCP_BENCH_CATALOG may name an existing directory of skills.
func BenchmarkEmbeddingsSpeed(b *testing.B) {
	e := newTestEnv(b, nil)
	pool := e.extractCorpus("pool")
	if dir := os.Getenv("SKILLMCP_BENCH_CATALOG"); dir != "" {
		e.skills = dir
	} else {
		e.copySkillsFromPool(pool, 160_000)
	}
	queries := e.readPublicQueries(pool)
	e.indexAllSkills()
	for _, dimension := range []int{0, 768, 1536} {
		b.Run(fmt.Sprint(dimension, " dimensions"), func(b *testing.B) {
			benchmarkEnv := *e
			benchmarkEnv.TB = b
			measureHybridSearch(b, &benchmarkEnv, dimension, queries)
		})
	}
}

// indexAllSkills fills the caches of search. It has no timeout, because it can take minutes.
func (e *testEnv) indexAllSkills() {
	requireNoError(e, e.newCommand(e.buildBareArgs("search", "start")...).Run())
}

// measureHybridSearch measures indexing, a cached start and searches. If dimension is 0, embeddings are off.
func measureHybridSearch(b *testing.B, e *testEnv, dimension int, queries []publicQuery) {
	metrics, searches := samples{}, samples{}
	e.writeConfig("embeddings: false")
	if dimension > 0 {
		e.startEmbeddingsServer(embeddingtest.Model{Dimension: dimension}, "")
		metrics.addDuration("ms-embed-all", e.indexAllSkills)
	}
	var server *stdioServer
	var c *client
	search := func(query string) {
		assertNotContains(b, c.callExpectingSuccess("search_skills", object{"query": query}), "by words only")
	}
	metrics.addDuration("ms-cached-first-search", func() {
		server = e.startStdioServer(e.buildBareArgs("serve")...)
		c = e.newClient(server, modern, "bench")
		search("review a pull request")
	})
	time.Sleep(5 * time.Second)                                                     // wait until the file watches are registered
	cjkPattern := regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]`) // The mock model does not support these scripts.
	queries = slices.DeleteFunc(slices.Clone(queries), func(q publicQuery) bool { return cjkPattern.MatchString(q.Query) })
	startCPUSeconds := readCPUSeconds(e, server.cmd.Process.Pid)
	for b.Loop() {
		for _, q := range queries {
			words := strings.Fields(q.Query)
			searches.addDuration("", func() { search(strings.Join(words[:min(20, len(words))], " ")) })
		}
	}
	metrics.addValue("ms-CPU/search", 1000*(readCPUSeconds(e, server.cmd.Process.Pid)-startCPUSeconds)/float64(len(searches[""])))
	metrics.addValue("ms-search-p50", searches.computeMedian(""))
	metrics.addValue("ms-search-p95", searches.computePercentile("", 95))
	metrics.addValue("MB", readPeakMegabytes(server.cmd.Process.Pid))
	metrics.reportMedians(b)
}
