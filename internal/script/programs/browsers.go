package programs

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// chromiumNames lists the commands of the browsers that are based on Chromium, in order of preference.
var chromiumNames = strings.Fields("chromium chromium-browser google-chrome google-chrome-stable microsoft-edge brave-browser")

// playwrightManifestPatterns lists the locations of Playwright's browsers.json below a directory of libraries or packages.
const playwrightManifestPatterns = `playwright-core/browsers.json */node_modules/playwright-core/browsers.json
	node_modules/playwright-core/browsers.json playwright/driver/package/browsers.json
	python3*/*-packages/playwright/driver/package/browsers.json`

// playwrightExecutables maps a browser in Playwright's manifest to its executables on Linux, which differ by version and processor.
var playwrightExecutables = map[string][]string{
	"chromium":                {"chrome-linux64/chrome", "chrome-linux/chrome"},
	"chromium-headless-shell": {"chrome-headless-shell-linux64/chrome-headless-shell", "chrome-linux/headless_shell"},
}

// Browsers describes the installed web browsers.
type Browsers struct {
	// ChromiumPaths lists the commands of the browsers that are based on Chromium, in order of preference.
	ChromiumPaths []string
	// PlaywrightDir is the directory of the browsers that Playwright has downloaded, or "".
	PlaywrightDir string
	// PlaywrightExecutables lists the paths, relative to that directory, at which the installed versions of Playwright expect Chromium.
	// It is set only if PlaywrightDir is empty.
	PlaywrightExecutables []string
}

// addBrowsers sets b.Browsers. The other fields of the index must be complete.
func (b indexBuilder) addBrowsers() {
	for _, name := range chromiumNames {
		if path := b.FindProgram(name); path != "" {
			b.ChromiumPaths = append(b.ChromiumPaths, path)
		}
	}
	env := b.settings.Env
	for _, dir := range []string{env.Get("PLAYWRIGHT_BROWSERS_PATH"), filepath.Join(env.CacheDir, "ms-playwright")} {
		if filepath.IsAbs(dir) && b.addDataDir(dir) {
			b.PlaywrightDir = dir
			return
		}
	}
	isUnrelated := func(path string) bool { return !slices.Contains([]string{"lib", "site-packages"}, filepath.Base(path)) }
	libDirs := append(slices.DeleteFunc(slices.Clone(b.InstalledPaths), isUnrelated), "/usr/local/lib")
	for _, dir := range slices.Concat(libDirs, b.NodeModuleDirs, b.PythonModuleDirs) {
		for _, path := range expandSubpaths(dir, playwrightManifestPatterns) {
			b.addPlaywrightExecutables(b.inputs.ReadFile(path))
		}
	}
}

// addPlaywrightExecutables adds the paths of the Chromium builds that manifest, the content of a browsers.json, specifies.
func (b indexBuilder) addPlaywrightExecutables(manifest []byte) {
	var parsed struct {
		Browsers []struct{ Name, Revision string }
	}
	_ = json.Unmarshal(manifest, &parsed) // An invalid manifest specifies no browser.
	for _, browser := range parsed.Browsers {
		dirName := strings.ReplaceAll(browser.Name, "-", "_") + "-" + filepath.Base(browser.Revision)
		for _, executable := range playwrightExecutables[browser.Name] {
			b.PlaywrightExecutables = append(b.PlaywrightExecutables, filepath.Join(dirName, executable))
		}
	}
}
