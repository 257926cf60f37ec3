package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

func TestSmokeSearchMatchesAndPaginates(t *testing.T) {
	t.Parallel()
	skills := generateSkills(45)
	skills["sheets.md"] = "---\ndescription: Edit Excel workbooks and charts\n---\nx"
	skills["charts.md"] = "---\ndescription: Draw graphs\n---\nx"
	skills["minutes.md"] = "---\ndescription: 会議の議事録を作成する\n---\nx"
	c := newTestEnv(t, skills).connectBare()
	searchSkills := func(query string) string { return c.callExpectingSuccess("search_skills", object{"query": query}) }
	assertEqual(t, searchSkills("charts"), "- charts: Draw graphs\n- sheets: Edit Excel workbooks and charts")
	assertEqual(t, searchSkills("ＥＸＣＥＬ"), "- sheets: Edit Excel workbooks and charts")
	assertEqual(t, searchSkills("議事録を書いて"), "- minutes: 会議の議事録を作成する")
	assertContains(t, searchSkills("zebra"), "No skill matches")
	assertContains(t, c.callExpectingError("search_skills", object{"cursor": "junk"}), "omit it")

	seen := map[string]bool{}
	for arguments, pages := (object{"limit": 10}), 1; ; pages++ {
		page := c.callExpectingSuccess("search_skills", arguments)
		for _, line := range regexp.MustCompile(`(?m)^- [^:]+`).FindAllString(page, -1) {
			seen[line] = true
		}
		cursor := regexp.MustCompile(`cursor "(.*)"`).FindStringSubmatch(page)
		if cursor == nil {
			assertEqual(t, pages, 5)
			break
		}
		arguments["cursor"] = cursor[1]
	}
	assertEqual(t, len(seen), len(skills))
}

// searchSkillNames returns the names of the first limit results for query.
func (c *client) searchSkillNames(query string, limit int) (names []string) {
	c.Helper()
	for _, match := range regexp.MustCompile(`(?m)^- (\S+?)(: |$)`).FindAllStringSubmatch(c.callExpectingSuccess("search_skills",
		object{"query": query, "limit": limit}), -1) {
		names = append(names, match[1])
	}
	return names
}

func TestSearchRanksExpectedSkillFirst(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"code-review.md":   formatDescribedSkill("Look over a change", "Check the tests."),
		"code-reviewer.md": formatDescribedSkill("Code review, and more code review", "A code review."),
		"cluster.md":       formatDescribedSkill("Deploy services to Kubernetes", "Roll back a failed rollout."),
		"cpp.md":           formatDescribedSkill("Build C++ programs", ""), "csharp.md": formatDescribedSkill("Build C# programs", ""),
		"late.md":   "---\ndescription: Other\nwhen_to_use: For invoices\n---\n" + strings.Repeat("Filler text. ", 5000) + "zeppelin",
		"税.md":      "---\nname: 確定申告ガイド\ndescription: 所得税を計算する\n---\nふるさと納税とｶﾀｶﾅ",
		"fapiao.md": formatDescribedSkill("整理发票并生成报销单", ""), "hangul.md": formatDescribedSkill("한국어 맞춤법을 검사합니다", ""),
		"the.md": formatDescribedSkill("An article", "Un résumé. りんごと猫が好きです。책을 읽다. これはF#のコード"),
	})
	c := e.connectBare()
	for query, expected := range map[string]string{
		"code-review":         "code-review",
		"/Code Review":        "code-review",
		"code-reveiw":         "code-review",
		"clus":                "cluster",
		"the":                 "the",
		"deploying a service": "cluster",
		"kubernets":           "cluster",
		"kuber":               "cluster",
		"rolling back":        "cluster",
		"c++":                 "cpp",
		"C#":                  "csharp",
		"an invoice":          "late",
		"zeppelin":            "late",
		"確定申告ガイド":             "税",
		"所得税はいくら？":            "税",
		"カタカナ":                "税",
		"帮我报销发票":              "fapiao",
		"맞춤법 검사해줘":            "hangul",
		"resume":              "the",
		"りんご":                 "the",
		"猫":                   "the",
		"책":                   "the",
		"F#":                  "the",
		"Ｃ＋＋":                 "cpp",
	} {
		assertEqual(t, query+": "+strings.Join(c.searchSkillNames(query, 1), ""), query+": "+expected)
	}
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("search", "failed", "rollout")...), "cluster\tDeploy services")
	assertContains(t, e.runExpectingSuccess(e.buildBareArgs("search", "--json", "发票")...), `"name": "fapiao"`,
		strconv.Quote(filepath.Join(e.skills, "fapiao.md")))
	assertEqual(t, e.runProgram(e.buildBareArgs("search", "--json", "qqqzzz")...),
		commandResult{"[]\n", "No skill matches \"qqqzzz\" (searched 10 skills).\n", 0})
	assertEqual(t, e.runProgram(e.buildBareArgs("search")...).code, 2)
	assertContains(t, c.getCompletions(object{"type": "ref/resource", "uri": "skill://{+path}"}, "path", "clustre"), "cluster/SKILL.md")

	e.writeFileAtomically(e.skills+"/cluster.md", formatDescribedSkill("Now about gardens", "Prune the roses."))
	c.waitForResult(func() bool { return slices.Equal(c.searchSkillNames("roses", 5), []string{"cluster"}) })
	assertContains(t, c.callExpectingSuccess("search_skills", object{"query": "rollout"}), "No skill matches")
	e.writeConfig("ask: [cluster]") // an ask rule excludes the body from the search index
	c.waitForResult(func() bool { return c.searchSkillNames("roses", 5) == nil })
	assertEqual(t, fmt.Sprint(c.searchSkillNames("gardens", 5)), "[cluster]")
}

