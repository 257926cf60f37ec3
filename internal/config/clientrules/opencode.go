package clientrules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// The environment variables that contain OpenCode's settings as JSON.
const (
	OpenCodeContentVariable    = "OPENCODE_CONFIG_CONTENT"
	OpenCodePermissionVariable = "OPENCODE_PERMISSION"
)

// listOpenCodeSources returns the paths and environment variables that contain OpenCode's settings, lowest precedence first.
func (r *Reader) listOpenCodeSources() []string {
	userDir := filepath.Join(r.ResolveUserDir("XDG_CONFIG_HOME", "~/.config"), "opencode")
	sources := []string{filepath.Join(userDir, "config.json")}
	addDir := func(dir string) {
		sources = append(sources, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	addDir(userDir)
	sources = append(sources, r.ResolveUserDir("OPENCODE_CONFIG", ""))
	for _, dir := range slices.Backward(r.ProjectDirs) {
		addDir(dir)
	}
	for _, dir := range append(slices.Clone(r.ProjectDirs), r.Home) {
		addDir(filepath.Join(dir, ".opencode"))
	}
	addDir(r.ResolveUserDir("OPENCODE_CONFIG_DIR", ""))
	sources = append(removeRelativePaths(sources), OpenCodeContentVariable)
	for _, dir := range r.listManagedDirs("opencode") {
		addDir(dir)
	}
	return append(sources, OpenCodePermissionVariable)
}

// readOpenCodeSource returns the JSON in source, an item of [Reader.listOpenCodeSources], or nil for a missing file.
func (r *Reader) readOpenCodeSource(source string) ([]byte, error) {
	switch source {
	case OpenCodeContentVariable:
		return []byte(r.Env.Get(source)), nil
	case OpenCodePermissionVariable:
		return []byte(`{"permission":` + cmp.Or(strings.TrimSpace(r.Env.Get(source)), "null") + "}"), nil
	}
	return r.Inputs.ReadText(source)
}

// ReadOpenCodeRules adds the permissions of OpenCode's skill tool for scope. An untrusted project may only add restrictions, so the
// rules computed without its files are also added.
func (r *Reader) ReadOpenCodeRules(scope Scope) {
	var allSettings, trustedSettings openCodeSettings
	hasUntrustedFile := false
	for _, source := range r.listOpenCodeSources() {
		data, err := r.readOpenCodeSource(source)
		var settings openCodeSettings
		if err == nil {
			settings, err = parseOpenCodeSettings(data, source)
		}
		if err != nil {
			r.denyScope("OpenCode", scope, source, err)
			continue
		}
		allSettings.applyOverrides(settings)
		if r.canRelaxRules(source) {
			trustedSettings.applyOverrides(settings)
		} else if len(data) > 0 {
			hasUntrustedFile = true
		}
	}
	r.addRules(allSettings.buildRules(scope)...)
	if hasUntrustedFile {
		r.addRules(trustedSettings.buildRules(scope)...)
	}
}
