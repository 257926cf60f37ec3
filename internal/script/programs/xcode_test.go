//go:build unix

package programs

import (
	"slices"
	"testing"

	"skillmcp/internal/script/scripttest"
)

func TestSelectedXcodePrecedesItsStubs(t *testing.T) {
	dir := scripttest.CreateTempDir(t)
	bundle := dir + "/Xcode_26.app"
	developerDir := bundle + "/Contents/Developer"
	createFiles(t, developerDir, "usr/bin/git")
	createSymlink(t, developerDir, dir+"/selected")
	for _, candidate := range []string{bundle, dir + "/selected"} {
		if actual := selectDeveloperDir("", dir+"/missing", candidate); actual != developerDir {
			t.Errorf("the developer directory of %s is %q, expected %q", candidate, actual, developerDir)
		}
	}
	defer func(original bool) { isMacOS = original }(isMacOS)
	isMacOS = true
	settings := scripttest.NewSettings(dir+"/home", "/opt/homebrew/bin:/usr/bin")
	settings.Env.Variables = append(settings.Env.Variables, "DEVELOPER_DIR="+bundle)
	finder := new(Cache).NewFinder(settings)
	if expected := []string{"/opt/homebrew/bin", developerDir + "/usr/bin", "/usr/bin"}; !slices.Equal(finder.SearchDirs[:3], expected) {
		t.Errorf("directories = %q, expected the prefix %q", finder.SearchDirs, expected)
	}
	if paths := finder.ListInstallationPaths(developerDir + "/usr/bin/git"); !slices.Equal(paths, []string{bundle}) {
		t.Errorf("installation = %q, expected %q", paths, bundle)
	}
}

func TestHomebrewLibrariesAreIndexedForOtherInterpreters(t *testing.T) {
	dir := scripttest.CreateTempDir(t)
	createFiles(t, dir, "pyenv/bin/python3 pyenv/lib/python3.14/os.py brew/bin/brew brew/Cellar/gettext/1/lib/libintl.dylib "+
		"brew/opt/gettext brew/lib/node_modules/docx/index.js")
	index := new(Cache).NewFinder(scripttest.NewSettings(dir+"/home", dir+"/pyenv/bin:"+dir+"/brew/bin")).GetIndex()
	if actual, expected := formatPathsBelow(dir+"/brew", index.InstalledPaths), "Cellar bin lib opt"; actual != expected {
		t.Errorf("installed paths = %q, expected %q", actual, expected)
	}
	if !slices.Contains(index.NodeModuleDirs, dir+"/brew/lib/node_modules") {
		t.Errorf("the Node.js module directories %q omit that of Homebrew", index.NodeModuleDirs)
	}
}
