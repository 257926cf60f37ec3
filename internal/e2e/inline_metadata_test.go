package e2e

import (
	"strings"
	"testing"
)

// formatInlineScript returns a Python script that prints lib.version. Its PEP 723 metadata contains dependency and settings.
func formatInlineScript(dependency, settings string) string {
	return "# /// script\n# dependencies = ['" + dependency + "']\n# " + settings + "\n# ///\nimport lib\nprint(lib.version)\n"
}

// newPackageIndexEnv returns an environment in which installer finds lib 1.0 and 2.0 in a local package index.
func newPackageIndexEnv(t *testing.T, installer string, skills files) *testEnv {
	requireProgram(t, "python3")
	e := newTestEnv(t, skills)
	wheels := e.usePackageIndex(installer)
	e.writeFiles(wheels, buildWheel(t, "lib", "1.0"))
	e.writeFiles(wheels, buildWheel(t, "lib", "2.0"))
	return e
}

func TestSetupNeverReplacesDeclaredSource(t *testing.T) {
	t.Parallel()
	for _, installer := range []string{"pip", "uv"} {
		t.Run(installer, func(t *testing.T) {
			t.Parallel()
			e := newPackageIndexEnv(t, installer, files{
				"path/SKILL.md":     "P",
				"path/scripts/a.py": formatInlineScript("lib", "tool.uv.sources.lib = {path = '../vendor/lib-0.5-py3-none-any.whl'}"),
				"index/SKILL.md":    "I",
				"index/a.py":        formatInlineScript("lib", "tool.uv.sources.lib = {index = 'own'}"),
			})
			e.writeFiles(e.skills+"/path/vendor", buildWheel(t, "lib", "0.5"))
			e.runExpectingSuccess(e.buildBareArgs("setup", "path")...)
			assertEqual(t, strings.TrimSpace(e.runExpectingSuccess(e.buildBareArgs("run", "path", "scripts/a.py")...)), "0.5")

			assertContains(t, e.runExpectingFailure(e.buildBareArgs("setup", "index")...), "a.py", "not installed from the default index",
				"lib==VERSION")
			assertContains(t, e.runExpectingFailure(e.buildBareArgs("setup", "index", "lib")...), "not installed from the default index")
			e.runExpectingSuccess(e.buildBareArgs("setup", "index", "lib==1.0")...)
			assertEqual(t, strings.TrimSpace(e.runExpectingSuccess(e.buildBareArgs("run", "index", "a.py")...)), "1.0")
		})
	}
}

func TestSetupInstallsPinnedVersionsPerScript(t *testing.T) {
	t.Parallel()
	for _, installer := range []string{"pip", "uv"} {
		t.Run(installer, func(t *testing.T) {
			t.Parallel()
			e := newPackageIndexEnv(t, installer, files{
				"x/SKILL.md": "X",
				"x/a.py":     formatInlineScript("lib==1.0", ""),
				"x/b.py":     formatInlineScript("lib==2.0", ""),
				"x/c.py":     formatInlineScript("lib==1.0", ""),
			})
			e.runExpectingSuccess(e.buildBareArgs("setup", "x")...)
			for script, expected := range map[string]string{"a.py": "1.0", "b.py": "2.0", "c.py": "1.0"} {
				assertEqual(t, strings.TrimSpace(e.runExpectingSuccess(e.buildBareArgs("run", "x", script)...)), expected)
			}
			assertEqual(t, e.countPaths(e.home+selectByOS("/*", "/Library/*", "/AppData/*")+"/skillmcp/environments/*/*/scripts/*"), 2)
		})
	}
}
