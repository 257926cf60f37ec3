package plugin

import (
	"encoding/json"
	"maps"
	"strings"
)

// skillsDirSuffix is the suffix of the ID of a plugin whose root is directly in .claude/skills.
const skillsDirSuffix = "@skills-dir"

// Settings contains Claude Code's plugin settings, keyed by "name@marketplace".
type Settings struct {
	Enabled map[string]bool
	Options OptionValues
}

// OptionValues contains the option values that the user has set, keyed by "name@marketplace" and then by option key.
type OptionValues map[string]map[string]json.RawMessage

// Merge adds the options in pluginConfigs to v, and overrides existing values.
func (v OptionValues) Merge(pluginConfigs json.RawMessage) {
	var configs map[string]struct {
		Options map[string]json.RawMessage `json:"options"`
	}
	// An invalid entry sets no options. Loading a skill reports the unset options that the skill uses.
	_ = json.Unmarshal(pluginConfigs, &configs)
	for id, config := range configs {
		if v[id] == nil {
			v[id] = map[string]json.RawMessage{}
		}
		maps.Copy(v[id], config.Options)
	}
}

// Option is an entry of a plugin's userConfig. A sensitive option never has a value.
type Option struct {
	Value              string
	IsSet, IsSensitive bool
}

// SelectSkillsDir returns the settings of the plugins in skills directories.
func (s Settings) SelectSkillsDir() *Settings {
	return &Settings{Enabled: selectSkillsDirKeys(s.Enabled), Options: selectSkillsDirKeys(s.Options)}
}

// selectSkillsDirKeys returns the entries of byID whose keys end in skillsDirSuffix. The result is never nil.
func selectSkillsDirKeys[V any](byID map[string]V) map[string]V {
	selected := map[string]V{}
	for id, value := range byID {
		if strings.HasSuffix(id, skillsDirSuffix) {
			selected[id] = value
		}
	}
	return selected
}

// ConfigureSkillsDirPlugin sets the ID and the options of p, whose root is directly
// in a skills directory, and reports whether p is enabled.
func (s Settings) ConfigureSkillsDirPlugin(p *Plugin) (isEnabled bool) {
	s.configurePlugin(p, p.Name+skillsDirSuffix)
	isEnabled, isSet := s.Enabled[p.ID]
	return isEnabled || !isSet && !p.isDisabledByDefault
}

// configurePlugin sets p.ID to id, and applies the values in s.Options[id] to p.Options.
func (s Settings) configurePlugin(p *Plugin, id string) {
	p.ID = id
	// If the manifest is invalid, any option may be sensitive.
	if p.hasInvalidManifest {
		return
	}
	// Clone the map, because other copies of p share it.
	p.Options = maps.Clone(p.Options)
	for key, raw := range s.Options[id] {
		p.Options[key] = p.Options[key].applyValue(raw)
	}
}

// parseOptions returns the options that userConfigs, the "userConfig" objects of the manifests, declare, with their default values.
func parseOptions(userConfigs ...json.RawMessage) map[string]Option {
	options := map[string]Option{}
	for _, userConfig := range userConfigs {
		var declarations map[string]struct {
			Sensitive json.RawMessage `json:"sensitive"`
			Default   json.RawMessage `json:"default"`
		}
		// After a type error, Unmarshal still decodes each declaration that is an object.
		_ = json.Unmarshal(userConfig, &declarations)
		for key, declaration := range declarations {
			isSensitive := options[key].IsSensitive || declaration.Sensitive != nil && string(declaration.Sensitive) != "false"
			options[key] = Option{IsSensitive: isSensitive}.applyValue(declaration.Default)
		}
	}
	return options
}

// applyValue returns a copy of o with its Value set from the JSON value raw. It returns o unchanged if o is
// sensitive, or if raw is null or missing.
func (o Option) applyValue(raw json.RawMessage) Option {
	if o.IsSensitive || raw == nil || string(raw) == "null" {
		return o
	}
	return Option{Value: formatValue(raw), IsSet: true}
}

// formatValue formats the JSON value raw as Claude Code substitutes it: a string without quotes, and a list joined by commas.
func formatValue(raw json.RawMessage) string {
	var value string
	var items []json.RawMessage
	switch {
	case json.Unmarshal(raw, &value) == nil:
		return value
	case json.Unmarshal(raw, &items) != nil:
		return string(raw)
	}
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = formatValue(item)
	}
	return strings.Join(values, ",")
}
