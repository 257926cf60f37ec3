package mcpserver

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"skillmcp/internal/ops"
	"skillmcp/internal/ops/load"
)

// addPrompts registers one handler for all prompts, and adds the hooks that list them.
func (s *Server) addPrompts(hooks *server.Hooks) {
	const handlerName = "skill"
	s.mcp.AddPrompt(mcp.NewPrompt(handlerName), s.getPrompt)
	hooks.AddBeforeGetPrompt(func(_ context.Context, _ any, r *mcp.GetPromptRequest) {
		redirectRequest(&r.Params.Name, &r.Params.Meta, handlerName)
	})
	hooks.AddBeforeListPrompts(func(_ context.Context, _ any, r *mcp.ListPromptsRequest) { validateCursor(&r.Params.Cursor) })
	hooks.AddAfterListPrompts(func(ctx context.Context, _ any, r *mcp.ListPromptsRequest, result *mcp.ListPromptsResult) {
		prompts := load.ListPrompts(s.service.GetListView(getCaller(ctx)), getArgumentStyle(ctx))
		result.Prompts, result.NextCursor = buildPage(prompts, r.Params.Cursor, convertPrompt)
	})
}

func convertPrompt(prompt load.Prompt) mcp.Prompt {
	arguments := make([]mcp.PromptArgument, len(prompt.Fields))
	for i, field := range prompt.Fields {
		arguments[i] = mcp.PromptArgument{Name: field.Name, Description: field.Description}
	}
	return mcp.Prompt{Name: prompt.Name, Title: prompt.Title, Description: prompt.Description, Arguments: arguments}
}

// getArgumentStyle returns the style in which the client of ctx sends the user's prompt arguments.
func getArgumentStyle(ctx context.Context) load.ArgumentStyle {
	if getClientName(ctx) == claudeCodeClientName {
		return load.PositionalWords
	}
	return load.NamedFields
}

func (s *Server) getPrompt(ctx context.Context, r mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	renderPrompt := func(approvedKey string) (load.Rendered, error) {
		request := load.PromptRequest{Name: getRequestedName(r.Params.Meta), Values: r.Params.Arguments, Style: getArgumentStyle(ctx)}
		return s.service.Loader.RenderPrompt(ctx, s.service.GetPartialView(getCaller(ctx)), request, ops.Call{ApprovedKey: approvedKey})
	}
	rendered, approvalRequest, err := s.runWithApproval(ctx, r.Params.MultiRoundTripParams, renderPrompt)
	if approvalRequest != nil {
		return approvalRequest.PromptResult(), nil
	}
	if missing, isMissing := errors.AsType[missingElicitationError](err); isMissing && mcp.IsModernProtocol(server.RequestProtocolVersion(ctx)) {
		return nil, server.NewHandlerError(missing)
	}
	if err != nil {
		return nil, server.NewHandlerError(invalidParamsError{error: err})
	}
	message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(rendered.Text))
	result := mcp.NewGetPromptResult(rendered.Description, []mcp.PromptMessage{message})
	result.Meta = newRuntimeMeta(rendered.Runtime)
	return result, nil
}

// CompletePromptArgument implements [server.PromptCompletionProvider].
func (s *Server) CompletePromptArgument(
	ctx context.Context, prompt string, argument mcp.CompleteArgument, _ mcp.CompleteContext,
) (*mcp.Completion, error) {
	return newCompletion(load.CompleteArgument(s.service.GetView(getCaller(ctx)), prompt, argument.Name, argument.Value)), nil
}

// newCompletion returns a completion result that contains at most [ops.MaxCompletions] elements of values. Values is never nil.
func newCompletion(values []string) *mcp.Completion {
	count := min(len(values), ops.MaxCompletions)
	return &mcp.Completion{Values: append([]string{}, values[:count]...), Total: len(values), HasMore: len(values) > count}
}
