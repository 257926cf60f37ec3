package script

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/text"
)

var (
	permissionErrorPattern = newLazyPattern(`(?i)permission ?denied|read-only file system|operation not permitted|EACCES|EROFS|EPERM`)
	missingFilePattern     = newLazyPattern(`(?i)no such file or directory|directory nonexistent`)
	errorPathPattern       = newLazyPattern(`\B'([^'\n]+)'|"([^"\n]+)"|‘([^’\n]+)’|(?:^|: |create |open )([^:'"‘\n]+): ` +
		`(?:Permission denied|Read-only file system|Operation not permitted|No such file|Directory nonexistent)`)
)

// diagnoseFileAccess returns fixes for the file errors in output that the sandbox caused.
func (a FailureAnalyzer) diagnoseFileAccess(output string) (fixes []string) {
	for line := range strings.Lines(output) {
		isDenied := permissionErrorPattern.MatchString(line)
		if !isDenied && !missingFilePattern.MatchString(line) || len(fixes) == maxSuggestionCount || strings.HasPrefix(line, "  ") {
			continue
		}
		path := a.parseErrorPath(line)
		var fix string
		switch {
		case path == "" || safefs.IsWithinDir("/dev", path) || safefs.IsWithinDir("/proc", path) || safefs.IsWithinDir("/sys", path):
		case isDenied || a.isHiddenByPrivateTmp(path):
			fix = a.diagnosePath(safefs.ResolveSymlinks(path), strings.Contains(strings.ToLower(line), "read-only"))
		default:
			fix = a.diagnoseRelativePath(path)
		}
		if fix != "" && !slices.Contains(fixes, fix) {
			fixes = append(fixes, fix)
		}
	}
	return fixes
}

// diagnoseRelativePath returns a fix for the missing file at path, if its name relative to the working directory of a model's command
// exists in the skill or the project.
func (a FailureAnalyzer) diagnoseRelativePath(path string) string {
	if a.Kind != ModelCommand || !safefs.IsWithinDir(a.Dir, path) {
		return ""
	}
	name := safefs.TrimDirPrefix(a.Dir, path)
	for _, variable := range []string{render.SkillDirVariable, "CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"} {
		dir := a.Variables[variable]
		candidate := filepath.Join(dir, name)
		if dir != "" && dir != a.Dir && !safefs.IsWithinAnyDir(a.HiddenPaths, candidate) && safefs.Exists(candidate) {
			return fmt.Sprintf("The command started in %s. That file is $%s/%s.", text.FormatPath(a.Dir), variable, text.FormatPath(name))
		}
	}
	return ""
}

// diagnoseWorkspaceArgs returns a fix if an argument of a script is a relative path that exists only in the workspace,
// where commands and write_file create their files.
func (a FailureAnalyzer) diagnoseWorkspaceArgs() []string {
	for _, arg := range a.InputArgs {
		if a.Kind == SkillScript && filepath.IsLocal(arg.Text) && !safefs.Exists(filepath.Join(a.Dir, arg.Text)) &&
			safefs.Exists(filepath.Join(a.Settings.Workspace, arg.Text)) {
			return []string{fmt.Sprintf(`The script started in %s, but %s is in the workspace. Run it with cwd "workspace".`,
				text.FormatPath(a.Dir), text.Quote(arg.Text))}
		}
	}
	return nil
}

// parseErrorPath returns the absolute form of the last path in line, an error message, or "" if line contains no path.
// For a copy or a move, the last path is the destination.
func (a FailureAnalyzer) parseErrorPath(line string) string {
	paths := errorPathPattern.findCaptures(strings.TrimSpace(line))
	if len(paths) == 0 {
		return ""
	}
	path := paths[len(paths)-1]
	// The capture can contain text before the path, as in "Cannot read /x: Permission denied".
	if _, rest, hasTextBeforePath := strings.Cut(path, " /"); hasTextBeforePath && !filepath.IsAbs(path) {
		path = "/" + rest
	} else if _, rest, hasTextBeforePath := strings.Cut(path, " ./"); hasTextBeforePath {
		path = rest
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.Dir, path)
	}
	return path
}

