package programs

import (
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/config"
)

// These glob patterns match the executables that installers do not put on the PATH, in order of preference.
var (
	browserPatterns = []string{
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
		"~/Library/Caches/ms-playwright/chromium_headless_shell-*/chrome-*/*headless?shell",
		"~/.cache/puppeteer/chrome-headless-shell/*/*/chrome-headless-shell",
		"~/.cache/puppeteer/chrome/*/*/chrome",
	}
	officePatterns = []string{
		"/opt/libreoffice*/program/soffice",
		"/Applications/LibreOffice.app/Contents/MacOS/soffice",
		`C:\Program Files\LibreOffice\program\soffice.com`,
	}
)

// ListBrowsers returns the executables of the installed browsers that are based on Chromium, in order of preference.
func (f *Finder) ListBrowsers() []string {
	index := f.GetIndex()
	var patterns []string
	if index.PlaywrightDir != "" {
		for _, executable := range slices.Concat(playwrightExecutables["chromium-headless-shell"], playwrightExecutables["chromium"]) {
			patterns = append(patterns, filepath.Join(index.PlaywrightDir, "chromium*", executable))
		}
	}
	return slices.Concat(index.ChromiumPaths, f.findExecutables(append(patterns, browserPatterns...)))
}

// FindLibreOffice returns the executable of LibreOffice, or "".
func (f *Finder) FindLibreOffice() string {
	path := f.FindProgram("soffice", "libreoffice")
	if paths := f.findExecutables(officePatterns); path == "" && paths != nil {
		return paths[0]
	}
	return path
}

// findExecutables returns the last executable that matches each of patterns, which is usually the newest version.
func (f *Finder) findExecutables(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		pattern = config.ExpandHome(pattern, f.settings.Home)
		matches, _ := filepath.Glob(pattern) // A directory name that is not a valid pattern has no match.
		if len(matches) == 0 || !filepath.IsAbs(pattern) {
			continue
		}
		if path := f.findProgramInDir(filepath.Split(matches[len(matches)-1])); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// FindApplicationDir returns the macOS application bundle or the directory in /opt that contains executable, or "".
func FindApplicationDir(executable string) string {
	if bundle, _, isInBundle := strings.Cut(executable, ".app/"); isInBundle {
		return bundle + ".app"
	}
	if strings.HasPrefix(executable, "/opt/libreoffice") {
		return filepath.Dir(filepath.Dir(executable))
	}
	if strings.HasPrefix(executable, "/opt/") {
		return filepath.Dir(executable)
	}
	return ""
}
