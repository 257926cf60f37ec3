// Package load renders a skill for load_skill, for prompts and for the command line. Start at [Loader.LoadSkill].
package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"skillmcp/internal/audit"
	"skillmcp/internal/cache"
	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

const (
	maxArgumentsSize = 1 << 20
	// maxParseAttempts is the maximum number of attempts to parse a skill whose file is moved during the load.
	maxParseAttempts = 3
	maxCachedOutputs = 16
)

// Loader renders skills. It is safe for concurrent use.
type Loader struct {
	reader     *files.Reader
	runner     *run.Runner
	parseCache parseCache
	// commandOutputs caches the injected command output of recent loads, so that all pages of one load are consistent.
	commandOutputs cache.LRU[string, []string]
}

// NewLoader returns a loader that attaches files with reader, and runs injected commands with runner.
func NewLoader(reader *files.Reader, runner *run.Runner) *Loader {
	return &Loader{reader: reader, runner: runner, commandOutputs: cache.NewLRU[string, []string](maxCachedOutputs)}
}

// Request contains the arguments of load_skill.
type Request struct {
	Name      string `json:"name" description:"The skill's name."`
	Arguments string `json:"arguments,omitempty" description:"The skill's input, as a user would type it after the skill's name."`
	Offset    int    `json:"offset,omitempty" description:"Byte offset to continue from, as the previous page gives it."`
}

// LoadSkill renders the skill request.Name for the model, and returns the page at request.Offset. view may be partial.
// Offsets exclude the preamble, so they remain valid if files are added between calls.
func (l *Loader) LoadSkill(ctx context.Context, view *engine.View, request Request, call ops.Call) (ops.Result, error) {
	params := Params{
		Name:           request.Name,
		Args:           render.ParseArgs(request.Arguments),
		Invoker:        engine.Model,
		approvedKey:    call.ApprovedKey,
		isContinuation: request.Offset > 0,
	}
	loaded, err := l.renderBody(ctx, view, params)
	if err != nil {
		return ops.Result{}, err
	}
	nextStep := fmt.Sprintf("Read the rest before you act: call load_skill with name %q", loaded.entry.Name)
	if request.Arguments != "" {
		nextStep += ", the same arguments"
	}
	page, err := ops.GetPage(loaded.body, request.Offset, nextStep)
	if err != nil || params.isContinuation {
		return ops.Result{Text: page}, err
	}
	preamble, runtime := loaded.formatPreamble()
	return ops.Result{Text: preamble + page, Runtime: runtime}, nil
}

// Params contains the skill name and the rendering options.
type Params struct {
	Name    string
	Args    render.Args
	Invoker engine.Invoker
	// If IsPreview is true, injected commands are displayed and not executed.
	IsPreview bool

	approvedKey    string
	isContinuation bool // true if the request is for a page after the first
}

// Rendered contains the metadata and the complete rendered text of a skill.
type Rendered struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Text        string       `json:"text"`
	Runtime     *ops.Runtime `json:"runtime,omitempty"`
}

// RenderSkill renders the skill params.Name without pagination. view may be partial.
func (l *Loader) RenderSkill(ctx context.Context, view *engine.View, params Params) (Rendered, error) {
	loaded, err := l.renderBody(ctx, view, params)
	if err != nil {
		return Rendered{}, err
	}
	preamble, runtime := loaded.formatPreamble()
	return Rendered{loaded.entry.Name, skillindex.FormatSummary(loaded.entry), preamble + loaded.body, runtime}, nil
}

// loadedSkill contains the state of one load: the parsed skill, its variables and its rendered body.
type loadedSkill struct {
	view  *engine.View
	entry *catalog.Entry
	*parsedSkill
	// clientVariables are substituted in the rendered text. processVariables are passed to the commands that run on the server.
	clientVariables, processVariables map[string]string
	body                              string
	nameProblems                      []string
	unsetOptions                      []string
	canRunCommands                    bool // true if the model can call run_command for this skill
	needsInstall                      bool // true if the model can install declared packages that are missing
}

// renderBody finds the skill params.Name, checks that params.Invoker can load it, renders its body, and writes the audit event.
func (l *Loader) renderBody(ctx context.Context, view *engine.View, params Params) (_ *loadedSkill, err error) {
	s := &loadedSkill{view: view}
	event := audit.Event{Action: audit.Load, Skill: params.Name, IsContinuation: params.isContinuation}
	defer func() { s.view.RecordEvent(event, err) }()
	if len(params.Args.Raw) > maxArgumentsSize {
		return nil, fmt.Errorf("the arguments are over the limit of %s; put them in a file and pass its path", text.FormatSize(maxArgumentsSize))
	}
	err = l.findAndParseSkill(s, params)
	if err == nil {
		err = s.checkPermission(params)
	}
	if err != nil {
		return nil, err
	}
	s.canRunCommands = l.runner.CheckCommandSettings(s.view.Settings) == nil && s.view.CheckRunPermission(s.entry) == nil
	s.needsInstall = l.needsInstall(s)
	s.nameProblems = s.view.ListNameProblems(s.entry.Name, params.Invoker)
	s.processVariables = run.BuildVariables(s.view, s.entry, s.doc.Effort)
	var body []byte
	body, s.unsetOptions = rewriteOptions(s.doc.Body, s.entry, s.processVariables)
	s.clientVariables = convertVariablesForClient(s.entry, s.processVariables)
	layout := s.layout
	if !bytes.Equal(body, s.doc.Body) {
		layout = render.NewLayout(body)
	}
	s.body, err = render.ExpandBody(body, render.Input{
		Args:              params.Args,
		ArgumentNames:     s.doc.Arguments,
		DeclaresArguments: s.doc.DeclaresArguments(),
		Variables:         s.clientVariables,
		CommandVariables:  s.processVariables,
		Layout:            layout,
		RunCommands:       func(commands []render.Command) []string { return l.runCommands(ctx, s, params, commands) },
		FormatAttachments: func(references []string) string { return l.formatAttachments(ctx, s, references) },
	})
	if err != nil {
		return nil, fmt.Errorf("cannot render %s from %s: %w", s.entry.Name, skilluri.FormatMainPath(s.entry), err)
	}
	return s, nil
}

