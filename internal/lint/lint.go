// Package lint reports the problems of a skill to its author, each with a fix. Start at [Linter.CheckSkills].
package lint

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"skillmcp/internal/catalog"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// Level is the severity of a finding.
type Level string

const (
	// Error indicates that the skill violates the specification, does not work, or exposes a secret.
	Error Level = "error"
	// Warning indicates that the skill probably does not behave as its author intends.
	Warning Level = "warning"
	// Note indicates that the skill works but can be improved.
	Note Level = "note"
)

// RuleIDs lists the ID of every lint rule.
var RuleIDs = []string{
	"unusual", "fact",
	"unserved", "yaml", "name", "description", "key", "value", "allowed-tools", "fork",
	"placeholder", "link", "size", "invisible", "secret", "tools", "plugin", "extension", "syntax", "similar",
}

// Finding is one problem in a file, with its fix.
type Finding struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Level   Level  `json:"level"`
	Rule    string `json:"rule"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// MissingName is the path, relative to the skill, of the missing file that the finding is about, or "".
	MissingName string `json:"-"`
}

func newFinding(path string, line int, level Level, rule, message, fix string) Finding {
	return Finding{Path: path, Line: line, Level: level, Rule: rule, Message: message, Fix: fix}
}

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: %s: %s [%s]\n    %s",
		text.FormatPath(f.Path), f.Line, f.Level, text.CollapseWhitespace(f.Message), f.Rule, text.CollapseWhitespace(f.Fix))
}

// SortFindings sorts findings in place by file and line, and returns them without duplicates.
func SortFindings(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(findings)
}

// ConvertDiagnostics returns a finding for each of diagnostics that an author can fix.
func ConvertDiagnostics(diagnostics []catalog.Diagnostic) (findings []Finding) {
	for _, d := range diagnostics {
		addFinding := func(level Level, rule, defaultFix string) {
			findings = append(findings, newFinding(d.Path, max(1, d.Line), level, rule, d.Cause, cmp.Or(d.Fix, defaultFix)))
		}
		switch {
		case d.IsMissingHeader:
			addFinding(Note, "unserved", "")
		case d.Kind == catalog.Skipped, d.Kind == catalog.Unreachable, d.Kind == catalog.Unsynced:
			addFinding(Error, "unserved", "fix the error, or move the file out of the skills directory")
		case d.Kind == catalog.Repaired:
			addFinding(Error, "yaml", "correct the frontmatter, because other hosts ignore it or the whole skill")
		case d.Kind == catalog.Shadowed:
			findings = append(findings, newFinding(d.Path, max(1, d.Line), Warning, "name", d.FormatMessage(), "give one of the skills another name"))
		case d.Kind == catalog.Ignored && d.Name == "":
			addFinding(Error, "plugin", "correct the manifest")
		case d.Kind == catalog.Ignored:
			addFinding(Error, "tools", "correct tools.yaml to make the tool available")
		}
	}
	return findings
}

// maxFindingsPerRule bounds the number of findings per rule for one skill.
const maxFindingsPerRule = 20

// checker collects the findings for one skill.
type checker struct {
	*catalog.Entry
	doc         *skill.Document
	source      []byte // source is the whole Markdown file, with LF line endings.
	keys        []skill.Key
	files       []safefs.Entry
	findings    []Finding
	countByRule map[string]int
	isInArchive bool // isInArchive is [Linter.IsForArchive].
}

// CheckSkill returns the findings for entry, except those that [ConvertDiagnostics] returns.
// checkExtension returns a non-nil error if the MCP Skills extension excludes the skill.
// It omits the slow checks, which [Linter.CheckSkills] adds.
func CheckSkill(entry *catalog.Entry, checkExtension func() error) []Finding {
	return runChecks(entry, false, checkExtension).findings
}

// runChecks returns a checker with the findings of [CheckSkill].
func runChecks(entry *catalog.Entry, isInArchive bool, checkExtension func() error) *checker {
	c := &checker{Entry: entry, isInArchive: isInArchive, countByRule: map[string]int{}}
	data, err := entry.ReadFile(skill.MainFile, skill.MaxFileSize)
	if err == nil {
		c.doc, err = skill.Parse(data)
	}
	if err != nil {
		c.addFinding(1, Error, "unserved", err.Error(), "fix the error, and run lint again")
		return c
	}
	c.source, c.keys = skill.ParseOutline(data)
	fileLimit := maxFiles
	if isInArchive { // No file may be published unchecked, and unpacking has limited their number.
		fileLimit = math.MaxInt
	}
	c.files, _ = entry.ListFiles(fileLimit)
	c.checkKeys()
	if !entry.IsCommand { // The user invokes a command by its file name, so it needs no name or description.
		c.checkName()
		c.checkDescription()
		c.checkExtensionSupport(checkExtension)
	}
	c.checkValues()
	c.checkBody()
	c.checkToolScripts()
	c.checkFiles()
	return c
}

// checkExtensionSupport reports the error that checkExtension returns, unless c already contains an Error finding or a repair.
func (c *checker) checkExtensionSupport(checkExtension func() error) {
	if c.doc.Repairs != nil || slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Level == Error }) {
		return
	}
	if err := checkExtension(); err != nil {
		c.addFinding(1, Warning, "extension", "the Skills extension excludes the skill: "+err.Error(),
			"fix the error, so that clients can load the skill through the extension")
	}
}

// addFinding records a finding in the skill's Markdown file.
func (c *checker) addFinding(line int, level Level, rule, message, fix string) {
	c.addFileFinding(c.Path, line, level, rule, message, fix)
}

// addFileFinding records a finding in the file at path.
func (c *checker) addFileFinding(path string, line int, level Level, rule, message, fix string) {
	c.appendFinding(newFinding(path, line, level, rule, message, fix))
}

// appendFinding records finding, unless its rule has reached its limit.
func (c *checker) appendFinding(finding Finding) {
	if !c.isRuleAtLimit(finding.Rule) {
		c.countByRule[finding.Rule]++
		c.findings = append(c.findings, finding)
	}
}

// isRuleAtLimit reports whether further findings of rule are dropped, so that a check can stop early.
func (c *checker) isRuleAtLimit(rule string) bool { return c.countByRule[rule] >= maxFindingsPerRule }

// findKey returns the frontmatter key with canonicalName. If the key is missing, it returns an empty key whose Line is 1.
func (c *checker) findKey(canonicalName string) skill.Key {
	if index := slices.IndexFunc(c.keys, func(key skill.Key) bool { return key.CanonicalName == canonicalName }); index >= 0 {
		return c.keys[index]
	}
	return skill.Key{Line: 1}
}

// findBodyLine converts offset, a byte offset in c.doc.Body, to a line number in c.source.
// It counts lines from the end, because the body and the source end with the same text.
func (c *checker) findBodyLine(offset int) int {
	return 1 + bytes.Count(c.source, []byte("\n")) - bytes.Count(c.doc.Body[offset:], []byte("\n"))
}

// appendCount returns message with the suffix "(and N more)", where N is count-1. If count is 1, it returns message unchanged.
func appendCount(message string, count int) string {
	if count == 1 {
		return message
	}
	return fmt.Sprintf("%s (and %d more)", message, count-1)
}
