package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/policy"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/script"
	"skillmcp/internal/skill/shell"
)

// ShellRequest contains the arguments of run_command.
type ShellRequest struct {
	Command string `json:"command,omitempty" description:"Bash code."`
	Skill   string `json:"skill,omitempty" description:"The skill that you are following. Adds its packages, its Python modules and $CLAUDE_SKILL_DIR."`
	Cwd     string `json:"cwd,omitempty" description:"The working directory: a path, project or skill. Default: the workspace."`
	Stdin   string `json:"stdin,omitempty" description:"Text for standard input."`
	Job     string `json:"job,omitempty" description:"Instead of command: the ID of a job to wait for."`
	Stop    bool   `json:"stop,omitempty" description:"Set to stop that job."`
}

// CheckCommandSettings returns an error that names the cause if settings do not allow the model's commands.
func (r *Runner) CheckCommandSettings(settings *config.Settings) error {
	err := cmp.Or(settings.CheckCommandPermission(), settings.CheckToolExclusion(config.CommandToolName))
	if err == nil && settings.Sandbox {
		return sandbox.AddAdvice(r.Scripts.Sandbox.CheckSupport(), settings.DescribeSandboxOptOut())
	}
	return err
}

// ProbeSandbox detects the sandbox's features in advance, so that the first tool list does not wait for them.
// It does nothing if the flags in startup disable run_command.
func (r *Runner) ProbeSandbox(startup *config.StartupConfig) {
	if r.CheckCommandSettings(&config.Settings{StartupConfig: startup, Exclude: startup.Flags.Exclude, Sandbox: true}) == nil {
		r.Scripts.Sandbox.ExpectsNamespaces()
	}
}

// DescribeCommandTool returns the description of run_command, which states the limits of this system's sandbox.
func (r *Runner) DescribeCommandTool(settings *config.Settings) string {
	sentences := []string{"Run bash with the installed programs, such as python and node, for a skill's commands and code."}
	network := "no network"
	if slices.ContainsFunc(settings.Grants, func(grant config.Grant) bool { return grant.Commands && (grant.Network || grant.Hosts != nil) }) {
		network = "the network access that the user granted"
	}
	sandboxDescription := "Its sandbox has " + network + ", reads the project ($CLAUDE_PROJECT_DIR) and skills, and writes where write_file can."
	switch {
	case !settings.Sandbox && runtime.GOOS == "windows":
		sentences = append(sentences, "It is Git Bash on Windows, with no sandbox. Write paths with forward slashes, and use $TMPDIR.")
	case !settings.Sandbox:
		sentences = append(sentences, "It has no sandbox.")
	case r.Scripts.Sandbox.ExpectsNamespaces() && !sandbox.ContainsHostTempDir(settings.ListUserDirs()):
		sentences = append(sentences, sandboxDescription, "A command and its children share a private localhost. Files in /tmp and ~ remain for later calls.")
	case r.Scripts.Sandbox.ExpectsNamespaces():
		sentences = append(sentences, sandboxDescription, "A command and its children share a private localhost. It has no private /tmp: use $TMPDIR.")
	default:
		sentences = append(sentences, sandboxDescription, "This system has no localhost and no private /tmp: use $TMPDIR.")
	}
	sentences = append(sentences, "Each call is a new shell, and its background processes end with it.")
	if settings.Mode.IsStateless {
		sentences = append(sentences, fmt.Sprintf("It is stopped after %.0f s.", getCommandTimeout(settings).Seconds()))
	} else {
		sentences = append(sentences, fmt.Sprintf("After %.0f s it continues as a job.", ops.WaitTimeout.Seconds()))
	}
	return strings.Join(append(sentences, "Returns the exit status, the output, and new files and images."), " ")
}

// getCommandTimeout returns the time limit of a command. A server that stores no state has no jobs, so a command ends with its call.
func getCommandTimeout(settings *config.Settings) time.Duration {
	timeout := time.Duration(settings.CommandSeconds) * time.Second
	if settings.Mode.IsStateless {
		return min(timeout, ops.WaitTimeout)
	}
	return timeout
}

