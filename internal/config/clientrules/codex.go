package clientrules

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
)

// ReadCodexRules adds the rules in [[skills.config]] for scope. Codex reads them only from the user's config.toml.
func (r *Reader) ReadCodexRules(scope Scope) {
	dir := r.ResolveUserDir("CODEX_HOME", "~/.codex")
	if dir == "" {
		return
	}
	path := filepath.Join(dir, "config.toml")
	rules, err := r.parseCodexFile(path, scope)
	if err != nil {
		r.denyScope("Codex", scope, path, err)
		return
	}
	r.addRules(rules...)
}

// parseCodexFile returns one rule for each item of skills.config in the file at path.
func (r *Reader) parseCodexFile(path string, scope Scope) ([]policy.ClientRule, error) {
	data, err := r.Inputs.ReadText(path)
	if err != nil {
		return nil, err
	}
	var settings struct {
		Skills struct {
			Config []struct {
				Name, Path string
				Enabled    *bool
			}
		}
	}
	err = toml.Unmarshal(data, &settings)
	if err != nil {
		return nil, err
	}
	var rules []policy.ClientRule
	for _, item := range settings.Skills.Config {
		if item.Enabled == nil || (item.Name == "") == (item.Path == "") {
			return nil, errors.New("each item of skills.config must have \"enabled\", and either \"name\" or \"path\"")
		}
		rule := policy.ClientRule{Dirs: scope.Loaded, Location: "skills.config in " + path}
		if !*item.Enabled {
			rule.Access = policy.Deny
		}
		switch {
		case item.Name != "":
			rule.Name, err = regexp.Compile("^" + regexp.QuoteMeta(strings.TrimSpace(item.Name)) + "$")
			if err != nil {
				return nil, err
			}
		case !r.canRelaxRules(path) && safefs.CheckVolume(item.Path, path, r.Home) != nil:
			return nil, fmt.Errorf("skills.config: %w", safefs.ErrNetworkPath)
		default:
			rule.Dirs = ListPathForms(r.ResolvePath(item.Path, filepath.Dir(path)))
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
