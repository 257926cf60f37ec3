package e2e

import (
	"strings"
	"testing"
)

func TestSearchesReportWeakMatchesAndUnmatchedWords(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"charts.md": formatDescribedSkill("Draw a forecast", "A forecast has an axis."),
		"asked.md":  formatDescribedSkill("Other", "## When to use\nFor a walrus."),
		"denied.md": formatDescribedSkill("Feed a zebra", "zebra"),
	})
	e.writeConfig("ask: [asked]\ndeny: [denied]")
	e.writeFiles(e.project, files{"charts.md": "A forecast has an axis.", "other.md": "Other", ".aws/a.txt": "walrus zebra"})
	c := e.connectBare()
	for _, tool := range []string{"search_skills", "search_documents"} {
		search := func(query string) string { return c.callExpectingSuccess(tool, object{"query": query}) }
		weakResult := search("weather forecast for Osaka")
		assertContains(t, weakResult, "matches closely", ": weather, osaka.", "charts")
		assertEqual(t, search("walrus forecast for zebra"), strings.Replace(weakResult, "weather, osaka", "walrus, zebra", 1))
		assertNotContains(t, search("forecast axis"), "matches closely", "matched no")
	}
	assertContains(t, c.callExpectingSuccess("search_documents", object{"query": "forecast"}), "Matching passages", "search again")
	result := e.runProgram(e.buildBareArgs("search", "weather forecast for Osaka")...)
	assertContains(t, result.stdout, "charts")
	assertContains(t, result.stderr, "No skill matches closely", "Words that matched no skill: weather, osaka.")
}
