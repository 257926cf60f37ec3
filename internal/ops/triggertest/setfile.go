package triggertest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

// The keys of the lists whose items all have one expectation.
const positiveListKey, negativeListKey = "should_trigger_prompts", "should_not_trigger_prompts"

// setFile reads a JSON or YAML file of cases. The formats differ only in the names of their keys, so one reader accepts all.
type setFile struct {
	*setReader
	location
	path string
	// hasSetName is true if the file's name is one of a trigger set, which makes invalid content an error.
	hasSetName bool
	skillName  string // the name of the skill that the file declares, or ""
}

// expectation is what a case states about the skill.
type expectation int

const (
	unstated expectation = iota
	// implied applies to a task for the skill. It counts as positive unless the model cannot invoke the skill.
	implied
	positive
	negative
)

func (f *setFile) readCases() {
	root, _, err := readDocument(f.location, f.path)
	if err != nil {
		f.addProblem(f.path, err, f.hasSetName || !f.isShared && filepath.Ext(f.path) == ".json")
		return
	}
	f.skillName = getText(findValue(root, "skill_name", "skill"))
	if f.isShared && f.skillName != "" && !f.isOwnName(f.skillName) && f.view.FindMatches(f.skillName) != nil {
		return
	}
	initialCount := len(f.Cases) + len(f.Problems)
	hasList := f.readLists(root)
	switch {
	case !hasList:
		cause := `the file has no list of queries; a trigger set has the form [{"query": "...", "should_trigger": true}]`
		f.addProblem(f.path, errors.New(cause), f.hasSetName)
	case len(f.Cases)+len(f.Problems) == initialCount:
		f.addProblem(f.path, errors.New("the list of queries is empty"), false)
	}
}

// readLists adds the cases in root, and reports whether root has the shape of a trigger set.
func (f *setFile) readLists(root *yaml.Node) (hasList bool) {
	if root.Kind == yaml.SequenceNode {
		hasList = f.hasSetName || hasQueries(root)
		if hasList {
			f.readList(root, "")
		}
		return hasList
	}
	if findQuery(root) != nil {
		f.readItem(root, "")
		return true
	}
	for i := 0; root.Kind == yaml.MappingNode && i+1 < len(root.Content); i += 2 {
		key, list := root.Content[i].Value, resolveAlias(root.Content[i+1])
		isKnownKey := slices.Contains([]string{"evals", "cases", "queries", "trigger_evals", "tasks"}, key)
		switch {
		case key == positiveListKey || key == negativeListKey || isKnownKey && (f.hasSetName || hasQueries(list)):
			hasList = true
			f.readList(list, key)
		case search.FindClosestName(key, []string{positiveListKey, negativeListKey}) != "" || hasQueries(list):
			hasList = true
			cause := "the list " + text.Quote(key) + " is not read"
			fix := "to test its queries, move them to evals, " + positiveListKey + " or " + negativeListKey
			f.addProblem(f.path, &text.LineError{Line: root.Content[i].Line, Cause: cause, Fix: fix}, strings.HasPrefix(key, "should"))
		}
	}
	return hasList
}

// findQuery returns the node that contains the query of item, or nil.
func findQuery(item *yaml.Node) *yaml.Node {
	return cmp.Or(findValue(item, "query", "prompt", "question", "q"), findValue(findValue(item, "inputs"), "prompt", "prompt_file"))
}

func hasQueries(list *yaml.Node) bool {
	return slices.ContainsFunc(listItems(list), func(item *yaml.Node) bool { return findQuery(item) != nil })
}

// readList adds the cases in list, which is the value of listKey or the root of the file.
func (f *setFile) readList(list *yaml.Node, listKey string) {
	if listKey == "tasks" && list.Kind == yaml.ScalarNode {
		f.readTaskFiles(list)
	} else if list.Kind != yaml.SequenceNode && list.Tag != "!!null" {
		f.addProblem(f.path, &text.LineError{Line: list.Line, Cause: listKey + " must be a list"}, true)
	}
	for _, item := range listItems(list) {
		if listKey == "tasks" && item.Kind == yaml.ScalarNode {
			f.readTaskFiles(item)
		} else {
			f.readItem(item, listKey)
		}
	}
}

// readTaskFiles adds the case in each file that matches pattern. Only the last element of pattern can contain wildcards.
func (f *setFile) readTaskFiles(pattern *yaml.Node) {
	dir, namePattern := filepath.Split(filepath.Join(filepath.Dir(f.path), pattern.Value))
	files, _ := f.fileSystem.ReadDir(filepath.Clean(dir)) // An unreadable directory is reported as a pattern without a match.
	hasMatch := false
	for _, file := range files {
		if isMatch, _ := filepath.Match(namePattern, file.Name); !isMatch || file.IsDir {
			continue
		}
		hasMatch = true
		if f.isRead[file.Path] {
			continue
		}
		f.isRead[file.Path] = true
		task := *f
		task.path = file.Path
		if root, _, err := readDocument(f.location, file.Path); err != nil {
			f.addProblem(file.Path, err, true)
		} else {
			task.readItem(root, "tasks")
		}
	}
	if !hasMatch {
		cause := "no readable file matches the task pattern " + text.Quote(pattern.Value)
		f.addProblem(f.path, &text.LineError{Line: pattern.Line, Cause: cause, Fix: "use a pattern such as tasks/*.yaml"}, true)
	}
}

