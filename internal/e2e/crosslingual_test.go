package e2e

import (
	"strings"
	"testing"
)

func TestSearchMatchesEnglishKeywordsInJapaneseQuery(t *testing.T) {
	t.Parallel()
	documents := generateSkills(20)
	documents["image-diff.md"] = formatDescribedSkill("Compare screenshots to find a visual regression", "")
	documents["kakunin.md"] = formatDescribedSkill("変更した設定を確認して、前後の文章が崩れていないか見る", "")
	documents["gijiroku.md"] = formatDescribedSkill("会議の文字起こしから議事録を作成する", "")
	documents["calendar.md"] = formatDescribedSkill("Schedule a meeting with several people", "")
	e := newTestEnv(t, documents)
	e.writeFiles(e.project, documents)
	c := e.connectBare()
	for query, expected := range map[string]string{
		"compare screenshots visual regression 変更前と変更後のスクリーンショットを比べて、見た目が崩れていないか確認して": "image-diff",
		"meeting minutes transcript 会議の文字起こしから議事録を作って":                                "gijiroku",
	} {
		assertEqual(t, c.searchSkillNames(query, 1)[0], expected)
		passages := strings.Split(c.callExpectingSuccess("search_documents", object{"query": query}), "\n\n")
		assertContains(t, passages[1], "/"+expected+".md:")
	}
}
