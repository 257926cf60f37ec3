package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillmcp/internal/engine"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/script"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/text"
)

// maxProgramMemory limits the memory of a [Program]. A browser needs more than the default limit of a script.
const maxProgramMemory = 3 << 30

// Program is a run of an installed program that the server chose, such as a browser.
// It has no network, none of the user's directories, and no directory in common with any other run.
type Program struct {
	// Path is the executable, from the finder of [Runner.NewProgramFinder].
	Path string
	Args []string
	// ShellCode, if set, is run by sh instead of the program, with Path as $0 and Args as its arguments.
	ShellCode string
	// Dir is the program's home and its only writable directory.
	Dir    string
	Stdin  io.Reader
	Stdout io.Writer // If nil, the output is part of the error of a failed run.
	// IsConfined selects the sandbox.
	IsConfined bool
	// installationPaths lists more files of installed programs that the run can read.
	installationPaths []string
}

// NewProgramFinder returns a finder that ignores the programs that a run can write.
// It returns an error if the settings of view allow no programs to run.
func (r *Runner) NewProgramFinder(view *engine.View) (*programs.Finder, error) {
	switch {
	case view.Settings.Policy.NoShell:
		return nil, errors.New("the policy disables programs, with shell: false or disableSkillShellExecution")
	case !view.Settings.AllowsScripts():
		return nil, errors.New("the server's operator has not enabled scripts")
	}
	r.Scripts.Prefetch(view.Settings)
	return r.Scripts.Programs.NewFinder(view.Settings), nil
}

// RunProgram runs program until it exits or ctx is done. It returns an error unless the exit status is 0.
func (r *Runner) RunProgram(ctx context.Context, view *engine.View, program Program) error {
	job, err := r.newProgramJob(view, program)
	if err != nil {
		return err
	}
	messages := &outputBuffer{forwardTo: io.Discard}
	job.Stderr = messages
	if program.Stdout == nil {
		job.Stdout = messages
	}
	defer view.Files.TrackTempDir(job.TempDir)()
	exit, err := job.Run(ctx)
	switch {
	case err != nil:
		return sandbox.AddAdvice(err, view.Settings.DescribeSandboxOptOut())
	case exit.StopReason != nil:
		return exit.StopReason
	case exit.Code != 0:
		return fmt.Errorf("%s ended with exit status %d and the output %s",
			program.Path, exit.Code, text.Quote(strings.TrimSpace(getTail(messages.String(), 400))))
	}
	return nil
}

func (r *Runner) newProgramJob(view *engine.View, program Program) (*script.Job, error) {
	finder := r.Scripts.Programs.NewFinder(view.Settings)
	job := &script.Job{
		Runner: r.Scripts, Settings: view.Settings, Kind: script.ModelCommand, Finder: finder, Index: finder.GetIndex(),
		Program: program.Path, HomeDir: program.Dir, TempDir: filepath.Join(program.Dir, "tmp"), PrivateDirs: []string{program.Dir},
		Stdin: program.Stdin, Stdout: program.Stdout, Unconfined: !program.IsConfined,
		Timeout: time.Minute, MaxMemory: maxProgramMemory, AllowsLargeMappings: true,
		ServerDir: view.Files.GetServerTempDir(), TrackDir: view.Files.TrackTempDir,
	}
	job.PrivateDirs = append(job.PrivateDirs, job.TempDir)
	args := program.Args
	if program.ShellCode != "" {
		job.Program = "sh"
		args = slices.Concat([]string{"-c", program.ShellCode, program.Path}, args)
	}
	for _, arg := range args {
		job.InputArgs = append(job.InputArgs, toolfile.Argument{Text: arg})
	}
	request := r.newAccessRequest(job.Index)
	request.ProgramPaths = append(request.ProgramPaths, program.installationPaths...)
	if dir := programs.FindApplicationDir(safefs.ResolveSymlinks(program.Path)); dir != "" {
		request.ProgramDirs = append(slices.Clip(request.ProgramDirs), dir)
	}
	var err error
	job.Access, err = view.Files.PrepareProgramAccess(request)
	return job, errors.Join(err, os.MkdirAll(job.TempDir, 0o700))
}
