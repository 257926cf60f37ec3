package skillindex

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"skillmcp/internal/catalog"
	"skillmcp/internal/catalog/discovery"
)

const heading = Prefix + "The skills are:\n"

func newEntry(name, description string, origin discovery.Origin) *catalog.Entry {
	return &catalog.Entry{Name: name, Base: name, Description: description, Source: &catalog.Source{Origin: origin}}
}

// newEntries returns count entries of one source, each with a description of descriptionLength bytes.
func newEntries(count, descriptionLength int) (entries []*catalog.Entry) {
	source := &catalog.Source{Origin: catalog.OriginNamed}
	for i := range count {
		entries = append(entries, &catalog.Entry{Name: fmt.Sprintf("s%03d", i), Description: strings.Repeat("x", descriptionLength), Source: source})
	}
	return entries
}

// listLineLengths returns the length of each list item in index.
func listLineLengths(index Index) (lengths []int) {
	for line := range strings.SplitSeq(index.Text, "\n") {
		if strings.HasPrefix(line, "- ") {
			lengths = append(lengths, len(line))
		}
	}
	return lengths
}

func TestBuildDropsSummariesBeforeNames(t *testing.T) {
	const nameLength, prefixLength = len("- s000"), len("- s000: ")
	const minLength = prefixLength + MinSummaryLength
	for _, c := range []struct {
		stage    string
		expected []int
	}{
		{"complete summaries", []int{prefixLength + 200, prefixLength + 200, prefixLength + 200}},
		{"shortened summaries", []int{prefixLength + 100, prefixLength + 100, prefixLength + 100}},
		{"minimal summaries", []int{minLength, minLength, minLength}},
		{"some summaries", []int{minLength, minLength, nameLength}},
		{"only names", []int{nameLength, nameLength, nameLength}},
	} {
		budget := measureString(heading)
		for _, length := range c.expected {
			budget += length + measureString("\n")
		}
		index := Build(newEntries(3, 200), 0, budget)
		if lengths := listLineLengths(index); !slices.Equal(lengths, c.expected) || index.OmittedCount != 0 || index.Budget != budget {
			t.Errorf("%s: the lines have %v bytes, expected %v: %+v", c.stage, lengths, c.expected, index)
		}
	}
}

func TestBuildCountsOmittedSkills(t *testing.T) {
	for _, c := range []struct {
		name                                         string
		count, pendingCount, describedCount, omitted int
	}{
		{"small source", largeSourceSize, 0, 3, 136},
		{"large source", largeSourceSize + 1, 0, 0, 92},
		{"pending skills", 2, 7, 2, 7},
	} {
		index := Build(newEntries(c.count, 200), c.pendingCount, 1000)
		describedCount := strings.Count(index.Text, ": x")
		if describedCount != c.describedCount || index.OmittedCount != c.omitted ||
			!strings.Contains(index.Text, fmt.Sprintf("\nsearch_skills finds %d more.", c.omitted)) {
			t.Errorf("%s: %d skills are described and %d omitted, expected %d and %d", c.name, describedCount, index.OmittedCount, c.describedCount, c.omitted)
		}
	}
}

func TestBuildOrdersSkillsByPriority(t *testing.T) {
	pinned := newEntry("pinned", "P", catalog.OriginPlugin)
	pinned.Decision.Pinned = true
	pinned.Paths = []string{"*.go", "*.c"}
	conditional := newEntry("conditional", "C", catalog.OriginProject)
	conditional.Paths = []string{"*.go"}
	nameOnly := newEntry("plugin", "hidden", catalog.OriginPlugin)
	nameOnly.Decision.NameOnly = true
	entries := append(newEntries(largeSourceSize+1, 1),
		nameOnly, newEntry("user", "U", catalog.OriginUser), conditional, newEntry("project", "one\n  line", catalog.OriginProject), pinned)
	expected := heading + "- pinned: P (for *.go, *.c)\n- project: one line\n- user: U\n- plugin\n- s000: x\n"
	if actual := Build(entries, 0, 8000).Text; !strings.HasPrefix(actual, expected) {
		t.Errorf("the index starts with %.200q, expected %q", actual, expected)
	}
	if actual := Build([]*catalog.Entry{conditional}, 0, 8000).Text; !strings.Contains(actual, "only to some files") {
		t.Errorf("the index of a conditional skill is %q", actual)
	}
	if actual := Build(nil, 0, 8000).Text; actual != Prefix+"No skill is installed." {
		t.Errorf("the empty index is %q", actual)
	}
}

func TestBuildNeverExceedsBudget(t *testing.T) {
	const minBudget = 200 // the minimum value of the index-budget setting
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		entries := newEntries(random.IntN(1<<random.IntN(9)), 0)
		for _, entry := range entries {
			entry.Name += strings.Repeat("n", random.IntN(30))
			entry.Description = strings.Repeat([]string{"a", "é ", "語"}[random.IntN(3)], random.IntN(150))
			entry.Decision.Pinned = random.IntN(10) == 0
			entry.Decision.NameOnly = random.IntN(10) == 0
		}
		pendingCount := random.IntN(2) * random.IntN(100_000)
		budget := minBudget + random.IntN(1<<random.IntN(14))
		index := Build(entries, pendingCount, budget)
		totalCount := len(listLineLengths(index)) + index.OmittedCount
		if len(index.Text) > budget || totalCount != len(entries)+pendingCount || !utf8.ValidString(index.Text) {
			t.Fatalf("the index of %d skills and %d pending has %d bytes: %+v", len(entries), pendingCount, len(index.Text), index)
		}
	}
}
