package mcpserver

import (
	"bufio"
	"encoding/json"
	"errors"
	"slices"

	"skillmcp/internal/text"
)

// idSearchBytes is the number of bytes at each end of an oversized line that are searched for the request ID.
const idSearchBytes = 1024

// readLine returns the next line of r. If the line is longer than maxBytes, it returns only the first and last idSearchBytes, so
// that memory use is bounded for any line length.
func readLine(r *bufio.Reader, maxBytes int) (line []byte, isOversized bool, err error) {
	for {
		var chunk []byte
		chunk, err = r.ReadSlice('\n')
		if len(line)+len(chunk) > cap(line) {
			// Double the capacity: append grows a large slice by only 25%, and would copy a long line many times.
			line = slices.Grow(line, len(line)+len(chunk))
		}
		line = append(line, chunk...)
		isOversized = isOversized || len(line) > maxBytes
		if isOversized && len(line) > 2*idSearchBytes {
			line = slices.Delete(line, idSearchBytes, len(line)-idSearchBytes)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, isOversized, err
		}
	}
}

const (
	stringMemberPattern = `"\w+"\s*:\s*"[^"\\]*"`
	idMemberPattern     = `"id"\s*:\s*(-?(?:0|[1-9]\d*)|"[ !#-\[\]-~]*")`
)

// getTopLevelIDPattern matches an "id" member that precedes or follows all nested values, and therefore belongs to the message itself.
var getTopLevelIDPattern = text.NewLazyRegexp(`^\s*\{\s*(?:` + stringMemberPattern + `\s*,\s*)*?` + idMemberPattern + `\s*,` +
	`|[^\\]` + idMemberPattern + `(?:\s*,\s*` + stringMemberPattern + `)*\s*\}\s*$`)

// recoverID returns the top-level ID in the unparsable message, or nil if no ID is found. Without the ID, the client could not
// match the error response to its request, and would wait indefinitely.
func recoverID(message []byte) json.RawMessage {
	if len(message) > 2*idSearchBytes {
		message = slices.Concat(message[:idSearchBytes], message[len(message)-idSearchBytes:])
	}
	if match := getTopLevelIDPattern().FindSubmatch(message); match != nil {
		return slices.Concat(match[1], match[2])
	}
	return nil
}
