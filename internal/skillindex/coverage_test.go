package skillindex

import (
	"slices"
	"testing"

	"skillmcp/internal/catalog"
)

func TestListCoverageGivesReasonForEachSkill(t *testing.T) {
	entries := newEntries(5, 200)
	entries[0].Name = "plugin:first"
	entries[1].Decision.NameOnly = true
	entries[2].Paths = []string{"*.go"}
	userOnly := newEntry("deploy", "Deploys.", catalog.OriginUser)
	userOnly.UserOnly = true
	for budget, expected := range map[int][]Coverage{
		2000: {Complete, NameOnlyByPolicy, OmittedConditional, Complete, Complete, OmittedUserOnly},
		400:  {Truncated, NameOnlyByPolicy, OmittedConditional, Truncated, Truncated, OmittedUserOnly},
		150:  {Truncated, NameOnlyByPolicy, OmittedConditional, NameOnlyByBudget, NameOnlyByBudget, OmittedUserOnly},
		10:   {OmittedByBudget, OmittedByBudget, OmittedConditional, OmittedByBudget, OmittedByBudget, OmittedUserOnly},
	} {
		index := Build(entries, 0, budget)
		if actual := index.ListCoverage(append(slices.Clip(entries), userOnly)); !slices.Equal(actual, expected) {
			t.Errorf("budget %d: the coverage is %v, expected %v for:\n%s", budget, actual, expected, index.Text)
		}
	}
}
