package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// buildWheel returns the wheel file of a Python module called name, whose version attribute is set to version.
func buildWheel(tb testing.TB, name, version string) files {
	infoDir := name + "-" + version + ".dist-info/"
	return files{name + "-" + version + "-py3-none-any.whl": buildZip(tb,
		zipEntry{name + ".py", "version = '" + version + "'", 0},
		zipEntry{infoDir + "METADATA", "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n", 0},
		zipEntry{infoDir + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", 0},
		zipEntry{infoDir + "RECORD", "", 0},
	)}
}

// usePackageIndex restricts installer ("pip" or "uv") to a local package directory, and returns the directory's path.
func (e *testEnv) usePackageIndex(installer string) string {
	dir := e.root + "/wheels"
	e.variables = append(e.variables, "PIP_NO_INDEX=1", "PIP_FIND_LINKS="+dir, "UV_OFFLINE=1", "UV_FIND_LINKS="+dir)
	e.useSystemPath()
	if installer == "uv" {
		e.createSymlink(requireProgram(e, "uv"), e.home+"/.local/bin/uv"+selectByOS("", "", ".exe"))
	} else {
		requirePip(e)
	}
	return dir
}

// installMockUV adds a mock uv executable to PATH. The mock exits with code 0 and installs nothing.
func (e *testEnv) installMockUV() {
	if platformtest.IsWindows {
		testBinary, err := os.Executable()
		requireNoError(e, err)
		e.copyExecutable(testBinary, e.root+"/bin/uv.exe")
		e.variables = append(e.variables, "PATH="+filepath.Join(e.root, "bin")+";"+os.Getenv("PATH"))
		return
	}
	e.writeFiles(e.root, files{"bin/uv": "#!/bin/sh\n"})
	requireNoError(e, os.Chmod(e.root+"/bin/uv", 0o755))
	e.variables = append(e.variables, "PATH="+e.root+"/bin:"+filepath.Dir(requireProgram(e, "git"))+":/usr/bin:/bin")
}

func TestSetupInstallsPythonPackages(t *testing.T) {
	t.Parallel()
	requireProgram(t, "python3")
	for _, installer := range []string{"pip", "uv"} {
		t.Run(installer, func(t *testing.T) {
			t.Parallel()
			e := newTestEnv(t, files{
				"x/SKILL.md": "!`python3 -c 'import inline; print(inline.version)'`", "x/requirements.txt": "\uFEFFlisted==1.0\r\n",
				"x/a.py": "# /// script\r\n# requires-python = '>=3.8'\r\n# dependencies = [\r\n#   \"inline<2\",\r\n# ]\r\n# ///\r\n" +
					"import inline, listed\r\nprint(inline.version, listed.version)\r\n",
				"x/b.sh":     "python -c 'import named; print(named.version)'",
				"y/SKILL.md": "Y", "y/a.py": "import inline",
			})
			wheels := e.usePackageIndex(installer)
			for _, p := range [][2]string{{"inline", "1.0"}, {"inline", "2.0"}, {"listed", "1.0"}, {"named", "1.0"}, {"named", "2.0"}} {
				e.writeFiles(wheels, buildWheel(t, p[0], p[1]))
			}
			c := e.connectBare()
			assertContains(t, c.runScriptExpectingError("x", "a.py"), selectByOS("The skill declares it", "The skill declares it", "skillmcp setup"))
			assertContains(t, e.runProgram(e.buildBareArgs("setup", "x", "named==1.0")...).stderr, installer+" ")
			assertEqual(t, extractStdout(c.runScript("x", "a.py"))+extractStdout(c.runScript("x", "b.sh"))+extractBody(c.loadSkill("x")),
				"1.0 1.01.01.0")
			assertContains(t, c.runScriptExpectingError("y", "a.py"), "No module named 'inline'")

			failed := e.runProgram(e.buildBareArgs("setup", "x", "not-there")...)
			assertContains(t, failed.stderr, "nothing was changed")
			assertEqual(t, failed.code, 1)
			assertEqual(t, extractStdout(c.runScript("x", "b.sh")), "1.0")
			if installer == "pip" { // skip the remaining checks, because each pip run takes seconds
				return
			}
			e.runExpectingSuccess(e.buildBareArgs("setup", "x")...)
			assertEqual(t, extractStdout(c.runScript("x", "b.sh")), "1.0")
			e.runExpectingSuccess(e.buildBareArgs("setup", "x", "named==2.0")...)
			assertEqual(t, extractStdout(c.runScript("x", "b.sh")), "2.0")
			e.writeFiles(e.root+"/私の wheels", buildWheel(t, "named", "3.0"))
			e.writeFiles(e.root+"/私の wheels", buildWheel(t, "other", "1.0"))
			wheelPaths, _ := filepath.Glob(e.root + "/私の wheels/*")
			e.runExpectingSuccess(e.buildBareArgs("setup", append([]string{"x"}, wheelPaths...)...)...)
			assertEqual(t, extractStdout(c.runScript("x", "b.sh")), "3.0")
			e.runExpectingSuccess(e.buildBareArgs("setup", "--fresh", "x")...)
			assertContains(t, c.runScriptExpectingError("x", "b.sh"), "No module named 'named'")
			environments, err := filepath.Glob(e.getCacheDir() + "/environments/*/*/python")
			requireNoError(t, err)
			assertEqual(t, len(environments), 1)
			assertContains(t, e.runExpectingSuccess(e.buildBareArgs("setup", "y")...), "declares no packages")
			assertContains(t, e.runProgram(e.buildBareArgs("setup", "y", "--", "--target=/tmp")...).stderr, "not the name of a package")
		})
	}
}

func TestSetupInstallsNodePackages(t *testing.T) {
	t.Parallel()
	requireProgram(t, "npm")
	e := newTestEnv(t, files{
		"x/SKILL.md":                   "X",
		"x/package.json":               `{"dependencies": {"listed": "file:./vendor/listed"}, "scripts": {"install": "touch $HOME/ran"}}`,
		"x/vendor/listed/package.json": `{"name": "listed", "version": "1.0.0"}`,
		"x/vendor/listed/index.js":     "module.exports = 'listed'",
		"x/scripts/a.mjs":              "import a from 'listed'; import b from 'named'; console.log(a, b)",
		"x/scripts/b.cjs":              "\uFEFFconsole.log(require('named'))",
	})
	e.writeFiles(e.project, files{
		"a&b^/package.json": `{"name": "named", "version": "1.0.0", "scripts": {"install": "touch $HOME/ran"}}`,
		"a&b^/index.js":     "module.exports = 'named'",
	})
	e.requireNode()
	e.variables = append(e.variables, "npm_config_offline=true")
	e.runExpectingSuccess(e.buildBareArgs("setup", "x", "./a&b^")...) // cmd.exe would change this argument.
	c := e.connectBare()
	assertEqual(t, extractStdout(c.runScript("x", "scripts/a.mjs"))+" "+extractStdout(c.runScript("x", "scripts/b.cjs")),
		"listed named named")
	_, err := os.Stat(e.home + "/ran")
	assertEqual(t, os.IsNotExist(err), true)
	assertEqual(t, strings.Contains(c.listNames("tools/list"), "setup"), false)
}
