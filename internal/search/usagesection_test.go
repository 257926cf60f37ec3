package search

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestUsageSectionIsRecognizedByItsTitle(t *testing.T) {
	for title, isUsage := range map[string]bool{
		"# When to use": true, "### WHEN TO USE THIS SKILL ###": true, "## 2. 🎯 **When to Use**": true, "##When to use?": true,
		"When to use\n-----": true, "## Use this skill when": true, "## When to use (and when not to)": true, "## When to Activate": true,
		"**When to use:**": true, "__When to use__:": true, "Use this skill when:": true, "## Ｗｈｅｎ　ｔｏ　ｕｓｅ": true,
		"## いつ使うか": true, "## 使用する場面": true, "## このスキルを使う場面": true, "【使用タイミング】": true, "## 使用場面（例）": true, "## 何时使用": true,
		"使用場面：": true, "■ 使用場面": true, "## 起動条件": true, "## 触发条件": true, "> **When to use:**": true, "- Use when: it rains": false,
		"## When NOT to use": false, "## When to use something else": false, "## Do not use this skill when": false, "## Usage": false,
		"## When should you not use it": false, "## 使用すべきでない場合": false, "## いつ使わないか": false, "## 使用方法": false,
		"```\n## When to use\n```": false, "~~~~\n~~~\n## When to use\n~~~~": false, "Decide when to use it.": false,
	} {
		actual := string(ExtractUsageSections([]byte("Intro\n\n" + title + "\n\n- walrus\n\n# Steps\nzebra")))
		if strings.Contains(actual, "walrus") != isUsage || strings.Contains(actual, "zebra") || strings.Contains(actual, "Intro") {
			t.Errorf("the usage below %q is %q", title, actual)
		}
	}
}

func TestUsageSectionOmitsExclusionsAndCode(t *testing.T) {
	for body, expected := range map[string]string{
		"## When to use\na\n### Examples\nb\n## Steps\nc":                            "a\n### Examples\nb\n",
		"## When to use\na\n### When not to use\nb\n### More\nc":                     "a\n### More\nc\n",
		"## When to use\na\n\n**Don't use for:**\n- b":                               "a\n",
		"## When to use\na\nDo NOT use it for:\n- b":                                 "a\n",
		"## When to use\n- a\n- For b, use c instead\n- d":                           "- a\n- d\n",
		"## When to use\n```sh\n# a\n```\nb":                                         "b\n",
		"## When to use\n| Use this | Use c instead |\n| a | b |":                    "| a |\n",
		"## When to use\n| Task | Example |\n| a | b |":                              "| a | b |\n",
		"## When to use\nFor a instead of b\n- alternative text\n- not used":         "For a instead of b\n- alternative text\n- not used\n",
		"## When to use\nFor a. Don’t use it for\nb.\n\nAlso for c":                  "For a.\nAlso for c\n",
		"## When to use\n1. a\n2. Not for:\n   - b\n3. c":                            "1. a\n3. c\n",
		"## When to use\n- a\n### Out of scope\n- b":                                 "- a\n",
		"## 使用場面\n請求書に使う。次には使いません。\n\n・領収書":                                          "請求書に使う。\n",
		"When to use: a\n\nb":                                                        " a\n",
		"使用場面：請求書":                                                                   "請求書\n",
		"**When to use:** a\n\n- b\n\nc":                                             " a\n- b\n",
		"**When to use**\n- a\n**Steps**\n- b":                                       "- a\n",
		"```inline```\n## When to use\na":                                            "a\n",
		"## When to use\n- a\n## When not to use\n- b\n## When to use it again\n- c": "- a\n- c\n",
	} {
		if actual := string(ExtractUsageSections([]byte(body))); actual != expected {
			t.Errorf("the usage of %q is %q, expected %q", body, actual, expected)
		}
	}
}

func TestUsageOfRandomMarkdownIsPartOfBody(t *testing.T) {
	pieces := strings.Split("## |When to use|**|\n|\n|\n|```|instead|:|---|【|】|いつ使うか|\xff| a ", "|")
	pieces = append(pieces, "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var body strings.Builder
		for range random.IntN(30) {
			body.WriteString(pieces[random.IntN(len(pieces))])
		}
		for line := range strings.SplitSeq(string(ExtractUsageSections([]byte(body.String()))), "\n") {
			if !strings.Contains(body.String(), line) {
				t.Fatalf("the usage of %q contains %q", body.String(), line)
			}
		}
	}
}

func TestUsageOutweighsRestOfBody(t *testing.T) {
	var documents []Document
	for _, body := range []string{"## Steps\nFeed a walrus.", "## When not to use\nFeed a walrus.", "## When to use\nFeed a walrus."} {
		documents = append(documents, Document{Body: []byte(body), Usage: ExtractUsageSections([]byte(body))})
	}
	index, _ := buildTestIndex(documents)
	if scores := index.ScoreQuery("walrus").ByDocument; scores[2] <= max(scores[0], scores[1]) {
		t.Errorf("the scores are %v, expected the last to be the highest", scores)
	}
}
