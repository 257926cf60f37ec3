package engine_test

import (
	"errors"
	"slices"
	"testing"

	"skillmcp/internal/audit"
	"skillmcp/internal/engine"
	"skillmcp/internal/engine/enginetest"
)

func startSharedServer(t *testing.T) *enginetest.Fixture {
	files := createSkills("public", "payroll", "deploy")
	files[enginetest.ServerFile] = `files: true
rules:
  - {for: ["group:guest"], deny: [payroll]}
  - {for: ["group:intern"], deny: [deploy, missing]}
`
	return enginetest.Start(t, files)
}

func getCallerView(f *enginetest.Fixture, names ...string) *engine.View {
	caller, _ := enginetest.NewCaller(names...)
	return f.Engine.GetView(caller)
}

func TestCallerViewHasOnlyAllowedSkills(t *testing.T) {
	f := startSharedServer(t)
	for expected, names := range map[string][]string{
		"deploy payroll public": {"user:a"},
		"deploy public":         {"user:b", "group:guest"},
		"payroll public":        {"user:c", "group:intern"},
		"public":                {"user:d", "group:guest", "group:intern"},
	} {
		view := getCallerView(f, names...)
		checkNames(t, view.ModelSkills, expected)
		checkNames(t, view.Refresh(nil).ModelSkills, expected)
		checkNames(t, view.DiscoverNestedSkills().ModelSkills, expected)
	}
	checkNames(t, f.GetView().Entries, "deploy payroll public")
}

func TestRuleGroupSharesViewIDButNotCallerOrWorkspace(t *testing.T) {
	f := startSharedServer(t)
	first := getCallerView(f, "user:a", "group:guest")
	second := getCallerView(f, "user:b", "group:guest")
	other := getCallerView(f, "user:c", "group:intern")
	if first.ID != second.ID || first.ID == other.ID || first.ID == f.GetView().ID {
		t.Errorf("the IDs are %d, %d, %d and %d, expected only the first two to be equal", first.ID, second.ID, other.ID, f.GetView().ID)
	}
	for _, view := range []*engine.View{first, second, other, getCallerView(f, "user:d")} {
		if view.Generation != f.GetView().Generation || view.Settings.Workspace != f.GetPath("workspace/"+view.Caller.ID()) {
			t.Errorf("%v has the generation %d and the workspace %s", view.Caller.Names, view.Generation, view.Settings.Workspace)
		}
	}
	if first.GetSessionID() == second.GetSessionID() || f.GetView().Caller != nil {
		t.Error("one caller's identity is in another view")
	}
}

func TestDeniedSkillLooksMissingToCaller(t *testing.T) {
	f := startSharedServer(t)
	view := getCallerView(f, "user:a", "group:guest")
	_, _, err := view.FindSkill("payroll", engine.Model)
	f.CheckOutput("", err, `error: skill "payroll" not found. search_skills`)
	f.CheckOutput(view.GetIndex().Text, nil, "- public", "!payroll")
	if _, err := view.Files.Open(f.GetPath("skills/payroll/SKILL.md")); err == nil {
		t.Error("the caller can open the denied skill's file")
	}
	if view.Subscribe("skill://payroll/SKILL.md") != nil {
		t.Error("the caller can subscribe to the denied skill")
	}
}

func TestUnmatchedRuleIsReported(t *testing.T) {
	expected := []string{`server.yaml:4: "missing" matches no skill; skillmcp list shows their names`}
	if warnings := startSharedServer(t).GetView().ListServerWarnings(); !slices.Equal(warnings, expected) {
		t.Errorf("the warnings are %q, expected %q", warnings, expected)
	}
}

func TestAuditEventHasCatalogNameAndOutcome(t *testing.T) {
	f := startSharedServer(t)
	failure := errors.New("failure")
	for _, c := range []struct {
		name           string
		err            error
		skill, outcome string
	}{
		{"PUBLIC", nil, "public", "ok"},
		{"public", failure, "public", "failed"},
		{"public", &engine.ApprovalRequiredError{}, "public", "asked"},
		{"payroll", failure, "payroll", "denied"},
		{"private input", failure, "", "unknown"},
	} {
		caller, events := enginetest.NewCaller("user:a", "group:guest")
		f.Engine.GetView(caller).RecordEvent(audit.Event{Action: "run", Skill: c.name, Script: "a.py"}, c.err)
		expected := []audit.Event{{Action: "run", Skill: c.skill, Script: "a.py", Outcome: c.outcome}}
		if !slices.Equal(*events, expected) {
			t.Errorf("%s: the events are %v, expected %v", c.name, *events, expected)
		}
	}
}

func TestReadEventNamesSkillThatContainsFile(t *testing.T) {
	f := startSharedServer(t)
	for _, c := range []struct {
		name, path string
		expected   []string
	}{
		{"public", "SKILL.md", []string{"public"}},
		{"public", "../deploy/SKILL.md", []string{"deploy"}},
		{"", "skill://deploy/SKILL.md", []string{"deploy"}},
		{"", f.GetPath("skills/deploy/SKILL.md"), []string{"deploy"}},
		{"", "notes.txt", nil},
	} {
		caller, events := enginetest.NewCaller("user:a")
		f.Engine.GetView(caller).RecordRead(c.name, c.path, nil)
		if !slices.EqualFunc(*events, c.expected, func(event audit.Event, skill string) bool { return event.Skill == skill }) {
			t.Errorf("%s: the events are %v, expected the skills %v", c.path, *events, c.expected)
		}
	}
}
