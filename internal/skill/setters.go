package skill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/glob"
	"skillmcp/internal/skill/yamljson"
	"skillmcp/internal/text"
)

// setters maps each supported frontmatter key, normalized by normalizeKey, to the function that stores its value.
var setters = map[string]func(*Document, field){
	"name":             func(d *Document, f field) { d.DeclaredName = text.CollapseWhitespace(f.readText()) },
	"description":      func(d *Document, f field) { d.Description = f.readProse() },
	"when-to-use":      func(d *Document, f field) { d.WhenToUse = f.readProse() },
	"argument-hint":    func(d *Document, f field) { d.ArgumentHint = text.CollapseWhitespace(f.readProse()) },
	"arguments":        func(d *Document, f field) { d.Arguments = d.readArgumentNames(f) },
	"allowed-tools":    func(d *Document, f field) { d.AllowedTools = f.readList(isSpaceOrComma) },
	"disallowed-tools": func(d *Document, f field) { d.DisallowedTools = f.readList(isSpaceOrComma) },
	"paths":            func(d *Document, f field) { d.Paths = d.readPathPatterns(f) },
	"model":            func(d *Document, f field) { d.Model = f.readText() },
	"effort":           func(d *Document, f field) { d.Effort = f.readText() },
	"context":          func(d *Document, f field) { d.Fork = strings.EqualFold(f.readText(), "fork") },
	"agent":            func(d *Document, f field) { d.Agent = f.readText() },
	"background":       func(d *Document, f field) { d.Background = d.readBool(f, true, true) },
	"shell":            func(d *Document, f field) { d.Shell = f.readText() },
	"license":          func(d *Document, f field) { d.License = f.readText() },
	"compatibility":    func(d *Document, f field) { d.Compatibility = f.readText() },
	"hooks":            func(d *Document, f field) { d.Hooks = d.readMapping(f) },
	"metadata":         func(d *Document, f field) { d.Metadata = d.readMapping(f) },

	// These two restrictions fail closed: each applies if any occurrence of its key enables it or has an invalid value.
	"disable-model-invocation": func(d *Document, f field) { d.UserOnly = d.readBool(f, false, true) || d.UserOnly },
	"user-invocable":           func(d *Document, f field) { d.ModelOnly = !d.readBool(f, true, false) || d.ModelOnly },
}

// normalizeKey returns key in lowercase and with hyphens instead of underscores.
func normalizeKey(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }

// setsKnownKey reports whether line starts with a supported key in lowercase and a colon.
func setsKnownKey(line string) bool {
	match := keyLine.FindStringSubmatch(line)
	return match != nil && setters[strings.ReplaceAll(match[1], "_", "-")] != nil
}

func (f field) readText() string { return flattenNode(f.value) }

// readProse returns the value of f as a string, including the characters that YAML parses as syntax:
// the brackets of "[file]", the end of "Fix issue #12" and the start of "!Urgent work".
func (f field) readProse() string {
	isBracketed := f.value.Style == yaml.FlowStyle && (strings.HasSuffix(f.raw, "]") || strings.HasSuffix(f.raw, "}"))
	comment := f.value.LineComment
	hasNumberSign := f.value.Style == 0 && len(comment) > 1 && comment[1] != ' ' && strings.HasSuffix(f.raw, comment)
	hasLocalTag := f.value.Style == yaml.TaggedStyle && !strings.HasPrefix(f.raw, "!!")
	if isBracketed || hasNumberSign || hasLocalTag {
		return f.raw
	}
	return f.readText()
}

// flattenNode returns the scalars in node joined by spaces, with a colon after each key of a mapping.
func flattenNode(node *yaml.Node) string {
	node = cmp.Or(node.Alias, node)
	if node.Kind == yaml.ScalarNode {
		if node.Tag == "!!null" {
			return ""
		}
		return strings.TrimSpace(node.Value)
	}
	parts := make([]string, len(node.Content))
	for i, child := range node.Content {
		parts[i] = flattenNode(child)
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			parts[i] += ":"
		}
	}
	return strings.Join(parts, " ")
}

func isComma(r rune) bool        { return r == ',' || r == '、' || r == '，' }
func isSpaceOrComma(r rune) bool { return isComma(r) || unicode.IsSpace(r) }

