//go:build interop

package e2e

import (
	"encoding/json"
	"fmt"
)

// This file implements Anthropic's Messages API for the mock model.

func parseAnthropicRequest(body []byte) (request modelRequest, err error) {
	err = json.Unmarshal(body, &request)
	return request, err
}

func buildAnthropicEvents(turn int, call *toolCall) []object {
	start := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": finalMessage}
	stop := "end_turn"
	if call != nil {
		start = object{"type": "tool_use", "id": fmt.Sprint("toolu_", turn), "name": call.name, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": call.encodeArguments()}
		stop = "tool_use"
	}
	return []object{
		{
			"type": "message_start",
			"message": object{
				"id":      fmt.Sprint("msg_", turn),
				"type":    "message",
				"role":    "assistant",
				"model":   "mock",
				"content": []any{},
				"usage":   modelUsage,
			},
		},
		{"type": "content_block_start", "index": 0, "content_block": start},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": modelUsage},
		{"type": "message_stop"},
	}
}
