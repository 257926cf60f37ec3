package entry

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/discovery"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
)

// newTestEntry returns the entry of the skill called tea in the source with the given label and origin. All such skills have the
// same SKILL.md. notes is the content of a second file, so entries with equal notes are duplicates.
func newTestEntry(label string, origin discovery.Origin, notes string) *Entry {
	dir := filepath.Join(label, "tea")
	files := safefs.EmbeddedFS{Files: fstest.MapFS{
		label + "/tea/SKILL.md":  {Data: []byte("Tea.")},
		label + "/tea/notes.txt": {Data: []byte(notes)},
	}}
	source := &discovery.Source{Path: label, Label: label, Origin: origin}
	e := New(skill.Skill{FS: files, Dir: dir, Path: filepath.Join(dir, skill.MainFile)}, source, 1)
	e.PathName = "tea"
	e.AssignName("", e.Path, nil)
	return e
}

// formatGroup returns "label=name" for each served entry of group, and "label=(kind)" for each other entry.
func formatGroup(group []*Entry) string {
	var items []string
	for _, e := range group {
		result := e.Name
		if !e.IsServed() {
			result = "(" + string(e.Outcome.Kind) + ")"
		}
		items = append(items, e.Source.Label+"="+result)
	}
	return strings.Join(items, " ")
}

func TestPrecedenceOrdersSkillsWithSameName(t *testing.T) {
	// In each case, the entry with lower precedence would sort first by path, which is the final tiebreaker.
	for name, configureEntries := range map[string]func(higher, lower *Entry){
		"user before project": func(_, lower *Entry) { lower.Source.Origin = discovery.OriginProject },
		"named before user":   func(higher, _ *Entry) { higher.Source.Origin = discovery.OriginNamed },
		"skill before command of a higher origin": func(_, lower *Entry) {
			lower.IsCommand = true
			lower.Source.Origin = discovery.OriginNamed
		},
		"managed command before skill": func(higher, _ *Entry) {
			higher.IsCommand = true
			higher.Source.Origin = discovery.OriginManaged
		},
		"command before bundled skill": func(higher, lower *Entry) {
			higher.IsCommand = true
			lower.Source.Origin = discovery.OriginBundled
		},
		"bundled before nested": func(higher, lower *Entry) {
			higher.Source.Origin = discovery.OriginBundled
			lower.Source.IsNested = true
		},
		"served before omitted managed skill": func(_, lower *Entry) {
			lower.Omission = &omission.Omission{}
			lower.Source.Origin = discovery.OriginManaged
		},
		"declared before undeclared":  func(_, lower *Entry) { lower.isUndeclared = true },
		"directory before flat skill": func(_, lower *Entry) { lower.Flat = true },
		"matching directory name":     func(_, lower *Entry) { lower.PathName = "other" },
		"top level before nested dir": func(_, lower *Entry) { lower.ParentDir = "drinks" },
	} {
		higher := newTestEntry("z", discovery.OriginUser, "")
		lower := newTestEntry("a", discovery.OriginUser, "")
		configureEntries(higher, lower)
		if comparePrecedence(higher, lower) >= 0 || comparePrecedence(lower, higher) <= 0 {
			t.Errorf("%s: the entries are in the wrong order", name)
		}
	}
}

