package mcpserver

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
)

func TestIsMethodNotFoundDecodesJSONAndEventStreams(t *testing.T) {
	const notFound = `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"not found"}}`
	const notification = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`
	for _, test := range []struct {
		name, body string
		expected   bool
	}{
		{"JSON", notFound + "\n", true},
		{"event after a notification", "event: message\ndata: " + notification + "\n\nevent: message\ndata: " + notFound + "\n\n", true},
		{"other error with the code in its data", `{"id":1,"error":{"code":-32600,"data":{"code":-32601}}}`, false},
		{"plain text", `Invalid header "code":-32601`, false},
		{"empty", "", false},
	} {
		if actual := isMethodNotFound([]byte(test.body)); actual != test.expected {
			t.Errorf("%s: got %t, expected %t", test.name, actual, test.expected)
		}
	}
}

func TestPlainToolResultHasSameJSONValue(t *testing.T) {
	full := mcp.NewToolResultImage("<日本語>\n\xff", "AA==", "image/png")
	full.IsError = true
	full.ResultType = mcp.ResultTypeComplete
	full.Meta = mcp.NewMetaFromMap(map[string]any{"key": 1})
	for _, result := range []*mcp.CallToolResult{full, mcp.NewToolResultText(""), {}} {
		response := mcp.NewJSONRPCResultResponse(mcp.NewRequestId(1), result)
		encoded, err := json.Marshal(response)
		var actual, expected any
		err = errors.Join(err, json.Unmarshal(encoded, &expected), json.Unmarshal(encodeMessage(response), &actual))
		if err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("got %v, expected %v: %v", actual, expected, err)
		}
	}
}