// readItem adds the case in item, which is in the list called listKey, or else a problem.
func (f *setFile) readItem(item *yaml.Node, listKey string) {
	query, line, err := f.readQuery(item, listKey)
	expected := unstated
	if err == nil {
		expected, err = f.readExpectation(item, listKey)
	}
	switch {
	case err != nil:
		f.addProblem(f.path, err, true)
	case expected == unstated:
		f.addProblem(f.path, &text.LineError{Line: line, Cause: "the case does not say whether the skill should trigger", Fix: "add should_trigger"}, false)
	case expected == implied && f.entry.UserOnly:
		f.addProblem(f.path, &text.LineError{Line: line, Cause: "the task is not a trigger query, because only the user can start the skill"}, false)
	default:
		f.addCase(Case{Query: query, ShouldTrigger: expected != negative, Path: f.path, Line: line})
	}
}

// readQuery returns the query of item and its line number.
func (f *setFile) readQuery(item *yaml.Node, listKey string) (query string, line int, err error) {
	node := findQuery(item)
	if item.Kind == yaml.ScalarNode && (listKey == positiveListKey || listKey == negativeListKey) {
		node = item
	}
	if getText(node) == "" {
		fix := `write it as {"query": "...", "should_trigger": true}`
		return "", 0, &text.LineError{Line: cmp.Or(node, item).Line, Cause: "the case has no query text", Fix: fix}
	}
	query = getText(node)
	if node == findValue(findValue(item, "inputs"), "prompt_file") {
		query, err = readText(f.location, filepath.Join(filepath.Dir(f.path), query))
		if err != nil {
			return "", 0, &text.LineError{Line: node.Line, Cause: "cannot read prompt_file: " + err.Error()}
		}
	}
	return strings.TrimSpace(query), node.Line, checkKeys(item)
}

// readExpectation returns what item, which is in the list called listKey, states about the skill.
func (f *setFile) readExpectation(item *yaml.Node, listKey string) (expected expectation, err error) {
	switch listKey {
	case positiveListKey:
		return positive, nil
	case negativeListKey:
		return negative, nil
	}
	if node := cmp.Or(findValue(item, "should_trigger", "expect"), findValue(findValue(item, "expected"), "should_trigger")); node != nil {
		expected = parseExpectation(node)
		if expected == unstated {
			cause := "the expectation " + text.Quote(node.Value) + " is invalid"
			return 0, &text.LineError{Line: node.Line, Cause: cause, Fix: "write true or false, or trigger or no-trigger for expect"}
		}
	} else if node := findValue(item, "expected"); strings.HasSuffix(getText(node), "trigger") { // Other values describe the output.
		expected = parseExpectation(node)
	}
	if node := findValue(item, "expected_skill"); node != nil && expected != negative {
		return f.matchExpectedSkill(node, findValue(item, "acceptable_skills")), nil
	}
	if expected != unstated {
		return expected, nil
	}
	return f.inferExpectation(item, listKey)
}

func parseExpectation(node *yaml.Node) expectation {
	switch strings.ToLower(getText(node)) {
	case "true", "yes", "trigger":
		return positive
	case "false", "no", "no-trigger", "no_trigger":
		return negative
	}
	return unstated
}

// matchExpectedSkill returns positive if expectedSkill or one of acceptableSkills names the skill under test, and otherwise negative.
func (f *setFile) matchExpectedSkill(expectedSkill, acceptableSkills *yaml.Node) expectation {
	name := getText(expectedSkill)
	isOwn := func(node *yaml.Node) bool { return f.isOwnName(getText(node)) }
	switch {
	case slices.ContainsFunc(append(listItems(acceptableSkills), listItems(expectedSkill)...), isOwn), isOwn(expectedSkill):
		return positive
	case name == "" || name == "none" || f.isShared || f.view.FindMatches(name) != nil:
		return negative
	case name == f.skillName: // The skill was renamed after the file was written.
		return positive
	}
	cause := fmt.Sprintf("expected_skill %s is not in the catalog, so the query is expected not to trigger %s", text.Quote(name), f.entry.Name)
	f.addProblem(f.path, &text.LineError{Line: expectedSkill.Line, Cause: cause}, false)
	return negative
}

// inferExpectation returns the expectation of an item that states none, or an error if its format requires one.
func (f *setFile) inferExpectation(item *yaml.Node, listKey string) (expectation, error) {
	for i := 0; i < len(item.Content); i += 2 {
		key := item.Content[i]
		if similar := search.FindClosestName(key.Value, []string{"should_trigger", "expected_skill"}); similar != "" {
			return 0, &text.LineError{Line: key.Line, Cause: "the key " + text.Quote(key.Value) + " is unknown", Fix: "did you mean " + similar + "?"}
		}
	}
	isTask := findValue(item, "prompt", "question") != nil && !strings.Contains(strings.ToLower(filepath.Base(f.path)), "trigger")
	switch {
	case listKey == "tasks" || f.isShared && !f.isOwnName(f.skillName) || !isTask && !f.hasSetName:
		return unstated, nil
	case isTask:
		return implied, nil
	}
	return 0, &text.LineError{Line: item.Line, Cause: "the case has no should_trigger", Fix: `add "should_trigger": true or false`}
}
