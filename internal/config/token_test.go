package config

import (
	"slices"
	"sync"
	"testing"

	"skillmcp/internal/environ"
)

func TestConcurrentServersStoreOneToken(t *testing.T) {
	base := NewStartupConfig(&environ.Env{ConfigDir: t.TempDir()})
	values := make([]string, 16)
	var servers sync.WaitGroup
	for i := range values {
		servers.Go(func() {
			token, err := base.EnsureToken()
			if err != nil {
				t.Error(err)
			}
			values[i] = token.Value
		})
	}
	servers.Wait()
	distinctCount := len(slices.Compact(values))
	if distinctCount != 1 {
		t.Errorf("got %d different tokens, expected 1", distinctCount)
	}
}
