package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/config/yamlmap"
	"skillmcp/internal/text"
)

// listBundledRequirements returns the built-in tools without which the steps of each bundled skill cannot be completed.
func listBundledRequirements() map[string][]string {
	return map[string][]string{
		"code-reviewer": {"read_file"},
		// Its execute_python runs the model's code, so it needs the permission for commands.
		"data-analyzer":     {CommandToolName, ScriptToolName, "write_file"},
		"default":           {ScriptToolName},
		"doc-generator":     {ScriptToolName, "read_file", "write_file"},
		"frontend-design":   {"write_file"},
		"knowledge-search":  {"read_file", "search_documents"},
		"slide-converter":   {"pdf_to_images", "preview_file", "write_file"},
		"text-proofreading": {ScriptToolName},
	}
}

// decodeBundled sets p.Bundled from n, which is a boolean or a list of names.
func (p *serverParser) decodeBundled(n *yaml.Node) error {
	allNames := slices.Sorted(maps.Keys(listBundledRequirements()))
	var includesAll bool
	if yamlmap.DecodeBool(n, &includesAll) == nil {
		if includesAll {
			p.Bundled = allNames
		}
		return nil
	}
	err := yamlmap.DecodeStrings(n, &p.Bundled)
	for _, name := range p.Bundled {
		if err == nil && !slices.Contains(allNames, name) {
			return fmt.Errorf("must be true, false or a list of some of %s, not %s", strings.Join(allNames, ", "), text.Quote(name))
		}
	}
	return err
}

// SelectBundledSkills returns the bundled skills that server.yaml selects and whose tools are enabled, and a warning for each of
// the others. Both are nil on a personal server.
func (s *Settings) SelectBundledSkills() (names, warnings []string) {
	if s.Server == nil {
		return nil, nil
	}
	requirements := listBundledRequirements()
	for _, name := range s.Server.Bundled {
		if err := s.checkTools(requirements[name]); err != nil {
			warnings = append(warnings, fmt.Sprintf("the bundled skill %s is not served: %v", name, err))
		} else {
			names = append(names, name)
		}
	}
	return names, warnings
}

// checkTools returns an error that names the cause if the shared server disables one of the tools called names.
func (s *Settings) checkTools(names []string) error {
	for _, name := range names {
		switch {
		case name == CommandToolName && !s.EnablesCommands && !s.DisablesCommands:
			return errors.New("it runs code that the model wrote, which needs commands: true in server.yaml")
		case name == CommandToolName && s.CheckCommandPermission() != nil:
			return s.CheckCommandPermission()
		case name == ScriptToolName && s.Policy.NoShell:
			return errors.New("the policy disables scripts, with shell: false or disableSkillShellExecution")
		case name == ScriptToolName && !s.Server.Scripts:
			return errors.New("it needs scripts: true in server.yaml")
		case !s.Server.Files:
			return errors.New("it needs files: true in server.yaml")
		case s.ExcludesTool(name):
			return s.CheckToolExclusion(name)
		}
	}
	return nil
}
