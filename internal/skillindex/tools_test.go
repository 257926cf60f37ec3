package skillindex

import (
	"regexp"
	"strings"
	"testing"

	"skillmcp/internal/catalog"
	"skillmcp/internal/skill/toolfile"
)

func newToolEntry(name string, toolNames ...string) *catalog.Entry {
	entry := newEntry(name, "", catalog.OriginUser)
	for _, toolName := range toolNames {
		entry.Tools = append(entry.Tools, &toolfile.Tool{Name: toolName})
	}
	return entry
}

func canWork(tool Tool) bool { return tool.Name != "ungranted" }

func joinListedNames(list ToolList) string {
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.ListedName)
	}
	return strings.Join(names, " ")
}

func TestListedNameIsPortableAndFindsTool(t *testing.T) {
	for _, c := range []struct{ skill, tool, pattern string }{
		{"pdf", "Merge-Files", "merge_files"},
		{"pdf", "read_file", "pdf_read_file"},
		{"read", "reserved", "read_reserved_[0-9a-f]{6}"},
		{"pdf", "2up", "pdf_2up"},
		{"3d", "2up", "tool_3d_2up_[0-9a-f]{6}"},
		{"pdf", "変換", "pdf_[0-9a-f]{6}"},
		{"表", "変換", "tool_[0-9a-f]{6}"},
		{"pdf", strings.Repeat("a", 41), "pdf_a{29}_[0-9a-f]{6}"},
	} {
		entry := newToolEntry(c.skill, c.tool)
		name := joinListedNames(SelectTools([]*catalog.Entry{entry}, []string{"read_file", "reserved", "read_reserved"}, NewBudget(0, 30, 8000), canWork))
		if !regexp.MustCompile("^" + c.pattern + "$").MatchString(name) {
			t.Errorf("%s is listed as %q, expected %s", c.tool, name, c.pattern)
		}
		if FindTool(entry, name) != entry.Tools[0] || FindTool(entry, c.tool) != entry.Tools[0] || FindTool(entry, "other") != nil {
			t.Errorf("FindTool returned the wrong tool for %s", c.tool)
		}
	}
}

func TestSelectToolsAppliesLimitsAndPriority(t *testing.T) {
	const toolSize = toolOverhead + len("x") + len("b: x") + len("null")
	pinned := newToolEntry("b", "x")
	pinned.Decision.Pinned = true
	unpinned := newToolEntry("a", "incompatible", "large", "ungranted", "x", "y")
	unpinned.Tools[0].IncompatibleReason = "reason"
	unpinned.Tools[1].Description = strings.Repeat("x", 10_000)
	for _, c := range []struct {
		budget          Budget
		names           string
		remainingBudget int
	}{
		{Budget{30, 4000, 8000, 12_000}, "x a_x y", 8000},
		{Budget{2, 4000, 8000, 8000}, "x a_x", 8000 - 2*toolSize - len("a_")},
		{Budget{2, toolSize, 200, 8000}, "x", 200},
		{Budget{0, 4000, 8000, 6000}, "", 6000},
	} {
		list := SelectTools([]*catalog.Entry{unpinned, pinned}, nil, c.budget, canWork)
		if names := joinListedNames(list); names != c.names || list.IndexBudget != c.remainingBudget {
			t.Errorf("%+v: the tools are %q and the remaining budget is %d", c, names, list.IndexBudget)
		}
	}
}

func TestBudgetDependsOnBuiltInSizeAndSettings(t *testing.T) {
	const builtInSize = maxContextSize - envelopeSize - 9000
	for _, c := range []struct{ actual, expected Budget }{
		{NewBudget(builtInSize, 30, 8000), Budget{30, 6000, 8000, 9000}},
		{NewBudget(builtInSize+3000, 30, 8000), Budget{30, 4000, 8000, 6000}},
		{NewBudget(builtInSize, 2, 200), Budget{2, 3100, 200, 9000}},
		{NewBudget(builtInSize, 30, 10_000), Budget{30, 8000, 10_000, 13_000}},
		{NewBudget(builtInSize, 100, 8000), Budget{100, 16_500, 8000, 19_500}},
	} {
		if c.actual != c.expected {
			t.Errorf("the budget is %+v, expected %+v", c.actual, c.expected)
		}
	}
}
