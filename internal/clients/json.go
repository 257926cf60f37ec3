package clients

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"skillmcp/internal/text"
)

// jsonFormat is JSON with comments and trailing commas.
type jsonFormat struct{}

// parseJSON parses data. It returns nil if data contains only comments and whitespace.
func parseJSON(data []byte) (*hujson.Value, error) {
	terminated := slices.Concat(data, []byte("\n")) // The parser requires a newline after a final line comment.
	if hujson.Extra(terminated).IsValid() {
		return nil, nil
	}
	root, err := text.ParseJSON(terminated)
	return &root, err
}

func (jsonFormat) checkDuplicateKeys(data []byte) error {
	root, err := parseJSON(data)
	if root == nil || err != nil {
		return err
	}
	for value := range root.All() {
		object, isObject := value.Value.(*hujson.Object)
		if !isObject {
			continue
		}
		seen := make(map[string]bool, len(object.Members))
		for _, m := range object.Members {
			name := getString(&m.Name)
			if seen[name] {
				return newLineError(data, m.Name.StartOffset, "key "+text.Quote(name)+" appears twice; merge the two values or remove one")
			}
			seen[name] = true
		}
	}
	return nil
}

// findMember returns the member called name in the object v, or nil. If name is duplicated, it returns the last occurrence, which
// is the value that clients use.
func findMember(data []byte, v *hujson.Value, name string) (found *hujson.ObjectMember, err error) {
	object, ok := v.Value.(*hujson.Object)
	if !ok && v.Value.Kind() != 'n' {
		return nil, newLineError(data, v.StartOffset, "the value that contains "+text.Quote(name)+" must be a JSON object")
	}
	if !ok {
		return nil, nil
	}
	for i := range object.Members {
		if m := &object.Members[i]; getString(&m.Name) == name {
			found = m
		}
	}
	return found, nil
}

func newLineError(data []byte, offset int, cause string) error {
	return &text.LineError{Line: text.FindLineNumber(data, offset), Cause: cause}
}

// valuePath identifies a JSON value by the object members from the root to the value.
type valuePath struct {
	root    *hujson.Value
	members []*hujson.ObjectMember
}

func (path valuePath) getValue() *hujson.Value {
	if len(path.members) == 0 {
		return path.root
	}
	return &path.members[len(path.members)-1].Value
}

// resolveKey returns the path to the longest prefix of key that exists in data.
func resolveKey(data []byte, key []string) (path valuePath, err error) {
	if path.root, err = parseJSON(data); path.root == nil || err != nil {
		return path, err
	}
	for _, name := range key {
		m, err := findMember(data, path.getValue(), name)
		if m == nil {
			return path, err
		}
		path.members = append(path.members, m)
	}
	return path, nil
}

