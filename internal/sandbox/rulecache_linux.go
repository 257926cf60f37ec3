//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"skillmcp/internal/safefs"
)

const (
	// minCachedRuleCount is the number of per-entry rules above which a ruleset is cached.
	minCachedRuleCount = 1000
	maxCachedRulesets  = 4
	// maxRulesetUses bounds the growth of a cached ruleset, to which each command adds the rules for its ephemeral directories.
	maxRulesetUses = 1000
)

// rulesetCache stores the rulesets that have one rule for each entry of a large directory, which takes about 10 µs per entry.
// Only commands with equal access share a ruleset. The zero value is ready to use.
type rulesetCache struct {
	mu      sync.Mutex
	entries []*cachedRuleset // oldest first
}

type cachedRuleset struct {
	key      string
	file     *os.File
	entries  *entryRules
	useCount int
}

// formatRulesetKey returns a string that is equal for two commands if they have the same access to the same files, apart from their
// ephemeral directories.
func (k kernelFeatures) formatRulesetKey(c *Command) string {
	key := fmt.Appendf(nil, "%v %t %q %q %q %q %q", k, c.Network, c.TempDir, c.HiddenPaths, c.ReadOnlyPaths, c.PinnedPaths, c.UnlistableDirs)
	for _, paths := range [][]string{c.ReadPaths, c.WritePaths} {
		for _, path := range paths {
			if info, err := os.Lstat(path); err == nil && !safefs.IsWithinAnyDir(c.EphemeralDirs, path) {
				key = fmt.Appendf(key, "%q%v", path, safefs.GetVersion(info).ID)
			}
		}
		key = append(key, '\n')
	}
	return string(key)
}

// openRuleset returns a cached ruleset that is valid for c, or else an empty one. The caller must close it.
func (cache *rulesetCache) openRuleset(k kernelFeatures, c *Command) (ruleset, error) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if len(cache.entries) == 0 {
		return k.newRuleset()
	}
	key := k.formatRulesetKey(c)
	index := slices.IndexFunc(cache.entries, func(cached *cachedRuleset) bool { return cached.key == key })
	if index < 0 {
		return k.newRuleset()
	}
	cached := cache.entries[index]
	cached.useCount++
	if cached.useCount > maxRulesetUses || !cached.entries.dirVersions.IsCurrent() {
		cache.removeEntryLocked(index)
		return k.newRuleset()
	}
	file, err := duplicateFile(cached.file)
	return ruleset{File: file, kernelFeatures: k, entries: cached.entries, isFromCache: true}, err
}

// storeRuleset caches rules, the complete ruleset of c, if it has many per-entry rules.
func (cache *rulesetCache) storeRuleset(c *Command, rules *ruleset) {
	if rules.isFromCache || rules.entries.count < minCachedRuleCount {
		return
	}
	file, err := duplicateFile(rules.File)
	if err != nil {
		return
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if len(cache.entries) == maxCachedRulesets {
		cache.removeEntryLocked(0)
	}
	cache.entries = append(cache.entries, &cachedRuleset{key: rules.formatRulesetKey(c), file: file, entries: rules.entries})
}

func (cache *rulesetCache) removeEntryLocked(index int) {
	_ = cache.entries[index].file.Close()
	cache.entries = slices.Delete(cache.entries, index, index+1)
}

func duplicateFile(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}
