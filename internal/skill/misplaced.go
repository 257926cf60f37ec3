package skill

import (
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/text"
)

// textKeys are the keys whose value is prose or a list, and may therefore continue on further lines.
var textKeys = []string{"description", "when-to-use", "compatibility", "allowed-tools", "disallowed-tools", "paths"}

// cutColonlessKey splits line if it starts with a supported key that has no colon, as in "name x" or "name = x".
func cutColonlessKey(line string) (key, value string, found bool) {
	end := strings.IndexFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("=＝;；", r) })
	if end < 0 {
		end = len(line)
	}
	key = line[:end]
	if setters[strings.ReplaceAll(key, "_", "-")] == nil || end < len(line) && keyLine.MatchString(line) {
		return "", "", false
	}
	return key, strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(line[end:]), "=＝;；")), true
}

// isColonlessKeyLine reports whether [cutColonlessKey] accepts line.
func isColonlessKeyLine(line string) bool {
	_, _, found := cutColonlessKey(line)
	return found
}

// splitIndent returns the leading whitespace of line, and the rest.
func splitIndent(line string) (indent, rest string) {
	rest = strings.TrimLeftFunc(line, unicode.IsSpace)
	return line[:len(line)-len(rest)], rest
}

// isUnexpectedLine reports whether line is unindented and is neither a key, a list item, a comment nor the end of a bracket.
func isUnexpectedLine(line string) bool {
	indent, rest := splitIndent(line)
	return indent == "" && rest != "" && !strings.ContainsAny(rest[:1], "#]}") && !strings.HasPrefix(rest, "- ") && !keyLine.MatchString(rest)
}

// correctKeyLines adds the missing colons to the supported keys in lines, and removes their wrong indentation.
// It modifies lines, and records one repair for each such key. firstLine is the line number of lines[0] in the file.
func (d *Document) correctKeyLines(lines []string, firstLine int) {
	isSet := map[string]bool{}
	for _, line := range lines {
		if match := keyLine.FindStringSubmatch(line); match != nil {
			isSet[normalizeKey(match[1])] = true
		}
	}
	start := 0 // start is the index of the last top-level key.
	for i, line := range lines {
		if keyLine.MatchString(line) {
			start = i
			continue
		}
		indent, rest := splitIndent(line)
		key, value, lacksColon := cutColonlessKey(rest)
		if setsKnownKey(rest) {
			key = keyLine.FindStringSubmatch(rest)[1]
		}
		if key == "" || isSet[normalizeKey(key)] {
			continue
		}
		isSet[normalizeKey(key)] = true // Each key is tried once, which bounds the number of parses.
		if !isTopLevelKey(lines[start:i], indent, value, lacksColon) {
			continue
		}
		cause, fix := key+" is indented, but is a top-level key", "remove the whitespace before "+key
		if lacksColon {
			rest = strings.TrimSpace(key + ": " + value)
			cause, fix = key+" has no colon after it", "write "+text.Truncate(rest, 60)
			if indent != "" {
				fix += ", without indentation"
			}
		}
		d.addRepair(firstLine+i, cause, fix)
		lines[i] = rest
		start = i
	}
}

// isTopLevelKey reports whether a line that starts with indent and a supported key sets that key, and does not continue
// previousLines, the lines of the preceding key. value is the text after a key that lacks its colon.
func isTopLevelKey(previousLines []string, indent, value string, lacksColon bool) bool {
	fields, err := parseFields(previousLines, 1)
	if err != nil || len(fields) == 0 {
		return len(previousLines) <= 1 || indent == ""
	}
	previous := fields[len(fields)-1]
	isText := slices.Contains(textKeys, normalizeKey(previous.key))
	switch {
	case indent == "":
		return true
	case previous.value.Kind == yaml.MappingNode, previous.value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		childIndent := ""
		if len(previousLines) > 1 {
			childIndent, _ = splitIndent(previousLines[1])
		}
		return previous.value.Style == yaml.FlowStyle || len(indent) < len(childIndent)
	case previous.value.Tag == "!!null":
		return false
	}
	return !lacksColon || !isText && value != ""
}

// containsNextKey reports whether YAML parsed nextLine, an indented key without a colon, as part of the one-word value of f.
func (f field) containsNextKey(nextLine string) bool {
	key := normalizeKey(f.key)
	_, rest := splitIndent(nextLine)
	return f.value.Style == 0 && f.raw != "" && strings.HasPrefix(f.value.Value, f.raw+" ") &&
		setters[key] != nil && !slices.Contains(textKeys, key) && isColonlessKeyLine(rest)
}

// isMisparsedKey reports whether yamlKey is a supported key with other text around it. YAML parses such a key from a line with
// a full-width indent, or from one whose first ASCII colon is in the value, as in "description Use when: a build fails".
func isMisparsedKey(yamlKey string) bool {
	indent, rest := splitIndent(yamlKey)
	_, value, found := cutColonlessKey(rest)
	return found && (indent != "" || value != "") || strings.ContainsAny(yamlKey, ":：") && setsKnownKey(yamlKey)
}
