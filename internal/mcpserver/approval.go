package mcpserver

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"skillmcp/internal/engine"
)

const (
	// approvalTimeout is the time within which the user must respond. A later response of a modern client repeats the request.
	approvalTimeout = 5 * time.Minute
	// maxPendingApprovals limits the pending approval requests, each of which occupies one of stdio's request slots.
	maxPendingApprovals = 32
	// approvalSchema is the approval form's JSON Schema. It requires one boolean without a default, because Codex automatically
	// accepts a form that has no fields.
	approvalSchema = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve"}},"required":["approve"]}`
)

// missingElicitationError is the error of a request that needs approval, if the client has no form elicitation.
type missingElicitationError struct{ error }

// JSONRPCError returns the error that revision 2026-07-28 defines for a missing client capability.
func (e missingElicitationError) JSONRPCError() mcp.JSONRPCError {
	data := json.RawMessage(`{"requiredCapabilities":{"elicitation":{"form":{}}}}`)
	return mcp.JSONRPCError{Error: mcp.JSONRPCErrorDetails{Code: mcp.MISSING_REQUIRED_CLIENT_CAPABILITY, Message: e.Error(), Data: data}}
}

// runWithApproval calls run. If run returns an [engine.ApprovalRequiredError], it requests the user's approval and calls run again
// with the approved key. Every response other than an explicit approval is a rejection.
//
// For a modern client (protocol 2026-07-28), the first call returns the approval request as the second result. The client then
// repeats the call, with the user's response in params.
func (s *Server) runWithApproval[T any](
	ctx context.Context, params mcp.MultiRoundTripParams, run func(approvedKey string) (T, error),
) (T, *server.InputRequestBuilder, error) {
	result, err := run("")
	approval, needsApproval := errors.AsType[*engine.ApprovalRequiredError](err)
	if !needsApproval {
		return result, nil, err
	}
	if !supportsFormElicitation(ctx) {
		return result, nil, missingElicitationError{fmt.Errorf("%w; this client cannot ask the user for approval, so continue without this action", err)}
	}
	const inputID = "approval"
	form := mcp.ElicitationParams{Message: approval.Prompt, RequestedSchema: json.RawMessage(approvalSchema)}
	var response *mcp.ElicitationResult
	if mcp.IsModernProtocol(server.RequestProtocolVersion(ctx)) {
		if !s.isValidRequestState(ctx, approval.Key, params.RequestState) {
			state := s.signRequestState(ctx, approval.Key, time.Now().Add(approvalTimeout).Unix())
			return result, server.NewInputRequestBuilder(state).Elicit(inputID, form), nil
		}
		response = server.ElicitationResponse(params.InputResponses, inputID)
	} else {
		response = s.requestLegacyApproval(ctx, form)
	}
	if !isApproved(response) {
		return result, nil, fmt.Errorf("%w; the user did not approve, so continue without this action", err)
	}
	result, err = run(approval.Key)
	return result, nil, err
}

// isApproved reports whether response accepts the form with approve set to true. response may be nil.
func isApproved(response *mcp.ElicitationResult) bool {
	if response == nil || response.Action != mcp.ElicitationResponseActionAccept {
		return false
	}
	content, _ := response.Content.(map[string]any)
	return content["approve"] == true
}

// signRequestState returns expiry, a Unix time, and an HMAC of it and key, which binds a response to the approval request that was
// displayed. On a shared server, the HMAC key is the caller ID: a caller can send any response, so replicas need no shared secret.
func (s *Server) signRequestState(ctx context.Context, key string, expiry int64) string {
	mac := hmac.New(sha256.New, []byte(cmp.Or(getCaller(ctx).ID(), s.signingKey)))
	mac.Write(fmt.Appendf(nil, "%d.%s", expiry, key))
	return fmt.Sprintf("%d.%x", expiry, mac.Sum(nil))
}

// isValidRequestState reports whether state is a result of [Server.signRequestState] for key, and has not expired.
func (s *Server) isValidRequestState(ctx context.Context, key, state string) bool {
	prefix, _, _ := strings.Cut(state, ".")
	expiry, _ := strconv.ParseInt(prefix, 10, 64) // An invalid number does not match the signed state.
	return time.Now().Unix() < expiry && hmac.Equal([]byte(state), []byte(s.signRequestState(ctx, key, expiry)))
}

// requestLegacyApproval sends form to a legacy client and returns the response, or nil if the request fails
// or exceeds maxPendingApprovals.
func (s *Server) requestLegacyApproval(ctx context.Context, form mcp.ElicitationParams) *mcp.ElicitationResult {
	pendingCount := s.pendingApprovals.Add(1)
	defer s.pendingApprovals.Add(-1)
	if pendingCount > maxPendingApprovals {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, approvalTimeout)
	defer cancel()
	response, err := s.mcp.RequestElicitation(ctx, mcp.ElicitationRequest{Params: form})
	if err != nil {
		slog.Debug("approval request failed", "error", err)
	}
	return response
}

// supportsFormElicitation reports whether the client of ctx declares the form elicitation capability.
func supportsFormElicitation(ctx context.Context) bool {
	var capability *mcp.ElicitationCapability
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientCapabilities != nil {
		capability = info.ClientCapabilities.Elicitation
	} else if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		capability = session.GetClientCapabilities().Elicitation
	}
	return capability != nil && (capability.Form != nil || capability.URL == nil)
}
