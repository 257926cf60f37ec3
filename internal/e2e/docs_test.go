package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// findMatches returns the sorted, distinct values of the first capture group of expression in s.
func findMatches(expression, s string) (all []string) {
	for _, match := range regexp.MustCompile(expression).FindAllStringSubmatch(s, -1) {
		all = append(all, match[1])
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// readDocsSection returns the text between heading and the next heading in the Markdown file at the repository path page.
func (e *testEnv) readDocsSection(page, heading string) string {
	_, rest, _ := strings.Cut(e.readFile(repositoryRoot+page), "# "+heading+"\n")
	rest, _, _ = strings.Cut(rest, "\n#")
	return rest
}

func joinFirstColumn(table string) string {
	return strings.Join(findMatches(`(?m)^\| (.*?) \|`, table), " ")
}

// listCommands returns the sorted names of the commands in the program's help, except "help".
func (e *testEnv) listCommands() []string {
	commands := findMatches(`(?m)^  ([a-z]+)  +[A-Z]`, e.runExpectingSuccess("--help"))
	return slices.DeleteFunc(commands, func(name string) bool { return name == "help" })
}

func TestDocsListAllTools(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWindows(t, "sandbox")
	e := newTestEnv(t, nil)
	var served, documented []string
	for _, tool := range callMethod[struct {
		Tools []struct {
			Name        string
			InputSchema struct {
				Properties object
				Required   []string
			}
		}
	}](e.newClient(e.startHTTPServer(e.buildBareArgs("serve")...), modern, "test"), "tools/list", nil).Tools {
		served = append(served, tool.Name)
		for name := range tool.InputSchema.Properties {
			if !slices.Contains(tool.InputSchema.Required, name) {
				name += "?"
			}
			served = append(served, tool.Name+"."+name)
		}
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (.*?) \\|").FindAllStringSubmatch(e.readDocsSection("docs/mcp.md",
		"Tools"), -1) {
		documented = append(documented, row[1])
		for _, name := range findMatches("`(.*?)`", row[2]) {
			documented = append(documented, row[1]+"."+name)
		}
	}
	slices.Sort(served)
	slices.Sort(documented)
	assertEqual(t, strings.Join(documented, " "), strings.Join(served, " "))
}

func TestDocsListAllCommandsAndFlags(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	const page, flag = "docs/cli.md", `(--[a-z-]+)`
	commands := e.listCommands()
	assertEqual(t, strings.Join(findMatches("(?m)^\\| `skillmcp (\\w+)", e.readFile(repositoryRoot+page)), " "),
		strings.Join(commands, " "))

	serverFlags := e.readDocsSection(page, "Flags that set up a server")
	commandFlags := e.readDocsSection(page, "Flags of one command")
	for _, command := range commands {
		help := e.runExpectingSuccess(command, "--help")
		cells := "--help --log-level" // flags common to all commands
		for _, row := range regexp.MustCompile(`(?m)^\| (.*?) \| (.*?) \|`).FindAllStringSubmatch(commandFlags, -1) {
			if strings.Contains(row[1], "`"+command+"`") {
				cells += " " + row[2]
			}
		}
		if strings.Contains(serverFlags, "`"+command+"`") {
			cells += " " + joinFirstColumn(serverFlags)
			for _, row := range regexp.MustCompile("(?m)^\\| `(--[a-z-]+) .* \\| (\\d+) \\|$").FindAllStringSubmatch(serverFlags, -1) {
				assertContains(t, strings.Join(findMatches(`(?m)^ +(`+row[1]+` .*)`, help), ""), "(default "+row[2]+")")
			}
		}
		assertEqual(t, command+" "+strings.Join(findMatches(flag, cells), " "),
			command+" "+strings.Join(findMatches(`(?m)^  (?:-\w,|   ) `+flag, help), " "))
	}
	_, rules, _ := strings.Cut(e.runProgram("lint", "--ignore", "?").stderr, "one of ")
	rules, _, _ = strings.Cut(rules, ", not")
	assertEqual(t, strings.Join(findMatches("`(.*?)`", joinFirstColumn(e.readDocsSection("docs/authoring.md", "lint"))), " "),
		strings.Join(findMatches(`([a-z-]+)`, rules), " "))
}

func TestDocsLinksResolve(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	pages, err := filepath.Glob(repositoryRoot + "docs/*.md")
	requireNoError(t, err)
	code := regexp.MustCompile("(?s)```.*?```|`.*?`")
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	for _, page := range append(pages, repositoryRoot+"README.md", repositoryRoot+"CHANGELOG.md") {
		for _, link := range findMatches(`\]\(([^):]+)\)`, code.ReplaceAllString(e.readFile(page), "")) {
			name, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(page), name)
			if name == "" {
				target = page
			}
			data, err := os.ReadFile(target)
			isAnchor := func(heading string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			}
			if err != nil || anchor != "" && !slices.ContainsFunc(findMatches(`(?m)^#+ (.*)`, string(data)), isAnchor) {
				t.Errorf("%s has a broken link to %s", page, link)
			}
		}
	}
}