// isHiddenByPrivateTmp reports whether path or its parent exists in the host's /tmp, which the job's private /tmp replaces.
func (a FailureAnalyzer) isHiddenByPrivateTmp(path string) bool {
	if !safefs.IsWithinDir("/tmp", path) || safefs.IsWithinAnyDir(a.ReadPaths, path) || a.canWritePath(path) ||
		a.Settings.Mode.HidesHost || !a.Runner.Sandbox.HasNamespaces() {
		return false
	}
	return programs.PathExists(path) || filepath.Dir(path) != "/tmp" && programs.PathExists(filepath.Dir(path))
}

// diagnosePath returns a message that explains why the job could not access path, or "" if the sandbox is not the cause.
// isWrite is true if the error message identifies the access as a write.
func (a FailureAnalyzer) diagnosePath(path string, isWrite bool) string {
	dir := path
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		dir = filepath.Dir(path)
	}
	displayPath := text.FormatPath(path)
	isHidden := safefs.IsWithinAnyDir(a.HiddenPaths, path)
	isReadable := safefs.IsWithinAnyDir(a.ReadPaths, path)
	switch {
	case isHidden && strings.Contains(filepath.ToSlash(path)+"/", "/.git/") && !a.Settings.Mode.HidesGit:
		return displayPath + " is hidden from scripts. The git command on the PATH can read the repository, but cannot change it."
	case safefs.IsWithinDir(a.gitViewsDir, path):
		return "Git can read this repository, but cannot change it. The user can stage and commit the changed files."
	case isHidden, (safefs.IsSecretPath(path) || a.isInConfigDir(path)) && !isWrite && !isReadable:
		return displayPath + " is hidden from scripts, because it is a secret or the policy denies it. " +
			"The user can pass a secret in a granted environment variable."
	case safefs.IsWithinAnyDir(a.ReadOnlyPaths, path):
		return displayPath + " is read-only, because other programs may execute it or load it as configuration."
	case a.canWritePath(path) && a.hasFixedEntries(dir):
		return fmt.Sprintf("%s contains protected or hidden files, so this system's sandbox cannot create, replace or delete its entries. "+
			"Change its files in place, or use write_file and edit_file.", text.FormatPath(dir))
	case a.canWritePath(path), !isWrite && programs.PathExists(path) && !canOpenPathOnHost(path):
		return ""
	case !isReadable && a.isInHostTempDir(path):
		return "This sandbox cannot use " + displayPath + ". Use $TMPDIR for temporary files, and keep input files in the project or the workspace."
	case !isWrite && isReadable && isNonExecutableScript(path):
		return displayPath + " is read-only and has no execute permission. Start it through its interpreter, such as bash or python."
	case !isWrite && !isReadable && a.Settings.Mode.HidesHost: // The message must not reveal whether path exists.
		return "Scripts on this server can read only skills and your workspace."
	case !isWrite && !isReadable && programs.PathExists(path):
		return a.suggestReadAccess(path, dir)
	case a.Kind == InjectedCommand:
		return "An injected command cannot write files."
	}
	return a.suggestWriteAccess(path, dir)
}

// isInConfigDir reports whether path is in the directory of the user's settings, which no flag makes readable.
func (a FailureAnalyzer) isInConfigDir(path string) bool {
	configDir, err := a.Settings.GetConfigDir()
	return err == nil && !a.Settings.Mode.HidesHost && safefs.IsWithinDir(safefs.ResolveSymlinks(configDir), path)
}

// hasFixedEntries reports whether the sandbox denies changes to the entries of dir, an ancestor of a hidden or read-only path.
func (a FailureAnalyzer) hasFixedEntries(dir string) bool {
	isBelowDir := func(path string) bool { return path != dir && safefs.IsWithinDir(dir, path) }
	return slices.ContainsFunc(slices.Concat(a.HiddenPaths, a.ReadOnlyPaths, a.PinnedPaths), isBelowDir) && !a.Runner.Sandbox.CanProtectPaths()
}

// isInHostTempDir reports whether path is a temporary file in a directory that all programs of the host share.
// An existing file in a subdirectory is assumed to be the user's input.
func (a FailureAnalyzer) isInHostTempDir(path string) bool {
	for _, dir := range []string{"/tmp", "/var/tmp", "/private/tmp"} {
		isReplaced := dir == "/tmp" && a.isHiddenByPrivateTmp(path)
		if safefs.IsWithinDir(dir, path) && !isReplaced {
			return path == dir || filepath.Dir(path) == dir || !a.Settings.Mode.HidesHost && !programs.PathExists(filepath.Dir(path))
		}
	}
	return false
}

