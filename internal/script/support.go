package script

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/text"
)

// userName is the name of the user's account in the sandbox.
const userName = "skillmcp"

const (
	// certificateFileName is the name of the support file that contains the certificate of the proxy's authority.
	certificateFileName = "proxy-ca.crt"
	// certificateVariables lists the environment variables from which programs read the path of trusted certificates.
	certificateVariables = "SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT " +
		"AWS_CA_BUNDLE HTTPLIB2_CA_CERTS DENO_CERT CARGO_HTTP_CAINFO"
	systemCertificatesPath = "/etc/ssl/certs/ca-certificates.crt"
)

// resolveModulesCode is preloaded by Node.js, so that ES modules find installed packages.
//
//go:embed resolve-modules.cjs
var resolveModulesCode string

// siteCustomizeCode is imported when Python starts. In a job with a grant, it prevents imports from a working directory that the model
// can write. After a failed import, it runs missingImportsCode.
//
//go:embed sitecustomize.py
var siteCustomizeCode string

//go:embed missing_imports.py
var missingImportsCode string

// supportFiles contains the files that adapt installed programs to the sandbox, by their relative paths.
type supportFiles struct {
	contents, symlinkTargets map[string]string
}

// addSupportFiles creates the support files of the job, and references them in env and in l.SubstituteFiles.
// Jobs with equal files share one directory, so a job usually creates none.
func (l *launcher) addSupportFiles(env map[string]string) error {
	gitConfig := l.Runner.getGitConfig(l.Settings)
	files := supportFiles{
		contents: map[string]string{
			"gitconfig":           string(gitConfig.content),
			"resolve-modules.cjs": resolveModulesCode,
			"group":               fmt.Sprintf("%s:x:%d:\n", userName, os.Getegid()),
			"hosts":               "127.0.0.1 localhost " + getHostName() + "\n::1 localhost\n",
		},
		symlinkTargets: map[string]string{},
	}
	if l.HasGrant {
		// The model can create a bare repository, whose settings can name a program to run.
		files.contents["gitconfig"] += "[safe]\nbareRepository = explicit\n"
	}
	customizesPython := l.HasGrant || l.Skill != nil && l.Packages.CanInstall
	if customizesPython {
		files.contents["python/sitecustomize.py"] = siteCustomizeCode
		files.contents["python/missing_imports.py"] = missingImportsCode
	}
	if isWindows {
		l.addPython3Command(files)
	} else if python := l.Finder.FindPython(); python != "" && l.packageSet.Setup.FindPython() == "" &&
		!programs.PathExists(filepath.Join(filepath.Dir(python), "python")) {
		files.symlinkTargets["bin/python"] = python // Skills invoke python three times as often as python3.
	}
	l.addMacOSSupport(files, env)
	browserOptions := "--no-sandbox"
	hasRoutes := l.Proxy != nil && l.Proxy.HasRoutes()
	if hasRoutes {
		authority, err := l.Runner.Egress.GetAuthority()
		if err != nil {
			return err
		}
		files.contents[certificateFileName] = authority.PEM
		browserOptions += " --ignore-certificate-errors-spki-list=" + authority.LeafKeyHash
	}
	browserName := l.addBrowserFiles(files, browserOptions)
	dir := filepath.Join(l.ServerDir, fmt.Sprintf("support-%.8x", sha256.Sum256(fmt.Append(nil, files))))
	if err := files.createDir(dir); err != nil {
		return err
	}
	l.ReadPaths = append(append(l.ReadPaths, dir), gitConfig.readPaths...)
	env["PATH"] = joinPathList(filepath.Join(dir, "bin"), env["PATH"])
	env["GIT_CONFIG_SYSTEM"] = filepath.Join(dir, "gitconfig")
	if customizesPython {
		env["PYTHONPATH"] = joinPathList(filepath.Join(dir, "python"), env["PYTHONPATH"])
	}
	if l.HasGrant {
		env["SKILLMCP_UNTRUSTED_DIRS"] = strings.Join(l.listModelWritableDirs(), "\n")
	}
	if env["NODE_PATH"] != "" {
		env["NODE_OPTIONS"] = "--require " + strconv.Quote(filepath.Join(dir, "resolve-modules.cjs"))
	}
	if browserName != "" {
		env["CHROME_PATH"] = filepath.Join(dir, browserName)
		env["PUPPETEER_EXECUTABLE_PATH"] = env["CHROME_PATH"]
		env["PLAYWRIGHT_BROWSERS_PATH"] = cmp.Or(l.Index.PlaywrightDir, filepath.Join(dir, "playwright"))
	}
	if hasRoutes {
		l.trustProxyCertificate(filepath.Join(dir, certificateFileName))
	}
	l.substituteFile("/etc/gitconfig", filepath.Join(dir, "gitconfig")) // libgit2 ignores GIT_CONFIG_SYSTEM.
	l.substituteFile("/etc/group", filepath.Join(dir, "group"))
	if !l.Network {
		l.substituteFile("/etc/hosts", filepath.Join(dir, "hosts"))
	}
	return nil
}

