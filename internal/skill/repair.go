package skill

import (
	"slices"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/text"
)

// maxRepairs bounds Document.Repairs, because each repair becomes a diagnostic.
const maxRepairs = 50

// addRepair appends a recovered parse error to d.Repairs.
// After maxRepairs entries, it appends one truncation notice and ignores further errors.
func (d *Document) addRepair(line int, cause, fix string) {
	switch {
	case len(d.Repairs) < maxRepairs:
		d.Repairs = append(d.Repairs, text.LineError{Line: line, Cause: cause, Fix: fix})
	case len(d.Repairs) == maxRepairs:
		cause = "the frontmatter has more errors after this line, which are not listed"
		d.Repairs = append(d.Repairs, text.LineError{Line: line, Cause: cause, Fix: "fix the listed errors first"})
	}
}

// repairFields parses each key in lines separately, so that an invalid value does not affect the other keys.
// firstLine is the line number of lines[0] in the file.
func (d *Document) repairFields(lines []string, firstLine int) []field {
	lines = dedentLines(lines)
	d.correctKeyLines(lines, firstLine)
	var fields []field
	for start := 0; start < len(lines); {
		end := start + 1
		for end < len(lines) && !keyLine.MatchString(lines[end]) {
			end++
		}
		parsed, err := parseFields(lines[start:end], firstLine+start)
		if err != nil {
			parsed = d.repairField(lines[start:end], firstLine+start)
		}
		fields = append(fields, parsed...)
		start = end
	}
	return fields
}

var (
	// getIndentedRestrictionPattern matches the keys that must apply even if the author indented them by mistake.
	getIndentedRestrictionPattern  = text.NewLazyRegexp(`^[\s\p{Zs}]+(disable-model-invocation|user-invocable)\s*:`)
	invalidIndent                  = text.NewLazyRegexp(`^[\t\x{a0}\x{3000}]\s*\S`)
	getBlockScalarIndicatorPattern = text.NewLazyRegexp(`^[|>][+-]?\s`)
)

// repairField parses lines, which contain one key whose value is not valid YAML, as a string field.
// The result also contains a field for each line that matches getIndentedRestrictionPattern.
func (d *Document) repairField(lines []string, firstLine int) []field {
	match := keyLine.FindStringSubmatch(lines[0])
	if match == nil {
		return d.repairIgnoredLines(lines, firstLine)
	}
	key := match[1]
	validFields, strayIndex := parseBeforeStrayLine(lines, firstLine)
	if validFields != nil && !slices.Contains(textKeys, normalizeKey(key)) {
		return append(validFields, d.repairIgnoredLines(lines[strayIndex:], firstLine+strayIndex)...)
	}
	afterColon := lines[0][len(match[0]):]
	parts := []string{strings.TrimSpace(afterColon)}
	for _, line := range lines[1:] {
		if trimmed := strings.TrimSpace(line); trimmed != "" && line[0] != '#' && !getIndentedRestrictionPattern().MatchString(line) {
			parts = append(parts, trimmed)
		}
	}
	value := trimOuterQuotes(strings.TrimSpace(getBlockScalarIndicatorPattern().ReplaceAllString(strings.Join(parts, " "), "")))
	cause := key + " is not valid YAML, so it was read as text"
	tabIndex := slices.IndexFunc(lines, func(line string) bool { return invalidIndent().MatchString(line) })
	switch {
	case strings.HasSuffix(match[0], "：") || afterColon != "" && afterColon[0] != ' ' && afterColon[0] != '\t':
		d.addRepair(firstLine, cause, "put an ASCII colon and a space after the key")
	case validFields != nil:
		d.addRepair(firstLine+strayIndex, "the frontmatter line sets no key, so it was read as part of "+key,
			`indent the line if it continues `+key+`, or write "key: value"`)
	case tabIndex > 0:
		d.addRepair(firstLine+tabIndex, cause, "indent the line with ASCII spaces, not with a tab or a full-width space")
	case parts[0] == "" && len(parts) > 1:
		d.addRepair(firstLine+findInvalidLine(lines), cause, "align the line with its siblings, and put its value in quotes")
	case key != "argument-hint": // The hints in Claude Code's own examples are not valid YAML.
		d.addRepair(firstLine, cause, "put the value in quotes")
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	return append(d.parseIndentedRestrictions(lines, firstLine), field{key: key, value: node, line: firstLine, isRepaired: true})
}

// repairIgnoredLines records a repair for lines, which belong to no key. It returns only their indented restrictions.
func (d *Document) repairIgnoredLines(lines []string, firstLine int) []field {
	index := max(0, slices.IndexFunc(lines, isUnexpectedLine))
	d.addRepair(firstLine+index, "the frontmatter line sets no key, so it was ignored", `write "key: value", or remove the line`)
	return d.parseIndentedRestrictions(lines, firstLine)
}

// parseIndentedRestrictions returns a field for each of lines that matches getIndentedRestrictionPattern.
func (d *Document) parseIndentedRestrictions(lines []string, firstLine int) (restrictions []field) {
	for i, line := range lines {
		if getIndentedRestrictionPattern().MatchString(line) {
			restrictions = append(restrictions, d.repairFields([]string{strings.TrimSpace(line)}, firstLine+i)...)
		}
	}
	return restrictions
}

// parseBeforeStrayLine parses the lines before strayIndex, the index of the first stray line. fields is nil if there is no
// stray line, or if the lines before it are invalid too.
func parseBeforeStrayLine(lines []string, firstLine int) (fields []field, strayIndex int) {
	if strayIndex = slices.IndexFunc(lines, isUnexpectedLine); strayIndex > 0 {
		fields, _ = parseFields(lines[:strayIndex], firstLine)
	}
	return fields, strayIndex
}

// findInvalidLine returns the index of the line at which lines stop being valid YAML.
// It bisects, because the line in an error of the YAML parser is often the start of the enclosing block.
func findInvalidLine(lines []string) int {
	return sort.Search(len(lines)-1, func(index int) bool {
		_, err := parseFields(lines[:index+1], 1)
		return err != nil
	})
}

// trimOuterQuotes removes the quotes around value if it is one quoted string, such as `"say "a" twice"`.
// It returns value unchanged if value contains several quoted strings, such as `"a" or "b"`.
func trimOuterQuotes(value string) string {
	if len(value) < 2 || value[0] != value[len(value)-1] || !strings.ContainsAny(value[:1], `"'`) {
		return value
	}
	_, afterSecondQuote, _ := strings.Cut(value[1:], value[:1])
	if afterSecondQuote != "" && strings.ContainsAny(afterSecondQuote[:1], " ,") {
		return value
	}
	return value[1 : len(value)-1]
}

// dedentLines returns a copy of lines without the indentation of the first line, unless another key is unindented.
func dedentLines(lines []string) []string {
	indent, firstKey := splitIndent(lines[0])
	if setsKnownKey(firstKey) && slices.ContainsFunc(lines, keyLine.MatchString) {
		indent = ""
	}
	dedented := make([]string, len(lines))
	for i, line := range lines {
		dedented[i] = strings.TrimPrefix(line, indent)
	}
	return dedented
}
