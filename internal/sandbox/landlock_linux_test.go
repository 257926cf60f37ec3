//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/safefs"
)

// TestOlderLandlockABIsRestrictCommand checks that the seccomp filter denies the operations that an older Landlock ABI does not
// restrict. The end-to-end tests use only the ABI of the running kernel.
func TestOlderLandlockABIsRestrictCommand(t *testing.T) {
	features, err := new(Runner).getKernelFeatures()
	if err != nil {
		t.Fatal(err)
	}
	const perlCode = `open(F, "<", "file") && print "read "; truncate("file", 0) && print "truncated ";
		sysopen(F, "file", O_RDONLY | O_TRUNC) && print "emptied "; chmod(0, "file") && print "locked ";
		kill(0, getppid()) && print "signaled "; open(F, ">", "$ARGV[0]/new") && print "wrote"`
	for _, abi := range []int{1, 2, 3, 4, 6} {
		t.Run(fmt.Sprint(abi), func(t *testing.T) {
			projectDir, outputDir := t.TempDir(), t.TempDir()
			if err := os.WriteFile(filepath.Join(projectDir, "file"), []byte("text"), 0o644); err != nil {
				t.Fatal(err)
			}
			var output strings.Builder
			_, err := runCommand(t.Context(), &Command{
				Args: []string{"/usr/bin/perl", "-MFcntl", "-e", perlCode, outputDir}, Dir: projectDir, Stdout: &output, Stderr: &output,
				ReadPaths: []string{projectDir}, WritePaths: []string{outputDir}, Timeout: time.Minute, MaxMemory: 1 << 30,
			}, func(c *Command, cmd *exec.Cmd) (process, error) {
				return new(Runner).startSupervisor(kernelFeatures{landlockABI: min(abi, features.landlockABI), hasBroker: true}, c, cmd)
			})
			if err != nil || output.String() != "read wrote" {
				t.Errorf("output = %q, error = %v; expected %q", output.String(), err, "read wrote")
			}
		})
	}
}

func TestCachedRulesetFollowsFilesAndAccess(t *testing.T) {
	root := safefs.ResolveSymlinks(t.TempDir())
	requireNoError := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	requireNoError(errors.Join(os.Mkdir(root+"/large", 0o755), os.Mkdir(root+"/extra", 0o755)))
	names := []string{"large/a", "large/secret", "extra/b"}
	for index := range minCachedRuleCount {
		names = append(names, fmt.Sprint("large/", index))
	}
	for _, name := range names {
		requireNoError(os.WriteFile(filepath.Join(root, name), []byte(filepath.Base(name)+" "), 0o644))
	}
	var runner Runner
	// checkReadableFiles runs a command twice, so that the second run uses a cached ruleset.
	checkReadableFiles := func(expected string, readPaths ...string) {
		t.Helper()
		for info, _ := os.Stat(root + "/large"); !safefs.GetVersion(info).IsStable(); {
			time.Sleep(time.Millisecond)
		}
		for range 2 {
			var output strings.Builder
			_, err := runner.Run(t.Context(), Command{
				Args: []string{"/bin/cat", "large/a", "large/secret", "large/new", "extra/b", "moved/b"}, Dir: root, Stdout: &output, Stderr: io.Discard,
				ReadPaths: append(readPaths, root+"/large"), HiddenPaths: []string{root + "/large/secret"}, Timeout: time.Minute, MaxMemory: 1 << 30,
			})
			if err != nil || output.String() != expected {
				t.Errorf("output = %q, error = %v; expected %q", output.String(), err, expected)
			}
		}
		if entries := runner.rulesets.entries; !slices.ContainsFunc(entries, func(cached *cachedRuleset) bool { return cached.useCount == 1 }) {
			t.Errorf("none of the %d cached rulesets was reused", len(entries))
		}
	}
	checkReadableFiles("a b ", root+"/extra")
	checkReadableFiles("a ")
	requireNoError(errors.Join(os.Rename(root+"/extra", root+"/moved"), os.Mkdir(root+"/extra", 0o755)))
	checkReadableFiles("a ", root+"/extra")
	requireNoError(errors.Join(os.Rename(root+"/large/a", root+"/large/secret"), os.WriteFile(root+"/large/new", []byte("new"), 0o644)))
	checkReadableFiles("new")
}
