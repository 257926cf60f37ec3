// Package run runs the scripts, typed tools and injected commands of skills, and the model's commands, in the sandbox.
// Start at [Runner.RunScript] and [Runner.RunCommand].
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/fair"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/policy"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/script"
	"skillmcp/internal/skill/shell"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

// maxConcurrentRuns is the maximum number of concurrent scripts. Each caller of a shared server is limited to half of it.
// Additional scripts are queued, and queue time does not count toward their timeout.
const maxConcurrentRuns = 8

// Runner runs the skill processes of one server. It is safe for concurrent use.
type Runner struct {
	Scripts *script.Runner
	reader  *files.Reader
	// Injected commands use a separate semaphore, so that long-running scripts do not block skill loads.
	scriptSlots, commandSlots *fair.Semaphore
	jobs                      jobTable
}

// NewRunner returns a runner that starts processes with sandboxRunner, and loads their output images with reader.
func NewRunner(sandboxRunner *sandbox.Runner, reader *files.Reader) *Runner {
	return &Runner{
		Scripts:      &script.Runner{Sandbox: sandboxRunner},
		reader:       reader,
		scriptSlots:  fair.NewSemaphore(maxConcurrentRuns, maxConcurrentRuns/2),
		commandSlots: fair.NewSemaphore(maxConcurrentRuns, maxConcurrentRuns/2),
	}
}

// Request contains the arguments of run_skill_script.
type Request struct {
	Skill  string   `json:"skill" description:"The skill's name."`
	Script string   `json:"script" description:"A path in the skill, such as scripts/convert.py, or the name of its tool."`
	Args   []string `json:"args,omitempty" description:"The arguments, one item each, with no shell quoting."`
	Stdin  string   `json:"stdin,omitempty" description:"Text for standard input. For a tool, its input as a JSON object."`
	Cwd    string   `json:"cwd,omitempty" description:"The working directory: a path, workspace or skill. Default: the project, or the workspace if there is no project."`
	Job    string   `json:"job,omitempty" description:"The ID of a job to wait for."`
	Stop   bool     `json:"stop,omitempty" description:"Set to stop that job."`
}

// RequiresSandboxOptOut reports whether scripts fail until the user disables the sandbox, because the system never has one.
func RequiresSandboxOptOut(settings *config.Settings) bool {
	return settings.Sandbox && runtime.GOOS == "windows"
}

// DescribeScriptTool returns the description of run_skill_script, which states whether a sandbox applies.
func DescribeScriptTool(settings *config.Settings) string {
	access := "It runs in a sandbox, with no shell: it reads the project, the workspace and skills, and writes where write_file can. "
	switch {
	case RequiresSandboxOptOut(settings) && settings.DescribeSandboxOptOut() == "":
		access = "It fails, because this shared server requires a sandbox and Windows has none. "
	case RequiresSandboxOptOut(settings):
		access = "Windows has no sandbox, so it fails until the user allows scripts without one; its error says how. "
	case !settings.Sandbox:
		access = "It runs with no shell and no sandbox. "
	}
	return "Run a script or tool of a skill, as load_skill lists them. Use it wherever a skill says to run one of its scripts. " +
		access + "Returns the exit status, the output and the files that it created."
}

// Streams contains the standard streams of a script. If Stdout or Stderr is nil, that stream is captured in the [Outcome].
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// IsTerminal is true if Stdin is a terminal, in which case a typed tool's input is not read from Stdin.
	IsTerminal bool
}

// RunScript runs the script or typed tool request.Script, or waits for the job request.Job, and formats the outcome for the model.
// view may be partial. A script becomes a job only if call.HasTimeout is set, because other callers expect its final result.
func (r *Runner) RunScript(ctx context.Context, view *engine.View, request Request, call ops.Call) (ops.Result, error) {
	if isJobID(request.Job) {
		return r.resumeJob(ctx, request.Job, request.Stop, call)
	}
	streams := Streams{Stdin: strings.NewReader(request.Stdin)}
	run := &scriptRun{runner: r, view: view, request: request, invoker: engine.Model, streams: streams, call: call}
	if call.HasTimeout && !view.Settings.Mode.IsStateless && !view.Settings.ExcludesTool(config.ScriptToolName) {
		return run.findAndStartJob(ctx)
	}
	outcome, err := run.findAndExecuteScript(ctx)
	if err != nil {
		return ops.Result{}, err
	}
	return run.buildResult(ctx, outcome, run.tool != nil), nil
}

// RunScriptForAuthor runs request.Script with streams for the command line, which requires no approval. view may be partial.
func (r *Runner) RunScriptForAuthor(ctx context.Context, view *engine.View, request Request, streams Streams) (*Outcome, error) {
	run := &scriptRun{runner: r, view: view, request: request, invoker: engine.Author, streams: streams}
	return run.findAndExecuteScript(ctx)
}

// RunTestFile runs the test file called name like a script of entry, but in the skill's directory and with a temporary directory
// that does not persist. It requires no approval. See [script.Job.PythonDriver] for pythonDriver.
func (r *Runner) RunTestFile(ctx context.Context, view *engine.View, entry *catalog.Entry, name, pythonDriver string) (*Outcome, error) {
	request := Request{Skill: entry.Name, Script: name, Cwd: "skill"}
	run := &scriptRun{runner: r, view: view, entry: entry, request: request, invoker: engine.Author}
	if err := run.prepareJob(); err != nil {
		return nil, err
	}
	run.owner.KeepsTempDir = false
	run.job.PythonDriver = pythonDriver
	outcome, err := run.executeJob(ctx)
	return outcome, sandbox.AddAdvice(err, view.Settings.DescribeSandboxOptOut())
}

