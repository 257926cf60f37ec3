package config

import (
	"testing"
	"testing/synctest"
	"time"

	"skillmcp/internal/policy"
	"skillmcp/internal/watch"
)

// reloadSettings calls loader.LoadSettings, and returns the access level of the skill "b" and the retry delay.
func reloadSettings(t *testing.T, loader *Loader) (policy.Access, time.Duration) {
	t.Helper()
	s, retryAfter, err := loader.LoadSettings(&watch.Inputs{})
	requireNoError(t, err)
	return evaluateName(s, "b"), retryAfter
}

func TestLoaderKeepsRulesOfTruncatedFileUntilDeadline(t *testing.T) {
	const original = "deny:\n- a\n- b\nlist-limit: 9\n"
	for _, test := range []struct {
		name, content      string
		expectedAccess     policy.Access
		expectedRetryAfter time.Duration
	}{
		{"empty file", "", policy.Deny, maxSaveDuration},
		{"prefix without a rule", "deny:\n- a\n", policy.Deny, maxSaveDuration},
		{"prefix with every rule", "deny:\n- a\n- b\n", policy.Deny, 0},
		{"complete edit", "deny: [a]\n", policy.Allow, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				env := newTestEnv(t, fileMap{userFilePath: original})
				loader := &Loader{Startup: env.resolveConfig(Options{})}
				reloadSettings(t, loader)
				env.writeFile(userFilePath, test.content)
				access, retryAfter := reloadSettings(t, loader)
				assertEqual(t, access, test.expectedAccess)
				assertEqual(t, retryAfter, test.expectedRetryAfter)
				if retryAfter == 0 {
					return
				}
				// A load before the deadline must not extend the deadline.
				time.Sleep(maxSaveDuration - time.Second)
				_, retryAfter = reloadSettings(t, loader)
				assertEqual(t, retryAfter, time.Second)
				time.Sleep(retryAfter)
				access, retryAfter = reloadSettings(t, loader)
				assertEqual(t, access, policy.Allow)
				assertEqual(t, retryAfter, 0)
			})
		})
	}
}

func TestFirstLoadWaitsForNewlyEmptyFile(t *testing.T) {
	for _, test := range []struct {
		name string
		// fileAge is the age of the empty file at the start of the load, and writeDelay is the time until a rule is written to it.
		fileAge, writeDelay time.Duration
		expectedAccess      policy.Access
		expectedDelay       time.Duration
	}{
		{"save completes", 0, 120 * time.Millisecond, policy.Deny, 150 * time.Millisecond},
		{"file stays empty", time.Second, time.Hour, policy.Allow, maxSaveDuration - time.Second},
		{"old empty file", maxSaveDuration, time.Hour, policy.Allow, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				env := newTestEnv(t, fileMap{userFilePath: ""})
				time.Sleep(test.fileAge)
				start := time.Now()
				timer := time.AfterFunc(test.writeDelay, func() { env.writeFile(userFilePath, "deny: b") })
				defer timer.Stop()
				access, _ := reloadSettings(t, &Loader{Startup: env.resolveConfig(Options{})})
				assertEqual(t, access, test.expectedAccess)
				// On Windows, a file's version has only times of the fake clock, so reading a new file also takes time.
				if delay := time.Since(start); (delay - test.expectedDelay).Abs() >= 50*time.Millisecond {
					t.Errorf("the load took %v, expected %v", delay, test.expectedDelay)
				}
			})
		})
	}
}

func TestLoaderAppliesRevokedTrustImmediately(t *testing.T) {
	env := newTestEnv(t, fileMap{userFilePath: "default: deny", projectFilePath: "allow: b"})
	env.trustProject()
	loader := &Loader{Startup: env.resolveConfig(Options{})}
	access, _ := reloadSettings(t, loader)
	assertEqual(t, access, policy.Allow)
	_, err := loader.Startup.RevokeTrust(env.WorkingDir)
	requireNoError(t, err)
	access, _ = reloadSettings(t, loader)
	assertEqual(t, access, policy.Deny)
}
