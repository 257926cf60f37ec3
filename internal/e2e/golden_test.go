package e2e

import (
	"encoding/json/jsontext"
	"flag"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

var updateGolden = flag.Bool("update", false, "rewrite the golden files in testdata/golden")

// escapedPathPattern matches an absolute Windows path in a JSON string.
var escapedPathPattern = regexp.MustCompile(`[A-Z]:(\\\\[^\\"\s]+)+`)

// assertGolden replaces e.root with $ROOT in actual, and compares the result with the file name in testdata/golden.
// If -update is set, it overwrites the file instead.
func (e *testEnv) assertGolden(name, actual string) {
	e.Helper()
	const dir = "testdata/golden"
	if platformtest.IsWindows { // JSON doubles each backslash.
		actual = escapedPathPattern.ReplaceAllStringFunc(actual, strings.NewReplacer(`\\`, "/").Replace)
	}
	actual = strings.TrimSuffix(strings.ReplaceAll(actual, e.root, "$ROOT"), "\n") + "\n"
	if *updateGolden {
		e.writeFiles(dir, files{name: actual})
		return
	}
	expected := e.readFile(dir + "/" + name)
	if actual == expected {
		return
	}
	// Both strings end in a newline, so both slices end in "" and the loop finds a mismatch before index is out of range.
	actualLines := strings.SplitAfter(actual, "\n")
	expectedLines := strings.SplitAfter(expected, "\n")
	index := 0
	for actualLines[index] == expectedLines[index] {
		index++
	}
	e.Errorf("%s/%s:%d differs\nactual:   %q\nexpected: %q\nIf the change is intended, run: %s",
		dir, name, index+1, actualLines[index], expectedLines[index], "go test ./internal/e2e -run TestGolden -update")
}

// formatResult calls method with params, expects success, and returns the result as indented JSON.
// It replaces the server's version with $VERSION, so that a release does not change the golden files.
func (c *client) formatResult(method string, params object) string {
	c.Helper()
	result := callMethod[jsontext.Value](c, method, params)
	requireNoError(c, result.Indent(jsontext.WithIndent("  "), jsontext.PreserveRawStrings(false)))
	version := strings.Fields(c.runExpectingSuccess("--version"))[2]
	return strings.ReplaceAll(string(result), strconv.Quote(version), `"$VERSION"`)
}

func TestGoldenToolsAndInstructionsMatch(t *testing.T) {
	t.Parallel()
	for name, connectClient := range map[string]func(*testEnv) *client{
		"personal": func(e *testEnv) *client { return e.connectWithDiscovery("--skills", e.skills) },
		"shared": func(e *testEnv) *client {
			return e.startSharedServer(formatTeamConfig("")).connectAsCaller("dev", modern)
		},
		"shared-files-scripts": func(e *testEnv) *client {
			config := formatTeamConfig("files: true\nscripts: true")
			return e.startSharedServer(config, "--workspace", e.root+"/out").connectAsCaller("dev", modern)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name != "shared" {
				platformtest.SkipOnWindows(t, "sandbox")
			}
			e := newTestEnv(t, oneSkill)
			c := connectClient(e)
			tools := c.formatResult("tools/list", nil)
			if runtime.GOOS == "darwin" {
				tools = strings.Replace(tools, "This system has no localhost and no private /tmp: use $TMPDIR.",
					"A command and its children share a private localhost. Files in /tmp and ~ remain for later calls.", 1)
			}
			e.assertGolden("tools/"+name+".json", tools)
			e.assertGolden("instructions/"+name+".txt", callMethod[struct{ Instructions string }](c, "server/discover", nil).Instructions)
		})
	}
}

func TestGoldenHelpMatches(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	e.assertGolden("help/skillmcp.txt", e.runExpectingSuccess("--help"))
	commands := e.listCommands()
	for _, command := range commands {
		e.assertGolden("help/"+command+".txt", e.runExpectingSuccess(command, "--help"))
	}
	if count := e.countPaths("testdata/golden/help/*"); count != len(commands)+1 {
		t.Errorf("testdata/golden/help has %d files, expected %d; delete the files of removed commands", count, len(commands)+1)
	}
}

func TestGoldenLoadResultMatches(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{
		"report/SKILL.md": formatSkill("report",
			"Write a $format report on $topic.\n\nFollow references/style.md, and check the length with scripts/count.sh.\n",
			"arguments: topic format", "allowed-tools: Read"),
		"report/references/style.md": "Use short sentences.\n",
		"report/scripts/count.sh":    "#!/bin/sh\n# Count the words in a file.\n# Usage: count.sh FILE\nwc -w <\"$1\"\n",
	})
	params := object{"name": "load_skill", "arguments": object{"name": "report", "arguments": `"third quarter" short`}}
	e.assertGolden("load_skill.json", e.connectBare().formatResult("tools/call", params))
}
