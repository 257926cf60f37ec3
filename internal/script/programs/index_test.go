//go:build unix

package programs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/script/scripttest"
)

func createFiles(t *testing.T, dir, names string) {
	t.Helper()
	for name := range strings.FieldsSeq(names) {
		scripttest.CreateFile(t, filepath.Join(dir, name), "")
	}
}

func createSymlink(t *testing.T, target, path string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(target, path)); err != nil {
		t.Fatal(err)
	}
}

// formatPathsBelow returns the elements of paths that are below dir, relative to dir and separated by spaces.
func formatPathsBelow(dir string, paths []string) string {
	var names []string
	for _, path := range paths {
		if safefs.IsWithinDir(dir, path) {
			names = append(names, safefs.TrimDirPrefix(dir, path))
		}
	}
	return strings.Join(names, " ")
}

func TestIndexContainsInstallationsWithoutTheirSettings(t *testing.T) {
	for _, test := range []struct {
		name, pathDir, files    string
		symlinks                map[string]string
		installed, mixed, links string
	}{
		{
			name: "conda", pathDir: "conda/bin",
			files:     "conda/bin/a conda/conda-meta/state conda/.condarc conda/etc/conda/key.sh conda/etc/fonts/a conda/envs/b conda/x86_64-conda-linux-gnu/a",
			installed: "conda/bin conda/etc/fonts conda/x86_64-conda-linux-gnu",
		},
		{
			name: "virtual environment of a tool", pathDir: ".local/bin",
			files:     "venv/bin/tool venv/pyvenv.cfg venv/pip.conf python-1/bin/python3 python-1/lib/python3.14/os.py .local/share/private",
			symlinks:  map[string]string{".local/bin/tool": "venv/bin/tool", "venv/bin/python3": "python/bin/python3", "python": "python-1"},
			installed: "python-1/bin python-1/lib venv/bin venv/pyvenv.cfg", links: ".local/bin/tool venv/bin/python3 python",
		},
		{name: "npm packages without programs", pathDir: "npm/bin", files: "npm/lib/node_modules/a/index.js", installed: "npm/lib/node_modules"},
		{name: "unknown layout", pathDir: "sdk/bin", files: "sdk/bin/a sdk/share/b sdk/notes", mixed: "sdk/bin sdk/share"},
		{name: "directory of scripts", pathDir: "scripts", files: "scripts/a scripts/private/b", installed: "scripts/a"},
		{name: "user data of programs", pathDir: "missing", files: ".fonts/a .cache/ms-playwright/a .cache/private", installed: ".cache/ms-playwright .fonts"},
	} {
		t.Run(test.name, func(t *testing.T) {
			homeDir := scripttest.CreateTempDir(t)
			createFiles(t, homeDir, test.files)
			for name, target := range test.symlinks {
				createSymlink(t, filepath.Join(homeDir, target), filepath.Join(homeDir, name))
			}
			index := new(Cache).NewFinder(scripttest.NewSettings(homeDir, filepath.Join(homeDir, test.pathDir))).GetIndex()
			actual := []string{
				formatPathsBelow(homeDir, index.InstalledPaths), formatPathsBelow(homeDir, index.MixedDirs), formatPathsBelow(homeDir, index.SymlinkPaths),
			}
			if expected := []string{test.installed, test.mixed, test.links}; !slices.Equal(actual, expected) {
				t.Errorf("the installed paths, mixed directories and symlinks are %q, expected %q", actual, expected)
			}
		})
	}
}

func TestOnlyUntrustedFinderSearchesWritableDirs(t *testing.T) {
	homeDir := scripttest.CreateTempDir(t)
	createFiles(t, homeDir, "project/bin/mock-a output/bin/mock-b")
	createSymlink(t, homeDir+"/project/bin", homeDir+"/link")
	settings := scripttest.NewSettings(homeDir, homeDir+"/link:"+homeDir+"/output/bin")
	settings.AllowWrite = []string{homeDir + "/project"}
	settings.Grants = []config.Grant{{Write: []string{homeDir + "/output"}}}
	var cache Cache
	for _, name := range []string{"mock-a", "mock-b"} {
		if trusted := cache.NewFinder(settings).FindProgram(name); trusted != "" || cache.NewUntrustedFinder(settings).FindProgram(name) == "" {
			t.Errorf("%s: the trusted finder returned %q, or the untrusted finder returned nothing", name, trusted)
		}
	}
}

func TestIndexListsPlaywrightExecutablesUnlessBrowsersAreDownloaded(t *testing.T) {
	homeDir := scripttest.CreateTempDir(t)
	createFiles(t, homeDir, "python/bin/python3")
	scripttest.CreateFile(t, homeDir+"/python/lib/python3.14/site-packages/playwright/driver/package/browsers.json",
		`{"browsers": [{"name": "chromium-headless-shell", "revision": "7"}, {"name": "firefox", "revision": "8"}]}`)
	settings := scripttest.NewSettings(homeDir, homeDir+"/python/bin")
	settings.Env.CacheDir = homeDir + "/.cache"
	finder := new(Cache).NewFinder(settings)
	if paths := finder.GetIndex().PlaywrightExecutables; !slices.Contains(paths, "chromium_headless_shell-7/chrome-linux/headless_shell") {
		t.Errorf("the executables are %q", paths)
	}
	createFiles(t, homeDir, ".cache/ms-playwright/a")
	if browsers := finder.GetIndex().Browsers; browsers.PlaywrightExecutables != nil || browsers.PlaywrightDir != homeDir+"/.cache/ms-playwright" {
		t.Errorf("the browsers are %+v", browsers)
	}
}
