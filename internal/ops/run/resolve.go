package run

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/errclass"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/safefs"
	"skillmcp/internal/script"
	"skillmcp/internal/search"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

// resolveCommand sets the script or program, the arguments and the standard input of s.job from s.request.
func (s *scriptRun) resolveCommand() (err error) {
	if tool := skillindex.FindTool(s.entry, s.request.Script); tool != nil {
		return s.bindTool(tool)
	}
	s.job.Stdin = s.streams.Stdin
	for _, arg := range s.request.Args {
		// A remote client references the skill directory by URI, so such an argument is converted to a local path.
		if path, isInSkill := strings.CutPrefix(arg, skilluri.FormatBaseDir(s.entry)+"/"); isInSkill && !s.entry.IsBundled() {
			arg = filepath.Join(s.entry.Dir, path)
		}
		s.job.InputArgs = append(s.job.InputArgs, toolfile.Argument{Text: arg})
	}
	s.job.ScriptPath, err = s.findScript(s.request.Script)
	return err
}

// readToolInput returns the JSON input for tool, from standard input or from the only element of s.request.Args.
func (s *scriptRun) readToolInput(tool *toolfile.Tool) ([]byte, error) {
	args := s.request.Args
	switch {
	case len(args) == 0 && s.streams.IsTerminal:
		return nil, nil
	case len(args) == 0 && s.request.Stdin != "":
		return []byte(s.request.Stdin), nil
	case len(args) == 0:
		return io.ReadAll(io.LimitReader(s.streams.Stdin, maxCapturedOutput))
	case len(args) == 1 && s.request.Stdin == "":
		return []byte(args[0]), nil
	}
	return nil, fmt.Errorf("a tool takes one JSON object in stdin, and no args. Its schema is %s", tool.Schema)
}

// bindTool implements [scriptRun.resolveCommand] for a typed tool: it binds the JSON input to tool's command.
func (s *scriptRun) bindTool(tool *toolfile.Tool) error {
	if flags := s.view.ListMissingGrantFlags(s.entry, tool); flags != nil {
		advice := "The user can run: " + s.view.FormatGrantCommand(s.entry, flags...)
		return errors.New("the tool needs a grant. " + strings.Join(append(s.notes, advice), " "))
	}
	input, err := s.readToolInput(tool)
	if err != nil {
		return err
	}
	findPath := func(path string) (string, error) { return s.view.Files.FindPathForProcess(path, s.access.WriteDirs) }
	call, err := tool.BindInput(input, findPath)
	if err != nil {
		return err
	}
	s.tool = tool
	if call.Note != "" {
		s.notes = append(s.notes, call.Note)
	}
	argv := call.Argv
	// Remove the interpreter from "python script.py", so that the script runs in the skill's environment.
	if len(argv) > 1 && argv[1].IsLiteral && script.IsDefaultInterpreter(argv[0].Text, argv[1].Text) {
		argv = argv[1:]
	}
	program := argv[0].Text
	s.job.InputArgs = argv[1:]
	s.job.Stdin = bytes.NewReader(call.Stdin)
	s.job.ScriptPath, err = s.findScript(render.ExpandVariables(program, s.job.Variables))
	mayBeInstalled := filepath.Ext(program) == "" && (filepath.IsAbs(program) || !strings.Contains(program, "/"))
	if err != nil && !errclass.IsTransient(err) && mayBeInstalled {
		s.job.Program = program
		return nil
	}
	return err
}

