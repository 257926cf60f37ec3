package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/environ"
	"skillmcp/internal/proctree"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/text"
)

// installer runs pip, uv and npm to install the packages of an Environment into its directory.
type installer struct {
	Environment
	finder *programs.Finder
	env    *environ.Env
	log    io.Writer
	// needsPip is true if only the settings of pip name the index, so that uv would install from PyPI instead.
	needsPip bool
}

// installPythonPackages installs i.Installed.Python into one virtual environment, which all scripts and commands share.
// If that fails, for example because of conflicting versions, it creates a separate environment for each element of
// declared.headers, as PEP 723 specifies.
func (i installer) installPythonPackages(ctx context.Context, declared dependencies) error {
	if i.Installed.Python == nil {
		return nil
	}
	err := i.buildVirtualEnvironment(ctx, declared)
	mayConflict := len(declared.headers) > 1 || len(declared.headers) == 1 && declared.requirementsFiles != nil
	if err == nil || !mayConflict || ctx.Err() != nil {
		return err
	}
	fmt.Fprintln(i.log, "The requirements cannot be installed together, so each script with a header gets its own environment.")
	if err := os.RemoveAll(filepath.Dir(i.getPythonBinDir())); err != nil {
		return err
	}
	// The shared environment contains only the requested packages and those in requirements.txt.
	i.Installed.Python = i.Installed.Python[len(declared.Python):]
	if err := i.buildVirtualEnvironment(ctx, dependencies{requirementsFiles: declared.requirementsFiles}); err != nil {
		return err
	}
	for _, header := range declared.headers {
		scriptInstaller := i
		scriptInstaller.Environment = i.getScriptEnvironment(header.key)
		scriptInstaller.Installed.Python = slices.Concat(header.Dependencies, i.Requested.Python)
		if err := scriptInstaller.buildVirtualEnvironment(ctx, dependencies{headers: []inlineMetadata{header}}); err != nil {
			return fmt.Errorf("%s: %w", text.FormatPath(header.scriptPath), err)
		}
	}
	return nil
}

// buildVirtualEnvironment installs i.Installed.Python in i.Dir.
// If uv is installed, it selects a Python version that satisfies all of declared.headers.
func (i installer) buildVirtualEnvironment(ctx context.Context, declared dependencies) error {
	if err := os.MkdirAll(i.Dir, 0o700); err != nil {
		return err
	}
	var versionSpecifiers []string
	for _, header := range declared.headers {
		if header.RequiresPython != "" {
			versionSpecifiers = append(versionSpecifiers, header.RequiresPython)
		}
	}
	hostPython, uv := i.finder.FindPython(), i.finder.FindProgram("uv")
	if hostPython == "" && uv == "" {
		return errors.New("neither Python nor uv is installed; install one of them")
	}
	// The system site packages remain importable, so that the setup does not break a script that depends on them.
	venvArgs := []string{"venv", "--system-site-packages", filepath.Join(i.Dir, "python")}
	venvPython := filepath.Join(i.getPythonBinDir(), "python")
	createArgs := slices.Concat([]string{hostPython, "-m"}, venvArgs)
	installArgs := []string{venvPython, "-I", "-m", "pip", "install", "--disable-pip-version-check"}
	if uv != "" {
		slices.Sort(versionSpecifiers)
		requestedPython := cmp.Or(strings.Join(slices.Compact(versionSpecifiers), ","), hostPython, "3")
		createArgs = slices.Concat([]string{uv}, venvArgs, []string{"--python=" + requestedPython})
	}
	if uv != "" && i.needsPip {
		fmt.Fprintln(i.log, "pip installs the packages, because uv does not read the index in pip's settings.")
	} else if uv != "" {
		installArgs = []string{uv, "pip", "install", "--compile-bytecode", "--python", venvPython}
	}
	if err := i.runCommand(ctx, i.Dir, createArgs); err != nil || len(i.Installed.Python) == 0 {
		return err
	}
	workingDir := i.Dir
	if declared.requirementsFiles != nil { // The paths in a requirements file are relative to the working directory.
		workingDir = filepath.Dir(declared.requirementsFiles[0])
	}
	return i.runCommand(ctx, workingDir, append(installArgs, i.Installed.Python...))
}

var errNoNPM = errors.New("npm is not installed; install Node.js with npm")

// FindNPM returns the path of npm, or "". It prefers the npm in the same directory as node.
func FindNPM(finder *programs.Finder) string {
	if node := finder.FindProgram("node"); node != "" {
		if npm, err := exec.LookPath(filepath.Join(filepath.Dir(node), "npm")); err == nil {
			return npm
		}
	}
	return finder.FindProgram("npm")
}

// installNodePackages installs i.Installed.Node in i.Dir.
func (i installer) installNodePackages(ctx context.Context) error {
	if i.Installed.Node == nil {
		return nil
	}
	npm := FindNPM(i.finder)
	if npm == "" {
		return errNoNPM
	}
	// The skill's package.json is not used, so that its lifecycle scripts do not run outside the sandbox.
	if err := os.WriteFile(filepath.Join(i.Dir, "package.json"), []byte("{}\n"), 0o600); err != nil {
		return err
	}
	installArgs := []string{npm, "install", "--no-audit", "--no-fund", "--install-links", "--ignore-scripts"}
	return i.runCommand(ctx, i.Dir, append(installArgs, i.Installed.Node...))
}

// runCommand runs args in workingDir outside the sandbox, and writes the command line and its output to i.log.
func (i installer) runCommand(ctx context.Context, workingDir string, args []string) error {
	fmt.Fprintln(i.log, "+", text.FormatShellCommand(args...))
	directArgs := i.finder.BypassNodeShim(args)
	cmd := exec.CommandContext(ctx, directArgs[0], directArgs[1:]...)
	cmd.Dir = workingDir
	cmd.Stdout, cmd.Stderr = i.log, i.log
	pathList := strings.Join(append([]string{filepath.Dir(args[0])}, i.finder.SearchDirs...), string(filepath.ListSeparator))
	cmd.Env = i.env.ListVariables("PWD="+workingDir, "PATH="+pathList)
	if err := proctree.Run(cmd); err != nil {
		return fmt.Errorf("%s failed (%w), and nothing was changed", filepath.Base(args[0]), err)
	}
	return nil
}
