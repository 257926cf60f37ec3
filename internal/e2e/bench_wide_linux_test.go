package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// One iteration of a benchmark measures each interface surveyRoundCount times. It starts no round after surveyTimeLimit.
const (
	surveyRoundCount = 5
	surveyTimeLimit  = 4 * time.Second
)

// surveyScales are the factors of the input sizes.
var surveyScales = []int{1, 10}

// surveyCase is a tool or a command, with the floor or peer that it is compared with.
type surveyCase struct {
	name, input string // input describes the size at the scale 1
	// Either tool and arguments, or command is set. skill is the skill of a typed tool.
	tool, skill string
	arguments   object
	command     []string
	isHTTPOnly  bool
	// exitCode is the expected exit code of command. expected is a substring of the output.
	exitCode int
	expected string
	// prepare, if non-nil, runs before each measurement and is not timed.
	prepare   func(*testEnv)
	reference surveyReference
}

// surveyReference is the command line of a floor or peer.
type surveyReference struct {
	name    string
	command []string
}

// BenchmarkSurvey measures each tool and command at a usual size and at ten times that, in turn with its floor or peer.
// It prints the two tables of the section "Tools and commands" in docs/performance.md.
// SKILLMCP_BENCH_PROGRAM names another build to measure, and SKILLMCP_BENCH_PYTHON the Python that has pandas and matplotlib.
func BenchmarkSurvey(b *testing.B) {
	pool := newTestEnv(b, nil).extractCorpus("pool")
	var toolTable, commandTable surveyTable
	for _, scale := range surveyScales {
		b.Run(fmt.Sprint("x", scale), func(b *testing.B) {
			f := newSurveyFixture(b, pool, scale)
			for _, c := range slices.Concat(f.listToolCases(), f.listCommandCases()) {
				b.Run(c.name, func(b *testing.B) {
					e := *f.testEnv
					e.TB = b
					results := c.measureInterfaces(b, &e, f.flags)
					results.reportMedians(b)
					if c.tool != "" {
						toolTable.addResults(c, results, "first", "stdio", "http", "cli", "reference", "ratio")
					} else {
						commandTable.addResults(c, results, "cli", "reference", "ratio")
					}
				})
			}
		})
	}
	fmt.Println(toolTable.formatMarkdown("Tool", "First call", "stdio", "HTTP", "CLI", "Its time", "Ratio"))
	fmt.Println(commandTable.formatMarkdown("Command", "Time", "Its time", "Ratio"))
}

// measureInterfaces returns the durations of c on each of its interfaces, and the ratios to the reference. flags configure a server.
func (c surveyCase) measureInterfaces(b *testing.B, e *testEnv, flags []string) samples {
	results := samples{}
	measureStep := func(unit string, step func() string) {
		if c.prepare != nil {
			c.prepare(e)
		}
		var output string
		results.addDuration(unit, func() { output = step() })
		if unit != "reference" {
			assertContains(b, output, c.expected)
		}
	}
	tool, arguments := c.tool, c.arguments
	if c.skill != "" { // the tool list has no room for every typed tool
		tool, arguments = "run_skill_script", object{"skill": c.skill, "script": c.tool, "stdin": encodeSurveyValue(e, c.arguments)}
	}
	measureCall := func(unit string, connection *client) {
		measureStep(unit, func() string { return connection.callExpectingSuccess(tool, arguments) })
	}
	serveArgs := append([]string{"serve"}, flags...)
	var httpClient *client
	if c.tool != "" {
		httpClient = e.connectOverHTTP(serveArgs...)
		measureCall("http", httpClient)
		clear(results)
	}
	if c.prepare != nil {
		c.prepare(e)
	}
	hasReference := c.reference.checkAvailable(e)
	for b.Loop() {
		deadline := time.Now().Add(surveyTimeLimit)
		for round := 0; round < surveyRoundCount && time.Now().Before(deadline); round++ {
			if c.tool != "" && !c.isHTTPOnly {
				e.runWithCleanup(func(e *testEnv) {
					stdio := e.connectWithDiscovery(flags...)
					stdio.listItems("prompts/list")
					measureCall("first", stdio)
					measureCall("stdio", stdio)
				})
			}
			if httpClient != nil {
				measureCall("http", httpClient)
			}
			if cmd := c.buildCommand(e, flags); cmd != nil {
				measureStep("cli", func() string { return c.runCommand(e, cmd) })
			}
			if hasReference {
				measureStep("reference", func() string { return e.requireSuccess(c.reference.buildCommand(e)) })
			}
		}
	}
	for _, unit := range []string{"stdio", "http", "cli"} {
		if hasReference && results[unit] != nil && results["ratio"] == nil {
			results.addValue("ratio", results.computeMedian(unit)/results.computeMedian("reference"))
		}
	}
	return results
}

