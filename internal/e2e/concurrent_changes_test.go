package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// formatVersionedSkill returns a SKILL.md that repeats the version n throughout, so that a torn read is detectable.
func formatVersionedSkill(n int) string {
	return fmt.Sprintf("---\ndescription: v%d\n---\n%send v%[1]d", n, strings.Repeat(fmt.Sprintf("v%d\n", n), 50+n%700))
}

var endMarkerPattern = regexp.MustCompile(`end v(\d+)$`)

// isSingleVersion reports whether loaded is one complete version from [formatVersionedSkill].
func isSingleVersion(loaded string) bool {
	var n int
	if match := endMarkerPattern.FindStringSubmatch(loaded); match != nil {
		_, _ = fmt.Sscan(match[1], &n)
	}
	return strings.HasSuffix(formatVersionedSkill(n), "\n---\n"+extractBody(loaded))
}

// applyRandomChange applies one random file system operation to e.skills. Any skill that it writes contains version n.
// It ignores errors, because an operation may be inapplicable, such as renaming a missing directory.
func (e *testEnv) applyRandomChange(random *rand.Rand, n int) {
	pickPath := func() string {
		return filepath.Join(e.skills, []string{"", "", "one", "two", "two/deep"}[random.IntN(5)], fmt.Sprint("s", random.IntN(12)))
	}
	writeSkill := func(path string) {
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, []byte(formatVersionedSkill(n)), 0o644)
	}
	switch target, stablePath := pickPath(), fmt.Sprint(e.skills, "/steady", random.IntN(4), "/SKILL.md"); random.IntN(12) {
	case 0, 1, 2:
		writeSkill(target + "/SKILL.md")
	case 3:
		writeSkill(stablePath)
	case 4:
		e.writeFileAtomically(stablePath, formatVersionedSkill(n))
	case 5:
		_ = os.RemoveAll(target)
	case 6:
		_ = os.Rename(target, pickPath())
	case 7:
		writeSkill(target + ".md")
	case 8:
		_ = os.Remove(target + []string{".md", "/SKILL.md"}[n%2])
	case 9:
		_ = os.Symlink(pickPath(), target)
	case 10:
		writeSkill(fmt.Sprint(e.home, "/outside/s", n%3, "/SKILL.md"))
		_ = os.Symlink(fmt.Sprint(e.home, "/outside/s", random.IntN(3)), target)
	case 11:
		from, to := []string{"one", "two", "two/deep"}[n%3], []string{"one", "two", "three"}[random.IntN(3)]
		_ = os.Rename(filepath.Join(e.skills, from), filepath.Join(e.skills, to))
	}
}

func TestLoadIsConsistentDuringFileChanges(t *testing.T) {
	forEachWatchMode(t, func(t *testing.T, e *testEnv, flags ...string) {
		for i := range 4 {
			e.writeFiles(e.skills, files{fmt.Sprint("steady", i, "/SKILL.md"): formatVersionedSkill(0)})
		}
		server := e.startHTTPServer(e.buildBareArgs("serve", flags...)...)
		var done atomic.Bool
		var clients sync.WaitGroup
		for i := range selectByOS(32, 32, 4) {
			c := e.newClient(server.clone(), []string{modern, legacy}[i%2], "test")
			clients.Go(func() {
				for n := i; !done.Load() && !t.Failed(); n++ {
					if loaded := c.callTool("load_skill",
						object{"name": fmt.Sprint("steady", n%4)}); !isSingleVersion(loaded.Content[0].Text) {
						t.Errorf("a skill that was never removed returned inconsistent content: %.500q", loaded.Content[0].Text)
					}
					if loaded := c.callTool("load_skill", object{"name": fmt.Sprint("s", n%12)}); !loaded.IsError &&
						!isSingleVersion(loaded.Content[0].Text) {
						t.Errorf("torn read of a skill: %.500q", loaded.Content[0].Text)
					}
					assertContains(t, c.listNames("prompts/list"), "steady")
				}
			})
		}
		random := rand.New(rand.NewPCG(getRandomSeed(t), 0))
		for n := 1; n <= selectByOS(1000, 1000, 200); n++ {
			e.applyRandomChange(random, n)
			time.Sleep(time.Duration(random.IntN(6)) * time.Millisecond)
		}
		done.Store(true)
		clients.Wait()

		c := e.newClient(server, modern, "test")
		fresh := e.connectBare()
		dumpCatalog := func(c *client) string {
			prompts, _ := c.listItems("prompts/list")
			var loads []string
			for _, prompt := range prompts {
				loads = append(loads, c.callTool("load_skill", object{"name": prompt.Name}).Content[0].Text)
			}
			return fmt.Sprint(prompts, loads)
		}
		expected := dumpCatalog(fresh)
		c.waitForResult(func() bool { return dumpCatalog(c) == expected })
	})
}

// getRandomSeed returns the value of SKILLMCP_TEST_SEED, or 0 if the variable is unset.
func getRandomSeed(t *testing.T) (seed uint64) {
	_, _ = fmt.Sscan(os.Getenv("SKILLMCP_TEST_SEED"), &seed)
	t.Log("seed", seed)
	return seed
}
