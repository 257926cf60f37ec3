package text

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/tailscale/hujson"
)

// maxBrackets is the maximum number of opening brackets in JSON with comments, which bounds the parser's recursion depth.
const maxBrackets = 10_000

var getJSONErrorPrefixPattern = NewLazyRegexp(`^hujson: line (\d+), column \d+: `)

// ParseJSON parses data as JSON that may contain comments and trailing commas. The result shares memory with data.
func ParseJSON(data []byte) (hujson.Value, error) {
	// hujson has no depth limit, so large input is first validated by encoding/json, which limits the depth.
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		syntaxErr, isInvalid := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
		if isInvalid {
			cause := "the file is not plain JSON, which is required for a file of this size: " + syntaxErr.Error()
			return hujson.Value{}, &LineError{Line: FindLineNumber(data, int(syntaxErr.Offset)), Cause: cause}
		}
	}
	value, err := hujson.Parse(data)
	if err != nil {
		line, detail := parseSyntaxError(err, getJSONErrorPrefixPattern())
		return value, &LineError{Line: line, Cause: "invalid JSON: " + Truncate(CollapseWhitespace(detail), 200)}
	}
	return value, nil
}
