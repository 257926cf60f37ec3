package clientrules

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"skillmcp/internal/policy"
)

// listGeminiFiles returns the paths of Gemini CLI's settings, lowest precedence first.
func (r *Reader) listGeminiFiles() []string {
	managedName := "gemini-cli"
	if runtime.GOOS == "darwin" {
		managedName = "GeminiCli"
	}
	var paths, overrides []string
	for _, dir := range r.listManagedDirs(managedName) {
		overrides = append(overrides, filepath.Join(dir, "settings.json"))
	}
	overrides = removeRelativePaths(append(overrides, r.ResolveUserDir("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "")))
	for _, path := range overrides {
		paths = append(paths, filepath.Join(filepath.Dir(path), "system-defaults.json"))
	}
	paths = append(paths, r.ResolveUserDir("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", ""))
	for _, dir := range append([]string{r.ResolveUserDir("GEMINI_CLI_HOME", "~")}, r.ProjectDirs...) {
		paths = append(paths, filepath.Join(dir, ".gemini", "settings.json"))
	}
	return removeRelativePaths(append(paths, overrides...))
}

// ReadGeminiRules adds the rules of Gemini CLI for scope. skills.disabled is the union of all files, and skills.enabled is read
// from the file with the highest precedence.
func (r *Reader) ReadGeminiRules(scope Scope) {
	var featureRules []policy.ClientRule
	for _, path := range r.listGeminiFiles() {
		var settings struct {
			Skills struct {
				Enabled  *bool
				Disabled []string
			}
		}
		_, err := r.Inputs.ReadJSON(path, &settings)
		if err != nil {
			r.denyScope("Gemini CLI", scope, path, err)
			continue
		}
		for _, name := range settings.Skills.Disabled {
			pattern, err := compileGeminiName(name)
			if err != nil {
				r.denyScope("Gemini CLI", scope, path, err)
				continue
			}
			r.addRules(policy.ClientRule{Access: policy.Deny, Name: pattern, Dirs: scope.Loaded, Location: "skills.disabled in " + path})
		}
		switch enabled := settings.Skills.Enabled; {
		case enabled == nil:
		case !*enabled:
			featureRules = append(featureRules, policy.ClientRule{Access: policy.Deny, Dirs: scope.Owned, Location: "skills.enabled in " + path})
		case r.canRelaxRules(path):
			featureRules = nil
		}
	}
	r.addRules(featureRules...)
}

// compileGeminiName returns a regexp for the declared names that Gemini CLI treats as name.
// Gemini CLI ignores case, and replaces each character that is invalid in a file name with a hyphen.
func compileGeminiName(name string) (*regexp.Regexp, error) {
	return regexp.Compile(`(?i)^` + strings.ReplaceAll(regexp.QuoteMeta(name), "-", `[-:\\/<>*?"|]`) + `$`)
}
