package e2e

import "testing"

func TestKeynoteFileIsNotSecret(t *testing.T) {
	forEachSandboxMode(t, probeSkill, func(t *testing.T, e *testEnv, _ sandboxMode) {
		const privateKey = "-----BEGIN PRIVATE KEY-----\nCANARY\n"
		deck := buildZip(t, zipEntry{"Index/Document.iwa", "SLIDES", 0})
		e.commitFiles(e.project, files{
			"reused.key": privateKey,
			"server.key": privateKey,
			"master.key": "CANARY",
			"keys.key":   buildZip(t, zipEntry{"id_rsa", "CANARY", 0}),
		})
		e.commitFiles(e.project, files{"deck.key": deck, "Deck copy.KEY": deck, "reused.key": deck, "bundle.key/Index.zip": deck})
		c := e.connectBare()
		listing := c.callExpectingSuccess("list_files", object{"dir_path": "."})
		assertContains(t, listing, "deck.key", "Deck copy.KEY", "bundle.key/")
		assertNotContains(t, listing, "server.key", "master.key", "keys.key")
		assertNotContains(t, c.callExpectingError("read_file", object{"path": "deck.key"}), "secret") // the read fails only because the file is binary
		assertContains(t, c.callExpectingError("read_file", object{"path": "server.key"}), "secret")
		assertContains(t, c.runShell("grep -ao SLIDES deck.key"), "SLIDES")
		assertContains(t, c.runShell("git show HEAD:deck.key | grep -ao SLIDES"), "SLIDES")
		assertNotContains(t, c.runShell("cat *.key; "+dumpGitCommand), "CANARY")

		e.writeFiles(e.project, files{"deck.key": privateKey}) // an in-place write does not change the directory's mtime
		assertContains(t, c.callExpectingError("read_file", object{"path": "deck.key"}), "secret")
		assertNotContains(t, c.runShell("cat deck.key; git diff -a"), "CANARY")
	})
}