// findScript resolves name to the path of a script, relative to the skill directory.
func (s *scriptRun) findScript(name string) (string, error) {
	entry := s.view.GuardEntry(s.entry)
	name = strings.TrimPrefix(filepath.ToSlash(name), skilluri.FormatBaseDir(entry)+"/")
	name = filepath.ToSlash(filepath.Clean(strings.ReplaceAll(name, `\`, "/")))
	file, err := entry.FS.Open(entry.ResolvePath(name))
	if errclass.IsTransient(err) {
		return "", err
	}
	if err != nil {
		return s.findSimilarScript(entry, name, err)
	}
	_ = file.Close()
	// On a case-insensitive disk, a rule for the script must also match another spelling of its name.
	if storedName, _ := filepath.Rel(entry.Dir, file.Path); strings.EqualFold(filepath.ToSlash(storedName), name) {
		name = filepath.ToSlash(storedName)
	}
	// Another skill's script must not run with this skill's grants.
	owner := s.view.FindEnclosingSkill(file.Path)
	if owner != nil && owner.Path != entry.Path && !safefs.IsWithinDir(owner.Dir, entry.Path) {
		return "", fmt.Errorf("the script belongs to the skill %s; give that as the skill", owner.Name)
	}
	return name, nil
}

// findSimilarScript returns the unique script in the guarded entry that matches name, after opening name failed with openErr.
// Skill bodies often specify only a base name, or the script's path on the author's machine.
func (s *scriptRun) findSimilarScript(entry *catalog.Entry, name string, openErr error) (string, error) {
	match, _ := files.FindSkillPath(entry, name) // ambiguous matches are reported in hints below
	if match != "" && match != name && errors.Is(openErr, fs.ErrNotExist) {
		return s.findScript(match)
	}
	if match := findPluginScript(entry, name); match != "" && errors.Is(openErr, fs.ErrNotExist) {
		return s.findScript(match)
	}
	allFiles, _ := entry.ListFiles(files.MaxSearchedFiles)
	var candidates, suffixMatches []string
	input := "/" + text.Fold(name)
	for _, file := range allFiles {
		if _, isScript := script.Describe(&entry.Skill, file.Name); !isScript {
			continue
		}
		candidates = append(candidates, file.Name)
		path := "/" + text.Fold(file.Name)
		if strings.HasSuffix(path, input) || strings.HasSuffix(input, "/"+text.Fold(filepath.Base(entry.Dir))+path) {
			suffixMatches = append(suffixMatches, file.Name)
		}
	}
	for _, tool := range entry.Tools {
		candidates = append(candidates, tool.Name)
	}
	toolErr := toolfile.FindToolError(entry.ToolErrors, name, len(entry.Tools) > 0)
	hints := slices.Compact(slices.Concat(suffixMatches, search.FindSimilarNames(name, candidates, engine.MaxHints)))
	switch {
	case len(suffixMatches) == 1 && suffixMatches[0] == name: // the file exists, but cannot be opened
		return "", openErr
	case len(suffixMatches) == 1:
		return s.findScript(suffixMatches[0])
	case strings.Contains(name, " "):
		return "", fmt.Errorf("%w; give only the script's path, and its arguments in args", openErr)
	case toolErr != nil && !strings.ContainsAny(name, "./"):
		return "", fmt.Errorf("the skill has no such script or tool: %w", toolErr)
	case len(candidates) == 0:
		return "", fmt.Errorf("%w, and the skill has no scripts", openErr)
	case len(hints) > 0:
		return "", fmt.Errorf("%w; did you mean %s?", openErr, strings.Join(hints, ", "))
	}
	return "", fmt.Errorf("%w; the skill has %s", openErr, text.Truncate(strings.Join(candidates, ", "), 1000))
}

// findPluginScript returns the path, relative to the guarded entry, of the file name in the root or the bin directory of its plugin.
// It returns "" if no such file exists.
func findPluginScript(entry *catalog.Entry, name string) string {
	if entry.Plugin == nil || !filepath.IsLocal(name) {
		return ""
	}
	for _, dir := range []string{"", "bin"} {
		path := filepath.Join(entry.Plugin.ResolvedRoot, dir, name)
		if file, err := entry.FS.Open(path); err == nil && file.Close() == nil {
			relativePath, _ := filepath.Rel(entry.Dir, path) // both paths are absolute
			return relativePath
		}
	}
	return ""
}

// selectWorkingDir returns the requested working directory, or the default of a typed tool.
func (s *scriptRun) selectWorkingDir() string {
	if s.tool != nil && s.tool.InWorkspace {
		return cmp.Or(s.request.Cwd, "workspace")
	}
	return s.request.Cwd
}

// resolveWorkingDir resolves input, the cwd parameter of a request, to an absolute path.
func (e *execution) resolveWorkingDir(input string) (string, error) {
	settings := e.view.Settings
	isSkillDir := input == "skill" || e.entry != nil && input == skilluri.FormatBaseDir(e.entry)
	switch {
	case input == "", input == "project":
		return cmp.Or(settings.Project, settings.Workspace), nil
	case input == "workspace", filepath.Clean(input) == settings.Workspace: // the workspace may not exist yet
		return settings.Workspace, nil
	case isSkillDir && e.entry == nil:
		return "", errors.New("cwd is skill, but no skill is given")
	case isSkillDir && e.entry.IsBundled():
		return "", errors.New("a bundled skill has no directory to start in; omit cwd")
	case isSkillDir:
		return e.entry.Dir, nil
	}
	dir, err := e.view.Files.FindPath(input)
	if err != nil {
		return "", fmt.Errorf("cwd: %w", err)
	}
	dir = safefs.ResolveSymlinks(dir)
	info, err := os.Stat(dir)
	if err == nil && info.IsDir() && safefs.IsWithinAnyDir(slices.Concat(e.access.ReadPaths, e.access.WriteDirs), dir) {
		return dir, nil
	}
	if _, err := e.view.Files.ReadDir(dir); err != nil {
		return "", fmt.Errorf("cannot start in %s: %w", text.FormatPath(dir), err)
	}
	return dir, nil
}
