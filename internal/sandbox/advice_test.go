package sandbox

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAddAdviceAppendsFlagOnlyToStartErrors(t *testing.T) {
	for err, suffix := range map[error]string{
		&UnavailableError{Cause: "cause"}:                         "--no-sandbox",
		fmt.Errorf("wrapped: %w", &SetupError{Err: ErrTimeLimit}): "--no-sandbox",
		&UnprotectedError{Path: "a", Dir: "b"}:                    "--workspace",
		ErrTimeLimit:                                              ErrTimeLimit.Error(),
	} {
		if actual := AddAdvice(err, "pass --no-sandbox"); !errors.Is(actual, err) || !strings.HasSuffix(actual.Error(), suffix) {
			t.Errorf("AddAdvice returned %q, expected the suffix %q", actual, suffix)
		}
	}
	if err := AddAdvice(nil, ""); err != nil {
		t.Errorf("AddAdvice(nil) = %v", err)
	}
}
