package e2e

import (
	"testing"

	"skillmcp/internal/platformtest"
)

func TestCodeReviewerAcceptsRepository(t *testing.T) {
	platformtest.SkipOnWine(t, "sed, which the stand-in for Git Bash lacks")
	e := newBundledEnv(t)
	e.project = "/"
	shop := e.home + "/code/お店　my app"
	shared := e.root + "/shared/api"
	for _, dir := range []string{shop, shared, e.home + "/code/a/twin", e.home + "/code/b/twin", e.home + "/private"} {
		e.writeFiles(dir, files{"src/a.py": "first\n", ".env": "KEY=WITHHELD\n"})
		e.runGit(dir, "init", "-b", "main")
		e.commitFiles(dir, nil)
		e.runGit(dir, "checkout", "-b", "topic")
		e.commitFiles(dir, files{"src/a.py": "committed\n", ".env": "KEY=WITHHELD 2\n"})
		e.writeFiles(dir, files{"src/a.py": "committed\nedited in " + dir + "\n", ".env": "KEY=WITHHELD 3\n"})
	}
	for _, sandboxFlag := range []string{"--no-sandbox=false", "--no-sandbox"} {
		c := e.connectWithDiscovery(sandboxFlag, "--allow-read", e.home+"/code", "--allow-read", shared)
		loadReviewer := func(arguments string) string {
			output := c.callExpectingSuccess("load_skill", object{"name": "code-reviewer", "arguments": arguments})
			assertNotContains(t, output, "WITHHELD", "[Command", "fatal:")
			return output
		}
		for _, path := range []string{shop, `"` + shop + `"`, shop + "/src/", "~/code/お店　my app", "~/code/お店　my app/src", "お店　my app"} {
			assertContains(t, loadReviewer(path), "Repository: "+shop+" (", " M src/a.py", "\n committed\n+edited in "+shop)
			for _, arguments := range []string{path + " main", "main " + path} {
				assertContains(t, loadReviewer(arguments), "-first\n+committed\n+edited in "+shop)
			}
		}
		assertContains(t, loadReviewer("api"), "+edited in "+shared)
		assertContains(t, loadReviewer("b/twin"), "+edited in "+e.home+"/code/b/twin")
		assertContains(t, loadReviewer("api mian"), "Unknown base ref: mian", "\nmain\n")
		assertContains(t, c.getPrompt("code-reviewer", object{"repository": shop}), "\n committed\n+edited in "+shop)
		for _, arguments := range []string{"", "main", "twin", "~/private", e.home + "/private main", "$(echo api)"} {
			output := loadReviewer(arguments)
			assertContains(t, output, "To name a repository", "\n- "+shop+"\n", "\n- "+shared+"\n", "--allow-read")
			assertNotContains(t, output, "edited in")
		}
	}

	e.project = shared
	c := e.connectWithDiscovery("--allow-read", shop)
	for arguments, expected := range map[string]string{
		"main":           "-first\n+committed\n+edited in " + shared,
		"main " + shop:   "-first\n+committed\n+edited in " + shop,
		"main ~/private": "No readable repository is at: main ~/private",
	} {
		assertContains(t, c.callExpectingSuccess("load_skill", object{"name": "code-reviewer", "arguments": arguments}), expected)
	}
}
