package triggertest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"skillmcp/internal/engine"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/skillsearch"
)

func formatSkill(description, body string) string {
	return "---\ndescription: " + strconv.Quote(description) + "\n---\n" + body
}

func evaluateCases(t *testing.T, view *engine.View, name string, options Options, cases ...Case) []Result {
	t.Helper()
	results, err := EvaluateCases(t.Context(), view, view.FindByName(name), cases, options)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestEvaluateCasesAppliesPassRules(t *testing.T) {
	const sharedDescription = "Reconcile ledger entries with the statements of a bank, line by line."
	f := enginetest.Start(t, enginetest.Files{
		"skills/alpha/SKILL.md":   formatSkill("Feed a walrus with clams.", "Check the tank temperature."),
		"skills/beta/SKILL.md":    formatSkill("Wash a walrus.", "walrus walrus"),
		"skills/minutes/SKILL.md": formatSkill("会議のメモから議事録を作る", "決定事項を書く"),
		"skills/ledger1/SKILL.md": formatSkill(sharedDescription, "one"),
		"skills/ledger2/SKILL.md": formatSkill(sharedDescription, "two"),
		"skills/manual/SKILL.md":  enginetest.FormatSkill("manual", "walrus", "disable-model-invocation: true"),
	})
	for _, c := range []struct {
		skill, query  string
		shouldTrigger bool
		top           int
		expected      string
	}{
		{"alpha", "feed clams", true, 0, "true: rank 1"},
		{"alpha", "wash walrus", true, 0, "true: rank 2"},
		{"alpha", "wash walrus", true, 1, "false: rank 2, not in the top 1"},
		{"alpha", "zebra", true, 0, "false: no match"},
		{"alpha", "zebra", false, 0, "true: no match"},
		{"alpha", "wash walrus", false, 0, "true: rank 2"},
		{"alpha", "cook clams", false, 0, "false: rank 1"},
		{"alpha", "oven temperature", false, 0, "true: rank 1, but no word of the query is in the name or description"},
		{"minutes", "議事録を作って", false, 0, "false: rank 1"},
		{"minutes", "来週の大阪の天気予報と降水確率をメモして", false, 0, "true: rank 1, but search says that no skill matches closely"},
		{"ledger2", "reconcile", true, 0, "false: rank 1, listed only as similar to ledger1"},
		{"manual", "walrus", true, 0, "false: search omits the skill, because only the user can start it"},
		{"manual", "walrus", false, 0, "true: search omits the skill, because only the user can start it"},
	} {
		result := evaluateCases(t, f.GetView(), c.skill, Options{Top: c.top}, Case{Query: c.query, ShouldTrigger: c.shouldTrigger})[0]
		if actual := fmt.Sprintf("%t: %s", result.Passed, result.Reason); actual != c.expected {
			t.Errorf("%+v: actual %q", c, actual)
		}
	}
}

func TestResultLocatesWordsAndNamesRival(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{
		"skills/minutes/SKILL.md": formatSkill("Write meeting minutes. 会議のメモから議事録を作る", "List decisions. 決定事項を書く"),
		"skills/agenda/SKILL.md":  formatSkill("Plan a meeting.", "Body"),
	})
	query := Case{Query: "The Meetings, decisions and transcript: 録音データから決定事項と議事録を"}
	result := evaluateCases(t, f.GetView(), "minutes", Options{}, query)[0]
	const expected = "{[meetings 議事録] [decisions 決定事項] [transcript 録音データ]} minutes agenda meetings"
	actual := fmt.Sprint(result.WordLocations, " ", result.Winner, " ", result.Rival.Name, " ", result.Rival.Contributions[0].Text)
	if actual != expected {
		t.Errorf("actual %s, expected %s", actual, expected)
	}
}