// readList returns the items of f, which is a YAML sequence or a string delimited by the runes for which isSeparator is true.
// A separator inside parentheses or braces is part of the item.
func (f field) readList(isSeparator func(rune) bool) []string {
	joined := f.readText()
	if f.value.Kind == yaml.SequenceNode {
		parts := make([]string, len(f.value.Content))
		for i, item := range f.value.Content {
			parts[i] = flattenNode(item)
		}
		// The items are joined and split again, because YAML splits [Bash(a, b)] inside the parentheses.
		joined = strings.Join(parts, ", ")
	} else if strings.HasPrefix(joined, "[") && strings.HasSuffix(joined, "]") {
		joined = joined[1 : len(joined)-1]
	}
	var items []string
	var depth, start int
	for offset, r := range joined + "," {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth = max(0, depth-1)
		case depth == 0 && isSeparator(r) || offset == len(joined):
			if item := strings.Trim(joined[start:offset], " \t\n\"'"); item != "" && item != "-" {
				items = append(items, item)
			}
			start = offset + len(string(r))
		}
	}
	return items
}

// readPathPatterns returns the glob patterns in f. It returns nil for a single pattern that matches every file,
// because Claude Code treats such a skill as unconditional.
func (d *Document) readPathPatterns(f field) []string {
	patterns := f.readList(isComma)
	for _, pattern := range patterns {
		if !glob.IsValidPattern(pattern) {
			d.addRepair(f.line, "the pattern "+text.Quote(pattern)+" in paths is invalid, so it matches nothing",
				"close each bracket and brace, and use at most three {a,b} groups")
		}
	}
	if len(patterns) == 1 && (patterns[0] == "**" || patterns[0] == "**/*") {
		return nil
	}
	return patterns
}

// maxArguments bounds the number of named arguments, each of which becomes a field of the skill's prompt.
const maxArguments = 32

// readArgumentNames returns the argument names in f, or nil if any name is invalid or duplicated.
// f may also be a list of mappings with the key "name", which is the format of MCP's prompt arguments.
func (d *Document) readArgumentNames(f field) []string {
	var names []string
	if f.value.Kind == yaml.SequenceNode && len(f.value.Content) > 0 && f.value.Content[0].Kind == yaml.MappingNode {
		for _, item := range f.value.Content {
			for i := 0; i+1 < len(item.Content); i += 2 {
				if item.Content[i].Value == "name" {
					names = append(names, flattenNode(item.Content[i+1]))
				}
			}
		}
	} else {
		names = f.readList(isSpaceOrComma)
	}
	for i, name := range names {
		if len(names) > maxArguments || !isValidArgumentName(name) || slices.Contains(names[:i], name) {
			d.addRepair(f.line, "the value of arguments is invalid, so it was ignored",
				fmt.Sprintf(`list up to %d unique names, as in "arguments: from to"`, maxArguments))
			return nil
		}
	}
	return names
}

// isValidArgumentName reports whether $name can be a placeholder that is distinct from $ARGUMENTS and $N.
func isValidArgumentName(name string) bool {
	isInvalidRune := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	return name != "" && name != "ARGUMENTS" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, isInvalidRune)
}

// readBool returns the boolean in f, ifEmpty for an empty value, or ifInvalid for any other value.
func (d *Document) readBool(f field, ifEmpty, ifInvalid bool) bool {
	switch text.Fold(f.readText()) {
	case "":
		return ifEmpty
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	d.addRepair(f.line, fmt.Sprintf("%s is not a boolean, so %s was read as %t", f.key, text.Quote(f.readText()), ifInvalid),
		"write true or false")
	return ifInvalid
}

// readMapping returns the YAML mapping in f, decoded to JSON values. It returns nil if f is not a mapping with an exact JSON form.
func (d *Document) readMapping(f field) map[string]any {
	if f.value.Tag == "!!null" || f.isRepaired {
		return nil
	}
	value, err := yamljson.DecodeStrict(f.value)
	mapping, isMapping := value.(map[string]any)
	if err != nil || !isMapping {
		d.addRepair(f.line, f.key+" is not a plain mapping of keys to values, so it was ignored",
			`write indented "key: value" lines, with unique keys and no YAML tags`)
		return nil
	}
	return mapping
}
