package config

import (
	"fmt"
	"path/filepath"
	"testing"

	"skillmcp/internal/policy"
)

func TestClientSettingsRestrictSkills(t *testing.T) {
	const (
		gemini        = "home/.gemini/settings.json"
		codex         = "home/.codex/config.toml"
		openCode      = "home/.config/opencode/opencode.json"
		projectFile   = "project/opencode.jsonc"
		openCodeSkill = "home/.config/opencode/skills/"
	)
	const allow, ask, deny = policy.Allow, policy.Ask, policy.Deny
	type accessMap = map[string]policy.Access
	for name, test := range map[string]struct {
		files     fileMap
		isTrusted bool
		// expected maps each skill directory to its access level.
		expected accessMap
	}{
		"gemini names": {
			files: fileMap{
				gemini:                          `{"skills": {"disabled": ["A", "kit-b"]}}`,
				"project/.gemini/settings.json": `{"skills": {"disabled": ["c"]}}`,
			},
			expected: accessMap{
				"home/.gemini/skills/a": deny, "project/.agents/skills/kit:b": deny, "home/.agents/skills/c": deny,
				"home/.gemini/skills/ab": allow, "home/.claude/skills/a": allow,
			},
		},
		"gemini feature": {
			files: fileMap{
				gemini:                          `{"skills": {"enabled": false}}`,
				"project/.gemini/settings.json": `{"skills": {"enabled": true}}`,
			},
			expected: accessMap{"home/.gemini/skills/a": deny, "home/.agents/skills/a": allow},
		},
		"gemini invalid": {
			files:    fileMap{gemini: `{"skills": {"disabled": "a"}}`},
			expected: accessMap{"home/.gemini/skills/b": deny, "home/.agents/skills/b": deny, "home/.codex/skills/b": allow},
		},
		"codex": {
			files: fileMap{
				codex: `skills.config = [{name = "a", enabled = false},
					{path = "skills/b/SKILL.md", enabled = false},
					{path = "~/.agents/skills/a/SKILL.md", enabled = true}]`,
			},
			expected: accessMap{
				"home/.codex/skills/a": deny, "home/.codex/skills/b": deny, "home/.agents/skills/a": allow,
				"home/.agents/skills/b": allow, "home/.claude/skills/a": allow,
			},
		},
		"codex invalid": {
			files:    fileMap{codex: "[skills"},
			expected: accessMap{"home/.codex/skills/a": deny, "home/.claude/skills/a": allow},
		},
		"opencode last match": {
			files: fileMap{
				openCode: `{"permission": {"bash": "deny", "skill": {"*": "deny", "a?": "allow", "b*": "ask"}}} // comment`,
			},
			expected: accessMap{
				openCodeSkill + "a1": allow, openCodeSkill + "b1": ask, "home/.claude/skills/a": deny,
				"home/.codex/skills/a": allow,
			},
		},
		"opencode all tools": {
			files:    fileMap{openCode: `{"permission": "ask"}`},
			expected: accessMap{openCodeSkill + "a": ask, "home/.claude/skills/a": allow},
		},
		"opencode tools": {
			files:    fileMap{openCode: `{"permission": {"skill": {"a": "allow"}}, "tools": {"skill": false}}`},
			expected: accessMap{openCodeSkill + "a": allow, openCodeSkill + "b": deny, "home/.claude/skills/b": allow},
		},
		"opencode trusted project": {
			files: fileMap{
				openCode:    `{"permission": {"skill": {"*": "ask", "a": "deny", "b": "deny"}}}`,
				projectFile: `{"permission": {"skill": {"a": "allow", "*": "allow"}}}`,
			},
			isTrusted: true,
			expected:  accessMap{openCodeSkill + "a": allow, openCodeSkill + "b": deny, openCodeSkill + "c": allow},
		},
		"opencode untrusted project": {
			files: fileMap{
				openCode:    `{"permission": {"skill": {"a": "deny"}}}`,
				projectFile: `{"permission": {"skill": {"a": "allow", "b": "deny"}}}`,
			},
			expected: accessMap{openCodeSkill + "a": deny, openCodeSkill + "b": deny, openCodeSkill + "c": allow},
		},
		"opencode unknown action": {
			files:    fileMap{openCode: `{"permission": {"skill": {"a": "never"}}}`},
			expected: accessMap{openCodeSkill + "b": deny, "home/.codex/skills/b": allow},
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t, test.files)
			if test.isTrusted {
				env.trustProject()
			}
			s := env.loadSettings(Options{})
			for dir, expected := range test.expected {
				rule := s.Policy.Clients.Match(filepath.Base(dir), env.getPath(dir+"/SKILL.md"))
				if rule.Access != expected {
					t.Errorf("%s: got %+v, expected access %d", dir, rule, expected)
				}
			}
		})
	}
}

func TestInvalidClientFileIsReportedWithFix(t *testing.T) {
	s := newTestEnv(t, fileMap{"home/.gemini/settings.json": "{\n="}).loadSettings(Options{})
	if len(s.Ignored) != 1 || s.Ignored[0].Line != 2 || s.Ignored[0].Fix != "correct that file" {
		t.Errorf("got the diagnostics %v", s.Ignored)
	}
}

func TestRelativeReadRuleAppliesToReadableDirsWithoutProject(t *testing.T) {
	env := newTestEnv(t, fileMap{"home/.claude/settings.json": `{"permissions": {"deny": ["Read(./private/**)"]}}`})
	env.WorkingDir = env.HomeDir
	s := env.loadSettings(Options{AllowRead: []string{env.getPath("documents")}})
	if s.Project != "" || s.Policy.Paths.Match(env.getPath("documents/private/a"), false) == nil {
		t.Errorf("documents/private/a is not denied; the project is %q", s.Project)
	}
}

func TestUntrustedProjectCannotRelaxClaudeSettings(t *testing.T) {
	env := newTestEnv(t, fileMap{
		"home/.claude/settings.json":    `{"skillOverrides": {"a": "off"}, "enabledPlugins": {"kit@shop": false}}`,
		"project/.claude/settings.json": `{"skillOverrides": {"a": "on", "b": "off"}, "enabledPlugins": {"kit@shop": true}}`,
	})
	formatResult := func(s *Settings) string {
		return fmt.Sprint(evaluateName(s, "a"), evaluateName(s, "b"), s.Plugins, len(s.Ignored))
	}
	assertEqual(t, formatResult(env.loadSettings(Options{})), fmt.Sprint(policy.Deny, policy.Deny, map[string]bool{"kit@shop": false}, 1))
	env.trustProject()
	assertEqual(t, formatResult(env.loadSettings(Options{})), fmt.Sprint(policy.Allow, policy.Deny, map[string]bool{"kit@shop": true}, 0))
}
