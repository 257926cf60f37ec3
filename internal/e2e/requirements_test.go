package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// testDataFix contains the instructions for obtaining the SKILLMCP_TEST_DATA directory.
const testDataFix = `Set it to a directory with corpus.tar.xz, queries-ja.jsonl and pdf/ (see docs/development.md).
The data has third-party licenses and is not in this repository; ask the maintainers for a copy.
The skills and queries are from 27 public GitHub repositories, such as anthropics/skills and GeniusHTX/SWE-Skills-Bench.
The PDFs are from github.com/py-pdf/sample-files, github.com/ocrmypdf/OCRmyPDF and Debian's packaging-tutorial.`

// debianPackages maps each program and file that a test may require to the Debian package that provides it.
var debianPackages = map[string]string{
	"curl":       "curl",
	requestsPath: "python3-requests",
	"chromium":   "chromium", "echo": "coreutils", "git": "git", "nginx": "nginx-light", "node": "nodejs", "npm": "npm",
	"pdftoppm": "poppler-utils", "ps": "procps", "python3": "python3", "script": "bsdutils", "strace": "strace",
	"unshare": "util-linux", "mkfs.exfat": "exfatprogs", "mount.exfat-fuse": "exfat-fuse",
	"soffice": "libreoffice-writer-nogui, with libreoffice-calc-nogui", "pdftotext": "poppler-utils",
	"pdflatex": "texlive-latex-base", notoCorePath: "fonts-noto-core",
	notoCJKPath: "fonts-noto-cjk", ipaexPath: "fonts-ipaexfont-gothic", timeZonePath: "tzdata",
}

const (
	notoCJKPath  = "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc"
	ipaexPath    = "/usr/share/fonts/opentype/ipaexfont-gothic/ipaexg.ttf"
	timeZonePath = "/usr/share/zoneinfo/Asia/Tokyo"
)

// skipTest skips the test, or fails it if SKILLMCP_TEST_NO_SKIP is set. reason describes the missing requirement,
// and fix contains the installation instructions. "make test" groups the skipped tests by the resulting message.
func skipTest(tb testing.TB, reason, fix string) {
	tb.Helper()
	if os.Getenv("SKILLMCP_TEST_NO_SKIP") != "" {
		tb.Fatalf("SKILLMCP_TEST_NO_SKIP forbids skipping: %s. %s", reason, fix)
	}
	tb.Skipf("%s. %s", reason, fix)
}

const requestsPath = "/usr/lib/python3/dist-packages/requests"

// formatInstallHint returns the installation instructions for the named program or file.
func formatInstallHint(name string) string {
	if name == "uv" {
		return `Run "make uv test", or install uv from github.com/astral-sh/uv.`
	}
	if debianPackage, ok := debianPackages[name]; ok {
		return "Install the Debian package " + debianPackage + "."
	}
	return "Add it to PATH."
}

// requireProgram returns the path of the named executable, or skips the test if the executable is not installed.
// It prefers /usr/bin, because a version manager's shim fails when HOME changes.
func requireProgram(tb testing.TB, name string) string {
	tb.Helper()
	candidates := []string{"/usr/bin/" + name, name, "/usr/sbin/" + name}
	if platformtest.IsWindows { // python3 is a Store alias there, and bash on the PATH is WSL's.
		gitBinDir := filepath.Join(os.Getenv("ProgramFiles"), "Git", "usr", "bin")
		candidates = []string{filepath.Join(gitBinDir, name), strings.TrimSuffix(name, "3")}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	platformtest.SkipOnWine(tb, name+", because no Windows build of it is installed")
	skipTest(tb, name+" is not installed", formatInstallHint(name))
	return ""
}

// requireFile skips the test if the system file at path does not exist.
func requireFile(tb testing.TB, path string) {
	tb.Helper()
	if _, err := os.Stat(path); err != nil {
		skipTest(tb, path+" does not exist", formatInstallHint(path))
	}
}

// requireNode adds Node.js to the PATH of subsequent commands, or skips the test if Node.js is not installed.
// If PATH is unset, skillmcp finds only a system-wide installation.
func (e *testEnv) requireNode() {
	e.Helper()
	node := requireProgram(e, "node")
	if platformtest.IsWindows { // configureForWindows has set PATH.
		return
	}
	nodePath := e.requireSuccess(exec.Command(node, "--print", "process.execPath"))
	e.variables = append(e.variables, "PATH="+filepath.Dir(nodePath)+":/usr/bin:/bin")
}

// useSystemPath restricts the PATH of subsequent commands to the system's directories and extraDirs.
// It does nothing on Windows, where no interpreter is in a system directory.
func (e *testEnv) useSystemPath(extraDirs ...string) {
	if !platformtest.IsWindows {
		e.variables = append(e.variables, "PATH="+strings.Join(append([]string{"/usr/bin", "/bin"}, extraDirs...), ":"))
	}
}

// requirePip skips the test if Python cannot create a virtual environment with pip.
func requirePip(tb testing.TB) {
	tb.Helper()
	if exec.Command(requireProgram(tb, "python3"), "-c", "import ensurepip").Run() != nil {
		skipTest(tb, "Python has no ensurepip module", "Install the Debian package python3-venv.")
	}
}

// requireUserNamespaces skips the test if the current user cannot mount a file system in a new user namespace.
func requireUserNamespaces(tb testing.TB) {
	tb.Helper()
	if exec.Command(requireProgram(tb, "unshare"), "-Urm", "mount", "-t", "tmpfs", "tmpfs", tb.TempDir()).Run() != nil {
		skipTest(tb, `user namespaces are unavailable ("unshare -Urm" fails)`,
			`On Ubuntu, an administrator can enable them with "sysctl kernel.apparmor_restrict_unprivileged_userns=0".`)
	}
}

// requireStrace returns the path of strace, or skips the test if strace cannot trace a process.
func requireStrace(tb testing.TB) string {
	tb.Helper()
	path := requireProgram(tb, "strace")
	if exec.Command(path, "-e", "trace=none", "true").Run() != nil {
		skipTest(tb, "strace cannot trace a child process", "Run the tests on a system that permits ptrace.")
	}
	return path
}

// requireTestData returns the path of name in the directory of public skills and PDFs,
// or skips the test if SKILLMCP_TEST_DATA is not set.
func requireTestData(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("SKILLMCP_TEST_DATA")
	if dir == "" {
		skipTest(tb, "SKILLMCP_TEST_DATA is not set", testDataFix)
	}
	return filepath.Join(dir, name)
}
