package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func repeatTextToSize(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

// buildNestedList returns a Markdown list of depth items, each nested in the previous item.
func buildNestedList(depth int) string {
	var list strings.Builder
	for level := range depth {
		list.WriteString(strings.Repeat("  ", level) + "- item\n")
	}
	return list.String()
}

func renderBodyWithWords(tb testing.TB, body string, declaresArguments bool, words ...string) string {
	tb.Helper()
	rendered, err := ExpandBody([]byte(body), Input{
		Args: JoinArgs(words), ArgumentNames: []string{"from"}, DeclaresArguments: declaresArguments,
		Variables:   map[string]string{"X": "x"},
		RunCommands: func(commands []Command) []string { return slices.Repeat([]string{"output"}, len(commands)) },
	})
	if err != nil {
		tb.Fatal(err)
	}
	return rendered
}

func TestPlaceholdersAreExpandedInLongLine(t *testing.T) {
	const count = 95_000
	if renderBodyWithWords(t, strings.Repeat("$1", count), true, "a") != strings.Repeat("a", count) {
		t.Errorf("not all of %d placeholders were replaced", count)
	}
}

func TestPricesAreKeptInLongLine(t *testing.T) {
	padding := strings.Repeat("word ", 100)
	for _, line := range []string{
		"the prices are **$0", "Total**:   $0", "US$0", "料金は： $0", "プランが$0",
		"down to $0", "≈ $0", "$0 marketing", "FEES for $0", "$0 in cash", "$0 で無料",
	} {
		if !strings.Contains(renderBodyWithWords(t, padding+line, false, "a"), line) {
			t.Errorf("the price in %q was replaced", line)
		}
	}
	for _, line := range []string{"the coffees are $0", "onto $0", "cashew $0", "BUS$0"} {
		if strings.Contains(renderBodyWithWords(t, padding+line, false, "a"), "$0") {
			t.Errorf("the placeholder in %q was kept", line)
		}
	}
}

func TestCodeBlockIsFoundAfterDeeplyNestedList(t *testing.T) {
	const code = "\n```\n$1\n```\n"
	body := buildNestedList(300) + code
	if renderBodyWithWords(t, body+"$1", true, "a") != body+"a" {
		t.Error("expected only the placeholder outside the code block to be replaced")
	}
}

// BenchmarkScaling renders each input at two sizes. Equal MB/s for both sizes indicates linear time.
func BenchmarkScaling(b *testing.B) {
	for _, size := range []int{190_000, 4 * 190_000} {
		runBenchmark := func(name, input string, processInput func(*testing.B, string)) {
			b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
				b.SetBytes(int64(len(input)))
				for b.Loop() {
					processInput(b, input)
				}
			})
		}
		renderBody := func(b *testing.B, body string) { renderBodyWithWords(b, "$ARGUMENTS @a\n\n"+body, true, "a", "b") }
		for _, unit := range []string{"$1", "word $0 ", "$ARGUMENTS", "${X}", " @$1", "`$from` ", "```\n"} {
			runBenchmark(strings.TrimSpace(unit), repeatTextToSize(unit, size), renderBody)
		}
		runBenchmark("command", "!`"+repeatTextToSize("$1 ", size)+"`", renderBody)
		runBenchmark("nested-list", buildNestedList(size/2000)+repeatTextToSize("\n", size), renderBody)
		escapedQuotes := `"` + repeatTextToSize("a", size/2) + repeatTextToSize(`\"`, size/2)
		runBenchmark("escaped-quotes", escapedQuotes, func(_ *testing.B, raw string) { ParseArgs(raw) })
	}
}
