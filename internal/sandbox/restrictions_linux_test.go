//go:build amd64 || arm64

package sandbox

import (
	"io/fs"
	"testing"
)

func TestEachRestrictionRequiresProbe(t *testing.T) {
	unrestricted := map[string]string{
		"/proc/self/status":                  "CapAmb:\t0\nNoNewPrivs:\t0\nSeccomp:\t0\n",
		"/proc/self/uid_map":                 "         0          0 4294967295\n",
		"/proc/sys/user/max_user_namespaces": "63000\n",
		"/proc/sys/user/max_net_namespaces":  "63000\n",
	}
	for _, test := range []struct {
		path, content string
		expected      bool
	}{
		{"/proc/self/attr/current", "unconfined\n", false},
		{"/proc/sys/kernel/unprivileged_userns_clone", "1\n", false},
		{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", false},
		{"/proc/self/status", "NoNewPrivs:\t0\nSeccomp:\t2\n", true},
		{"/proc/self/status", "NoNewPrivs:\t1\nSeccomp:\t0\n", true},
		{"/proc/self/uid_map", "0 1000 1\n", true},
		{"/proc/self/attr/current", "docker-default (enforce)\n", true},
		{"/proc/sys/user/max_user_namespaces", "0\n", true},
		{"/proc/sys/user/max_net_namespaces", "0\n", true},
		{"/proc/sys/kernel/unprivileged_userns_clone", "0\n", true},
		{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", true},
	} {
		actual := mayRestrictNamespaces(func(path string) ([]byte, error) {
			switch {
			case path == test.path:
				return []byte(test.content), nil
			case unrestricted[path] == "":
				return nil, fs.ErrNotExist
			}
			return []byte(unrestricted[path]), nil
		})
		if actual != test.expected {
			t.Errorf("%s contains %q: got %v, expected %v", test.path, test.content, actual, test.expected)
		}
	}
}

func TestPredictionOfNamespacesMatchesProbe(t *testing.T) {
	runner := &Runner{}
	predicted := runner.ExpectsNamespaces()
	if probed := runner.HasNamespaces(); predicted != probed {
		t.Errorf("the prediction is %v, and the probe's result is %v", predicted, probed)
	}
}
