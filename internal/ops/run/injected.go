package run

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/environ"
	"skillmcp/internal/runclock"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/script"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skill/shell"
	"skillmcp/internal/text"
	"skillmcp/internal/workspace"
)

// commandsTimeout is the total timeout for the injected commands of one load. Clients cancel a call after 60 s.
const commandsTimeout = 30 * time.Second

// CommandRequest contains the injected commands of one skill load and their inputs.
type CommandRequest struct {
	Entry     *catalog.Entry
	Commands  []render.Command
	Variables map[string]string
	// Arguments are the skill's arguments, split into words.
	Arguments []string
	// UsesPowerShell is true if the skill has shell: powershell.
	UsesPowerShell bool
}

// commandBatch contains the state shared by the commands of one [CommandRequest].
type commandBatch struct {
	CommandRequest
	execution
	// getGitAccess extends getAccess with read access to the entire work tree, which git requires.
	getAccess, getGitAccess func() (*workspace.ProcessAccess, error)
	// failureStatus is the exit status of the first command that failed, or 0.
	failureStatus atomic.Int64
}

// RunCommands runs request.Commands concurrently, and returns the replacement text for each: its output or a failure message.
// The caller must check [engine.View.CheckRunPermission] first.
func (r *Runner) RunCommands(ctx context.Context, view *engine.View, request CommandRequest) []string {
	base := r.newExecution(view, request.Entry, script.InjectedCommand, request.Variables)
	base.job.Dir = view.Settings.Project
	access := base.access
	prepareLazily := func(access workspace.AccessRequest) func() (*workspace.ProcessAccess, error) {
		return sync.OnceValues(func() (*workspace.ProcessAccess, error) { return view.Files.PrepareProcessAccess(access) })
	}
	batch := &commandBatch{CommandRequest: request, execution: base, getAccess: prepareLazily(access)}
	batch.getGitAccess = batch.getAccess
	if root := view.Settings.GetProjectRoot(); root != base.job.Dir {
		access.ReadPaths = append(slices.Clip(access.ReadPaths), root)
		batch.getGitAccess = prepareLazily(access)
	}
	ctx, cancel := runclock.WithTimeoutCause(ctx, commandsTimeout, sandbox.NewTimeLimitError(commandsTimeout))
	defer cancel()
	outputs := make([]string, len(request.Commands))
	var group sync.WaitGroup
	for i, command := range request.Commands {
		group.Go(func() { outputs[i] = batch.runCommand(ctx, command) })
	}
	group.Wait()
	exitStatus := int(batch.failureStatus.Load())
	view.RecordEvent(audit.Event{Action: audit.Run, Skill: request.Entry.Name, Script: "injected commands", ExitStatus: &exitStatus}, nil)
	return outputs
}

// RunTestCommand runs "echo ok" as an injected command of entry. On failure, the error contains the command's output.
func (r *Runner) RunTestCommand(ctx context.Context, view *engine.View, entry *catalog.Entry) error {
	commands := []render.Command{{Script: "echo ok"}}
	output := r.RunCommands(ctx, view, CommandRequest{Entry: entry, Commands: commands, Variables: BuildVariables(view, entry, "")})[0]
	if output != "ok" {
		return errors.New(output)
	}
	return nil
}

// CheckPowerShellSupport returns an error unless the variable of Claude Code, or its default, allows shell: powershell.
func CheckPowerShellSupport(env *environ.Env) error {
	const variable = "CLAUDE_CODE_USE_POWERSHELL_TOOL"
	if value := env.Get(variable); value == "1" || value != "0" && runtime.GOOS == "windows" {
		return nil
	}
	return errors.New("the skill uses PowerShell, which the user can enable by setting " + variable + "=1")
}

func (b *commandBatch) runCommand(ctx context.Context, command render.Command) string {
	e, allowsExitOne, err := b.prepareExecution(command)
	if err != nil {
		return FormatSkippedCommand(command, err)
	}
	release, err := b.runner.commandSlots.Acquire(ctx, 1)
	if err != nil {
		return FormatSkippedCommand(command, err)
	}
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	buffer := &outputBuffer{cancel: cancel}
	e.job.Stdout = buffer
	e.job.Stderr = buffer
	exit, err := e.job.Run(ctx)
	if err != nil {
		return FormatSkippedCommand(command, sandbox.AddAdvice(err, b.view.Settings.DescribeSandboxOptOut()))
	}
	output := formatOutput(b.view, buffer.String(), maxShownOutput, "command")
	status := fmt.Sprint("failed with exit status ", exit.Code)
	if stopReason := describeStopReason(exit, buffer); stopReason != "" {
		status = "stopped, because " + stopReason
	} else if exit.Code == 0 || exit.Code == 1 && allowsExitOne {
		return output
	}
	b.failureStatus.CompareAndSwap(0, int64(exit.Code))
	lines := []string{formatCommand(command, status), output}
	for _, fix := range e.newFailureAnalyzer().SuggestFixes(exit, buffer.String()) {
		lines = append(lines, "["+fix+"]")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// prepareExecution checks command against the Bash(...) rules, and returns its execution. allowsExitOne is true for a command
// such as grep, for which exit status 1 is not a failure.
func (b *commandBatch) prepareExecution(command render.Command) (e execution, allowsExitOne bool, err error) {
	input := shell.Input{Script: command.Script, Variables: b.Variables, Arguments: map[string]string{}, ArgumentWords: b.Arguments}
	for _, variable := range command.Variables {
		if _, isSkillVariable := b.Variables[variable.Name]; !isSkillVariable {
			input.Arguments[variable.Name] = variable.Value
		}
	}
	prepareCommand, setCommand := shell.PrepareCommand, e.job.SetShellCommand
	if b.UsesPowerShell {
		prepareCommand, setCommand = shell.PreparePowerShellCommand, e.job.SetPowerShellCommand
	}
	prepared, err := prepareCommand(input, b.view.Settings.Commands)
	if err != nil {
		return e, false, err
	}
	getAccess := b.getAccess
	if slices.Contains(prepared.Programs, "git") {
		getAccess = b.getGitAccess
	}
	access, err := getAccess()
	if err != nil {
		return e, false, err
	}
	e = b.execution
	e.job.GitScope = access.Git
	e.job.Access = access.Access
	e.job.ExtraEnv = slices.Concat(e.job.ExtraEnv, prepared.Env)
	setCommand(prepared.Script)
	if err = e.attachProxy(); err == nil {
		_, err = e.attachPrivateDirs()
	}
	return e, prepared.AllowsExitOne, err
}

// FormatSkippedCommand returns the replacement text for command, which was skipped because of reason.
// The text includes the command, so that a client with a shell can run it with the client's permissions.
func FormatSkippedCommand(command render.Command, reason error) string {
	return formatCommand(command, "not run, because "+text.CollapseWhitespace(reason.Error()))
}

// formatCommand returns a message that contains status, followed by command formatted as Markdown code.
func formatCommand(command render.Command, status string) string {
	source := command.String()
	fence := "`"
	for strings.Contains(source, fence) {
		fence += fence
	}
	if strings.Contains(source, "\n") {
		return fmt.Sprintf("[Command %s:]\n``%[2]ssh\n%s\n``%[2]s", status, fence, source)
	}
	if fence != "`" {
		source = " " + source + " "
	}
	return fmt.Sprintf("[Command %s: %s]", status, fence+source+fence)
}