// findAndParseSkill sets s.view, s.entry and s.parsedSkill for params.Name. If the file no longer exists, it reloads and retries.
func (l *Loader) findAndParseSkill(s *loadedSkill, params Params) (err error) {
	for range maxParseAttempts {
		s.view, s.entry, err = s.view.FindSkill(params.Name, params.Invoker)
		if err != nil {
			return err
		}
		s.parsedSkill, err = l.parseCache.parseSkill(s.view, s.entry)
		if err == nil {
			return nil
		}
		if !safefs.IsNotExist(err) && !errors.Is(err, safefs.ErrOutsideScope) {
			break
		}
		s.view = s.view.Refresh(s.entry)
	}
	return fmt.Errorf("cannot load %s from %s: %w", s.entry.Name, skilluri.FormatMainPath(s.entry), err)
}

// checkPermission returns an error if params.Invoker is not permitted to load s.entry, or if user approval is required.
func (s *loadedSkill) checkPermission(params Params) error {
	entry := s.entry
	switch {
	case params.Invoker == engine.Model && (s.doc.UserOnly || entry.Decision.UserOnly):
		return engine.NewUserOnlyError(entry.Name, entry.Decision)
	case params.Invoker == engine.User && s.doc.ModelOnly:
		return fmt.Errorf("the skill %s has no prompt, because it sets user-invocable: false; ask the model to load it", entry.Name)
	case params.Invoker == engine.Author, entry.Decision.Access != policy.Ask:
		return nil
	}
	key := fmt.Sprintf("%q %q %q", entry.Name, entry.Path, params.Args.Raw)
	if key == params.approvedKey {
		return nil
	}
	prompt := fmt.Sprintf("Load the skill %s, from %s", entry.Name, text.FormatPath(skilluri.FormatMainPath(entry)))
	if params.Args.Raw != "" {
		prompt += ", with the arguments " + text.Quote(params.Args.Raw)
	}
	return &engine.ApprovalRequiredError{Key: key, Prompt: prompt + "?", Reason: engine.FormatAskRule(entry, "load")}
}

// runCommands runs commands and returns the replacement text for each: its output, or the reason that it was skipped.
func (l *Loader) runCommands(ctx context.Context, s *loadedSkill, params Params, commands []render.Command) []string {
	err := s.view.CheckRunPermission(s.entry)
	usesPowerShell := strings.EqualFold(s.doc.Shell, "powershell")
	if err == nil && usesPowerShell {
		err = run.CheckPowerShellSupport(s.view.Settings.Env)
	}
	if err == nil && s.isSynced() {
		err = errors.New("the skill is synced from claude.ai, and Claude Code does not run such a skill's commands on the user's machine")
	}
	if err == nil && params.IsPreview {
		err = errors.New("this is a preview")
	}
	if err != nil {
		return formatSkippedCommands(commands, err)
	}
	key := fmt.Sprintf("%q %q %q", s.view.Caller.ID(), s.entry.Path, commands)
	if outputs, ok := l.commandOutputs.Get(key); ok && params.isContinuation {
		return outputs
	}
	request := run.CommandRequest{Entry: s.entry, Commands: commands, Variables: s.processVariables, Arguments: params.Args.Words}
	request.UsesPowerShell = usesPowerShell
	outputs := l.runner.RunCommands(ctx, s.view, request)
	l.commandOutputs.Add(key, outputs)
	return outputs
}

// isSynced reports whether Claude Code downloaded s.entry from claude.ai. The content of such a skill changes without the user's review.
func (s *loadedSkill) isSynced() bool {
	return safefs.IsWithinDir(safefs.ResolveSymlinks(s.view.Settings.GetSyncedSkillsDir()), s.entry.Path)
}

func formatSkippedCommands(commands []render.Command, reason error) []string {
	outputs := make([]string, len(commands))
	for i, command := range commands {
		outputs[i] = run.FormatSkippedCommand(command, reason)
		if errors.Is(reason, engine.ErrShellDisabled) || errors.Is(reason, engine.ErrScriptsDisabled) {
			outputs[i] = "[shell command execution disabled by policy]" // the same text as in Claude Code
		}
	}
	return outputs
}

// convertVariablesForClient returns variables with the skill directory in the form that the preamble shows.
// If entry is remote, the plugin root is also converted to a path that read_skill_file accepts.
func convertVariablesForClient(entry *catalog.Entry, variables map[string]string) map[string]string {
	variables = maps.Clone(variables)
	variables[render.SkillDirVariable] = skilluri.FormatBaseDir(entry)
	if entry.IsRemote() && entry.Plugin != nil {
		root, _ := filepath.Rel(entry.Dir, entry.Plugin.ResolvedRoot) // both paths are absolute
		variables[run.PluginRootVariable] = filepath.ToSlash(root)
	}
	if entry.IsRemote() {
		delete(variables, run.PluginDataVariable)
	}
	return variables
}
