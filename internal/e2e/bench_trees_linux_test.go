package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// largeTreeFileCount is the number of files in each tree of BenchmarkLargeTree.
const largeTreeFileCount = 50_000

// treeShape returns the relative path of the file with the given index.
type treeShape func(index int) string

func newUniformShape(filesPerDir int) treeShape {
	return func(index int) string { return fmt.Sprintf("data/%d/%d.txt", index/filesPerDir, index) }
}

// getPackageFilePath is a treeShape with 1,000 packages of 50 files, of which 10 are Markdown files.
func getPackageFilePath(index int) string {
	extension := ".js"
	if index%5 == 0 {
		extension = ".md"
	}
	return fmt.Sprintf("node_modules/.store/p%d/node_modules/p%[1]d/lib/%d/%d/f%d%s", index/50, index%2, index%3, index, extension)
}

// writeLargeTree creates a tree of the given shape in dir, with a repository and secret files.
func (e *testEnv) writeLargeTree(dir string, shape treeShape) {
	contents := files{".env": "A=1", "app/.env": "A=1", "app/config/.env.local": "A=1"}
	for index := range largeTreeFileCount {
		contents[shape(index)] = ""
	}
	e.writeFiles(dir, contents)
	e.runGit(dir, "init", "-q")
	packageDirs, err := filepath.Glob(dir + "/node_modules/.store/*/node_modules")
	requireNoError(e, err)
	for index, packageDir := range packageDirs {
		for offset := range 3 {
			target := packageDirs[(index+offset+1)%len(packageDirs)]
			name := filepath.Base(filepath.Dir(target))
			e.createSymlink(filepath.Join("../..", name, "node_modules", name), filepath.Join(packageDir, name))
		}
	}
}

// BenchmarkCommand measures an empty command beside a bare bash in a small repository, with and without namespaces.
func BenchmarkCommand(b *testing.B) {
	for _, hasNamespaces := range []bool{true, false} {
		b.Run(fmt.Sprint("namespaces=", hasNamespaces), func(b *testing.B) {
			e := sandboxMode{hasNamespaces: hasNamespaces}.newEnv(b, generateSkills(30))
			e.commitFiles(e.project, files{"a.txt": "a", ".env": "A=1"})
			stdio := e.connectBare()
			httpClient := e.newClient(e.startHTTPServer(e.buildBareArgs("serve")...), modern, "bench")
			results := samples{}
			results.addDuration("first-ms", stdio.runEmptyCommand)
			for b.Loop() {
				results.addDuration("bash-ms", func() { e.runCommand(exec.Command("bash", "-c", ":")) })
				results.addDuration("stdio-ms", stdio.runEmptyCommand)
				results.addDuration("http-ms", httpClient.runEmptyCommand)
			}
			results.reportMedians(b)
		})
	}
}

func (c *client) runEmptyCommand() { c.callExpectingSuccess("run_command", object{"command": ":"}) }

// BenchmarkLargeTree measures an empty command beside a bare bash, with 50,000 files in the project, in the workspace or in an
// --allow-write directory. "changing-ms" is a command that changes two files, and "changed-ms" is the empty command after it.
func BenchmarkLargeTree(b *testing.B) {
	for _, test := range []struct {
		name  string
		shape treeShape
	}{
		{"top-level", func(index int) string { return fmt.Sprint(index, ".txt") }},
		{"1x50000", newUniformShape(largeTreeFileCount)}, {"500x100", newUniformShape(100)}, {"5000x10", newUniformShape(10)},
		{"25000x2", newUniformShape(2)}, {"node_modules", getPackageFilePath},
	} {
		b.Run(test.name, func(b *testing.B) {
			source := newTestEnvOutsideTmp(b, nil)
			source.writeLargeTree(source.project, test.shape)
			for _, location := range []string{"project", "workspace", "writable"} {
				for _, hasRules := range []bool{false, true} {
					b.Run(fmt.Sprintf("%s/rules=%t", location, hasRules), func(b *testing.B) {
						benchmarkLargeTree(b, source.project, test.shape(0), location, hasRules)
					})
				}
			}
		})
	}
}

// benchmarkLargeTree uses treeDir as the directory that location names. changedFile is a path relative to treeDir.
func benchmarkLargeTree(b *testing.B, treeDir, changedFile, location string, hasRules bool) {
	e := newTestEnv(b, files{"x/SKILL.md": "X"})
	flags := []string{"--skills", e.skills}
	changedPath := filepath.Join(treeDir, changedFile)
	config := "# An empty file would be treated as an unfinished save.\n"
	switch location {
	case "project":
		e.project = treeDir
		e.workspace = treeDir + "/skillmcp-out"
		changedPath = e.workspace + "/result.txt"
		b.Cleanup(func() { requireNoError(b, os.RemoveAll(e.workspace)) })
	case "workspace":
		e.workspace = treeDir
	case "writable":
		flags = append(flags, "--allow-write", treeDir)
	}
	if hasRules {
		config += "deny: [payroll]\n"
		e.writeFiles(e.home, files{".claude/settings.json": `{"permissions": {"deny": ["Read(//**/*.csv)", "Read(./private/**)"]}}`})
	}
	e.writeConfig(config)
	client := e.connectWithDiscovery(append(flags, "--workspace", e.workspace)...)
	changeCommand := object{"command": `read -r f; echo 1 >> "$f"; echo 1 > "$f.a"; mv "$f.a" "$f.b"`, "stdin": changedPath}
	results := samples{}
	results.addDuration("cold-ms", client.runEmptyCommand)
	time.Sleep(100 * time.Millisecond) // the version of a recently modified directory is not cached
	for b.Loop() {
		results.addDuration("bash-ms", func() { e.runCommand(exec.Command("bash", "-c", ":")) })
		results.addDuration("warm-ms", client.runEmptyCommand)
		results.addDuration("changing-ms", func() { client.callExpectingSuccess("run_command", changeCommand) })
		results.addDuration("changed-ms", client.runEmptyCommand)
	}
	results.reportMedians(b)
}
