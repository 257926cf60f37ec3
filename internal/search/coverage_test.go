package search

import (
	"fmt"
	"strings"
	"testing"
)

func assessQuery(index *Index, names *NameIndex, query string) Assessment {
	scores := index.ScoreQuery(query)
	scores.BoostNameMatches(names, query)
	hits, _ := scores.SelectTopHits(10)
	return scores.AssessHits(query, hits)
}

func TestAssessmentReportsWeakMatchesAndUnmatchedWords(t *testing.T) {
	documents := []Document{{Name: "kubectl", Body: []byte(strings.Repeat("filler ", 5000) + "zeppelin")}}
	for description := range strings.FieldsSeq("会議の文字起こしから議事録を作成してください 今日の日付を教えてください Compare-screenshots おりがみのおりかた 生成测试用例 スクリプト") {
		documents = append(documents, Document{Description: description})
	}
	index, names := buildTestIndex(documents)
	for query, expected := range map[string]string{
		"明日の天気予報を教えてください":                  "{true true [明日 天気予報]}",
		"weather forecast 明日の天気予報を教えてください": "{true true [weather forecast 明日 天気予報]}",
		"議事録を作ってください":                      "{false false []}",
		"議事録のｽｸﾘｰﾝ":                        "{false false [スクリーン]}",
		"compare screenshots 画像を比べてください":   "{false false [画像]}",
		"おりがみ": "{false false []}",
		"请帮我为登录功能生成测试用例":                                     "{false false []}",
		"compare the Weather forecasts for weather stations": "{true false [weather forecasts stations]}",
		"comparing a screenshot quickly":                     "{false false [quickly]}",
		"screnshots":                                         "{false false [screnshots]}", // The correction matches closely.
		"kubec":                                              "{false false []}",           // a prefix of a name
		"zeppelin":                                           "{false false []}",           // The hit contains every word.
		"zeppelin hangar":                                    "{true false [hangar]}",
		"giraffe":                                            "{false false [giraffe]}", // no hit
	} {
		if actual := fmt.Sprint(assessQuery(index, names, query)); actual != expected {
			t.Errorf("the assessment of %q is %s, expected %s", query, actual, expected)
		}
	}
}

func TestRemovedDocumentDoesNotAffectScoresOrAssessment(t *testing.T) {
	documents := []Document{{Description: "walrus facts"}, {Body: []byte("walrus diet")}, {Description: "walrus payroll 給与"}}
	fullIndex, _ := buildTestIndex(documents)
	reusedIndex := fullIndex.store.BuildIndex(Corpus{Keys: fullIndex.corpus.Keys[:2]})
	freshIndex, names := buildTestIndex(documents[:2])
	const query = "walrus payroll 給与"
	actual := fmt.Sprint(reusedIndex.ScoreQuery(query).ByDocument, assessQuery(reusedIndex, names, query))
	expected := fmt.Sprint(freshIndex.ScoreQuery(query).ByDocument, assessQuery(freshIndex, names, query))
	if actual != expected || !strings.Contains(actual, "[payroll 給与]") {
		t.Errorf("the result is %s, expected %s", actual, expected)
	}
}

func TestListOfUnmatchedWordsIsLimited(t *testing.T) {
	actual := Assessment{UnmatchedWords: strings.Fields("a b c d e f g h i j")}.DescribeUnmatchedWords("skill")
	if expected := "Words that matched no skill: a, b, c, d, e, f, g, h and 2 more."; actual != expected {
		t.Errorf("the description is %q, expected %q", actual, expected)
	}
}
