package clients

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"skillmcp/internal/text"
)

// tomlFormat edits Codex's config file. Key names must not need quotes, and the servers are always in mcp_servers.
type tomlFormat struct{}

// checkDuplicateKeys returns nil, because parseEntries rejects a duplicate key.
func (tomlFormat) checkDuplicateKeys([]byte) error { return nil }

func (tomlFormat) parseEntries(data []byte, _ []string) (entries []Entry, err error) {
	var file struct {
		Servers map[string]struct {
			Command string
			Args    []string
			Enabled *bool
			Omit    []string `toml:"omit_tools_from"`
			Env     map[string]string
			EnvVars []any `toml:"env_vars"`
		} `toml:"mcp_servers"`
	}
	// Decoding into the struct skips unknown values, so validate the whole file first.
	if err := toml.Unmarshal(data, new(any)); err != nil {
		return nil, wrapTOMLError(err, "the file is not valid TOML: "+text.CollapseWhitespace(strings.TrimPrefix(err.Error(), "toml: ")))
	}
	if err := toml.Unmarshal(data, &file); err != nil {
		return nil, wrapTOMLError(err, "a server must be a table, with a string as its command, an array of strings as its args, "+
			"a table of strings as its env and an array as its env_vars")
	}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		server := file.Servers[name]
		entry := Entry{Name: name, Command: server.Command, Args: server.Args, env: server.Env, envVars: parseEnvVars(server.EnvVars)}
		if server.Enabled != nil && !*server.Enabled {
			entry.Problem, entry.Fix = "is disabled", "remove enabled = false"
		} else if server.Omit == nil {
			entry.Problem, entry.Fix = "hides the skill index from the model", "add "+omitToolsField.key[0]+" = "+omitToolsField.value
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// parseEnvVars returns the variable names in items, the env_vars array. Each element is a string or a table with a name key.
func parseEnvVars(items []any) []string {
	var names []string
	for _, item := range items {
		table, isTable := item.(map[string]any)
		if isTable {
			item = table["name"]
		}
		name, _ := item.(string)
		names = append(names, name)
	}
	return names
}

// wrapTOMLError returns an error with the message cause, and with the line number of err if err is a [toml.DecodeError].
func wrapTOMLError(err error, cause string) error {
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeErr.Position()
		return &text.LineError{Line: line, Cause: cause}
	}
	return errors.New(cause)
}

// statement is a table header or a key-value pair.
type statement struct {
	key                []string // the full key, from the root of the file
	isHeader, isInline bool
	// These are the byte offsets of the key's first segment, the key's last segment, the value, and the end of the statement.
	startOffset, nameOffset, valueOffset, endOffset int
}

func (s statement) hasKeyPrefix(key []string) bool {
	return len(s.key) >= len(key) && slices.Equal(s.key[:len(key)], key)
}

// parseStatements returns the statements in data in file order, including the pairs in inline tables.
func parseStatements(data []byte) (all []statement, err error) {
	var addStatement func(node *unstable.Node, parentKey []string, isInline bool) []string
	addStatement = func(node *unstable.Node, parentKey []string, isInline bool) []string {
		s := statement{key: slices.Clone(parentKey), isHeader: node.Kind != unstable.KeyValue, isInline: isInline}
		for names := node.Key(); names.Next(); {
			raw := names.Node().Raw
			s.nameOffset, s.endOffset = int(raw.Offset), int(raw.Offset+raw.Length)
			if len(s.key) == len(parentKey) {
				s.startOffset = s.nameOffset
			}
			s.key = append(s.key, string(names.Node().Data))
		}
		if !s.isHeader {
			s.valueOffset = len(data) - len(bytes.TrimLeft(data[s.endOffset:], " \t="))
			s.endOffset = int(node.Raw.Offset + node.Raw.Length)
		}
		all = append(all, s)
		if !s.isHeader && node.Value().Kind == unstable.InlineTable {
			for pairs := node.Value().Children(); pairs.Next(); {
				addStatement(pairs.Node(), s.key, true)
			}
		}
		return s.key
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset(data); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			addStatement(node, table, false)
		} else {
			table = addStatement(node, nil, false)
		}
	}
	return all, parser.Error()
}

// rejectInlineParent returns an error if an ancestor of key is an inline table, because lines cannot be added to or
// removed from an inline table.
func rejectInlineParent(data []byte, all []statement, key []string) error {
	for _, s := range all {
		if !s.isHeader && len(s.key) < len(key) && slices.Equal(s.key, key[:len(s.key)]) {
			return newLineError(data, s.startOffset,
				"the servers are in one inline table; write a separate table for each server, such as ["+strings.Join(key, ".")+"]")
		}
	}
	return nil
}

func (tomlFormat) setValue(data []byte, key []string, value string) ([]byte, error) {
	all, err := parseStatements(data)
	if err != nil {
		return nil, err
	}
	table := key[:len(key)-1]
	lineEnding := detectLineEnding(data)
	pair := key[len(key)-1] + " = " + value
	var sibling *statement
	for _, s := range all {
		if slices.Equal(s.key, key) && !s.isHeader {
			return replaceRange(data, s.valueOffset, s.endOffset, value), nil
		}
		if s.hasKeyPrefix(table) && len(s.key) == len(key) && !s.isHeader {
			sibling = &s
		}
	}
	switch {
	case sibling == nil:
		header := "[" + strings.Join(table, ".") + "]" + lineEnding
		if len(data) > 0 {
			header = lineEnding + header
		}
		return slices.Concat(terminateLastLine(data), []byte(header+pair+lineEnding)), rejectInlineParent(data, all, table)
	case sibling.isInline:
		return replaceRange(data, sibling.endOffset, sibling.endOffset, ", "+string(data[sibling.startOffset:sibling.nameOffset])+pair), nil
	}
	data = terminateLastLine(data)
	offset := findNextLine(data, sibling.endOffset)
	return replaceRange(data, offset, offset, string(data[findLineStart(data, sibling.startOffset):sibling.nameOffset])+pair+lineEnding), nil
}

// prependItems inserts values at the start of the array at key, and preserves the existing elements and comments. If key does not
// exist, it creates the array.
func (f tomlFormat) prependItems(data []byte, key, values []string) ([]byte, error) {
	all, err := parseStatements(data)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(all, func(s statement) bool { return !s.isHeader && slices.Equal(s.key, key) })
	if index < 0 || isBlank(data[all[index].valueOffset+1:all[index].endOffset-1]) {
		return f.setValue(data, key, formatArray(values))
	}
	start := all[index].valueOffset
	return replaceRange(data, start, start+1, strings.TrimSuffix(formatArray(values), "]")+", "), nil
}

func (tomlFormat) removeKey(data []byte, key []string) ([]byte, error) {
	all, err := parseStatements(data)
	if err == nil {
		err = rejectInlineParent(data, all, key)
	}
	if err != nil {
		return nil, err
	}
	for _, s := range slices.Backward(all) {
		if !s.hasKeyPrefix(key) || s.isInline {
			continue
		}
		start := findLineStart(data, s.startOffset)
		if above := findLineStart(data, max(0, start-1)); s.isHeader && isBlank(data[above:start]) {
			start = above
		}
		data = replaceRange(data, start, findNextLine(data, s.endOffset), "")
	}
	return data, nil
}