// listModelWritableDirs returns the directories that the model can write, and that a job with a grant can use.
func (l *launcher) listModelWritableDirs() []string {
	dirs := append([]string{l.Settings.Workspace}, l.Settings.AllowWrite...)
	for _, grant := range l.Settings.Grants {
		if grant.Commands {
			dirs = append(dirs, grant.Write...)
		}
	}
	return dirs
}

// trustProxyCertificate makes programs trust the certificate at path. It overrides granted variables, because the proxy presents
// no other certificate.
func (l *launcher) trustProxyCertificate(path string) {
	l.ExtraEnv = slices.Clip(l.ExtraEnv)
	for name := range strings.FieldsSeq(certificateVariables) {
		l.ExtraEnv = append(l.ExtraEnv, name+"="+path)
	}
	if !l.Network && safefs.Exists(systemCertificatesPath) { // GnuTLS, which wget uses, reads no variable.
		l.SubstituteFiles = map[string]string{systemCertificatesPath: path}
	}
}

func getHostName() string {
	name, _ := os.Hostname() // If it fails, only localhost resolves.
	return name
}

// addBrowserFiles adds a wrapper to files for each installed Chromium browser, and returns the relative path of the first, or "".
// The wrapper passes options, which disable Chromium's own sandbox, because it cannot start inside this one.
// Playwright gets that browser if it has downloaded none.
func (l *launcher) addBrowserFiles(files supportFiles, options string) (browserName string) {
	if l.Unconfined {
		return ""
	}
	for _, path := range l.Index.ChromiumPaths {
		name := "bin/" + filepath.Base(path)
		files.contents[name] = "#!/bin/sh\nexec " + text.QuoteShellArg(path) + " " + options + " \"$@\"\n"
		browserName = cmp.Or(browserName, name)
	}
	for _, path := range l.Index.PlaywrightExecutables {
		if browserName != "" {
			files.contents["playwright/"+path] = files.contents[browserName]
		}
	}
	return browserName
}

// createDir creates dir with the files in f, unless it exists. The directory appears atomically, because jobs run concurrently.
func (f supportFiles) createDir(dir string) error {
	if safefs.Exists(filepath.Join(dir, "gitconfig")) {
		return nil
	}
	draftDir, err := os.MkdirTemp(filepath.Dir(dir), "draft")
	if err != nil {
		return err
	}
	defer func() { _ = tempdir.RemoveTree(draftDir) }()
	err = os.Mkdir(filepath.Join(draftDir, "bin"), 0o700)
	for name, content := range f.contents {
		path := filepath.Join(draftDir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), writeExecutable(path, []byte(content)))
	}
	for name, target := range f.symlinkTargets {
		err = errors.Join(err, os.Symlink(target, filepath.Join(draftDir, name)))
	}
	if err != nil {
		return err
	}
	if err := os.Rename(draftDir, dir); !safefs.Exists(dir) {
		return err
	}
	return nil
}

// addAccountFile provides an /etc/passwd that contains only the job's account. Many programs fail if the account is unknown.
func (l *launcher) addAccountFile() error {
	path := filepath.Join(l.RunDir, "passwd")
	l.substituteFile("/etc/passwd", path)
	return os.WriteFile(path, fmt.Appendf(nil, "%s:x:%d:%d::%s:/bin/bash\n", userName, os.Geteuid(), os.Getegid(), l.HomeDir), 0o600)
}

// substituteFile makes the job read substitutePath instead of systemPath, unless it has a grant for systemPath.
func (l *launcher) substituteFile(systemPath, substitutePath string) {
	if l.SubstituteFiles == nil {
		l.SubstituteFiles = map[string]string{}
	}
	if !safefs.IsWithinAnyDir(l.ReadPaths, systemPath) {
		l.SubstituteFiles[systemPath] = substitutePath
	}
}
