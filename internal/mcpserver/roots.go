package mcpserver

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// rootsTimeout is the maximum time that requests wait for a roots/list response. A later response triggers change notifications.
const rootsTimeout = 2 * time.Second

// rootsState tracks the roots/list requests to the client on stdio. The roots select the project if no project is configured. An
// HTTP server does not request roots, because its clients share one project.
type rootsState struct {
	// done is closed when the latest roots/list request has been applied or has timed out. It is nil before the first request.
	done atomic.Pointer[chan struct{}]
	// hasResponse is set when a modern client has responded to the roots request.
	hasResponse atomic.Bool
}

// requestLegacyRoots returns the function that sends roots/list to a legacy client (protocol before 2026-07-28) and applies the
// result. It returns nil if the client does not declare the roots capability or the engine does not accept roots.
func (c *stdioConn) requestLegacyRoots(ctx context.Context) func() {
	if c.session.GetClientCapabilities().Roots == nil || !c.service.AcceptsRoots() {
		return nil
	}
	done := make(chan struct{})
	markDone := sync.OnceFunc(func() { close(done) })
	time.AfterFunc(rootsTimeout, markDone)
	c.roots.done.Store(&done)
	return func() {
		defer markDone()
		var result mcp.ListRootsResult
		response, err := c.sendRequest(ctx, mcp.MethodListRoots, struct{}{})
		isLatest := c.roots.done.Load() == &done
		if err == nil && isLatest && json.Unmarshal(response, &result) == nil {
			c.applyRoots(&result)
		}
	}
}

// waitForRoots blocks while a roots/list request is pending, so that the client's first requests include the project.
func (r *rootsState) waitForRoots() {
	done := r.done.Load()
	if done != nil {
		<-*done
	}
}

// requestModernRoots returns a tool handler that requests the roots of a modern client before it calls next.
// Protocol 2026-07-28 allows such a request only within a call.
func (s *Server) requestModernRoots(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	const inputID = "roots"
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		_, isOnHTTP := ctx.Value(httpCallerKey{}).(*httpCaller)
		info := server.RequestProtocolInfoFromContext(ctx)
		hasRoots := info != nil && info.ClientCapabilities != nil && info.ClientCapabilities.Roots != nil
		if isOnHTTP || !hasRoots || !s.service.AcceptsRoots() || s.roots.hasResponse.Load() {
			return next(ctx, call)
		}
		if call.Params.RequestState != inputID {
			return server.NewInputRequestBuilder(inputID).Roots(inputID).ToolResult(), nil
		}
		result := server.RootsResponse(call.Params.InputResponses, inputID)
		if result != nil {
			s.applyRoots(result)
		}
		s.roots.hasResponse.Store(true)
		return next(ctx, call)
	}
}

func (s *Server) applyRoots(result *mcp.ListRootsResult) {
	var uris []string
	for _, root := range result.Roots {
		uris = append(uris, root.URI)
	}
	s.service.SetRoots(uris)
}
