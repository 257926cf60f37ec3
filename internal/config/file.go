package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/config/embeddingconfig"
	"skillmcp/internal/config/yamlmap"
	"skillmcp/internal/policy"
	"skillmcp/internal/skill/shell"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// fileVersion is the format version of config.yaml, .skillmcp.yaml and server.yaml.
const fileVersion = 1

// configFile is the parsed content of config.yaml or .skillmcp.yaml.
type configFile struct {
	Options
	path, home      string
	isUntrusted     bool           // true if the paths in the file must not be accessed
	lines           map[string]int // the line number of each key that is set
	layer           policy.Layer
	pinned          []policy.Pattern
	noShell         bool
	enablesCommands *bool // nil unless the key commands is set
	enablesPackages *bool // nil unless the key packages is set
	enablesUsageLog *bool // nil unless the key usage-log is set
	logsSearches    *bool // nil unless the key log-searches is set
	commands        []shell.Rule
	grants          []Grant
	embeddings      embeddingconfig.Setting
}

// ruleKeys contains the handlers of the keys that define a policy layer. They are valid in a config file and in
// the rules of server.yaml.
var ruleKeys = yamlmap.Handlers[*configFile]{
	"deny":    func(f *configFile, n *yaml.Node) error { return f.decodeRules(n, policy.Deny) },
	"ask":     func(f *configFile, n *yaml.Node) error { return f.decodeRules(n, policy.Ask) },
	"allow":   func(f *configFile, n *yaml.Node) error { return f.decodeRules(n, policy.Allow) },
	"default": (*configFile).decodeDefault,
}

// configKeys contains the handler of every top-level key of a config file.
var configKeys = buildConfigKeys()

func buildConfigKeys() yamlmap.Handlers[*configFile] {
	handlers := yamlmap.Handlers[*configFile]{
		"version":      func(_ *configFile, n *yaml.Node) error { return checkVersion(n) },
		"skills":       func(f *configFile, n *yaml.Node) error { return yamlmap.DecodePaths(n, &f.Skills) },
		"lock":         func(f *configFile, n *yaml.Node) error { return yamlmap.DecodePaths(n, &f.Locks) },
		"exclude":      func(f *configFile, n *yaml.Node) error { return yamlmap.DecodePaths(n, &f.Exclude) },
		"allow-read":   func(f *configFile, n *yaml.Node) error { return yamlmap.DecodePaths(n, &f.AllowRead) },
		"allow-write":  func(f *configFile, n *yaml.Node) error { return yamlmap.DecodePaths(n, &f.AllowWrite) },
		"commands":     func(f *configFile, n *yaml.Node) error { return yamlmap.DecodeBool(n, &f.enablesCommands) },
		"packages":     func(f *configFile, n *yaml.Node) error { return yamlmap.DecodeBool(n, &f.enablesPackages) },
		"usage-log":    func(f *configFile, n *yaml.Node) error { return yamlmap.DecodeBool(n, &f.enablesUsageLog) },
		"log-searches": func(f *configFile, n *yaml.Node) error { return yamlmap.DecodeBool(n, &f.logsSearches) },
		"embeddings":   func(f *configFile, n *yaml.Node) error { return f.embeddings.Decode(n, IsLoopback) },
		"bare":         func(f *configFile, n *yaml.Node) error { return yamlmap.DecodeBool(n, &f.Bare) },
		"sandbox":      func(f *configFile, n *yaml.Node) error { return yamlmap.DecodeBool(n, &f.Sandbox) },
		"pin":          func(f *configFile, n *yaml.Node) error { return decodePatterns(n, &f.pinned) },
		"workspace":    (*configFile).decodeWorkspace,
		"grants":       (*configFile).decodeGrants,
		"shell": func(f *configFile, n *yaml.Node) error {
			var isEnabled bool
			err := yamlmap.DecodeBool(n, &isEnabled)
			f.noShell = !isEnabled
			return err
		},
	}
	maps.Copy(handlers, ruleKeys)
	for _, setting := range IntSettings {
		handlers[setting.Key] = func(f *configFile, n *yaml.Node) error {
			var value int
			err := yamlmap.DecodeScalar(n, &value, "an integer")
			f.Ints[setting.Key] = value
			return err
		}
	}
	return handlers
}

// readConfigFile reads and parses the config file at path. A missing file is treated as empty. A file with the extension .yml is an
// error, because its rules would otherwise be ignored silently.
func readConfigFile(path, home string, isUntrusted bool, in *watch.Inputs) (f *configFile, err error) {
	data, err := in.ReadText(path)
	if err == nil {
		f, err = parseConfigFile(path, data, home, isUntrusted)
	}
	if err != nil {
		return nil, text.NewFileError(path, err)
	}
	if misnamedPath := strings.TrimSuffix(path, ".yaml") + ".yml"; in.PathExists(misnamedPath) {
		return nil, text.NewFileError(misnamedPath, errors.New("the file name must end in .yaml"))
	}
	return f, nil
}