// suggestReadAccess returns the fix for the unreadable file at path, which is in the directory dir or is dir itself.
func (a FailureAnalyzer) suggestReadAccess(path, dir string) string {
	fix := text.FormatPath(path) + " is not readable in the sandbox."
	if a.Skill == nil && isInSkillDir(dir) {
		return fix + " Pass the name of its skill as skill."
	}
	if safefs.IsHomeOrAncestor(dir, a.Settings.Home) || filepath.Dir(dir) == "/" { // These directories contain unrelated files.
		dir = path
	}
	if safefs.IsHomeOrAncestor(dir, a.Settings.Home) || filepath.Dir(dir) == "/" {
		return fix
	}
	return fix + " The user can start the server with --allow-read " + text.QuoteCommandArg(dir)
}

// isInSkillDir reports whether dir or one of its ancestors contains a SKILL.md.
func isInSkillDir(dir string) bool {
	return safefs.Exists(filepath.Join(dir, skill.MainFile)) || dir != filepath.Dir(dir) && isInSkillDir(filepath.Dir(dir))
}

// suggestWriteAccess returns the fix for a denied write to path, which is in the directory dir or is dir itself.
func (a FailureAnalyzer) suggestWriteAccess(path, dir string) string {
	fix := fmt.Sprintf("%s is not in a writable directory. Write to the workspace, %s.", text.FormatPath(path), a.Settings.Workspace)
	if a.Kind == SkillScript {
		fix = fmt.Sprintf("%s is not in a writable directory. "+
			"Run the script again with cwd %q, absolute paths for its inputs%s, and any output path in the workspace.%s",
			text.FormatPath(path), a.Settings.Workspace, a.formatAbsoluteArgs(), a.formatShellHint())
	}
	switch {
	case safefs.IsHomeOrAncestor(dir, a.Settings.Home) || a.Skill != nil && safefs.IsWithinDir(a.Skill.Dir, path):
		return fix
	case a.Kind == SkillScript:
		return fix + "\nTo write to that directory, the script needs a grant. " + a.suggestGrant("--write", dir)
	case a.Settings.Mode.HasCallers || !safefs.IsWithinAnyDir(a.Settings.ListUserDirs(), dir) && !safefs.IsWithinDir(a.Settings.Home, dir):
		return fix
	}
	return fix + " To change that directory, the user can start the server with --allow-write " + text.QuoteCommandArg(dir)
}

// canOpenPathOnHost reports whether the file permissions allow the server to open path outside the sandbox.
func canOpenPathOnHost(path string) bool {
	file, err := safefs.OpenFile(path)
	return !errors.Is(err, fs.ErrPermission) && (err != nil || file.Close() == nil)
}

func isNonExecutableScript(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0 && interpreterByExtension[getExtension(path)] != ""
}

// formatAbsoluteArgs returns the job's arguments with absolute paths, for a retry in another working directory.
// It returns "" if no argument is the relative path of an existing file, or if the list reaches maxSuggestedArgsBytes.
func (a FailureAnalyzer) formatAbsoluteArgs() string {
	quotedArgs := make([]string, len(a.InputArgs))
	hasRelativePath := false
	for i, arg := range a.InputArgs {
		if path := filepath.Join(a.Dir, arg.Text); arg.Text != "" && !filepath.IsAbs(arg.Text) && programs.PathExists(path) {
			arg.Text = path
			hasRelativePath = true
		}
		quotedArgs[i] = strconv.Quote(arg.Text)
	}
	if list := strings.Join(quotedArgs, ", "); hasRelativePath && len(list) < maxSuggestedArgsBytes {
		return " (args [" + list + "])"
	}
	return ""
}

// formatShellHint returns a hint with a shell command for a.ShellArgs, or "" if that command is empty or too long.
func (a FailureAnalyzer) formatShellHint() string {
	if command := text.FormatShellCommand(a.ShellArgs...); command != "" && len(command) < maxSuggestedArgsBytes {
		return "\nIf you have a shell, you can run it there instead: cd " + text.QuoteCommandArg(a.Dir) + " && " + command
	}
	return ""
}
