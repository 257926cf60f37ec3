package mcpserver

// This file contains the workarounds for features that mcp-go lacks. Review each one when you upgrade mcp-go.
//
//   - A hook cannot return an error, so it rejects a cursor by replacing it: see [invalidCursor].
//   - A handler needs a registered name, so one handler serves all names and reads the original name from _meta:
//     see [redirectRequest].
//   - New methods cannot be registered, so mcp-go only validates a request of the Skills extension, and its
//     "method not found" response is replaced: see [validateExtensionRequest] and [stdioConn.handleMessage].
//   - A session can be freed only by an HTTP request: see [deleteSession].
//   - The MarshalJSON method of a tool result makes the encoder process its text twice: see [removeResultMarshaler].
//
// Larger parts of mcp-go are replaced or bounded in files of their own: see [stdioConn], [sessionTable],
// [subscriberSet] and [clientMessage.detachArguments].

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// invalidCursor is a cursor that is not valid base64. If a hook assigns it to a request, mcp-go returns an invalid params error.
const invalidCursor mcp.Cursor = "!"

// validateCursor replaces *cursor with [invalidCursor] if [decodeCursor] rejects it.
func validateCursor(cursor *mcp.Cursor) {
	if _, err := decodeCursor(*cursor); err != nil {
		*cursor = invalidCursor
	}
}

// requestedNameKey is the _meta key under which [redirectRequest] stores the original name.
const requestedNameKey = "requestedName"

// redirectRequest replaces *name, the name or URI in a request, with handlerName, so that mcp-go calls the handler registered as
// handlerName. It stores the original value in *meta for [getRequestedName].
func redirectRequest(name *string, meta **mcp.Meta, handlerName string) {
	*meta = cmp.Or(*meta, &mcp.Meta{})
	(*meta).AdditionalFields = map[string]any{requestedNameKey: *name}
	*name = handlerName
}

// getRequestedName returns the name or URI that [redirectRequest] stored in meta.
func getRequestedName(meta *mcp.Meta) string {
	name, _ := meta.AdditionalFields[requestedNameKey].(string)
	return name
}

// validateExtensionRequest passes r to transport, which validates the protocol version, headers and session. It returns true if
// the only error is "method not found". Otherwise it copies the response of transport to w and returns false.
func validateExtensionRequest(w http.ResponseWriter, r *http.Request, transport http.Handler) bool {
	recorder := httptest.NewRecorder()
	transport.ServeHTTP(recorder, r)
	if isMethodNotFound(recorder.Body.Bytes()) {
		return true
	}
	maps.Copy(w.Header(), recorder.Header())
	w.WriteHeader(recorder.Code)
	_, _ = recorder.Body.WriteTo(w) // A write fails only if the client has disconnected.
	return false
}

// isMethodNotFound reports whether body, an HTTP response body from mcp-go, contains the JSON-RPC error "method not found". mcp-go
// writes each message on one line, either as plain JSON or as the data field of a server-sent event.
func isMethodNotFound(body []byte) bool {
	for line := range bytes.Lines(body) {
		var decoded mcp.JSONRPCError
		err := json.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &decoded)
		if err == nil && decoded.Error.Code == mcp.METHOD_NOT_FOUND {
			return true
		}
	}
	return false
}

// deleteSession frees the state of the session id in transport, by sending transport an HTTP DELETE request.
func deleteSession(transport http.Handler, id string) {
	header := http.Header{}
	header.Set(server.HeaderKeySessionID, id)
	transport.ServeHTTP(httptest.NewRecorder(), &http.Request{Method: http.MethodDelete, Header: header})
}

// plainToolResult has the fields and JSON tags of [mcp.CallToolResult], but not its MarshalJSON method.
type plainToolResult mcp.CallToolResult

// removeResultMarshaler returns message with a tool result converted to [plainToolResult], which has the same JSON value.
// A result without content is not converted, because its tag would encode the content as null.
func removeResultMarshaler(message any) any {
	response, _ := message.(mcp.JSONRPCResponse)
	result, isToolResult := response.Result.(*mcp.CallToolResult)
	if !isToolResult || len(result.Content) == 0 {
		return message
	}
	response.Result = (*plainToolResult)(result)
	return response
}