func TestNameConflictsAndDuplicatesAreResolved(t *testing.T) {
	newDenyPolicy := func(pattern policy.Pattern) policy.Policy {
		return policy.Policy{Layers: []policy.Layer{{Rules: []policy.Rule{{Access: policy.Deny, Pattern: pattern}}}}}
	}
	for _, test := range []struct {
		name             string
		areDuplicates    bool
		configureEntries func(user, project *Entry)
		rules            policy.Policy
		expected         string
	}{
		{name: "loser gets a qualified name", expected: "user=tea project=project:tea"},
		{name: "duplicates are served once", areDuplicates: true, expected: "user=tea project=(duplicate)"},
		{
			name: "trusted duplicate is the primary", areDuplicates: true,
			configureEntries: func(user, _ *Entry) { user.Source.IsUntrusted = true },
			expected:         "project=tea user=(duplicate)",
		},
		{
			name: "duplicate of a skill that the client loads is not served", areDuplicates: true,
			configureEntries: func(_, project *Entry) { project.LoadingClient = "codex" },
			expected:         "project=(excluded) user=(duplicate)",
		},
		{
			name:             "skill that the client loads claims no name",
			configureEntries: func(user, _ *Entry) { user.LoadingClient = "codex" },
			expected:         "user=(excluded) project=tea",
		},
		{
			name:             "backup claims no name",
			configureEntries: func(user, _ *Entry) { user.Omission = &omission.Omission{Kind: diagnostic.Backup} },
			expected:         "project=tea user=(backup)",
		},
		{
			name:             "names with different prefixes do not conflict",
			configureEntries: func(_, project *Entry) { project.AssignName("git:", project.Path, nil) },
			expected:         "user=tea project=git:tea",
		},
		{name: "rule denies all skills with the name", rules: newDenyPolicy("tea"), expected: "user=(denied) project=(denied)"},
		{name: "rule denies one qualified name", rules: newDenyPolicy("project:tea"), expected: "user=tea project=(denied)"},
		{
			name: "rule for a duplicate applies to the primary", areDuplicates: true,
			rules: newDenyPolicy("project:tea"), expected: "user=(denied) project=(duplicate)",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			projectNotes := "other notes"
			if test.areDuplicates {
				projectNotes = "notes"
			}
			user := newTestEntry("user", discovery.OriginUser, "notes")
			project := newTestEntry("project", discovery.OriginProject, projectNotes)
			if test.configureEntries != nil {
				test.configureEntries(user, project)
			}
			originalName := project.Name
			if actual := formatGroup(ResolveNameConflicts([]*Entry{project, user}, &test.rules)); actual != test.expected {
				t.Errorf("the group is %q, expected %q", actual, test.expected)
			}
			if project.Name != originalName || project.Outcome != nil || user.Outcome != nil {
				t.Error("an original entry was modified")
			}
		})
	}
}

func TestQualifiedNameGetsHashIfAlreadyAssigned(t *testing.T) {
	third := newTestEntry("third", discovery.OriginAdded, "3")
	third.Source.Label = "team"
	originals := []*Entry{newTestEntry("user", discovery.OriginUser, "1"), newTestEntry("team", discovery.OriginProject, "2"), third}
	actual := formatGroup(ResolveNameConflicts(originals, &policy.Policy{}))
	if !regexp.MustCompile(`^user=tea team=team:tea team=team-[0-9a-f]{8}:tea$`).MatchString(actual) {
		t.Errorf("the group is %q, expected a hash in the third name", actual)
	}
}

func TestSkillsOverFileLimitAreNotDuplicates(t *testing.T) {
	var entries []*Entry
	for _, label := range []string{"first", "second"} {
		e := newTestEntry(label, discovery.OriginUser, "")
		for i := range maxComparedFiles {
			e.FS.(safefs.EmbeddedFS).Files.(fstest.MapFS)[fmt.Sprintf("%s/tea/%d", label, i)] = &fstest.MapFile{}
		}
		entries = append(entries, e)
	}
	if sets := groupDuplicates(entries); len(sets) != 2 {
		t.Errorf("groupDuplicates returned %d sets, expected 2", len(sets))
	}
}

func TestBaseNamePrefersDeclaredIdentifier(t *testing.T) {
	for _, test := range []struct{ declaredName, pathName, expected string }{
		{"tea", "directory", "tea"},
		{"", "directory", "directory"},
		{"Green Tea", "my tea (new)", "my-tea-new"},
		{"-tea", "directory", "directory"},
		{strings.Repeat("a", 65), "directory", "directory"},
		{"", "...", "skill"},
	} {
		if actual := chooseBaseName(test.declaredName, test.pathName); actual != test.expected {
			t.Errorf("chooseBaseName(%q, %q) returned %q, expected %q", test.declaredName, test.pathName, actual, test.expected)
		}
	}
}
