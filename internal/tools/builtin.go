package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/toolschema"
)

// handler is a type-erased operation, so that operations with different request types can be stored in one table.
type handler struct {
	requestType reflect.Type
	// runOperation calls the operation with request, whose type must be requestType.
	runOperation func(ctx context.Context, view *engine.View, request any, call ops.Call) (ops.Result, error)
}

// newHandler returns the handler of operation. The tags of Request's fields define the tool's parameters; see [param].
func newHandler[Request any](operation func(context.Context, *engine.View, Request, ops.Call) (ops.Result, error)) handler {
	return handler{
		requestType: reflect.TypeFor[Request](),
		runOperation: func(ctx context.Context, view *engine.View, request any, call ops.Call) (ops.Result, error) {
			return operation(ctx, view, request.(Request), call)
		},
	}
}

// builtInTool contains the definition, handler and availability of one built-in tool.
type builtInTool struct {
	Definition // Schema is set by initializeSchema
	handler    handler
	// isEnabledIfShared reports whether the tool is enabled on a shared server. If nil, the tool is disabled on shared servers.
	isEnabledIfShared func(*config.Settings) bool
	// checkSettings, if non-nil, returns an error if the tool has further requirements that the settings do not meet.
	checkSettings func(*config.Settings) error
	// describe, if non-nil, returns the description, which then depends on the settings.
	describe func(*config.Settings) string
	// If acceptsPartialView is true, a call can start during the initial scan; see [engine.Engine.GetPartialView].
	acceptsPartialView bool

	// params and getParsedSchema are set by initializeSchema.
	params          paramList
	getParsedSchema func() *toolschema.Schema
}

// checkEnabled returns an error that names the cause if settings disable t.
func (t *builtInTool) checkEnabled(settings *config.Settings) error {
	if settings.Mode.RestrictsTools && (t.isEnabledIfShared == nil || !t.isEnabledIfShared(settings)) {
		return fmt.Errorf("the server's operator has not enabled %s", t.Name)
	}
	if t.checkSettings != nil {
		return t.checkSettings(settings)
	}
	return settings.CheckToolExclusion(t.Name)
}

// getDefinition returns the definition of t under settings.
func (t *builtInTool) getDefinition(settings *config.Settings) Definition {
	definition := t.Definition
	if t.describe != nil {
		definition.Description = t.describe(settings)
	}
	return definition
}

// initializeSchema derives the parameters and the schema from the request type. isRemote includes the remote-only parameters.
func (t *builtInTool) initializeSchema(isRemote bool) {
	t.params = listParams(t.handler.requestType, isRemote)
	t.Schema = t.params.encodeSchema()
	t.getParsedSchema = sync.OnceValue(func() *toolschema.Schema { return toolschema.Parse(t.Schema) })
}

// handleCall decodes arguments into a request, and runs the operation with it. The result's note lists the ignored arguments.
func (t *builtInTool) handleCall(ctx context.Context, view *engine.View, arguments json.RawMessage, call ops.Call) (ops.Result, error) {
	request := reflect.New(t.handler.requestType).Elem()
	note, err := t.params.decodeArguments(arguments, t.getParsedSchema(), request)
	if err != nil {
		return ops.Result{}, err
	}
	result, err := t.handler.runOperation(ctx, view, request.Interface(), call)
	result.Note = strings.TrimSpace(result.Note + "\n\n" + note)
	return result, err
}
