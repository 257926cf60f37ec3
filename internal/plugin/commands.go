package plugin

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	"skillmcp/internal/text"
)

// Command is a value in the object form of a manifest's "commands".
type Command struct {
	Name         string `json:"-"`
	ManifestPath string `json:"-"`
	// Path is the path of the command's Markdown file. If Content is set, Path is a unique path that does not exist.
	Path    string `json:"source"`
	Content string `json:"content"`
	// Description and ArgumentHint override the frontmatter.
	Description  string `json:"description"`
	ArgumentHint string `json:"argumentHint"`
}

// parseCommands returns the paths in raw, which is the value of "commands" in the manifest at manifestPath.
// If raw is an object, it also adds the commands to p.NamedCommands.
func (r *reader) parseCommands(p *Plugin, manifestPath string, raw json.RawMessage) []string {
	var byName map[string]json.RawMessage
	if json.Unmarshal(raw, &byName) != nil || byName == nil {
		return r.parsePaths(manifestPath, p.Root, "commands", raw)
	}
	// The result is not nil even for an empty object, so that it overrides the default directory.
	paths := []string{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		command := Command{Name: name, ManifestPath: manifestPath}
		err := json.Unmarshal(byName[name], &command)
		switch {
		case err != nil, (command.Path == "") == (command.Content == ""):
			r.reportError(manifestPath,
				fmt.Errorf(`the command %s must be an object of strings with either "source" or "content"`, text.Quote(name)))
			continue
		case command.Content != "":
			command.Path = filepath.Join(p.Root, ManifestDir, "#"+url.PathEscape(name))
		default:
			command.Path = r.resolvePath(manifestPath, p.Root, "commands", command.Path)
		}
		if command.Path != "" {
			paths = append(paths, command.Path)
			p.NamedCommands = append(p.NamedCommands, command)
		}
	}
	return paths
}

// FindCommand returns the element of p.NamedCommands whose Path equals path, or nil. p may be nil.
func (p *Plugin) FindCommand(path string) *Command {
	if p == nil {
		return nil
	}
	index := slices.IndexFunc(p.NamedCommands, func(command Command) bool { return command.Path == path })
	if index < 0 {
		return nil
	}
	return &p.NamedCommands[index]
}
