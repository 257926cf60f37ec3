package mcpserver

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
)

// checkDetachment verifies that the body and the arguments of the parsed message together are equivalent to data.
func checkDetachment(t *testing.T, data []byte) clientMessage {
	t.Helper()
	message, errorResponse := parseMessage(data, false)
	if errorResponse != nil || len(data) > maxSmallRequestBytes {
		return message
	}
	err := message.detachArguments()
	if err != nil || message.arguments == nil {
		return message
	}
	var original, reduced struct{ Params map[string]json.RawMessage }
	if json.Unmarshal(data, &original) != nil {
		return message
	}
	err = json.Unmarshal(message.body, &reduced)
	if err != nil {
		t.Fatalf("body %.200q: %v", message.body, err)
	}
	if string(reduced.Params["arguments"]) == "{}" {
		reduced.Params["arguments"] = message.arguments
	}
	if !reflect.DeepEqual(original, reduced) {
		t.Errorf("%.200q was split into %.200q and %.200q", data, message.body, message.arguments)
	}
	return message
}

func TestDetachArgumentsAcceptsAnyMemberOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		arguments := []string{`{"a":[{},{}],"arguments":1}`, `{ "日本語" : "\"}" }`, `"text"`, `[1]`, `null`}[random.IntN(5)]
		params := []string{`"name":"arguments"`, `"_meta":{"arguments":{"b":2}}`, "\"arguments\" :\t" + arguments}
		random.Shuffle(len(params), func(i, j int) { params[i], params[j] = params[j], params[i] })
		members := []string{`"jsonrpc":"2.0"`, `"id":1`, `"method":"tools/call"`, `"other":{"arguments":3}`, `"params":{` + strings.Join(params, " , ") + `}`}
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		message := checkDetachment(t, []byte("{"+strings.Join(members, ",")+"}"))
		if string(message.arguments) != arguments {
			t.Fatalf("arguments = %q, expected %q", message.arguments, arguments)
		}
	}
}

func TestParseMessageDetachesOrRejectsLargeValues(t *testing.T) {
	emptyObjects := "[" + strings.Repeat("{},", 100_000) + "{}]"
	for _, row := range []struct {
		method     mcp.MCPMethod
		params     string
		isRejected bool
	}{
		{mcp.MethodToolsCall, `{"arguments":{"extra":%s}}`, false},
		{mcp.MethodToolsCall, `{"arguments":%s,"arguments":%[1]s}`, true},
		{mcp.MethodToolsCall, `{"Arguments":%s}`, true},
		{mcp.MethodToolsCall, `{"_meta":{"extra":%s}}`, true},
		{mcp.MethodPromptsGet, `{"arguments":{"extra":%s}}`, true},
		{mcp.MethodPromptsGet, `{"arguments":{"text":"` + strings.Repeat("%[1]s", 30) + `"}}`, true},
		{mcp.MethodNotificationProgress, `{"extra":%s}`, true},
	} {
		data := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`, row.method, fmt.Sprintf(row.params, emptyObjects))
		message, errorResponse := parseMessage(data, false)
		isRejected := errorResponse != nil
		if isRejected != row.isRejected || !isRejected && len(message.body) > 100 || isRejected && string(errorResponse.ID) != "7" {
			t.Errorf("%s %s: error response = %+v, with a body of %d bytes", row.method, row.params, errorResponse, len(message.body))
		}
	}
}

func FuzzParseMessage(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"x","arguments":{"a":[1,"b"]}}}`))
	f.Fuzz(func(t *testing.T, data []byte) { checkDetachment(t, data) })
}
