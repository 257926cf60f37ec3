package mcpserver

import (
	"encoding/json"
	"testing"
)

// FuzzRecoverID checks that recoverID returns valid JSON, and never a nested ID from a message without a top-level ID.
func FuzzRecoverID(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":7,"method":"a","params":{"id":1}}`)
	f.Add(`{"method":"a","params":{"b":"\"id\":2}"},"id":"x","jsonrpc":"2.0"}`)
	f.Add(`{"method":"a","params":{"id":1}}`)
	f.Fuzz(func(t *testing.T, message string) {
		id := recoverID([]byte(message))
		if id != nil && !json.Valid(id) {
			t.Fatalf("%q is not JSON", id)
		}
		var members map[string]json.RawMessage
		if id != nil && json.Unmarshal([]byte(message), &members) == nil && members["id"] == nil {
			t.Fatalf("%s is not the id of %s", id, message)
		}
	})
}
