package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func TestPagesConcatenateToContent(t *testing.T) {
	for _, c := range []struct {
		content   string
		pageCount int
	}{
		{"", 1},
		{strings.Repeat("a", PageSize), 1},
		{strings.Repeat("a", PageSize+1), 2},
		{"a" + strings.Repeat("語", PageSize), 4},
		{strings.Repeat("a line\n", PageSize/4), 2},
	} {
		var pages []string
		for offset, hasMore := 0, true; hasMore; {
			page, err := GetPage(c.content, offset, "Call again")
			var footer string
			page, footer, hasMore = strings.Cut(page, "\n[Bytes ")
			end := offset + len(page)
			expectedFooter := fmt.Sprintf("%d to %d of %d. Call again and offset %[2]d.]", offset, end, len(c.content))
			if err != nil || len(page) > PageSize || !utf8.ValidString(page) || hasMore && footer != expectedFooter {
				t.Fatalf("the page at %d has %d bytes, the footer %q and the error %v", offset, len(page), footer, err)
			}
			pages = append(pages, page)
			offset = end
		}
		if len(pages) != c.pageCount || strings.Join(pages, "") != c.content {
			t.Errorf("%.10q has %d pages, expected %d that concatenate to it", c.content, len(pages), c.pageCount)
		}
	}
}

func TestGetPageRejectsOffsetOutsideContent(t *testing.T) {
	for offset, isValid := range map[int]bool{-1: false, 0: true, 3: true, 4: false} {
		if _, err := GetPage("abc", offset, ""); (err == nil) != isValid {
			t.Errorf("GetPage at %d returned the error %v", offset, err)
		}
	}
}

func TestWaitUntilEndsAtCompletionCancellationOrTimeout(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		isToolCall                      bool
		doneAfter, cancelAfter, elapsed time.Duration
		reportCount                     int
		errPrefix                       string
	}{
		"completion":               {true, 2500 * time.Millisecond, never, 2500 * time.Millisecond, 2, "<nil>"},
		"cancellation":             {true, never, 1500 * time.Millisecond, 1500 * time.Millisecond, 1, "context deadline exceeded"},
		"timeout":                  {true, never, never, 45 * time.Second, 45, "the server is still indexing;"},
		"no timeout for a command": {false, time.Minute, never, time.Minute, 0, "<nil>"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.cancelAfter)
			defer cancel()
			done := make(chan struct{})
			time.AfterFunc(c.doneAfter, func() { close(done) })
			var call Call
			reportCount := 0
			if c.isToolCall {
				call.ReportProgress = func(seconds, _ int, message string) {
					reportCount++
					if seconds != reportCount || message != "indexing" {
						t.Errorf("%s: report %d is %d, %q", name, reportCount, seconds, message)
					}
				}
			}
			startTime := time.Now()
			err := call.WaitUntil(ctx, done, func() string { return "indexing" })
			if time.Since(startTime) != c.elapsed || reportCount != c.reportCount || !strings.HasPrefix(fmt.Sprint(err), c.errPrefix) {
				t.Errorf("%s: WaitUntil returned %v after %v and %d reports", name, err, time.Since(startTime), reportCount)
			}
		})
	}
}

func TestFilterByPrefixIgnoresCaseAndWidth(t *testing.T) {
	if actual := FilterCandidatesByPrefix([]string{"README.md", "a-read", "ｒｅａｄ"}, "Re"); !slices.Equal(actual, []string{"README.md", "ｒｅａｄ"}) {
		t.Errorf("FilterByPrefix returned %q", actual)
	}
}
