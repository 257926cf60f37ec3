package script

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/proctree"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/text"
)

const (
	// maxSourceBytes is the maximum length of the script prefix that is analyzed.
	maxSourceBytes = 256 << 10
	// maxArgBytes limits the size of one argument, and maxTotalArgBytes limits the total size of all arguments.
	// Both values are below the limits of Linux and macOS.
	maxArgBytes      = 127 << 10
	maxTotalArgBytes = 512 << 10
)

// prepareCommandLine sets l.Args and l.ShellArgs, and validates l.Args. It copies the skill if the job must run from a copy.
func (l *launcher) prepareCommandLine() error {
	interpreterArgs, needsCopy, err := l.buildInterpreterArgs()
	if err != nil {
		return err
	}
	if !l.IsEmbedded && l.Kind != ModelCommand {
		l.ShellArgs = l.buildArgs(interpreterArgs)
	}
	// Bun and Deno search for node_modules in the ancestor directories of the script. Node.js uses resolveModulesCode instead.
	needsNodeModules := l.packageSet.GetSkillNodeModulesDir() != "" && l.Kind == SkillScript &&
		(interpreterArgs == nil || !slices.Contains([]string{"python", "node"}, programs.GetFamily(interpreterArgs[0])))
	if l.Kind != InjectedCommand && (needsCopy || l.IsEmbedded || needsNodeModules) {
		if err := l.copySkill(); err != nil {
			return err
		}
	}
	l.Args = l.buildArgs(interpreterArgs)
	if err := validateArgs(l.Args); err != nil || l.CheckCommand == nil {
		return err
	}
	return l.CheckCommand(l.listCommandForms()...)
}

// listCommandForms returns l.Args and the equivalent command lines that a command rule could match.
func (l *launcher) listCommandForms() [][]string {
	forms := [][]string{l.Args}
	if l.ScriptPath == "" {
		unexpandedArgs := []string{l.Program}
		for _, arg := range l.InputArgs {
			unexpandedArgs = append(unexpandedArgs, arg.Text)
		}
		forms = append(forms, unexpandedArgs)
	} else {
		args := l.Args[len(l.Args)-len(l.InputArgs):]
		forms = append(forms, slices.Concat([]string{l.ScriptPath}, args), slices.Concat([]string{l.Args[0], l.ScriptPath}, args))
	}
	for _, form := range forms {
		forms = append(forms, slices.Concat([]string{programs.GetFamily(form[0])}, form[1:]))
	}
	return forms
}

// buildInterpreterArgs returns the interpreter and its options, or nil for a native executable. It also sets l.source.
// needsCopy is true if the script lacks a required execute permission or must be normalized.
func (l *launcher) buildInterpreterArgs() (args []string, needsCopy bool, err error) {
	if l.ScriptPath == "" {
		args, err = l.resolveInterpreter(l.Program, nil)
		return args, false, err
	}
	rawSource, mode, err := l.Skill.ReadFilePrefix(l.ScriptPath, maxSourceBytes)
	if err != nil || isNativeExecutable(rawSource) || isWindows && proctree.IsBatchFile(l.ScriptPath) {
		return nil, mode&0o100 == 0 && !isWindows, err
	}
	l.source = skill.NormalizeSource(rawSource)
	args, err = l.resolveInterpreter(selectInterpreter(l.ScriptPath, l.source))
	return args, needsNormalization(l.ScriptPath, rawSource), err
}

// buildArgs returns the complete command line: interpreterArgs, the script or module, and the expanded input arguments.
func (l *launcher) buildArgs(interpreterArgs []string) []string {
	args := slices.Clone(interpreterArgs)
	inputArgs := l.InputArgs
	switch moduleName := getModuleName(l.ScriptPath, l.source); {
	case l.PythonDriver != "":
		args = append(args, "-c", l.PythonDriver, l.resolveSkillPath(l.ScriptPath))
	case moduleName != "":
		args = append(args, "-c", runModuleCode, l.getPackageRoot(), moduleName)
	case l.ScriptPath != "" && args != nil && isShell(args[0]): // A script may split $0 at a slash.
		args = append(args, filepath.ToSlash(l.resolveSkillPath(l.ScriptPath)))
	case l.ScriptPath != "":
		args = append(args, l.resolveSkillPath(l.ScriptPath))
	case programs.GetFamily(l.Program) == "python" && len(inputArgs) > 1 && inputArgs[0].Text == "-m":
		args = append(args, "-c", runModuleCode, l.getPackageRoot())
		inputArgs = inputArgs[1:]
	}
	for _, arg := range inputArgs {
		args = append(args, l.expandArg(arg))
	}
	return l.insertFileOption(args)
}

// validateArgs returns an error if args exceeds a size limit or contains a NUL character.
func validateArgs(args []string) error {
	const bytesPerArg = 9 // The kernel also counts a NUL terminator and a pointer.
	totalBytes := 0
	for _, arg := range args {
		totalBytes += len(arg) + bytesPerArg
		if len(arg) > maxArgBytes || totalBytes > maxTotalArgBytes {
			return fmt.Errorf("the arguments are over the limit of %s each or %s in total; pass the data in a file or in stdin",
				text.FormatSize(maxArgBytes), text.FormatSize(maxTotalArgBytes))
		}
		if strings.ContainsRune(arg, 0) {
			return errors.New("an argument has a NUL character, which cannot be passed to a program; pass the data in stdin")
		}
	}
	return nil
}

// getPackageRoot returns the directory from which the skill's Python packages are imported.
func (l *launcher) getPackageRoot() string { return filepath.Dir(l.resolveSkillPath("tools")) }

// resolveSkillPath returns the absolute path of name, a path relative to the skill, in the skill's copy if one exists.
func (l *launcher) resolveSkillPath(name string) string {
	if l.skillCopyDir != "" && filepath.IsLocal(name) {
		return filepath.Join(l.skillCopyDir, name)
	}
	return l.Skill.ResolvePath(name)
}

// expandArg returns the command-line value of arg. A literal from tools.yaml resolves to the absolute path of the skill's file with
// that name or, if no such file exists, to arg.Text with variables expanded. For any other arg, the value is arg.Text.
func (l *launcher) expandArg(arg toolfile.Argument) string {
	if !arg.IsLiteral {
		return arg.Text
	}
	if file, err := l.Skill.FS.Open(l.Skill.ResolvePath(arg.Text)); err == nil && file.Close() == nil {
		return l.resolveSkillPath(arg.Text)
	}
	return render.ExpandVariables(arg.Text, l.Variables)
}
