package skill

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/text"
)

const (
	maxFrontmatterSize = 64 << 10
	// maxExpandedSize and maxNestingDepth bound the frontmatter after alias expansion, which can be exponential or cyclic.
	maxExpandedSize = 1 << 20
	maxNestingDepth = 32
)

var errTooComplex = errors.New("the frontmatter is nested deeper than 32 levels, or is over 1 MiB with its YAML aliases expanded")

// field is one top-level key of the frontmatter with its value.
type field struct {
	key   string
	value *yaml.Node
	line  int
	raw   string // raw is the source text after the colon, up to the end of the line.
	// isRepaired is true if the value was invalid YAML, for which a repair is already recorded.
	isRepaired bool
}

// readFrontmatter stores the values of front in d. It returns an error only if front exceeds a size or depth limit.
func (d *Document) readFrontmatter(front frontmatter) error {
	if front.delimiterError != nil {
		d.addRepair(max(1, front.line-1), front.delimiterError.Cause, front.delimiterError.Fix)
	}
	if len(front.yaml) > maxFrontmatterSize {
		cause := "the frontmatter is over the limit of " + text.FormatSize(maxFrontmatterSize)
		return &text.LineError{Line: front.line, Cause: cause, Fix: "move long text to the body"}
	}
	fields := d.parseOrRepairFields(front)
	var size expandedSize
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		if !size.addNode(f.value, 0) {
			return &text.LineError{Line: f.line, Cause: errTooComplex.Error(), Fix: "use less nesting and fewer aliases"}
		}
		key := normalizeKey(f.key)
		if seen[key] {
			d.addRepair(f.line, f.key+" is set twice", "remove one of the two keys")
		}
		seen[key] = true
		if setValue := setters[key]; setValue != nil {
			f.value = cmp.Or(f.value.Alias, f.value)
			setValue(d, f)
		}
	}
	return nil
}

// expandedSize is the approximate size in bytes of YAML nodes with their aliases expanded.
type expandedSize int

// addNode adds the size of node and its descendants to s, and reports whether s and depth are within their limits.
// Call it before any other code resolves the aliases in node.
func (s *expandedSize) addNode(node *yaml.Node, depth int) bool {
	const nodeOverhead = 8
	node = cmp.Or(node.Alias, node)
	*s += expandedSize(nodeOverhead + len(node.Value))
	if *s > maxExpandedSize || depth > maxNestingDepth {
		return false
	}
	for _, child := range node.Content {
		if !s.addNode(child, depth+1) {
			return false
		}
	}
	return true
}

// parseOrRepairFields returns the fields of front. If front is not valid YAML, it parses and repairs each field separately.
func (d *Document) parseOrRepairFields(front frontmatter) []field {
	lines := strings.Split(string(front.yaml), "\n")
	fields, err := parseFields(lines, front.line)
	if err != nil {
		return d.repairFields(lines, front.line)
	}
	return fields
}

// parseMapping parses source, which must be a YAML mapping or empty.
func parseMapping(source []byte) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("expected a mapping of keys to values")
	}
	return document.Content[0], nil
}

// parseFields parses lines as a YAML mapping. firstLine is the line number of lines[0] in the file.
func parseFields(lines []string, firstLine int) ([]field, error) {
	mapping, err := parseMapping([]byte(strings.Join(lines, "\n")))
	if err != nil {
		return nil, err
	}
	if mapping.Column > 1 && mapping.Style == 0 && slices.ContainsFunc(lines, keyLine.MatchString) {
		return nil, errors.New("the first key is indented") // The YAML parser ignores the unindented keys after it.
	}
	fields := make([]field, 0, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if isMisparsedKey(key.Value) {
			return nil, errors.New("a key is indented, or is not followed by an ASCII colon and a space")
		}
		f := field{key: strings.TrimSpace(key.Value), value: mapping.Content[i+1], line: firstLine + key.Line - 1}
		if mapping.Style == 0 && key.Line <= len(lines) {
			_, f.raw, _ = strings.Cut(lines[key.Line-1], ":")
			f.raw = strings.TrimSpace(f.raw)
		}
		if key.Line < len(lines) && f.containsNextKey(lines[key.Line]) {
			return nil, errors.New("an indented key has no colon")
		}
		fields = append(fields, f)
	}
	return fields, nil
}
