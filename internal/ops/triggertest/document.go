package triggertest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"

	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// parseDocument parses source, the content of the file at path, as JSON, YAML or the frontmatter of a Markdown file.
// All three yield YAML nodes, which have line numbers. body is the text after the frontmatter.
func parseDocument(path, source string) (root *yaml.Node, body string, err error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		value, err := text.ParseJSON([]byte(source))
		if err != nil {
			return nil, "", err
		}
		converter := jsonConverter{source: source, line: 1}
		return converter.convertValue(value), "", nil
	case ".md":
		body = string(skill.ExtractBody([]byte(source)))
		source = strings.TrimSuffix(source, body)
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	err = decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return &yaml.Node{Line: 1}, body, nil
	} else if err != nil {
		return nil, "", text.NewYAMLError(err, "quote text that contains a colon")
	}
	var next yaml.Node
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || next.Content[0].Tag != "!!null") {
		return nil, "", &text.LineError{Line: max(1, next.Line), Cause: "the file has a second YAML document", Fix: "remove the --- line"}
	}
	return document.Content[0], body, nil
}

// jsonConverter converts JSON values to YAML nodes. The YAML parser cannot replace it, because it rejects escaped surrogate pairs.
type jsonConverter struct {
	source       string
	offset, line int // the position of the value that was converted last
}

func (c *jsonConverter) convertValue(value hujson.Value) *yaml.Node {
	c.line += strings.Count(c.source[c.offset:value.StartOffset], "\n")
	c.offset = value.StartOffset
	node := &yaml.Node{Line: c.line}
	switch value := value.Value.(type) {
	case *hujson.Object:
		node.Kind = yaml.MappingNode
		for _, member := range value.Members {
			node.Content = append(node.Content, c.convertValue(member.Name), c.convertValue(member.Value))
		}
	case *hujson.Array:
		node.Kind = yaml.SequenceNode
		for _, element := range value.Elements {
			node.Content = append(node.Content, c.convertValue(element))
		}
	case hujson.Literal:
		node.Kind = yaml.ScalarNode
		node.Value = value.String()
		if bytes.Equal(value, []byte("null")) {
			node.Tag = "!!null"
		}
	}
	return node
}

// findValue returns the value of the first of keys that mapping has, or nil. mapping may be nil or of another kind.
func findValue(mapping *yaml.Node, keys ...string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for _, key := range keys {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == key {
				return resolveAlias(mapping.Content[i+1])
			}
		}
	}
	return nil
}

func resolveAlias(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// getText returns the trimmed value of node, or "" if node is nil, null or not a scalar.
func getText(node *yaml.Node) string {
	if node == nil || node.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(node.Value)
}

// listItems returns the items of node, or nil if node is nil or not a sequence.
func listItems(node *yaml.Node) (items []*yaml.Node) {
	if node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			items = append(items, resolveAlias(item))
		}
	}
	return items
}

// checkKeys returns an error if node is a mapping that repeats a key or has a merge key, because [findValue] would ignore a value.
func checkKeys(node *yaml.Node) error {
	isSeen := map[string]bool{}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Tag == "!!merge" {
			return &text.LineError{Line: key.Line, Cause: "the merge key << is not supported", Fix: "write out each key"}
		}
		if isSeen[key.Value] {
			return &text.LineError{Line: key.Line, Cause: fmt.Sprintf("the key %s is set twice", text.Quote(key.Value)), Fix: "remove one"}
		}
		isSeen[key.Value] = true
	}
	return nil
}
