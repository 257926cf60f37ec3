package mcpserver

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"skillmcp/internal/ops"
	"skillmcp/internal/tools"
)

// The names that these clients send in clientInfo.
const claudeCodeClientName, codexClientName = "claude-code", "codex-mcp-client"

// maxCodexSchemaSize is the schema size in bytes above which Codex removes all descriptions, including the skill index.
const maxCodexSchemaSize = 5000

// hasCallTimeout reports whether the client of ctx is Claude Desktop, its Cowork mode or Codex. Releases of each cancel
// a tool call after 60 s, and the protocol has no field for that timeout.
func hasCallTimeout(ctx context.Context) bool {
	name := getClientName(ctx)
	return name == "claude-ai" || strings.HasPrefix(name, "local-agent-mode-") || name == codexClientName
}

// addTools registers one handler for all tools, and adds the hooks that list them.
func (s *Server) addTools(hooks *server.Hooks) {
	const handlerName = "tool"
	s.mcp.AddTool(mcp.NewTool(handlerName), s.callTool)
	hooks.AddBeforeCallTool(func(_ context.Context, _ any, r *mcp.CallToolRequest) {
		redirectRequest(&r.Params.Name, &r.Params.Meta, handlerName)
	})
	hooks.AddBeforeListTools(func(_ context.Context, _ any, r *mcp.ListToolsRequest) {
		if r.Params.Cursor != "" { // The list has only one page.
			r.Params.Cursor = invalidCursor
		}
	})
	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
		maxSchemaSize := 0
		if getClientName(ctx) == codexClientName {
			maxSchemaSize = maxCodexSchemaSize
		}
		result.Tools = nil
		view := s.service.GetToolListView(getCaller(ctx))
		for _, definition := range s.service.ListTools(view, maxSchemaSize) {
			result.Tools = append(result.Tools, convertTool(definition))
		}
		if supportsApps(ctx) {
			result.Tools = s.addAppTools(view, result.Tools)
		}
	})
}

func convertTool(definition tools.Definition) mcp.Tool {
	effect := definition.Effect
	tool := mcp.NewToolWithRawSchema(definition.Name, definition.Description, definition.Schema)
	tool.Annotations = mcp.ToolAnnotation{
		Title:           definition.Title,
		ReadOnlyHint:    new(effect == tools.ReadsOnly),
		DestructiveHint: new(effect == tools.ReplacesFiles || effect == tools.RunsCode),
		IdempotentHint:  new(effect == tools.ReadsOnly || effect == tools.ReplacesFiles),
		OpenWorldHint:   new(effect == tools.RunsCode),
	}
	if definition.Name == tools.LoadSkillName {
		// Unless alwaysLoad is set, Claude Code sends the model only the tool name until the model searches for the tool.
		tool.Meta = &mcp.Meta{AdditionalFields: map[string]any{"anthropic/alwaysLoad": true}}
	}
	return tool
}

// callTool calls the tool requested by r. It returns a failure as an error result, which the model can read.
// Only an unknown tool causes a protocol error.
func (s *Server) callTool(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	meta := r.Params.Meta
	reportProgress := renumberProgress(func(done, total int, message string) {
		if meta.ProgressToken != nil {
			notification := mcp.NewProgressNotification(meta.ProgressToken, float64(done), new(float64(total)), &message)
			_ = s.mcp.SendProgressNotificationToClient(ctx, notification) // It is dropped if the client's queue is full.
		}
	})
	result, approvalRequest, err := s.runWithApproval(ctx, r.Params.MultiRoundTripParams, func(approvedKey string) (ops.Result, error) {
		call := ops.Call{ReportProgress: reportProgress, ApprovedKey: approvedKey, SupportsApps: supportsApps(ctx), HasTimeout: hasCallTimeout(ctx)}
		return s.service.CallTool(ctx, getCaller(ctx), getRequestedName(meta), r.Params.RawArguments, call)
	})
	_, isUnknownTool := errors.AsType[*tools.UnknownToolError](err)
	switch {
	case approvalRequest != nil:
		return approvalRequest.ToolResult(), nil
	case isUnknownTool:
		return nil, server.NewHandlerError(invalidParamsError{error: err})
	case err != nil:
		return mcp.NewToolResultError(err.Error()), nil
	}
	converted := convertResult(result)
	if supportsResourceLinks(ctx, r.Header) {
		s.appendFileLinks(ctx, converted, result.Files)
	}
	return converted, nil
}

// renumberProgress returns a function that calls report. If total is 0, it replaces done with the number of such reports,
// because MCP requires increasing values, and each phase of a tool call counts from 1.
func renumberProgress(report func(done, total int, message string)) func(done, total int, message string) {
	var reportCount atomic.Int64
	return func(done, total int, message string) {
		if total == 0 {
			done = int(reportCount.Add(1))
		}
		report(done, total, message)
	}
}

// convertResult converts result to an MCP tool result. It omits structured content, which Claude Code would
// display instead of the text.
func convertResult(result ops.Result) *mcp.CallToolResult {
	converted := mcp.NewToolResultText(result.Text)
	for _, image := range result.Images {
		converted.Content = append(converted.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(image.Data), image.MIMEType))
	}
	if result.Note != "" {
		converted.Content = append(converted.Content, mcp.NewTextContent(result.Note))
	}
	converted.Meta = newRuntimeMeta(result.Runtime)
	if result.Display != nil {
		converted.Meta = mcp.NewMetaFromMap(map[string]any{displayMetaKey: result.Display})
	}
	converted.IsError = result.IsError
	return converted
}

func newRuntimeMeta(runtime *ops.Runtime) *mcp.Meta {
	if runtime == nil {
		return nil
	}
	return &mcp.Meta{AdditionalFields: map[string]any{"skillmcp/runtime": runtime}}
}
