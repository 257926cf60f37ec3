//go:build amd64 || arm64

package sandbox

import (
	"os"
	"strings"
)

// ExpectsNamespaces predicts [Runner.HasNamespaces] for the tool list. It runs a probe only if the system may restrict
// namespaces, because a probe takes a third of a server's start. After a probe, it returns the probe's result.
func (r *Runner) ExpectsNamespaces() bool {
	cache := &r.probeCache
	cache.Lock()
	if cache.probeTime.IsZero() && !cache.isUnrestricted {
		cache.isUnrestricted = !mayRestrictNamespaces(os.ReadFile)
	}
	isAssumed := cache.probeTime.IsZero() && cache.isUnrestricted
	cache.Unlock()
	return isAssumed || r.HasNamespaces()
}

// mayRestrictNamespaces reports whether an outer sandbox, a security module or a kernel setting can deny namespaces to this process.
func mayRestrictNamespaces(readFile func(path string) ([]byte, error)) bool {
	isZeroOrMissing := func(value string) bool { return value == "" || value == "0" }
	for _, setting := range []struct {
		path          string
		isRestrictive func(value string) bool // value is empty if the file cannot be read
	}{
		{"/proc/self/status", func(value string) bool { return !strings.Contains(value, "NoNewPrivs: 0 Seccomp: 0") }},
		{"/proc/self/uid_map", func(value string) bool { return value != "0 0 4294967295" }},
		{"/proc/self/attr/current", func(value string) bool { return value != "" && !strings.HasPrefix(value, "unconfined") }},
		{"/proc/sys/user/max_user_namespaces", isZeroOrMissing},
		{"/proc/sys/user/max_net_namespaces", isZeroOrMissing},
		{"/proc/sys/kernel/unprivileged_userns_clone", func(value string) bool { return value == "0" }},
		{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", func(value string) bool { return value == "1" }},
	} {
		data, _ := readFile(setting.path)
		if setting.isRestrictive(strings.Join(strings.Fields(string(data)), " ")) {
			return true
		}
	}
	return false
}