// parseConfigFile parses data as the config file at path. It rejects unknown keys and invalid values, because a skipped rule would
// fail open. A non-nil error is a [*text.LineError].
func parseConfigFile(path string, data []byte, home string, isUntrusted bool) (*configFile, error) {
	f := &configFile{Ints: map[string]int{}, path: path, home: home, isUntrusted: isUntrusted, lines: map[string]int{}}
	if len(data) == 0 {
		return f, nil
	}
	if err := yamlmap.DecodeDocuments(data, f, configKeys, f.lines); err != nil {
		return nil, err
	}
	f.applyDefaultAccess()
	if err := f.normalizeValues(filepath.Dir(path), home, f.resolveSymlinks); err != nil {
		return nil, text.NewLineError(f.lines[err.key], err)
	}
	return f, nil
}

// applyDefaultAccess sets the default of f.layer to Deny if f contains an allow list and no explicit default.
func (f *configFile) applyDefaultAccess() {
	if f.hasKey("allow") && !f.hasKey("default") {
		f.layer.Default = policy.Rule{Access: policy.Deny, Location: f.formatLocation(f.lines["allow"])}
	}
}

func (f *configFile) hasKey(key string) bool { return f.lines[key] != 0 }

func (f *configFile) formatLocation(line int) string { return fmt.Sprintf("%s:%d", f.path, line) }

// newKeyError returns an error with cause and fix at the line of key.
func (f *configFile) newKeyError(key, cause, fix string) text.FileError {
	return text.NewFileError(f.path, &text.LineError{Line: f.lines[key], Cause: cause, Fix: fix})
}

func checkVersion(n *yaml.Node) error {
	if n.Value != strconv.Itoa(fileVersion) {
		return text.WithFix(fmt.Errorf("is %s, but this release supports only %d", text.Quote(n.Value), fileVersion), "upgrade skillmcp")
	}
	return nil
}

// decodeWorkspace sets f.Workspace from n. Like --workspace, it treats an empty string as unset.
func (f *configFile) decodeWorkspace(n *yaml.Node) error {
	err := cmp.Or(yamlmap.CheckPathSize(n.Value), yamlmap.DecodeScalar(n, &f.Workspace, "one path"))
	if f.Workspace == "" {
		delete(f.lines, "workspace")
	}
	return err
}

func (f *configFile) decodeDefault(n *yaml.Node) error {
	access := slices.Index([]string{policy.Allow: "allow", policy.Ask: "ask", policy.Deny: "deny"}, strings.ToLower(n.Value))
	if access < 0 {
		return errors.New("must be allow, ask or deny")
	}
	f.layer.Default = policy.Rule{Access: policy.Access(access), Location: f.formatLocation(n.Line)}
	return nil
}

// decodeRules adds to f a rule with the given access for each item of n. An item contains skill patterns or,
// unless access is Allow, a Bash(...) rule.
func (f *configFile) decodeRules(n *yaml.Node, access policy.Access) error {
	items, err := yamlmap.ListScalars(n)
	for _, item := range items {
		location := f.formatLocation(item.Line)
		if rule, ok := shell.ParseRule(item.Value); ok && strings.HasPrefix(item.Value, "Bash(") && access != policy.Allow {
			if !strings.HasSuffix(item.Value, ")") {
				return &text.LineError{Line: item.Line, Cause: "has a rule with no closing parenthesis", Fix: "quote a rule that contains a comma"}
			}
			rule.NeedsApproval = access == policy.Ask
			rule.Location = location
			f.commands = append(f.commands, rule)
			continue
		}
		var patterns []policy.Pattern
		if err := decodePatterns(item, &patterns); err != nil {
			return err
		}
		for _, pattern := range patterns {
			f.layer.Rules = append(f.layer.Rules, policy.Rule{Access: access, Pattern: pattern, Location: location})
		}
	}
	return err
}

// decodePatterns appends the skill patterns in n to target. One item may contain several patterns, separated by commas or line breaks.
func decodePatterns(n *yaml.Node, target *[]policy.Pattern) error {
	items, err := yamlmap.ListScalars(n)
	for _, item := range items {
		for field := range strings.FieldsFuncSeq(item.Value, func(r rune) bool { return strings.ContainsRune(",、，\n", r) }) {
			pattern, isSkillRule := policy.ParseSkillRule(field)
			if !isSkillRule {
				pattern = policy.ParsePattern(field)
			}
			if !isValidSkillPattern(string(pattern)) {
				cause := "must contain skill names as skillmcp list prints them, or prefix:*, not " + text.Quote(field)
				return &text.LineError{Line: item.Line, Cause: cause}
			}
			*target = append(*target, pattern)
		}
	}
	return err
}

// isValidSkillPattern reports whether pattern contains only valid characters, and is neither a malformed list item nor a file name.
func isValidSkillPattern(pattern string) bool {
	hasInvalidRune := strings.ContainsFunc(pattern, func(r rune) bool { return !text.IsNameRune(r) && r != ':' && r != '*' })
	return !hasInvalidRune && !strings.HasPrefix(pattern, "-") && !strings.HasSuffix(pattern, ".md")
}
