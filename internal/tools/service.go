// Package tools constructs the engine and the operations of one server, and lists and dispatches its tools.
// Every front end calls [NewService]. The built-in tools are defined in table.go.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/document"
	"skillmcp/internal/document/pdf"
	"skillmcp/internal/engine"
	"skillmcp/internal/hostadvice"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/filelink"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/ops/install"
	"skillmcp/internal/ops/load"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/packages"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// Effect classifies the side effects of a tool. Clients use it to decide whether to request user approval.
type Effect int

// The values of [Effect]. The zero value is the highest risk, so that a tool that omits Effect is not treated as read-only.
const (
	RunsCode      Effect = iota // can also access the network, if the user has granted network access
	ReplacesFiles               // can overwrite existing files
	CreatesFiles                // creates files but does not modify existing files
	ReadsOnly
)

// Definition describes a tool in the tools/list response.
type Definition struct {
	Name, Title, Description string
	Effect                   Effect
	Schema                   json.RawMessage
}

// Service contains the engine and the stateful operations of one server. It is safe for concurrent use.
type Service struct {
	*engine.Engine
	Reader *files.Reader
	Runner *run.Runner
	Loader *load.Loader
	Signer *filelink.Signer

	installer    *install.Service
	builtInTools []builtInTool // sorted by name
	appTool      builtInTool
	prefetchOnce sync.Once
}

