package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

const (
	// ManifestDir is the name of the directory that contains the manifest of a plugin or a marketplace.
	ManifestDir = ".claude-plugin"

	manifestFileName    = "plugin.json"
	marketplaceFileName = "marketplace.json"
)

// manifest is the content of plugin.json, or an entry in marketplace.json.
type manifest struct {
	Name           string          `json:"name"`
	Skills         json.RawMessage `json:"skills"`
	Commands       json.RawMessage `json:"commands"`
	Source         json.RawMessage `json:"source"`
	Strict         *bool           `json:"strict"`
	DefaultEnabled json.RawMessage `json:"defaultEnabled"`
	UserConfig     json.RawMessage `json:"userConfig"`
}

// marketplace is the content of marketplace.json.
type marketplace struct {
	Metadata struct {
		PluginRoot string `json:"pluginRoot"`
	} `json:"metadata"`
	Plugins []manifest `json:"plugins"`
}

// marketplaceEntry is the entry of one plugin in a marketplace. It is the zero value for a plugin that no marketplace lists.
type marketplaceEntry struct {
	manifest
	filePath string // filePath is the path of the marketplace.json.
	// isAtMarketplaceRoot is set if the plugin's root is the marketplace's own directory.
	isAtMarketplaceRoot bool
}

// IsManifestName reports whether name is the file name of a plugin's or a marketplace's manifest.
func IsManifestName(name string) bool { return name == manifestFileName || name == marketplaceFileName }

func getMarketplacePath(dir string) string {
	return filepath.Join(dir, ManifestDir, marketplaceFileName)
}

// LoadDir returns the plugin whose root is dir, and the local plugins of a marketplace in dir. It reads files through the parameter in.
func LoadDir(dir string, in *watch.Inputs) ([]Plugin, []text.FileError) {
	r := &reader{inputs: in}
	var market marketplace
	var plugins []Plugin
	isMarketplace := r.readJSON(getMarketplacePath(dir), &market)
	for _, entry := range market.Plugins {
		if root, isLocal := market.resolvePluginRoot(dir, entry); isLocal {
			p, _ := r.readPlugin(root, marketplaceEntry{entry, getMarketplacePath(dir), root == dir})
			plugins = append(plugins, p)
		}
	}
	if !slices.ContainsFunc(plugins, func(p Plugin) bool { return p.Root == dir }) {
		if p, hasManifest := r.readPlugin(dir, marketplaceEntry{}); hasManifest || !isMarketplace {
			plugins = append(plugins, p)
		}
	}
	return plugins, r.errs
}

// ListSkillsDir returns the plugins whose roots are directly in dir. It reads files through the parameter in. It returns no error:
// if dir is unreadable, plugins is nil, and in.TransientErr records a transient error.
func ListSkillsDir(dir string, in *watch.Inputs) (plugins []Plugin) {
	r := &reader{inputs: in}
	names, _ := in.ListDir(dir)
	for _, name := range names {
		root := filepath.Join(dir, name)
		if safefs.MayExist(filepath.Join(root, ManifestDir)) {
			p, _ := r.readPlugin(root, marketplaceEntry{})
			plugins = append(plugins, p)
		}
	}
	return plugins
}

// resolvePluginRoot returns the root of the plugin that entry lists, and reports whether it is inside dir, the marketplace's directory.
func (m *marketplace) resolvePluginRoot(dir string, entry manifest) (root string, isLocal bool) {
	var source string
	if json.Unmarshal(entry.Source, &source) != nil {
		return "", false
	}
	if source != "" && source[0] != '.' {
		source = filepath.Join(m.Metadata.PluginRoot, source)
	}
	root = filepath.Join(dir, source)
	return root, safefs.IsWithinDir(dir, root)
}

// reader reads manifests and collects their errors.
type reader struct {
	inputs *watch.Inputs
	errs   []text.FileError
}

