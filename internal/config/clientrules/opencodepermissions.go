package clientrules

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"skillmcp/internal/policy"
	"skillmcp/internal/text"
)

// openCodeSettings contains the OpenCode settings that apply to its skill tool, in file order.
type openCodeSettings struct {
	tools       []openCodePermission // the deprecated booleans, which permissions override
	permissions []openCodePermission
}

// openCodePermission is the action for the skills that match a pattern, under one key of "permission" or "tools".
type openCodePermission struct {
	key, pattern string
	isShorthand  bool // the value of the key is an action, not an object of patterns
	rule         policy.ClientRule
}

var openCodeActions = map[string]policy.Access{
	`"allow"`: policy.Allow, `"ask"`: policy.Ask, `"deny"`: policy.Deny,
	"true": policy.Allow, "false": policy.Deny,
}

// parseOpenCodeSettings parses data as JSON with comments. source is the name of its file or environment variable.
func parseOpenCodeSettings(data []byte, source string) (settings openCodeSettings, err error) {
	// The parser requires a newline after a final comment.
	data = slices.Concat(data, []byte("\n"))
	if hujson.Extra(data).IsValid() {
		return settings, nil
	}
	root, err := text.ParseJSON(data)
	if err != nil {
		return settings, err
	}
	object, isObject := root.Value.(*hujson.Object)
	if !isObject {
		return settings, errors.New("the top-level value is not a JSON object")
	}
	for _, member := range object.Members {
		switch name := getMemberName(member); name {
		case "tools":
			settings.tools, err = parseOpenCodePermissions(member.Value, name+" in "+source)
		case "permission":
			settings.permissions, err = parseOpenCodePermissions(member.Value, name+" in "+source)
		}
		if err != nil {
			return settings, err
		}
	}
	return settings, nil
}

// parseOpenCodePermissions returns the permissions in value whose keys match the skill tool. location is the Location of their rules.
func parseOpenCodePermissions(value hujson.Value, location string) (permissions []openCodePermission, err error) {
	if value.Value.Kind() == 'n' {
		return nil, nil
	}
	for _, tool := range listMembers(value) {
		key := getMemberName(tool)
		keyPattern, err := compileOpenCodePattern(key)
		if err != nil {
			return nil, err
		}
		if !keyPattern.MatchString("skill") {
			continue
		}
		for _, member := range listMembers(tool.Value) {
			literal, _ := member.Value.Value.(hujson.Literal)
			access, isAction := openCodeActions[string(bytes.TrimSpace(literal))]
			if !isAction {
				return nil, fmt.Errorf("the action for %s must be allow, ask or deny", text.Quote(key))
			}
			pattern := getMemberName(member)
			name, err := compileOpenCodePattern(pattern)
			if err != nil {
				return nil, err
			}
			rule := policy.ClientRule{Access: access, Name: name, Location: location}
			permissions = append(permissions, openCodePermission{key, pattern, tool.Value.Value.Kind() != '{', rule})
		}
	}
	return permissions, nil
}

// listMembers returns the members of value if it is a JSON object. Any other value is shorthand for {"*": value}.
func listMembers(value hujson.Value) []hujson.ObjectMember {
	object, isObject := value.Value.(*hujson.Object)
	if isObject {
		return object.Members
	}
	return []hujson.ObjectMember{{Name: hujson.Value{Value: hujson.String("*")}, Value: value}}
}

func getMemberName(member hujson.ObjectMember) string {
	return member.Name.Value.(hujson.Literal).String()
}

// compileOpenCodePattern compiles pattern, which may contain the wildcards * and ?. A trailing " *" also matches the empty string.
func compileOpenCodePattern(pattern string) (*regexp.Regexp, error) {
	prefix, hasOptionalSuffix := strings.CutSuffix(pattern, " *")
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ReplaceAll(prefix, `\`, "/")))
	if hasOptionalSuffix {
		expression += "( .*)?"
	}
	return regexp.Compile("(?s)^" + expression + "$")
}

// applyOverrides merges overrides into s.
func (s *openCodeSettings) applyOverrides(overrides openCodeSettings) {
	s.tools = mergeOpenCodePermissions(s.tools, overrides.tools)
	s.permissions = mergeOpenCodePermissions(s.permissions, overrides.permissions)
}

// mergeOpenCodePermissions returns the deep merge of overrides into base. An existing key retains its index. A shorthand replaces
// an object of patterns, and an object of patterns replaces a shorthand.
func mergeOpenCodePermissions(base, overrides []openCodePermission) []openCodePermission {
	merged := slices.Clone(base)
	for _, permission := range overrides {
		start := slices.IndexFunc(merged, func(other openCodePermission) bool { return other.key == permission.key })
		if start < 0 {
			merged = append(merged, permission)
			continue
		}
		end := start
		for end < len(merged) && merged[end].key == permission.key {
			end++
		}
		index := slices.IndexFunc(merged[start:end], func(other openCodePermission) bool { return other.pattern == permission.pattern })
		switch {
		case permission.isShorthand, merged[start].isShorthand:
			merged = slices.Replace(merged, start, end, permission)
		case index >= 0:
			merged[start+index] = permission
		default:
			merged = slices.Insert(merged, end, permission)
		}
	}
	return merged
}

// buildRules returns the rules in evaluation order. Only permission.skill restricts every directory in scope.Loaded. A setting for
// all tools restricts only scope.Owned, so that the skills of other clients remain enabled.
func (s *openCodeSettings) buildRules(scope Scope) []policy.ClientRule {
	var rules []policy.ClientRule
	for i, permission := range slices.Concat(s.tools, s.permissions) {
		rule := permission.rule
		rule.Dirs = scope.Owned
		if rule.Access == policy.Allow || i >= len(s.tools) && permission.key == "skill" {
			rule.Dirs = scope.Loaded
		}
		rules = append(rules, rule)
	}
	return rules
}
