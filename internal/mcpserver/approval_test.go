package mcpserver

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRequestStateExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{signingKey: "secret"}
		state := s.signRequestState(t.Context(), "key", time.Now().Add(approvalTimeout).Unix())
		time.Sleep(approvalTimeout - time.Second)
		if !s.isValidRequestState(t.Context(), "key", state) || s.isValidRequestState(t.Context(), "other", state) {
			t.Errorf("%s must be valid for its own key only", state)
		}
		time.Sleep(time.Second)
		_, signature, _ := strings.Cut(state, ".")
		for _, invalid := range []string{state, "9" + state, signature, ""} {
			if s.isValidRequestState(t.Context(), "key", invalid) {
				t.Errorf("%q is valid after the timeout", invalid)
			}
		}
	})
}