func TestSearchGroupsNearDuplicates(t *testing.T) {
	t.Parallel()
	var body strings.Builder
	for i := range 300 {
		fmt.Fprintf(&body, "step%d ", i)
	}
	skills := files{"other.md": formatDescribedSkill("A different take on a release, with many more words than the rest", "")}
	for i := range 30 {
		skills[fmt.Sprintf("fork-%02d.md", i)] = formatDescribedSkill(fmt.Sprint("Release, says team", i), body.String())
		skills[fmt.Sprintf("same-%02d.md", i)] = formatDescribedSkill("Cut a release from the main branch, tag it, and publish the notes",
			fmt.Sprint("Version", i))
	}
	c := newTestEnv(t, skills).connectBare()
	assertEqual(t, fmt.Sprint(c.searchSkillNames("release", 10)), "[fork-00 other same-00]")
	assertContains(t, c.callExpectingSuccess("search_skills", object{"query": "release"}),
		"(similar: fork-01, fork-02, fork-03 and 26 more)")
	assertEqual(t, c.searchSkillNames("fork-17", 1)[0]+c.searchSkillNames("team23", 1)[0], "fork-17fork-23")
}

// The thresholds are slightly below the measured scores, and significantly above the scores of the BM25 baseline.
func TestRankingMeetsThresholdsOnPublicQueries(t *testing.T) {
	t.Parallel()
	scores := newTestEnv(t, nil).measureRanking()
	floors := map[string][2]float64{"English": {65, 87.8}}
	for source, floor := range map[string][2]float64{"ja": {78, 95}, "zh": {78, 95}, translatedSource: {60, 93}} {
		floors[source+keywordsFirst], floors[source+keywordsLast] = floor, floor
		if source != translatedSource {
			floors[source] = floor
		}
	}
	for source, floor := range floors {
		actual := scores[source]
		if actual[0] < floor[0] || actual[1] < floor[1] {
			t.Errorf("%s has Hit@1 and Recall@10 of %.1f, below %v", source, actual, floor)
		}
	}
}

const (
	// translatedSource identifies the Japanese queries for English skills.
	translatedSource = "translated"
	// These suffixes identify the query sets in which English keywords are prepended or appended to each query.
	keywordsFirst, keywordsLast = "-keywords-first", "-keywords-last"
)

type publicQuery struct {
	ID, Source, Query, Keywords string
	Relevant                    []string
}

func (e *testEnv) readQueries(path string) (queries []publicQuery) {
	for line := range strings.Lines(e.readFile(path)) {
		queries = append(queries, parseJSON[publicQuery](e, []byte(line)))
	}
	return queries
}

func (e *testEnv) readPublicQueries(pool string) []publicQuery {
	return e.readQueries(pool + "/../queries.jsonl")
}

// listRankingQueries returns the labeled queries for the corpus directory pool. If a query has English keywords, it adds one variant
// with the keywords prepended and one with them appended. The keywords in testdata were generated by a language model.
func (e *testEnv) listRankingQueries(pool string) []publicQuery {
	keywords := map[string]string{}
	for line := range strings.Lines(e.readFile("testdata/keywords.tsv")) {
		id, words, _ := strings.Cut(strings.TrimSpace(line), "\t")
		keywords[id] = words
	}
	queries := e.readPublicQueries(pool)
	for _, q := range e.readQueries(requireTestData(e, "queries-ja.jsonl")) {
		q.Source = translatedSource
		queries = append(queries, q)
	}
	var combined []publicQuery
	for _, q := range queries {
		words := cmp.Or(q.Keywords, keywords[q.ID])
		if words != "" {
			combined = append(combined,
				publicQuery{Source: q.Source + keywordsFirst, Query: words + " " + q.Query, Relevant: q.Relevant},
				publicQuery{Source: q.Source + keywordsLast, Query: q.Query + " " + words, Relevant: q.Relevant})
		}
	}
	return append(queries, combined...)
}