// generateText returns wordCount random English and Japanese words.
func generateText(random *rand.Rand, wordCount int) string {
	vocabulary := strings.Fields(`review reviews pull request invoice ledger chart slide deck deploy cluster the of schema migration
		translate proofread spreadsheet C# café 議事録 会議 を作成する 請求書 スライド データ分析 の ﾚﾋﾞｭｰ 図`)
	words := make([]string, wordCount)
	for i := range words {
		words[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(words, " ")
}

// startRandomCatalog returns a fixture with the skills skill0 to skill39, and queries that include names and misspellings.
func startRandomCatalog(t *testing.T, random *rand.Rand) (*enginetest.Fixture, []Case) {
	files := enginetest.Files{}
	for i := range 40 {
		files[fmt.Sprintf("skills/skill%d/SKILL.md", i)] = formatSkill(generateText(random, 5), generateText(random, 12))
	}
	cases := []Case{{Query: "skill0"}, {Query: "skil"}, {Query: "invoce"}, {Query: "ledgr 請求書"}, {Query: "of the"}}
	for range 40 {
		cases = append(cases, Case{Query: generateText(random, 1+random.IntN(8)), ShouldTrigger: random.IntN(2) == 0})
	}
	return enginetest.Start(t, files), cases
}

func TestRanksEqualThoseOfSearchAndContributionsSumToScore(t *testing.T) {
	f, cases := startRandomCatalog(t, rand.New(rand.NewPCG(1, 1)))
	for _, result := range evaluateCases(t, f.GetView(), "skill0", Options{}, cases...) {
		page, err := skillsearch.FindSkills(t.Context(), f.GetView(), skillsearch.Request{Query: result.Query, Limit: 100}, ops.Call{})
		if err != nil {
			t.Fatal(err)
		}
		expectedRank := 1 + slices.IndexFunc(page.Hits, func(hit skillsearch.Hit) bool { return hit.Name == "skill0" })
		if result.Rank != expectedRank || result.Winner != page.Hits[0].Name {
			t.Errorf("%q: rank %d and winner %s, expected %d and %s", result.Query, result.Rank, result.Winner, expectedRank, page.Hits[0].Name)
		}
		for _, scored := range []*skillsearch.ScoredSkill{&result.Skill, cmp.Or(result.Rival, &result.Skill)} {
			sum := scored.NameBonus
			for _, contribution := range scored.Contributions {
				sum += contribution.Score
			}
			if math.Abs(sum-scored.Score) > 0.005*float64(len(scored.Contributions)+2) {
				t.Errorf("%q: the sum %f differs from the score in %+v", result.Query, sum, scored)
			}
		}
	}
}

func TestDraftDescriptionGivesResultsOfSavedDescription(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	f, cases := startRandomCatalog(t, random)
	const body = "Deploy the invoice chart."
	// The last draft equals the description of skill1, which makes the two skills duplicates.
	duplicate := generateText(random, 20)
	f.WriteFiles(enginetest.Files{"skills/skill0/SKILL.md": formatSkill("Initial.", body), "skills/skill1/SKILL.md": formatSkill(duplicate, "Body")})
	view := f.GetView()
	view = view.Refresh(view.FindByName("skill0")).Refresh(view.FindByName("skill1"))
	for _, draft := range []string{generateText(random, 3), " key: \"value\" #1\n" + generateText(random, 9) + "\n", duplicate} {
		before := evaluateCases(t, view, "skill0", Options{}, cases...)
		drafted := evaluateCases(t, view, "skill0", Options{DraftDescription: draft}, cases...)
		if reflect.DeepEqual(before, drafted) || !reflect.DeepEqual(before, evaluateCases(t, view, "skill0", Options{}, cases...)) {
			t.Errorf("the draft %q had no effect, or changed the view", draft)
		}
		f.WriteFiles(enginetest.Files{"skills/skill0/SKILL.md": formatSkill(draft, body)})
		view = view.Refresh(view.FindByName("skill0"))
		for i, saved := range evaluateCases(t, view, "skill0", Options{}, cases...) {
			if !reflect.DeepEqual(saved, drafted[i]) {
				t.Fatalf("draft %q:\n%+v\nsaved:\n%+v", draft, drafted[i], saved)
			}
		}
	}
	_, err := EvaluateCases(t.Context(), view, view.FindByName("skill0"), cases, Options{DraftDescription: " "})
	f.CheckOutput("", err, "error: the draft description is blank")
}
