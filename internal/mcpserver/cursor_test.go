package mcpserver

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"skillmcp/internal/ops"
)

func newNameList(names []string) ops.List[string] {
	getName := func(i int) string { return names[i] }
	return ops.List[string]{Len: len(names), GetItem: getName, GetName: getName}
}

func TestValidateCursorReplacesMalformedCursors(t *testing.T) {
	for fields, isValid := range map[string]bool{
		"": true, "2 a b": true, "0 a b": false, "-1 a b": false, "2 a": false, "2 a b c": false, "02 a b": false, "text": false,
	} {
		cursor := mcp.Cursor(base64.StdEncoding.EncodeToString([]byte(fields)))
		expected := cursor
		if !isValid {
			expected = invalidCursor
		}
		validateCursor(&cursor)
		if cursor != expected {
			t.Errorf("cursor for %q = %q, expected %q", fields, cursor, expected)
		}
	}
}

func TestCursorRemainsValidAfterListChanges(t *testing.T) {
	position, err := decodeCursor(getNextCursor(newNameList(strings.Fields("a b c d e")), 2))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ name, list, expectedPage string }{
		{"unchanged", "a b c d e", "c d"},
		{"earlier item added", "0 a b c d e", "c d"},
		{"earlier item removed", "b c d e", "c d"},
		{"item added at the cursor", "a b b2 c d e", "b2 c"},
		{"previous item removed", "a c d e", "c d"},
		{"next item removed", "a b d e", "d e"},
		{"both adjacent items removed", "a d e", "e"},
		{"list shorter than the offset", "a", ""},
	} {
		names := strings.Fields(test.list)
		start, end := getPageBounds(newNameList(names), position, 2)
		if page := strings.Join(names[start:end], " "); page != test.expectedPage {
			t.Errorf("%s: page = %q, expected %q", test.name, page, test.expectedPage)
		}
	}
}

func TestBuildPageReturnsAllItemsWithinPageLimit(t *testing.T) {
	for itemCount, expectedPageCount := range map[int]int{0: 1, 500: 1, 501: 2, 10_000: 20, 10_001: 20} {
		var names, received []string
		for i := range itemCount {
			names = append(names, strconv.Itoa(i))
		}
		var cursor mcp.Cursor
		pageCount := 0
		for pageCount == 0 || cursor != "" {
			var page []string
			page, cursor = buildPage(newNameList(names), cursor, strings.Clone)
			received = append(received, page...)
			pageCount++
		}
		if pageCount != expectedPageCount || !slices.Equal(received, names) {
			t.Errorf("%d items: got %d items in %d pages, expected %d pages", itemCount, len(received), pageCount, expectedPageCount)
		}
	}
}
