package review

import (
	"maps"
	"path"
	"slices"
	"strings"
)

var (
	permissionKeyRule = rule{Change, 49, "changes %s in its frontmatter"}
	removedKeyRule    = rule{Change, 45, "no longer has %s in its frontmatter"}
	descriptionRule   = rule{Change, 43, "changes its %s"}
	symlinkRule       = rule{Change, 41, "is now a symlink to %s"}
	executableRule    = rule{Change, 41, "is now executable"}
	otherKeyRule      = rule{Change, 40, "changes %s in its frontmatter"}
)

// compareProperties returns the facts about the mode, the symlink target and the frontmatter of the file at name. content is its
// current content.
func compareProperties(previous, current Version, name string, content []byte) []Fact {
	oldFile, isInPrevious := previous.Files[name]
	file := current.Files[name]
	switch {
	case previous.Files == nil || file.IsOutside:
		return nil
	case file.IsSymlink && file.Hash != oldFile.Hash:
		return []Fact{symlinkRule.newFact(name, formatQuote(strings.TrimPrefix(string(content), symlinkPrefix)))}
	case !isInPrevious:
		return nil
	}
	var facts []Fact
	if file.IsExecutable && !oldFile.IsExecutable {
		facts = append(facts, executableRule.newFact(name, ""))
	}
	if strings.EqualFold(path.Ext(name), ".md") {
		oldText, _ := previous.readText(name)
		newText, _ := decodeFile(name, content)
		facts = append(facts, compareFrontmatter(name, splitFrontmatter(oldText), splitFrontmatter(newText))...)
	}
	return facts
}

// compareFrontmatter returns a fact for each key that differs, except those that do not affect what a skill does.
func compareFrontmatter(name string, oldFields, newFields map[string]field) (facts []Fact) {
	allFields := maps.Clone(oldFields)
	maps.Copy(allFields, newFields)
	for _, key := range slices.Sorted(maps.Keys(allFields)) {
		oldField, newField := oldFields[key], newFields[key]
		r := otherKeyRule
		switch {
		case oldField.text == newField.text, slices.Contains([]string{"metadata", "version", "license", "author", "tags"}, key):
			continue
		case newField.text == "":
			r = removedKeyRule
		case key == "hooks", key == "allowed-tools":
			r = permissionKeyRule
		case key == "description":
			r = descriptionRule
		}
		fact := r.newFact(name, formatQuote(key))
		fact.Line = newField.line
		fact.Quote = quoteDifference(allFields[key].text, selectValue(r == removedKeyRule, "", oldField.text))
		facts = append(facts, fact)
	}
	return facts
}

// field is a top-level key of frontmatter. text contains the key and its value, with whitespace collapsed.
type field struct {
	line int
	text string
}

// splitFrontmatter returns the fields of the Markdown text content by key. It does not parse YAML, so it accepts invalid frontmatter.
func splitFrontmatter(content string) map[string]field {
	const maxLength = 16 << 10 // longer frontmatter is still listed as changed lines
	fields := map[string]field{}
	body, hasFrontmatter := strings.CutPrefix(content[:min(len(content), maxLength)], "---")
	if !hasFrontmatter {
		return fields
	}
	body, _, _ = strings.Cut(body, "\n---")
	key := ""
	for i, line := range strings.Split(body, "\n") {
		if prefix, _, hasColon := strings.Cut(line, ":"); hasColon && !strings.ContainsAny(line[:1], " \t-#") {
			key = strings.Trim(prefix, `"' `)
			fields[key] = field{i + 1, fields[key].text}
		}
		if line = joinLines(line); key != "" && line != "" {
			fields[key] = field{fields[key].line, strings.TrimSpace(fields[key].text + " " + line)}
		}
	}
	return fields
}