func (r *reader) reportError(path string, err error) {
	r.errs = append(r.errs, text.NewFileError(path, err))
}

// readJSON decodes the file at path into value. It returns false only if the file is missing or empty.
func (r *reader) readJSON(path string, value any) bool {
	exists, err := r.inputs.ReadJSON(path, value)
	if err != nil {
		r.reportError(path, err)
	}
	return exists || err != nil
}

// readPlugin merges the plugin.json in root with entry, and reports whether a plugin.json exists and is in effect.
func (r *reader) readPlugin(root string, entry marketplaceEntry) (p Plugin, hasManifest bool) {
	var ownManifest manifest
	manifestPath := filepath.Join(root, ManifestDir, manifestFileName)
	previousErrorCount := len(r.errs)
	hasManifest = r.readJSON(manifestPath, &ownManifest)
	p = Plugin{
		Root:                root,
		ResolvedRoot:        safefs.ResolveSymlinks(root),
		Options:             parseOptions(entry.UserConfig, ownManifest.UserConfig),
		isDisabledByDefault: string(ownManifest.DefaultEnabled) == "false",
		hasInvalidManifest:  len(r.errs) > previousErrorCount,
		hasConflict:         hasManifest && entry.Strict != nil && !*entry.Strict && (entry.Skills != nil || entry.Commands != nil),
	}
	if p.hasConflict {
		cause := fmt.Errorf(`the entry %q has "strict": false and lists components, `+
			`so its plugin.json is ignored and Claude Code does not load it`, entry.Name)
		r.reportError(entry.filePath, text.WithFix(cause, `remove "strict"`))
		ownManifest = manifest{}
		hasManifest = false
	}
	p.Name = cmp.Or(ownManifest.Name, entry.Name, filepath.Base(root))

	entrySkills := r.parsePaths(entry.filePath, root, "skills", entry.Skills)
	p.Skills = append(r.parsePaths(manifestPath, root, "skills", ownManifest.Skills), entrySkills...)
	p.IsExclusive = entry.isAtMarketplaceRoot && entrySkills != nil
	if !p.IsExclusive {
		p.Skills = append(p.Skills, filepath.Join(root, "skills"))
	}

	p.Commands = r.parseCommands(&p, manifestPath, ownManifest.Commands)
	entryCommands := r.parseCommands(&p, entry.filePath, entry.Commands)
	if p.Commands == nil && (hasManifest || entryCommands == nil) {
		p.Commands = []string{filepath.Join(root, "commands")}
	}
	p.Commands = append(p.Commands, entryCommands...)
	return p, hasManifest
}

// parsePaths returns the absolute paths in raw, which is one path or a list of paths relative to root.
// raw is the value of key in the manifest at manifestPath.
func (r *reader) parsePaths(manifestPath, root, key string, raw json.RawMessage) (paths []string) {
	if raw == nil || string(raw) == "null" {
		return nil
	}
	relativePaths := make([]string, 1)
	if json.Unmarshal(raw, &relativePaths[0]) != nil && json.Unmarshal(raw, &relativePaths) != nil {
		r.reportError(manifestPath, errors.New(key+" is not a path or a list of paths"))
		return nil
	}
	for _, relativePath := range relativePaths {
		if path := r.resolvePath(manifestPath, root, key, relativePath); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// resolvePath joins root and relativePath, which is a value of key in the manifest at manifestPath.
// It returns "" for a path outside root. It reports a path that does not exist, but still returns it.
func (r *reader) resolvePath(manifestPath, root, key, relativePath string) string {
	path := filepath.Join(root, relativePath)
	if !safefs.IsWithinDir(root, path) {
		r.reportError(manifestPath, fmt.Errorf("%s in %s is outside the plugin", text.Quote(relativePath), key))
		return ""
	}
	if !r.inputs.PathExists(path) {
		r.reportError(manifestPath, fmt.Errorf("%s in %s does not exist", text.Quote(relativePath), key))
	}
	return path
}
