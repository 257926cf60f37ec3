// Package mcpserver serves a [tools.Service] over the Model Context Protocol, on stdio and on HTTP. Start at [New].
// The workarounds for the mcp-go library are explained in workarounds.go.
package mcpserver

import (
	"crypto/rand"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"skillmcp/internal/errclass"
	"skillmcp/internal/fair"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

const (
	// maxRequestBytes is the size limit of a message, on both transports.
	maxRequestBytes = 16 << 20
	// maxSmallRequestBytes is the size up to which a message is processed without additional memory limits.
	maxSmallRequestBytes = 64 << 10
	// maxPendingBytes limits the total size of the requests that are in memory.
	maxPendingBytes = 64 << 20
	// maxErrorURIBytes limits the length of a URI that is included in an error response.
	maxErrorURIBytes = 8 << 10
)

// Instructions is the MCP server instructions text. It is short and constant, because clients truncate, cache or ignore it. Codex
// shows only the first 250 characters until the model searches for the server's tools.
const Instructions = "This server has skills: instructions, files and scripts for particular tasks. " +
	"When a task matches a skill, call load_skill before you start, and follow what it returns. " +
	"Its name parameter lists them; search_skills finds more, by words or files."

// Server handles MCP requests.
type Server struct {
	service *tools.Service
	// isStateless is set if the server stores no sessions; see [config.Mode].
	isStateless bool
	info        mcp.Implementation
	mcp         *server.MCPServer

	pendingBytes     *fair.Semaphore
	subscribers      subscriberSet
	roots            rootsState
	signingKey       string       // HMAC key for approval requests
	pendingApprovals atomic.Int32 // approval requests that await a legacy client's response
}

// New returns a server for service that reports version to clients. Hooks build the list responses: no skill is registered
// with mcp-go, which would copy and sort all skills for each page.
func New(service *tools.Service, version string) *Server {
	s := &Server{
		service:      service,
		isStateless:  service.Startup.Mode.IsStateless,
		info:         mcp.Implementation{Name: "skillmcp", Version: version},
		pendingBytes: fair.NewSemaphore(maxPendingBytes, maxPendingBytes/2),
		subscribers:  subscriberSet{byKey: map[any]*subscriber{}},
		signingKey:   rand.Text(),
	}
	hooks := &server.Hooks{}
	hooks.AddBeforeCallTool(restoreArguments)
	hooks.AddBeforeInitialize(trimClientInfo)
	s.mcp = server.NewMCPServer(s.info.Name, version,
		server.WithInstructions(Instructions),
		server.WithHooks(hooks),
		server.WithRecovery(),
		server.WithToolHandlerMiddleware(s.requestModernRoots),
		server.WithResourceRecovery(),
		server.WithToolCapabilities(true),
		server.WithPromptCapabilities(true),
		server.WithResourceCapabilities(true, true),
		server.WithExtensions(map[string]any{mcp.ExtensionSkills: map[string]bool{"directoryRead": true}}),
		server.WithCompletions(),
		server.WithPromptCompletionProvider(s),
		server.WithResourceCompletionProvider(s),
	)
	s.addTools(hooks)
	s.addPrompts(hooks)
	s.addResources(hooks)
	s.addNotifications(hooks)
	service.AddChangeListener(s.handleChange)
	return s
}

// invalidParamsError is the error for a request whose prompt or resource does not exist or cannot be served.
type invalidParamsError struct {
	error
	uri string // the requested resource, or empty
}

// JSONRPCError converts e to a JSON-RPC error. A transient error gets the code for an internal error,
// because the same request can succeed later.
func (e invalidParamsError) JSONRPCError() mcp.JSONRPCError {
	details := mcp.JSONRPCErrorDetails{Code: mcp.INVALID_PARAMS, Message: e.Error()}
	if errclass.IsTransient(e.error) {
		details.Code = mcp.INTERNAL_ERROR
	}
	if e.uri != "" {
		details.Data = map[string]string{"uri": text.Truncate(e.uri, maxErrorURIBytes)}
	}
	return mcp.JSONRPCError{JSONRPC: mcp.JSONRPC_VERSION, Error: details}
}
