package config

import (
	"fmt"
	"math"
)

// IntSetting describes a setting whose value is an integer. A lower value is more restrictive.
type IntSetting struct {
	Key, Usage         string
	Default            int
	minValue, maxValue int
	getField           func(*Settings) *int
}

const (
	scriptTimeoutKey = "script-timeout"
	// defaultCommandSeconds is the timeout of run_command if script-timeout is not set.
	defaultCommandSeconds = 3600
)

// The default values of the index-budget and tool-limit settings.
const (
	DefaultIndexBudget = 8000
	DefaultToolLimit   = 30
)

// IntSettings lists all integer settings. Each has a flag, an environment variable and a config key.
var IntSettings = []IntSetting{
	// The minimum is the number of bytes reserved for the sentence that refers the model to search_skills.
	{"index-budget", "limit the skill index to `BYTES` of the model's context", DefaultIndexBudget, 200, math.MaxInt32,
		func(s *Settings) *int { return &s.IndexBudget }},
	{"list-limit", "list at most `N` skills as prompts and resources", 5000, 1, math.MaxInt32,
		func(s *Settings) *int { return &s.ListLimit }},
	// The default plus the built-in tools stays within Cursor's limit of 40 tools.
	{"tool-limit", "list at most `N` tools from skills' tools.yaml", DefaultToolLimit, 0, 1000,
		func(s *Settings) *int { return &s.ToolLimit }},
	{scriptTimeoutKey, "terminate a script after `SECONDS`", 120, 1, 24 * 60 * 60,
		func(s *Settings) *int { return &s.ScriptSeconds }},
	{"script-memory", "terminate a script that uses more than `MIB` of memory", 2048, 64, 1 << 20,
		func(s *Settings) *int { return &s.ScriptMiB }},
	{"state-size", "limit the home, data and temporary directories of a run to `MIB` in total", 4096, 1, 1 << 30,
		func(s *Settings) *int { return &s.StateMiB }},
}

// setInt sets setting to value, which comes from a flag, an environment variable or a config file.
func (s *Settings) setInt(setting IntSetting, value int) {
	*setting.getField(s) = value
	if setting.Key == scriptTimeoutKey {
		s.CommandSeconds = value
	}
}

// checkRange returns an error if value is less than minValue or greater than maxValue.
func checkRange(value, minValue, maxValue int) error {
	switch {
	case value < minValue:
		return fmt.Errorf("must be at least %d", minValue)
	case value > maxValue:
		return fmt.Errorf("must be at most %d", maxValue)
	}
	return nil
}