// NewService returns a service whose engine is started by [engine.New]. watcher is nil for a command that exits after one operation.
func NewService(ctx context.Context, startup *config.StartupConfig, watcher *watch.Watcher) (*Service, error) {
	options := engine.Options{Watcher: watcher, Sandbox: &sandbox.Runner{}}
	reader := files.NewReader(document.NewReader(pdf.NewRenderer(startup.Env, options.Sandbox)))
	runner := run.NewRunner(options.Sandbox, reader)
	s := &Service{Reader: reader, Runner: runner, Loader: load.NewLoader(reader, runner), installer: install.NewService(runner)}
	s.Signer = filelink.NewSigner()
	s.builtInTools = s.buildToolTable()
	slices.SortFunc(s.builtInTools, func(a, b builtInTool) int { return strings.Compare(a.Name, b.Name) })
	for i := range s.builtInTools {
		s.builtInTools[i].initializeSchema(startup.Mode.IsRemote)
		options.ReservedToolNames = append(options.ReservedToolNames, s.builtInTools[i].Name)
	}
	s.appTool = newAppTool()
	options.ReservedToolNames = append(options.ReservedToolNames, s.appTool.Name)
	options.MeasureBuiltInTools = s.measureBuiltInTools
	var err error
	s.Engine, err = engine.New(ctx, startup, options)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close stops the running installs and jobs, and then closes the engine.
func (s *Service) Close() {
	s.installer.Close()
	s.Runner.Close()
	s.Engine.Close()
}

// RemoveAbandonedFiles deletes the temporary files and the partial installs of processes that were killed.
func (s *Service) RemoveAbandonedFiles() {
	s.Engine.RemoveAbandonedFiles()
	packages.GetStore(s.GetView(nil).Settings).RemoveAbandonedDrafts()
}

// ListTools returns the enabled built-in tools and the typed tools of view.
// If maxSchemaSize is nonzero, the skill index is shortened until load_skill's schema is at most maxSchemaSize bytes.
func (s *Service) ListTools(view *engine.View, maxSchemaSize int) (definitions []Definition) {
	for _, tool := range s.builtInTools {
		if tool.checkEnabled(view.Settings) != nil {
			continue
		}
		if tool.Name == LoadSkillName {
			tool.Schema = encodeSchemaWithIndex(tool.params, view, maxSchemaSize)
		}
		definitions = append(definitions, tool.getDefinition(view.Settings))
	}
	return append(definitions, ListTypedTools(view)...)
}

// encodeSchemaWithIndex returns the schema of params, with the skill index of view as the description of the first parameter.
// If maxSchemaSize is not 0, the index is shortened until the schema has at most that many bytes.
func encodeSchemaWithIndex(params paramList, view *engine.View, maxSchemaSize int) json.RawMessage {
	params = slices.Clone(params)
	index := view.GetIndex()
	params[0].description = index.Text
	// The budget is reduced iteratively, because the overhead of JSON escaping is not known in advance.
	step := maxSchemaSize / 10
	for budget := maxSchemaSize - step; budget > 0 && len(params.encodeSchema()) > maxSchemaSize; budget -= step {
		params[0].description = view.BuildIndex(min(budget, index.Budget)).Text
	}
	return params.encodeSchema()
}

// ListTypedTools returns the definitions of the skills' tools in view.
func ListTypedTools(view *engine.View) (definitions []Definition) {
	if run.RequiresSandboxOptOut(view.Settings) {
		return nil
	}
	for _, tool := range view.ListTypedTools() {
		definitions = append(definitions, Definition{
			Name:        tool.ListedName,
			Title:       tool.FormatTitle(),
			Description: tool.Description,
			Effect:      RunsCode,
			Schema:      tool.ListedSchema,
		})
	}
	return definitions
}

// UnknownToolError is the error for a name that is neither a built-in tool nor a listed typed tool.
type UnknownToolError struct{ Name string }

func (e *UnknownToolError) Error() string {
	return fmt.Sprintf("tool %s not found; load_skill lists a skill's tools", text.Quote(e.Name))
}

// CallTool resolves caller's view, and passes it to the operation of the tool called name.
func (s *Service) CallTool(ctx context.Context, caller *engine.Caller, name string, arguments json.RawMessage, call ops.Call) (ops.Result, error) {
	tool := &s.appTool
	if index := slices.IndexFunc(s.builtInTools, func(tool builtInTool) bool { return tool.Name == name }); index >= 0 {
		tool = &s.builtInTools[index]
	} else if name != tool.Name || !call.SupportsApps {
		return s.callTypedTool(ctx, s.GetView(caller), name, arguments, call)
	}
	view := s.GetPartialView(caller)
	if !tool.acceptsPartialView {
		view = view.WaitForScan()
	}
	if view.Err != nil {
		return ops.Result{}, view.Err
	}
	if err := tool.checkEnabled(view.Settings); err != nil {
		return ops.Result{}, err
	}
	result, err := tool.handleCall(ctx, view, arguments, call)
	return result, hostadvice.AddAdvice(err, view.Settings.Env)
}

// loadAndPrefetch implements load_skill. The first call then prefetches the other skills in the background.
// An earlier prefetch would slow the start, and would be wasted in a session that uses no skill.
func (s *Service) loadAndPrefetch(ctx context.Context, view *engine.View, request load.Request, call ops.Call) (ops.Result, error) {
	const prefetchDelay = time.Millisecond // The response is written first.
	defer s.prefetchOnce.Do(func() { time.AfterFunc(prefetchDelay, func() { s.Loader.PrefetchSkills(view) }) })
	return s.Loader.LoadSkill(ctx, view, request, call)
}

func (s *Service) callTypedTool(ctx context.Context, view *engine.View, name string, input json.RawMessage, call ops.Call) (ops.Result, error) {
	hasName := func(tool skillindex.Tool) bool { return tool.ListedName == name }
	if !slices.ContainsFunc(view.ListTypedTools(), hasName) { // the tool may be newer than the view
		view = view.Refresh(nil)
	}
	index := slices.IndexFunc(view.ListTypedTools(), hasName)
	if index < 0 {
		return ops.Result{}, &UnknownToolError{name}
	}
	tool := view.ListTypedTools()[index]
	return s.Runner.RunScript(ctx, view, run.Request{Skill: tool.Entry.Name, Script: tool.Name, Stdin: string(input)}, call)
}
