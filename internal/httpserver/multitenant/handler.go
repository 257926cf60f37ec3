// Package multitenant is the middleware for the MCP endpoint of a shared server.
// It authenticates callers, limits their requests, and records metrics and the audit log. Start at [NewHandler].
package multitenant

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/fair"
	"skillmcp/internal/httpserver"
	"skillmcp/internal/httpserver/auth"
	"skillmcp/internal/httpserver/multitenant/retention"
	"skillmcp/internal/logqueue"
)

var errAuditLog = errors.New("cannot write the audit log to standard output; requests are rejected until it is writable again")

// Handler is the HTTP handler of a shared server.
type Handler struct {
	engine     *engine.Engine
	next       Endpoint
	checker    auth.Checker
	limiter    callerLimiter
	rejections httpserver.RejectionLog
	metrics    serverMetrics
	// getTracker returns the same tracker in each call. The first call waits for the initial scan.
	getTracker func() *retention.Tracker
	auditLog   *logqueue.Writer
	// auditedSettings contains the last valid settings before a change. Only the engine's reload loop accesses it.
	auditedSettings *config.Settings
}

// Endpoint handles the request of an authenticated caller.
type Endpoint func(http.ResponseWriter, *http.Request, *engine.Caller)

// NewHandler returns a handler that passes authenticated requests to next and writes their events to auditLog. defaultToken is
// accepted if the server configuration defines neither tokens nor OAuth. The handler also deletes expired workspaces until e stops.
func NewHandler(e *engine.Engine, next Endpoint, defaultToken string, auditLog io.Writer) *Handler {
	h := &Handler{
		engine: e, next: next, checker: auth.Checker{DefaultToken: defaultToken},
		metrics: newServerMetrics(e), auditLog: logqueue.New(auditLog),
	}
	h.getTracker = sync.OnceValue(func() *retention.Tracker { return retention.NewTracker(e.GetView(nil).Files.GetServerTempDir()) })
	e.AddChangeListener(h.recordGrantChanges)
	go h.expireWorkspaces(e.Lifetime)
	return h
}

// ServeHTTP handles r. Only the health checks and the OAuth metadata are available without a token.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	path := r.URL.Path
	if path == "/healthz" || path == "/readyz" && h.engine.IsReady() && !h.auditLog.IsStalled() {
		fmt.Fprintln(w, "ok")
		return
	}
	if path == "/readyz" {
		http.Error(w, "not ready; see the server's log for the cause", http.StatusServiceUnavailable)
		return
	}
	h.serveIfAvailable(w, r, func(response *responseWriter, server *config.Server) {
		if server.OAuth != nil && strings.HasPrefix(path, metadataPath) {
			writeResourceMetadata(response, server)
		} else {
			h.serveProtectedRequest(response, r, server)
		}
	})
}

// serveIfAvailable calls serve with the current settings and records the request in the metrics.
// The status is 503 if the settings are invalid or the audit log is not writable.
func (h *Handler) serveIfAvailable(w http.ResponseWriter, r *http.Request, serve func(*responseWriter, *config.Server)) {
	w.Header().Set("Cache-Control", "no-store")
	response := &responseWriter{ResponseWriter: w, status: http.StatusOK}
	defer h.metrics.recordRequest(response, time.Now())
	switch server := h.engine.GetView(nil).Settings.Server; {
	case server == nil:
		writeRetryableError(response, http.StatusServiceUnavailable, "the server's configuration is invalid; see its log for the cause")
	case h.auditLog.IsStalled() && r.URL.Path != metricsPath:
		writeRetryableError(response, http.StatusServiceUnavailable, errAuditLog.Error())
	default:
		serve(response, server)
	}
}

// serveProtectedRequest authenticates r, and serves it as a request of its caller.
func (h *Handler) serveProtectedRequest(w *responseWriter, r *http.Request, server *config.Server) {
	token := httpserver.GetBearerToken(r)
	identity, err := h.checker.AuthenticateToken(r.Context(), server, token)
	if tokenErr, isTokenError := errors.AsType[auth.TokenError](err); isTokenError && token != "" {
		h.rejections.RecordRejection(r, tokenErr.Check, err.Error())
	}
	if users := r.Header.Values(config.UserHeader); err == nil && (users != nil || r.URL.Path != metricsPath) {
		identity, err = identity.SelectUser(users)
	}
	if err != nil {
		writeAuthError(w, server, token != "", err)
		return
	}
	h.serveCaller(w, r, server, identity, h.next)
}

// serveCaller applies the limits in server to r, and then serves the metrics or passes r to next as a request of identity.
func (h *Handler) serveCaller(w *responseWriter, r *http.Request, server *config.Server, identity auth.Identity, next Endpoint) {
	slot, err := h.limiter.acquireSlot(listAccounts(identity, server)...)
	if err != nil {
		writeRetryableError(w, http.StatusTooManyRequests, err.Error())
		return
	}
	defer slot.release()
	if r.URL.Path == metricsPath { // This is no use of a workspace, and a delegate token without a user must get no record.
		h.metrics.writeMetrics(w)
		return
	}
	ctx := r.Context()
	maxWorkspaces := 0
	if limits := identity.Delegation; limits != nil {
		ctx = fair.WithGroup(ctx, identity.GetTokenName(), limits.SlotsPercent)
		maxWorkspaces = limits.Workspaces
	}
	endUse, err := h.beginWorkspaceUse(identity, maxWorkspaces)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInsufficientStorage)
		return
	}
	defer endUse()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.onStreamStart = func() { go h.cancelOnAccessChange(ctx, cancel, identity, server) }
	caller := &engine.Caller{Names: identity.Names, BeginStream: slot.convertToStream, ChargeRate: slot.chargeRate}
	caller.RecordEvent = func(event audit.Event) {
		if err := h.recordEvent(identity.Names[0], event); err != nil {
			w.hasAuditFailure.Store(true)
		}
	}
	caller.RetainWorkspace = func() func() {
		release, _ := h.beginWorkspaceUse(identity, 0) // Only a limit causes an error.
		return release
	}
	caller.GetReference = func() (string, []byte) { return identity.FormatReference(server), identity.ComputeFingerprint(server) }
	next(w, r.WithContext(ctx), caller)
}

// cancelOnAccessChange calls cancel when identity expires or the configuration no longer equals server,
// so that a stream does not outlive its authorization. It returns when ctx is done.
func (h *Handler) cancelOnAccessChange(ctx context.Context, cancel func(), identity auth.Identity, server *config.Server) {
	ticks := time.Tick(time.Second)
	for (identity.Expires.IsZero() || time.Now().Before(identity.Expires)) && h.engine.GetView(nil).Settings.Server.Equal(server) {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
	cancel()
}
