package config

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"skillmcp/skills"
)

func TestDurationsAreParsedAsWritten(t *testing.T) {
	const day = 24 * time.Hour
	for input, expected := range map[string]time.Duration{
		"30d": 30 * day, "12h": 12 * time.Hour, "2 Weeks": 14 * day, "1d 12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "720h0m0s": 30 * day,
		"90m": 90 * time.Minute, "３０日": 30 * day, "30D": 30 * day,
		"30": 0, "d": 0, "-1d": 0, "6M": 0, "1 month": 0, "1,5d": 0, "1d 2": 0, "never": 0, "99999999999999999999d": 0,
	} {
		if actual, err := ParseDuration(input); actual != expected || (err != nil) != (expected == 0) {
			t.Errorf("%q: got %v, %v; expected %v", input, actual, err, expected)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		expected := time.Duration(1+random.IntN(1e7)) * time.Second
		if actual, err := ParseDuration(expected.String()); actual != expected {
			t.Errorf("%v: got %v, %v", expected, actual, err)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("1w 2.5days")
	f.Fuzz(func(t *testing.T, input string) {
		if duration, _ := ParseDuration(input); duration < 0 || duration > maxWorkspaceTTL {
			t.Errorf("%q: %v is out of range", input, duration)
		}
	})
}

func TestInvalidServerKeysNameTheFix(t *testing.T) {
	token := "tokens: [{sha256: " + strings.Repeat("ab", 32) + ", %s}]"
	for content, expected := range map[string]string{
		"workspace-ttl: 0":    "omit the key",
		"workspace-ttl: 6m":   "from 1h",
		"workspace-ttl: [1d]": "such as 30d",
		"bundled: [slides]":   "slide-converter",
		"bundled: {a: b}":     "must be a list",
		"oauth: {issuer: 'https://a.example', app-roles: []}":                       "at least one role",
		fmt.Sprintf(token, "name: a, limits: {rate: 5}"):                            "only with delegate: true",
		fmt.Sprintf(token, "name: a/b, delegate: true"):                             `without "/"`,
		fmt.Sprintf(token, "name: a, delegate: true, limits: {slots-percent: 101}"): "100",
		"rules: [{for: 'delegated:a/b', deny: x}]":                                  "token:NAME",
	} {
		if err := CheckServerConfig("server.yaml", content); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: error = %v, expected %q", content, err, expected)
		}
	}
}

func TestEveryBundledSkillHasRequirements(t *testing.T) {
	requirements := listBundledRequirements()
	if names, _ := fs.Glob(skills.Bundled, "*"); !slices.Equal(names, slices.Sorted(maps.Keys(requirements))) {
		t.Errorf("listBundledRequirements must have exactly the keys %q", names)
	}
	for name, tools := range requirements {
		toolFile, _ := fs.ReadFile(skills.Bundled, name+"/tools.yaml")
		if strings.Contains(string(toolFile), "runs-code: true") && !slices.Contains(tools, CommandToolName) {
			t.Errorf("%s runs the model's code, so it must require %s", name, CommandToolName)
		}
	}
}
