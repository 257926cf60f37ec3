package triggertest

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/catalog"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// maxCaseDepth allows a directory of cases between evals and a case, as in evals/cases/NAME.
const maxCaseDepth = 2

// readCaseDirs adds the cases in the format of claude plugin eval, in which each case is a directory with a prompt.md or a case.yaml.
// It searches the directories in files, to at most depth levels.
func (r *setReader) readCaseDirs(l location, files []safefs.Entry, depth int) {
	for _, dir := range files {
		if !dir.IsDir || depth == 0 || r.isRead[dir.Path] {
			continue
		}
		r.isRead[dir.Path] = true
		children := r.readDir(l, dir.Path)
		caseFiles := slices.DeleteFunc(slices.Clone(children), func(file safefs.Entry) bool {
			return file.Name != "case.yaml" && file.Name != "prompt.md"
		})
		if len(caseFiles) == 0 {
			r.readCaseDirs(l, children, depth-1)
		} else {
			r.readCaseDir(l, dir.Path, caseFiles)
		}
	}
}

// grader is a check of a case, with the path of the file that defines it.
type grader struct {
	node *yaml.Node
	path string
}

// readCaseDir adds the case that caseFiles and the graders in dir define, or else a problem.
func (r *setReader) readCaseDir(l location, dir string, caseFiles []safefs.Entry) {
	c := Case{Path: caseFiles[0].Path, Line: 1}
	var graders []grader
	for _, file := range slices.Concat(caseFiles, r.readDir(l, filepath.Join(dir, "graders"))) {
		if file.Name != "case.yaml" && filepath.Ext(file.Name) != ".md" {
			continue
		}
		root, body, err := readDocument(l, file.Path)
		if err != nil {
			r.addProblem(file.Path, err, true)
			return
		}
		if prompt := findValue(findValue(root, "execution"), "prompt"); prompt != nil {
			c = Case{Query: getText(prompt), Path: file.Path, Line: prompt.Line}
		} else if file.Name == "prompt.md" {
			c = Case{Query: strings.TrimSpace(body), Path: file.Path, Line: 1}
		}
		for _, node := range append(listItems(findValue(root, "graders")), root) {
			if getText(findValue(node, "type")) == "tool_used" && getText(findValue(node, "tool")) == "Skill" {
				graders = append(graders, grader{node, file.Path})
			}
		}
	}
	switch {
	case c.Query == "":
		r.addProblem(c.Path, &text.LineError{Line: c.Line, Cause: "the case has no prompt", Fix: "write it in prompt.md or execution.prompt"}, true)
	case graders == nil:
		cause := "no grader says whether a skill should trigger"
		r.addProblem(c.Path, &text.LineError{Line: c.Line, Cause: cause, Fix: "add one with type: tool_used and tool: Skill"}, false)
	default:
		r.applyGraders(l, c, graders)
	}
}

// applyGraders adds c with the expectation of the first of graders that applies to the skill.
func (r *setReader) applyGraders(l location, c Case, graders []grader) {
	siblings := []*catalog.Entry{r.entry}
	if l.isShared {
		siblings = slices.DeleteFunc(slices.Clone(r.view.Entries), func(e *catalog.Entry) bool { return e.Plugin != r.entry.Plugin })
	}
	for _, g := range graders {
		c.ShouldTrigger = getText(findValue(g.node, "max")) != "0"
		patternNode := findValue(g.node, "input_match")
		pattern, err := regexp.Compile(getText(patternNode))
		if err != nil {
			r.addProblem(g.path, &text.LineError{Line: patternNode.Line, Cause: "input_match is not supported: " + err.Error()}, true)
			return
		}
		// Claude Code matches the pattern against the JSON input of the tool.
		isMatch := func(e *catalog.Entry) bool { return pattern.MatchString(`{"skill":"` + e.GetPreferredName() + `"}`) }
		matches := slices.DeleteFunc(slices.Clone(siblings), func(e *catalog.Entry) bool { return !isMatch(e) })
		switch {
		case isMatch(r.entry) && (len(matches) <= 1 || !c.ShouldTrigger):
			r.addCase(c)
			return
		case len(matches) == 0, isMatch(r.entry):
			cause := "the grader matches " + text.FormatCount(len(matches), "skill")
			r.addProblem(g.path, &text.LineError{Line: cmp.Or(patternNode, g.node).Line, Cause: cause, Fix: "set input_match to one skill's name"}, false)
		}
	}
}