// RunCommand runs request.Command, or waits for the job request.Job. view may be partial.
func (r *Runner) RunCommand(ctx context.Context, view *engine.View, request ShellRequest, call ops.Call) (ops.Result, error) {
	hasCommand := strings.TrimSpace(request.Command) != ""
	hasJob := isJobID(request.Job)
	switch {
	case hasCommand && hasJob:
		return ops.Result{}, errors.New("pass command to start a command, or job to wait for one, but not both")
	case hasJob:
		return r.resumeJob(ctx, request.Job, request.Stop, call)
	case !hasCommand:
		return ops.Result{}, errors.New("command is missing; pass bash code as command, or the ID of a running command as job")
	}
	result, err := r.startCommand(ctx, view, request, call)
	if _, needsApproval := errors.AsType[*engine.ApprovalRequiredError](err); err != nil && !needsApproval {
		err = fmt.Errorf("cannot run the command: %w", sandbox.AddAdvice(err, view.Settings.DescribeSandboxOptOut()))
	}
	return result, err
}

// startCommand checks the permissions for request.Command, starts it, and waits until it exits or becomes a job.
func (r *Runner) startCommand(ctx context.Context, view *engine.View, request ShellRequest, call ops.Call) (_ ops.Result, err error) {
	var entry *catalog.Entry
	event := audit.Event{Action: audit.Command, Skill: request.Skill}
	isStarted := false
	defer func() {
		if !isStarted {
			view.RecordEvent(event, err)
		}
	}()
	if request.Skill == "" {
		view = view.WaitForScan() // The command can read the skills, so the rules for all of them must be known.
		err = view.Err
	} else if view, entry, err = view.FindSkill(request.Skill, engine.Model); err == nil {
		err = view.CheckRunPermission(entry)
	}
	if err != nil {
		return ops.Result{}, err
	}
	e := r.newExecution(view, entry, script.ModelCommand, BuildVariables(view, entry, ""))
	if err := e.checkCommandPermission(request, call); err != nil {
		return ops.Result{}, err
	}
	e.job.SetShellCommand(request.Command)
	e.job.Stdin = strings.NewReader(request.Stdin)
	e.job.AllowsLargeMappings = true
	e.job.Timeout = getCommandTimeout(view.Settings)
	e.job.Dir, err = e.resolveWorkingDir(cmp.Or(request.Cwd, "workspace"))
	if err != nil {
		return ops.Result{}, err
	}
	isStarted = true
	return r.runAsJob(ctx, &commandJob{execution: &e, subject: "The command", resumeCall: "run_command with"}, call, event)
}

// checkCommandPermission returns an error if a Bash(...) rule denies request.Command, or if that command or its skill needs an
// approval that call does not contain.
func (e *execution) checkCommandPermission(request ShellRequest, call ops.Call) error {
	rule, err := shell.MatchScript(request.Command, e.job.Variables, e.view.Settings.Commands)
	var reason string
	switch {
	case err != nil:
		return fmt.Errorf("it cannot be checked against the user's Bash(...) rules, because %w", err)
	case rule != nil && !rule.NeedsApproval:
		return fmt.Errorf("%w. The rule also applies if a variable or a substitution could produce such a command", rule)
	case rule != nil:
		reason = rule.Error()
	case e.entry != nil && e.entry.Decision.Access == policy.Ask:
		reason = engine.FormatAskRule(e.entry, "run")
	default:
		return nil
	}
	key := fmt.Sprintf("command %#v", request)
	prompt := "Run the command " + strconv.Quote(request.Command) // text.Quote would truncate it
	if e.entry != nil {
		key += e.entry.Path
		prompt += " for the skill " + e.entry.Name
	}
	if key == call.ApprovedKey {
		return nil
	}
	if request.Cwd != "" {
		prompt += ", in " + strconv.Quote(request.Cwd)
	}
	if request.Stdin != "" {
		prompt += ", with the input " + strconv.Quote(request.Stdin)
	}
	return &engine.ApprovalRequiredError{Key: key, Prompt: prompt + "?", Reason: reason}
}
