package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// installation is a record in installed_plugins.json.
type installation struct {
	InstallPath string `json:"installPath"`
	// ProjectPath is empty for a plugin that is installed for all projects.
	ProjectPath string `json:"projectPath"`
}

// knownMarketplace is a record in known_marketplaces.json.
type knownMarketplace struct {
	Source struct {
		Type string `json:"source"`
		Path string `json:"path"`
	} `json:"source"`
	InstallLocation string `json:"installLocation"`
}

// getLocalDir returns the directory of a marketplace that was added from the local disk, or "".
// Claude Code reads the plugins of such a marketplace from that directory instead of from their installed copies.
func (m knownMarketplace) getLocalDir() string {
	path := cmp.Or(m.Source.Path, m.InstallLocation)
	if m.Source.Type == "file" && filepath.Base(filepath.Dir(path)) == ManifestDir {
		path = filepath.Dir(filepath.Dir(path))
	} else if m.Source.Type != "directory" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = m.InstallLocation
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	return filepath.Clean(path)
}

var getInvalidDirNameCharPattern = text.NewLazyRegexp(`[^A-Za-z0-9_-]`)

// ListInstalled returns the plugins in Claude Code's plugin directory dir that settings enables. It includes the plugins that are
// installed only for one of projectDirs, and reads files through the parameter in.
func ListInstalled(dir string, settings Settings, projectDirs []string, in *watch.Inputs) ([]Plugin, []text.FileError) {
	r := &reader{inputs: in}
	roots := r.readInstallRoots(dir, projectDirs)
	if len(roots) == 0 {
		return nil, r.errs
	}
	var known map[string]knownMarketplace
	r.readJSON(filepath.Join(dir, "known_marketplaces.json"), &known)
	marketplacesByDir := map[string]*marketplace{}

	var plugins []Plugin
	for _, id := range slices.Sorted(maps.Keys(roots)) {
		if !settings.Enabled[id] {
			continue
		}
		root := roots[id]
		name, marketName, _ := strings.Cut(id, "@")
		localDir := known[marketName].getLocalDir()
		registeredDir := cmp.Or(localDir, known[marketName].InstallLocation, filepath.Join(dir, "marketplaces", marketName))
		entry := marketplaceEntry{Name: name}
		// root is also searched, because a plugin that is an entire marketplace contains a copy of its own entry.
		for _, marketDir := range []string{registeredDir, root} {
			market := r.readMarketplace(marketDir, marketplacesByDir)
			index := slices.IndexFunc(market.Plugins, func(m manifest) bool { return m.Name == name })
			if index < 0 {
				continue
			}
			sourceDir, isLocal := market.resolvePluginRoot(marketDir, market.Plugins[index])
			entry = marketplaceEntry{market.Plugins[index], getMarketplacePath(marketDir), sourceDir == filepath.Clean(marketDir)}
			if isLocal && marketDir == localDir {
				root = sourceDir
			}
			break
		}
		p, _ := r.readPlugin(root, entry)
		settings.configurePlugin(&p, id)
		p.DataDir = filepath.Join(dir, "data", getInvalidDirNameCharPattern().ReplaceAllString(id, "-"))
		plugins = append(plugins, p)
	}
	return plugins, r.errs
}

// readMarketplace returns the marketplace in dir, or an empty marketplace if dir contains none. It caches the
// result in marketplacesByDir.
func (r *reader) readMarketplace(dir string, marketplacesByDir map[string]*marketplace) *marketplace {
	if marketplacesByDir[dir] == nil {
		marketplacesByDir[dir] = &marketplace{}
		r.readJSON(getMarketplacePath(dir), marketplacesByDir[dir])
	}
	return marketplacesByDir[dir]
}

// FindDisabled returns a map from ID to root for each plugin installed in dir for which isEnabled[ID] is false. It omits a root
// that contains the root of an enabled plugin. The other parameters are the same as in [ListInstalled], which reports the errors in
// the installation records.
func FindDisabled(dir string, isEnabled map[string]bool, projectDirs []string, in *watch.Inputs) map[string]string {
	r := &reader{inputs: in}
	roots := r.readInstallRoots(dir, projectDirs)
	var enabledRoots []string
	for id, root := range roots {
		if isEnabled[id] {
			enabledRoots = append(enabledRoots, root)
		}
	}
	maps.DeleteFunc(roots, func(_, root string) bool {
		return slices.ContainsFunc(enabledRoots, func(enabledRoot string) bool { return safefs.IsWithinDir(root, enabledRoot) })
	})
	return roots
}

// readInstallRoots returns a map from "name@marketplace" to root for each plugin in Claude Code's plugin directory dir that is
// installed globally or for one of projectDirs.
func (r *reader) readInstallRoots(dir string, projectDirs []string) map[string]string {
	var file struct {
		Plugins map[string]json.RawMessage `json:"plugins"`
	}
	path := filepath.Join(dir, "installed_plugins.json")
	r.readJSON(path, &file)
	roots := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(file.Plugins)) {
		// Version 1 of the file stores one installation for each plugin. Later versions store a list.
		installations := make([]installation, 1)
		if json.Unmarshal(file.Plugins[id], &installations[0]) != nil && json.Unmarshal(file.Plugins[id], &installations) != nil {
			r.reportError(path, errors.New("the record of "+text.Quote(id)+" has an unsupported format"))
			continue
		}
		if root := selectInstallPath(installations, projectDirs); filepath.IsAbs(root) {
			roots[id] = filepath.Clean(root)
		}
	}
	return roots
}

// selectInstallPath returns the path of the installation for one of projectDirs, or else the path of the first
// global installation, or "".
func selectInstallPath(installations []installation, projectDirs []string) (globalPath string) {
	for _, record := range installations {
		if record.ProjectPath == "" {
			globalPath = cmp.Or(globalPath, record.InstallPath)
		} else if slices.Contains(projectDirs, safefs.ResolveSymlinks(record.ProjectPath)) {
			return record.InstallPath
		}
	}
	return globalPath
}
