package mcpserver

import (
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
	"github.com/mark3labs/mcp-go/mcp"

	"skillmcp/internal/ops"
)

const (
	// maxPageCount is the number of pages after which Claude Code silently stops fetching a list.
	maxPageCount = 20
	minPageSize  = 500
)

var errInvalidCursor = errors.New("cursor is invalid; omit it to get the first page")

// cursorPosition identifies the start of a page. It contains the name hashes of the items at offset-1 and offset, so that it
// remains valid if the list changes or another replica handles the request.
type cursorPosition struct {
	offset                 int
	previousHash, nextHash uint64
}

// encodeCursor returns the cursor for position. It uses standard base64, because mcp-go rejects any other cursor.
func encodeCursor(position cursorPosition) mcp.Cursor {
	fields := fmt.Appendf(nil, "%d %x %x", position.offset, position.previousHash, position.nextHash)
	return mcp.Cursor(base64.StdEncoding.EncodeToString(fields))
}

// decodeCursor parses a cursor from [encodeCursor]. An empty cursor selects the start of the list.
func decodeCursor(cursor mcp.Cursor) (position cursorPosition, err error) {
	if cursor == "" {
		return position, nil
	}
	fields, _ := base64.StdEncoding.DecodeString(string(cursor))
	_, err = fmt.Sscanf(string(fields), "%d %x %x", &position.offset, &position.previousHash, &position.nextHash)
	if err != nil || position.offset < 1 || encodeCursor(position) != cursor {
		return cursorPosition{}, errInvalidCursor
	}
	return position, nil
}

// getPageBounds returns the index range of the page of list that starts at position. The page size is minSize, increased if
// necessary so that the page count does not exceed maxPageCount.
func getPageBounds[T any](list ops.List[T], position cursorPosition, minSize int) (start, end int) {
	hasNameHash := func(i int, hash uint64) bool { return i < list.Len && xxhash.Sum64String(list.GetName(i)) == hash }
	start = min(position.offset, list.Len)
	if position.offset > 0 && !hasNameHash(position.offset-1, position.previousHash) {
		for i := range list.Len {
			if hasNameHash(i, position.previousHash) {
				start = i + 1
				break
			}
			if hasNameHash(i, position.nextHash) {
				start = i
			}
		}
	}
	return start, min(list.Len, start+max(minSize, (list.Len+maxPageCount-1)/maxPageCount))
}

// getNextCursor returns the cursor for the page of list that starts at the index end, or "" if no items remain.
func getNextCursor[T any](list ops.List[T], end int) mcp.Cursor {
	if end == list.Len {
		return ""
	}
	return encodeCursor(cursorPosition{end, xxhash.Sum64String(list.GetName(end - 1)), xxhash.Sum64String(list.GetName(end))})
}

// buildPage returns the converted items of the page of list at cursor, and the next cursor. cursor must be valid.
func buildPage[T, U any](list ops.List[T], cursor mcp.Cursor, convert func(T) U) ([]U, mcp.Cursor) {
	position, _ := decodeCursor(cursor)
	start, end := getPageBounds(list, position, minPageSize)
	items := make([]U, end-start)
	for i := range items {
		items[i] = convert(list.GetItem(start + i))
	}
	return items, getNextCursor(list, end)
}
