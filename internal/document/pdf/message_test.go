package pdf

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestReceivePagesDecodesPagesAndErrors(t *testing.T) {
	selection := workerMessage{SelectedPages: []int{1, 2}}
	first := workerMessage{Page: Page{Number: 1, JPEG: []byte("one")}}
	second := workerMessage{Page: Page{Number: 2, JPEG: []byte("two")}}
	fontFailure := workerMessage{Error: newWorkerError(fmt.Errorf("page 2: %w", ErrFontMissing))}
	for _, test := range []struct {
		name                         string
		messages                     []workerMessage
		expectedPages, expectedError string
		isFontMissing                bool
	}{
		{"any order", []workerMessage{selection, second, first}, "two one", "<nil>", false},
		{"duplicate page", []workerMessage{selection, first, first, second}, "one two", "<nil>", false},
		{"no output", nil, "", "the PDF may be damaged", false},
		{"early exit", []workerMessage{selection, first}, "one", "at or just after page 2", false},
		{"multiline error", []workerMessage{{Error: newWorkerError(errors.New("a\nb"))}}, "", "a b", false},
		{"missing font", []workerMessage{selection, first, fontFailure}, "one", "page 2: ", true},
	} {
		var output []byte
		for _, message := range test.messages {
			output = message.appendFrames(output)
		}
		var pages []string
		err := receivePages(bytes.NewReader(output), false, func(page Page) error {
			pages = append(pages, string(page.JPEG))
			return nil
		})
		isExpectedError := strings.Contains(fmt.Sprint(err), test.expectedError) && errors.Is(err, ErrFontMissing) == test.isFontMissing
		if strings.Join(pages, " ") != test.expectedPages || !isExpectedError {
			t.Errorf("%s: got %q, %v; expected %q, %q", test.name, pages, err, test.expectedPages, test.expectedError)
		}
	}
}