// scriptRun contains the state of one script or typed tool invocation.
type scriptRun struct {
	execution
	request Request
	invoker engine.Invoker
	streams Streams
	call    ops.Call
	tool    *toolfile.Tool // nil unless the request contains valid input for a typed tool
}

// findAndExecuteScript finds the skill, runs the script, and writes the audit event.
func (s *scriptRun) findAndExecuteScript(ctx context.Context) (*Outcome, error) {
	event, err := s.findAndPrepareScript()
	if err != nil {
		return nil, err
	}
	outcome, err := s.executeJob(ctx)
	if outcome != nil {
		event.ExitStatus = new(outcome.ExitStatus)
	}
	err = s.wrapError(err)
	s.view.RecordEvent(event, err)
	return outcome, err
}

// findAndStartJob is like [scriptRun.findAndExecuteScript], but a script that outlasts the call continues as a job.
func (s *scriptRun) findAndStartJob(ctx context.Context) (ops.Result, error) {
	event, err := s.findAndPrepareScript()
	if err != nil {
		return ops.Result{}, err
	}
	result, err := s.runner.runAsJob(ctx, &commandJob{
		execution:   &s.execution,
		subject:     text.FormatPath(s.request.Script),
		resumeCall:  fmt.Sprintf("%s with skill %q, script %q and", config.ScriptToolName, s.entry.Name, s.request.Script),
		isTypedTool: s.tool != nil,
	}, s.call, event)
	return result, s.wrapError(err)
}

// findAndPrepareScript finds the skill, builds s.job, and returns the audit event of the run. On failure, it writes that event.
// The model can run the scripts of a user-only skill, because the skill's instructions require them after the user invokes it.
func (s *scriptRun) findAndPrepareScript() (event audit.Event, err error) {
	s.view, s.entry, err = s.view.FindSkill(s.request.Skill, s.invoker)
	isToolName := !strings.ContainsAny(s.request.Script, "./")
	if err == nil && isToolName && skillindex.FindTool(s.entry, s.request.Script) == nil { // the tool may be newer than the view
		s.view, s.entry, err = s.view.Refresh(s.entry).FindSkill(s.request.Skill, s.invoker)
	}
	if err == nil {
		err = s.wrapError(s.prepareJob())
	}
	event = audit.Event{Action: audit.Run, Skill: s.request.Skill, Script: s.job.ScriptPath}
	if s.tool != nil {
		event.Script = s.tool.Name
	}
	if err != nil {
		s.view.RecordEvent(event, err)
	}
	return event, err
}

// wrapError adds the names of the script and the skill to err, unless err is nil or requests an approval.
func (s *scriptRun) wrapError(err error) error {
	if _, needsApproval := errors.AsType[*engine.ApprovalRequiredError](err); err == nil || needsApproval {
		return err
	}
	err = sandbox.AddAdvice(err, s.view.Settings.DescribeSandboxOptOut())
	return fmt.Errorf("cannot run %s of the skill %s: %w", text.Quote(s.request.Script), s.entry.Name, err)
}

// prepareJob builds s.job, and returns an error if the job is invalid, is not permitted or requires approval.
func (s *scriptRun) prepareJob() (err error) {
	s.execution = s.runner.newExecution(s.view, s.entry, script.SkillScript, BuildVariables(s.view, s.entry, ""))
	s.owner.KeepsTempDir = s.invoker == engine.Author
	s.job.Packages.CanInstall = s.job.Packages.CanInstall && s.invoker != engine.Author // An author gets the setup command.
	s.job.CheckCommand = s.checkCommandRules
	err = s.view.CheckRunPermission(s.entry)
	if err == nil {
		err = s.resolveCommand()
	}
	if err == nil {
		s.job.Dir, err = s.resolveWorkingDir(s.selectWorkingDir())
	}
	if err == nil && s.entry.Decision.Access == policy.Ask {
		err = s.requireApproval(engine.FormatAskRule(s.entry, "run"))
	}
	return err
}

// checkCommandRules applies the Bash(...) rules to commandLines, which are equivalent forms of one command.
func (s *scriptRun) checkCommandRules(commandLines ...[]string) error {
	rule := shell.MatchRules(s.view.Settings.Commands, commandLines...)
	switch {
	case rule == nil:
		return nil
	case rule.NeedsApproval:
		return s.requireApproval(rule.Error())
	}
	return rule
}

// requireApproval returns an [engine.ApprovalRequiredError] with reason, unless the user has approved this request.
func (s *scriptRun) requireApproval(reason string) error {
	key := fmt.Sprintf("run %q %#v", s.entry.Path, s.request)
	if s.invoker == engine.Author || key == s.call.ApprovedKey {
		return nil
	}
	command := text.FormatShellCommand(append([]string{s.request.Script}, s.request.Args...)...)
	prompt := fmt.Sprintf("Run %s of the skill %s, from %s", text.Quote(command), s.entry.Name, text.FormatPath(skilluri.FormatMainPath(s.entry)))
	if s.request.Stdin != "" {
		prompt += ", with the input " + text.Quote(s.request.Stdin)
	}
	return &engine.ApprovalRequiredError{Key: key, Prompt: prompt + "?", Reason: reason}
}

// executeJob acquires a slot from scriptSlots and runs s.job. It returns an error only if the job did not start.
func (s *scriptRun) executeJob(ctx context.Context) (*Outcome, error) {
	s.stdout.forwardTo = s.streams.Stdout
	s.stderr.forwardTo = s.streams.Stderr
	stopProgress := startProgressReports(s.call, s.stdout, s.stderr)
	defer stopProgress()
	release, err := s.runner.scriptSlots.Acquire(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer release()
	return s.runJob(ctx, text.FormatPath(s.request.Script))
}
