package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"skillmcp/internal/text"
)

// These limits apply to the body that is passed to mcp-go, which copies text six times
// and decodes JSON tokens into maps of 30 times their size.
const (
	maxTokenCount = 50_000
	maxBodyBytes  = 8 << 20
)

// clientMessage is a JSON-RPC message from a client.
type clientMessage struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Error   *struct{}       `json:"error"`
	Params  struct {
		Name            string `json:"name"`
		ProtocolVersion string `json:"protocolVersion"`
	} `json:"params"`

	// body is the JSON that is passed to mcp-go. For a large tool call, its arguments are replaced with {}.
	body      []byte
	arguments json.RawMessage
}

// parseMessage decodes the ID and method of the message in data. If the message is invalid or too large, errorResponse is non-nil.
// If isOversized is true, data is an excerpt of a message larger than maxRequestBytes.
func parseMessage(data []byte, isOversized bool) (message clientMessage, errorResponse *rpcResponse) {
	if isOversized {
		reason := "the request is over the limit of " + text.FormatSize(maxRequestBytes) + "; send a smaller request"
		return message, newErrorResponse(recoverID(data), mcp.INVALID_REQUEST, reason)
	}
	message.body = data
	err := json.Unmarshal(data, &message)
	syntaxErr, isSyntaxError := errors.AsType[*json.SyntaxError](err)
	switch {
	case isSyntaxError:
		return message, newErrorResponse(nil, mcp.PARSE_ERROR, "the request is not JSON: "+syntaxErr.Error())
	case err != nil && message.Method == "": // mcp-go reports a type error in params.
		const reason = "a request must be one JSON object whose method is a string; only revision " + batchRevision + " has batches"
		return message, newErrorResponse(recoverID(data), mcp.INVALID_REQUEST, reason)
	case message.ID != nil && !isValidID(message.ID) && message.Error == nil: // An error response may have a null ID.
		return message, newErrorResponse(nil, mcp.INVALID_REQUEST, "id must be a string or a number")
	case message.JSONRPC != mcp.JSONRPC_VERSION:
		return message, newErrorResponse(message.ID, mcp.INVALID_REQUEST, `jsonrpc must be "2.0"`)
	case len(data) > maxSmallRequestBytes:
		err = message.detachArguments()
		if err == nil && len(message.body) > maxBodyBytes {
			err = fmt.Errorf("the request has over %s outside a tool's arguments; send a smaller request", text.FormatSize(maxBodyBytes))
		}
		if err != nil {
			return message, newErrorResponse(message.ID, mcp.INVALID_REQUEST, err.Error())
		}
	}
	return message, nil
}

// isValidID reports whether the JSON value id is a string or a number.
func isValidID(id json.RawMessage) bool {
	kind := id.Kind()
	return kind == '"' || kind == '0'
}

// detachArguments moves the arguments of a tool call out of m.body, and checks the remaining JSON against maxTokenCount.
// mcp-go would copy the arguments several times, and decode them into maps that no handler reads.
func (m *clientMessage) detachArguments() error {
	data := m.body
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for range maxTokenCount {
		_, err := decoder.ReadToken()
		if err != nil || decoder.StackDepth() == 0 {
			return err
		}
		if m.Method != string(mcp.MethodToolsCall) || !isBeforeArguments(decoder) {
			continue
		}
		if m.arguments != nil {
			return errors.New(`the request has "arguments" twice`)
		}
		arguments, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		end := int(decoder.InputOffset())
		start := end - len(arguments)
		m.arguments = data[start:end]
		m.body = slices.Concat(data[:start], []byte("{}"), data[end:])
	}
	return fmt.Errorf("the request has over %d JSON tokens outside a tool's arguments; send a smaller request", maxTokenCount)
}

// isBeforeArguments reports whether the last token that decoder read is the name of params.arguments.
func isBeforeArguments(decoder *jsontext.Decoder) bool {
	const argumentsDepth = 2
	if decoder.StackDepth() != argumentsDepth {
		return false
	}
	_, tokenCount := decoder.StackIndex(argumentsDepth)
	return tokenCount%2 == 1 && decoder.StackPointer() == "/params/arguments"
}

type argumentsKey struct{}

// attachArguments returns ctx with m.arguments stored as a value for [restoreArguments].
func (m *clientMessage) attachArguments(ctx context.Context) context.Context {
	if m.arguments == nil {
		return ctx
	}
	return context.WithValue(ctx, argumentsKey{}, m.arguments)
}

// restoreArguments copies the detached arguments from ctx into call. It is a hook that runs before the handler of call.
func restoreArguments(ctx context.Context, _ any, call *mcp.CallToolRequest) {
	arguments, isDetached := ctx.Value(argumentsKey{}).(json.RawMessage)
	if isDetached {
		call.Params.RawArguments = arguments
	}
}

// rpcResponse is a JSON-RPC response that this package creates without mcp-go.
type rpcResponse struct {
	JSONRPC string                   `json:"jsonrpc"`
	ID      json.RawMessage          `json:"id,omitzero"`
	Result  *extensionResult         `json:"result,omitzero"`
	Error   *mcp.JSONRPCErrorDetails `json:"error,omitzero"`
}

// newErrorResponse returns an error response. It omits an invalid id, because MCP, unlike JSON-RPC, does not allow null.
func newErrorResponse(id json.RawMessage, code int, message string) *rpcResponse {
	if !isValidID(id) {
		id = nil
	}
	return &rpcResponse{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Error: &mcp.JSONRPCErrorDetails{Code: code, Message: message}}
}

// encodeMessage returns message as one line of JSON, or an internal error response if message cannot be encoded.
func encodeMessage(message any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(removeResultMarshaler(message)); err != nil {
		return encodeMessage(newErrorResponse(nil, mcp.INTERNAL_ERROR, err.Error()))
	}
	return line.Bytes()
}