// getString returns the string value of v, or "" if v is nil or not a string.
func getString(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

func (jsonFormat) parseEntries(data []byte, key []string) (entries []Entry, err error) {
	path, err := resolveKey(data, key)
	if err != nil || len(path.members) < len(key) || path.getValue().Value.Kind() == 'n' {
		return nil, err
	}
	servers, ok := path.getValue().Value.(*hujson.Object)
	if !ok {
		return nil, newLineError(data, path.getValue().StartOffset, text.Quote(key[len(key)-1])+" must be a JSON object")
	}
	for _, m := range servers.Members {
		e := Entry{Name: getString(&m.Name), Command: getString(m.Value.Find("/command"))}
		if args := m.Value.Find("/args"); args != nil && args.Value.Kind() == '[' {
			for _, arg := range args.Value.(*hujson.Array).Elements {
				e.Args = append(e.Args, getString(&arg))
			}
		}
		e.env = parseEnv(m.Value.Find("/env"))
		entries = append(entries, e)
	}
	return entries, nil
}

// parseEnv returns the members of v, an entry's env object. If v is nil or not an object, it returns nil.
func parseEnv(v *hujson.Value) map[string]string {
	if v == nil || v.Value.Kind() != '{' {
		return nil
	}
	env := map[string]string{}
	for _, m := range v.Value.(*hujson.Object).Members {
		env[getString(&m.Name)] = getString(&m.Value)
	}
	return env
}

func (f jsonFormat) setValue(data []byte, key []string, value string) ([]byte, error) {
	path, err := resolveKey(data, key)
	if err != nil {
		return nil, err
	}
	switch v := path.getValue(); {
	case v == nil:
		data = slices.Concat(terminateLastLine(data), []byte("{}"+detectLineEnding(data)))
	case len(path.members) == len(key):
		return replaceRange(data, v.StartOffset, v.EndOffset, value), nil
	case v.Value.Kind() == 'n':
		data = replaceRange(data, v.StartOffset, v.EndOffset, "{}")
	default:
		data = path.appendMember(data, quoteString(key[len(path.members)])+": null")
	}
	return f.setValue(data, key, value)
}

// appendMember inserts the text memberText at the end of the object at path, with the same layout as the existing members.
func (path valuePath) appendMember(data []byte, memberText string) []byte {
	v := path.getValue()
	members := v.Value.(*hujson.Object).Members
	closing := v.EndOffset - 1
	offset := len(bytes.TrimRight(data[:closing], " \t\r\n"))
	outer, onOwnLine := getIndent(data, path.getNameOffset())
	indent := outer + path.detectIndentUnit(data)
	if len(members) > 0 {
		last := members[len(members)-1]
		if lastIndent, isFirstToken := getIndent(data, last.Name.StartOffset); isFirstToken {
			indent = lastIndent
		}
		if last.Value.AfterExtra != nil { // A non-nil AfterExtra indicates a trailing comma.
			memberText += ","
		}
	}
	switch lineEnding := detectLineEnding(data); {
	case bytes.Contains(data[offset:closing], []byte("\n")):
		offset += bytes.IndexAny(data[offset:], "\r\n")
		memberText = lineEnding + indent + memberText
	case len(members) > 0:
		memberText = " " + memberText
	case onOwnLine:
		data = replaceRange(data, offset, closing, "")
		memberText = lineEnding + indent + memberText + lineEnding + outer
	}
	data = replaceRange(data, offset, offset, memberText)
	if n := len(members); n > 0 && members[n-1].Value.AfterExtra == nil {
		data = replaceRange(data, members[n-1].Value.EndOffset, members[n-1].Value.EndOffset, ",")
	}
	return data
}

func (path valuePath) getNameOffset() int {
	if len(path.members) == 0 {
		return path.root.StartOffset
	}
	return path.members[len(path.members)-1].Name.StartOffset
}

// detectIndentUnit returns one level of the file's indentation. The default is two spaces.
func (path valuePath) detectIndentUnit(data []byte) (unit string) {
	if members := path.root.Value.(*hujson.Object).Members; len(members) > 0 {
		unit, _ = getIndent(data, members[0].Name.StartOffset)
	}
	return cmp.Or(unit, "  ")
}

func (jsonFormat) removeKey(data []byte, key []string) ([]byte, error) {
	path, err := resolveKey(data, key)
	if err != nil {
		return nil, err
	}
	if len(path.members) < len(key) {
		return nil, fmt.Errorf("key %s does not exist", strings.Join(key, "."))
	}
	removed := path.members[len(key)-1]
	path.members = path.members[:len(key)-1]
	parent := path.getValue()
	members := parent.Value.(*hujson.Object).Members
	findComma := func(m *hujson.ObjectMember) int { return m.Value.EndOffset + len(m.Value.AfterExtra) }
	last := len(members) - 1
	originalSize := len(data)
	hasComma := removed != &members[last] || removed.Value.AfterExtra != nil

	// Delete from the end toward the start, so that the earlier offsets remain valid.
	if hasComma {
		data = replaceRange(data, findComma(removed), findComma(removed)+1, "")
	}
	start, end := len(bytes.TrimRight(data[:removed.Name.StartOffset], " \t")), removed.Value.EndOffset
	if data[start-1] == '\n' && isBlank(data[end:findNextLine(data, end)]) {
		start = len(bytes.TrimSuffix(data[:start-1], []byte("\r")))
	}
	data = replaceRange(data, start, end, "")
	if !hasComma && last > 0 {
		data = replaceRange(data, findComma(&members[last-1]), findComma(&members[last-1])+1, "")
	}
	start, end = parent.StartOffset+1, parent.EndOffset-1-(originalSize-len(data))
	if isBlank(data[start:end]) {
		data = replaceRange(data, start, end, "")
	}
	return data, nil
}