// buildCommand returns the command line of c, or nil if it has none. A typed tool uses "run", and another tool "inspect".
func (c surveyCase) buildCommand(e *testEnv, flags []string) *exec.Cmd {
	const maxArgumentSize = 128 << 10 // the limit of Linux
	encoded := encodeSurveyValue(e, c.arguments)
	switch {
	case c.tool == "":
		return e.newCommand(c.command...)
	case c.skill != "":
		cmd := e.newCommand(slices.Concat([]string{"run"}, flags, []string{c.skill, c.tool})...)
		cmd.Stdin = strings.NewReader(encoded)
		return cmd
	case c.isHTTPOnly || len(encoded) > maxArgumentSize:
		return nil
	}
	args := append([]string{"inspect", "--tool", c.tool}, flags...)
	for key, value := range c.arguments {
		args = append(args, "--arg", key+"="+encodeSurveyValue(e, value))
	}
	return e.newCommand(args...)
}

// encodeSurveyValue returns value unchanged if it is a string, and otherwise as JSON.
func encodeSurveyValue(tb testing.TB, value any) string {
	if valueText, isText := value.(string); isText {
		return valueText
	}
	encoded, err := json.Marshal(value)
	requireNoError(tb, err)
	return string(encoded)
}

// runCommand runs cmd, expects c.exitCode, and returns stdout followed by stderr.
func (c surveyCase) runCommand(e *testEnv, cmd *exec.Cmd) string {
	result := e.runCommand(cmd)
	if result.code != c.exitCode {
		e.Fatalf("%v: exit code %d, expected %d\n%.2000s%.2000s", cmd.Args, result.code, c.exitCode, result.stdout, result.stderr)
	}
	return result.stdout + result.stderr
}

func (r surveyReference) buildCommand(e *testEnv) *exec.Cmd {
	cmd := exec.Command(r.command[0], r.command[1:]...)
	cmd.Dir = e.project
	cmd.Env = e.variables
	return cmd
}

// checkAvailable runs the reference once, and reports whether it succeeded. Otherwise it prints the cause.
func (r surveyReference) checkAvailable(e *testEnv) bool {
	output, err := r.buildCommand(e).CombinedOutput()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s is not measured: %v\n%s", r.name, err, output)
	}
	return err == nil
}

// surveyTable has one row for each case. A cell has one value for each scale.
type surveyTable []surveyRow

type surveyRow struct {
	surveyCase
	cells [][]string
}

// addResults appends the medians of units to the cells of the row of c.
func (t *surveyTable) addResults(c surveyCase, results samples, units ...string) {
	index := slices.IndexFunc(*t, func(row surveyRow) bool { return row.name == c.name })
	if index < 0 {
		index = len(*t)
		*t = append(*t, surveyRow{c, make([][]string, len(units))})
	}
	for column, unit := range units {
		if results[unit] != nil {
			cell := &(*t)[index].cells[column]
			*cell = append(*cell, formatSurveyValue(results.computeMedian(unit)))
		}
	}
}

func formatSurveyValue(value float64) string {
	switch {
	case value < 1:
		return strconv.FormatFloat(value, 'f', 2, 64)
	case value < 10:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

// formatMarkdown returns t as a Markdown table. The name of the reference precedes the last two of valueHeadings.
func (t surveyTable) formatMarkdown(nameHeading string, valueHeadings ...string) string {
	formatRow := func(name, input, reference string, values []string) string {
		cells := slices.Insert(append([]string{name, input}, values...), len(values), reference)
		return "| " + strings.Join(cells, " | ") + " |\n"
	}
	table := formatRow(nameHeading, "Usual input", "Floor or peer", valueHeadings)
	table += formatRow("---", "---", "---", slices.Repeat([]string{"--:"}, len(valueHeadings)))
	for _, row := range t {
		var values []string
		for _, cell := range row.cells {
			values = append(values, strings.Join(cell, " / "))
		}
		table += formatRow("`"+row.name+"`", cmp.Or(row.input, "The catalog"), row.reference.name, values)
	}
	return table
}
