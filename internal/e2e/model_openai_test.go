//go:build interop

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// This file implements OpenAI's Responses API for the mock model. A namespaced tool is called as "namespace.tool".

// newCodeCall returns a call that passes code to Codex's exec tool, which accepts JavaScript source instead of JSON.
func newCodeCall(code string) toolCall { return toolCall{"exec", object{"code": code}} }

type openAITool struct {
	Name       string
	Parameters json.RawMessage
	Defer      bool         `json:"defer_loading"`
	Tools      []openAITool // the member tools, if this tool is a namespace
}

func flattenTools(tools []openAITool) (flat []modelTool) {
	for _, tool := range tools {
		flat = append(flat, modelTool{tool.Name, tool.Parameters, tool.Defer})
		flat = append(flat, flattenTools(tool.Tools)...)
	}
	return flat
}

func parseOpenAIRequest(body []byte) (modelRequest, error) {
	var decoded struct {
		Tools []openAITool
		Input []struct {
			Type            string
			Content, Output blocks
			Tools           []openAITool
		}
	}
	if err := json.Unmarshal(body, &decoded); err != nil {
		return modelRequest{}, err
	}
	request := modelRequest{Tools: flattenTools(decoded.Tools)}
	for _, item := range decoded.Input {
		switch item.Type {
		case "item_reference":
			return modelRequest{}, errors.New("like Ollama, this server stores no item to refer to")
		case "additional_tools":
			request.Tools = append(request.Tools, flattenTools(item.Tools)...)
		case "function_call_output", "custom_tool_call_output":
			item.Content = blocks{{Type: "tool_result", Content: item.Output}}
		}
		request.Messages = append(request.Messages, modelMessage{item.Content})
	}
	return request, nil
}

func buildOpenAIEvents(turn int, call *toolCall) []object {
	events := []object{{"type": "response.created", "response": object{"id": fmt.Sprint("resp_", turn), "created_at": 1, "model": "mock"}}}
	addOutputItem := func(index int, item object, between ...object) {
		events = append(events, object{"type": "response.output_item.added", "output_index": index, "item": item})
		events = append(append(events, between...), object{"type": "response.output_item.done", "output_index": index, "item": item})
	}
	// Emit a message item before a tool call too, because a client may include messages in later requests as item references.
	id := fmt.Sprint("msg_", turn)
	text := finalMessage
	if call != nil {
		text = "Working. "
	}
	addOutputItem(0, object{"type": "message", "id": id, "role": "assistant", "content": []object{{"type": "output_text", "text": text}}},
		object{"type": "response.output_text.delta", "item_id": id, "output_index": 0, "delta": text})
	if call != nil {
		addOutputItem(1, buildOpenAICall(turn, *call))
	}
	return append(events, object{"type": "response.completed", "response": object{"id": fmt.Sprint("resp_", turn), "usage": modelUsage}})
}

func buildOpenAICall(turn int, call toolCall) object {
	item := object{"id": fmt.Sprint("fc_", turn), "call_id": fmt.Sprint("call_", turn), "status": "completed", "name": call.name}
	if call.name == "exec" {
		item["type"], item["input"] = "custom_tool_call", call.input["code"]
		return item
	}
	item["type"] = "function_call"
	item["arguments"] = call.encodeArguments()
	if namespace, name, ok := strings.Cut(call.name, "."); ok {
		item["namespace"], item["name"] = namespace, name
	}
	return item
}
