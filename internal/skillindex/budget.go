package skillindex

import (
	"encoding/json"

	"skillmcp/internal/config"
)

const (
	// maxContextSize is the maximum total size in bytes of the tools/list result and the server instructions, with default settings.
	maxContextSize = 20_000
	// envelopeSize is reserved for the server instructions, the result's other fields and load_skill's metadata.
	envelopeSize = 550
	// toolOverhead is the maximum size of a listed tool's keys and annotations.
	toolOverhead = 165
	// bytesPerTool is the budget for each typed tool if the tool-limit setting exceeds its default.
	bytesPerTool = 135
)

// Budget limits the typed tools and the skill index. All sizes are bytes of JSON.
type Budget struct {
	MaxToolCount int
	// MaxToolsSize and MaxIndexSize limit the typed tools and the index separately. TotalSize limits their sum.
	MaxToolsSize, MaxIndexSize, TotalSize int
}

// NewBudget divides the bytes that remain after builtInSize, the size of the built-in tools. Typed tools get one third, and can
// also use half of the index's share. If toolLimit or indexBudget exceeds its default, its share and the total are increased.
func NewBudget(builtInSize, toolLimit, indexBudget int) Budget {
	availableSize := max(0, maxContextSize-envelopeSize-builtInSize)
	toolsShare := availableSize / 3
	indexShare := availableSize - toolsShare
	if toolLimit > config.DefaultToolLimit {
		toolsShare = max(toolsShare, toolLimit*bytesPerTool)
	}
	if indexBudget > config.DefaultIndexBudget {
		indexShare = max(indexShare, indexBudget)
	}
	return Budget{
		MaxToolCount: toolLimit,
		MaxToolsSize: toolsShare + min(indexShare, indexBudget)/2,
		MaxIndexSize: indexBudget,
		TotalSize:    toolsShare + indexShare,
	}
}

// MeasureTool returns an upper bound of the size of a tool in the tools/list result.
func MeasureTool(name, title, description string, schema json.RawMessage) int {
	encodedSchema, _ := json.Marshal(schema) // schema is valid JSON; encoding escapes its HTML characters
	return toolOverhead + measureString(name) + measureString(title) + measureString(description) + len(encodedSchema)
}

// measureString returns the size of s as a JSON string, without the quotes.
func measureString(s string) int {
	encoded, _ := json.Marshal(s) // encoding a string cannot fail
	return len(encoded) - len(`""`)
}