// measureRanking returns Hit@1 and Recall@10 in percent for each query set. "English" is the mean of three sets.
func (e *testEnv) measureRanking() map[string][2]float64 {
	e.disableRaceDetector()
	e.skills = e.extractCorpus("pool")
	dirNames := map[string]string{}
	for _, skill := range e.listBareSkills() {
		dirNames[skill.Name] = filepath.Base(filepath.Dir(skill.Path))
	}
	c := e.connectBare()
	counts := map[string][3]float64{}
	for _, q := range e.listRankingQueries(e.skills) {
		n := counts[q.Source]
		rank := slices.IndexFunc(c.searchSkillNames(q.Query, 10), func(name string) bool {
			return slices.Contains(q.Relevant, dirNames[name])
		})
		for i, counted := range []bool{rank == 0, rank >= 0, true} {
			if counted {
				n[i]++
			}
		}
		counts[q.Source] = n
	}
	scores := map[string][2]float64{}
	for source, n := range counts {
		scores[source] = [2]float64{100 * n[0] / n[2], 100 * n[1] / n[2]}
		if slices.Contains([]string{"swe", "pm", "paraphrase"}, source) {
			scores["English"] = [2]float64{scores["English"][0] + scores[source][0]/3, scores["English"][1] + scores[source][1]/3}
		}
	}
	return scores
}

func TestSearchDocumentsReturnsPassages(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"x/SKILL.md": "Refunds, in the body.", "x/references/api.md": "# API\n\n## Refunds\n\nCall refund().\n",
		"../../project/skills/manual/SKILL.md": formatSkill("manual", "refund WITHHELD", "disable-model-invocation: true"),
		"../../project/skills/denied/SKILL.md": "D", "../../project/skills/denied/notes.md": "refund WITHHELD",
	})
	e.writeConfig("deny: [denied]")
	e.writeFiles(e.project, files{
		"docs/規程.md":        "\uFEFF# 経費\r\n\r\n交通費は実費。\r\n\r\n## 期限\r\n\r\n領収書は30日以内に\r\n提出する。\r\n",
		"docs/deep/a.txt":   strings.Repeat("Nothing here.\n\n", 200) + "Refunds take a week.\n",
		"docs/deck.pdf":     buildSamplePDF(30, 72, 72),
		"docs/old.txt":      "\x97\xcc\x8e\xfb",
		"docs/.aws/a.txt":   "refund WITHHELD",
		"node_modules/a.md": "refund WITHHELD",
	})
	e.writeFiles(e.home, files{"private.md": "refund WITHHELD"})
	if platformtest.CanCreateSymlinks(t) {
		e.createSymlink(e.home, e.project+"/docs/out")
	}
	c := e.connectBare("--skills", e.project+"/skills")
	searchDocuments := func(query string, arguments object) string {
		arguments["query"] = query
		return c.callExpectingSuccess("search_documents", arguments)
	}
	assertContains(t, searchDocuments("領収書の提出期限は？", object{"dir_path": "docs"}), "4 files",
		"\n\n["+e.project+"/docs/規程.md:5-8, under \"期限\"]\n## 期限\n\n領収書は30日以内に\n提出する。", "old.txt: line 1", "not UTF-8")
	assertContains(t, strings.Split(searchDocuments("page 17", object{"dir_path": "docs/deck.pdf"}), "\n\n")[1],
		"deck.pdf, page 17]\nPage 17")
	all := searchDocuments("refund", object{})
	assertContains(t, all, "-401]", "Refunds take a week.")
	assertNotContains(t, all, "WITHHELD", "denied")
	inSkill := searchDocuments("refunds", object{"skill": "x"})
	assertContains(t, inSkill, "["+e.skills+"/x/references/api.md:1-5, under \"Refunds\"]")
	assertNotContains(t, inSkill, "in the body")
	assertContains(t, e.connectWithDiscovery().callExpectingSuccess("search_documents",
		object{"skill": "slide-converter", "query": "table"}), "[skill://slide-converter/")

	rule := strings.Join(slices.Sorted(maps.Keys(generateSkills(60))), " ") + " The hotel limit is "
	e.writeFiles(e.project, files{"2024.md": rule + "150", "2026.md": rule + "300", "copy.md": rule + "300"})
	assertContains(t, searchDocuments("hotel limit", object{}), "is 150", "is 300", "1 other location, such as "+e.project+"/copy.md:1-1]")

	e.writeFiles(e.project, files{"docs/deep/a.txt": "Refunds take a day.", "docs/new.md": "Vouchers never expire."})
	requireNoError(t, os.Remove(e.project+"/docs/規程.md"))
	assertContains(t, searchDocuments("refund voucher", object{}), "a.txt:1-1]\nRefunds take a day.", "Vouchers never")
	assertContains(t, searchDocuments("領収書", object{}), "No passage matches")
	assertContains(t, c.callExpectingError("search_documents", object{"query": "refund", "dir_path": e.home}), "outside the readable directories")
	assertContains(t, c.callExpectingError("search_documents", object{"query": "refund", "skill": "denied"}), "not served")
}
