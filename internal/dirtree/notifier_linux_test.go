package dirtree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// writeLargeTree returns a tree in which one scan does not sample the files in the directory z.
func writeLargeTree(t *testing.T, paths ...string) (root string) {
	t.Helper()
	for i := range 3 * sampleSize {
		paths = append(paths, fmt.Sprint("a/", i))
	}
	return writeTestTree(t, paths...)
}

func TestScanClassifiesOnlyChangedEntries(t *testing.T) {
	root := writeLargeTree(t, "z/f")
	cache := newTestCache(t, 100)
	var callCount atomic.Int64
	query := newTestQuery(root)
	classify := query.NewClassifier(root)
	query.NewClassifier = func(string) Classifier {
		return func(name string, fileType fs.FileMode) Class {
			callCount.Add(1)
			return classify(name, fileType)
		}
	}
	first := cache.Scan(query)
	callCount.Store(0)
	if cache.Scan(query) != first {
		t.Error("the scan of an unchanged tree returned a new result")
	}
	requireNoError(t, os.WriteFile(root+"/a/new", nil, 0o644))
	changed := listChangedFiles(first, cache.Scan(query))
	if !slices.Equal(changed, []string{root + "/a/new"}) || callCount.Load() != 1 {
		t.Errorf("got %q after %d classifications, expected one file and one classification", changed, callCount.Load())
	}
}

func TestScanDetectsChangeAfterQueueOverflow(t *testing.T) {
	content, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	requireNoError(t, err)
	queueSize, err := strconv.Atoi(strings.TrimSpace(string(content)))
	requireNoError(t, err)
	root := writeLargeTree(t, "z/f", "z/old/f")
	cache := newTestCache(t, 100)
	time.Sleep(50 * time.Millisecond) // The versions become stable, so that the stat check is used.
	cache.Scan(newTestQuery(root))
	for i := range queueSize + 1 { // The names alternate, because the kernel merges identical events.
		requireNoError(t, os.Chmod(fmt.Sprint(root, "/a/", i%2), 0o600))
	}
	requireNoError(t, os.WriteFile(root+"/z/f", nil, 0o644))
	requireNoError(t, os.RemoveAll(root+"/z/old"))
	requireNoError(t, os.MkdirAll(root+"/z/old/new", 0o755))
	assertTreeIsCurrent(t, cache, root, "after the overflow")
	requireNoError(t, os.WriteFile(root+"/z/old/new/f", nil, 0o644))
	assertTreeIsCurrent(t, cache, root, "after the next change")
	if !cache.trees.Values()[0].root.isCurrent {
		t.Error("the tree still needs stat calls")
	}
}

func TestScanDetectsWriteThroughMemoryMapping(t *testing.T) {
	root := writeLargeTree(t, "z/f")
	requireNoError(t, os.Chtimes(root+"/z/f", time.Time{}, time.Unix(1, 0)))
	cache := newTestCache(t, 100)
	cache.Scan(newTestQuery(root))
	file, err := os.OpenFile(root+"/z/f", os.O_RDWR, 0)
	requireNoError(t, err)
	data, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)
	requireNoError(t, err)
	data[0]++
	requireNoError(t, errors.Join(unix.Munmap(data), file.Close()))
	assertTreeIsCurrent(t, cache, root, "after the write")
}

func TestScanDetectsWriteThroughHardLink(t *testing.T) {
	root := writeLargeTree(t, "z/f")
	cache := newTestCache(t, 100)
	cache.Scan(newTestQuery(root))
	requireNoError(t, os.Link(root+"/z/f", root+"/link"))
	requireNoError(t, os.WriteFile(root+"/link", nil, 0o644))
	assertTreeIsCurrent(t, cache, root, "after a write inside the tree")

	outsidePath := t.TempDir() + "/link"
	requireNoError(t, os.Link(root+"/z/f", outsidePath))
	requireNoError(t, os.WriteFile(outsidePath, []byte("longer content"), 0o644))
	for range 4 {
		cache.Scan(newTestQuery(root))
	}
	assertTreeIsCurrent(t, cache, root, "one rotation after a write outside the tree")
}

func TestIdleTreeReleasesWatchesAtLimit(t *testing.T) {
	cache := newTestCache(t, 2)
	cache.Scan(newTestQuery(writeTestTree(t, "a/f")))
	cache.trees.Values()[0].lastScanTime = time.Now().Add(-maxIdleTime)
	root := writeTestTree(t, "a/f")
	cache.Scan(newTestQuery(root))
	cache.Scan(newTestQuery(root))
	if trees := cache.trees.Values(); len(trees) != 1 || !trees[0].root.isCurrent {
		t.Errorf("got %d trees, expected only the second tree, with watches", len(trees))
	}
}

func TestUnlistedFileSystemIsNotWatched(t *testing.T) {
	cache := newTestCache(t, 100)
	tree := cache.Scan(newTestQuery("/proc/self/fdinfo"))
	if len(tree.Matches) == 0 || len(cache.watches.nodesByID) != 0 {
		t.Errorf("got %d entries and %d watches, expected entries and no watch", len(tree.Matches), len(cache.watches.nodesByID))
	}
}

func TestCloseReleasesDescriptors(t *testing.T) {
	root := writeTestTree(t, "a/f")
	cache := NewCache(100)
	cache.Scan(newTestQuery(root))
	descriptors := []int{cache.watches.notifier.inotifyFD, cache.watches.notifier.mountsFD}
	cache.Close()
	assertTreeIsCurrent(t, cache, root, "after Close")
	for _, fd := range descriptors {
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); !errors.Is(err, unix.EBADF) {
			t.Errorf("fcntl(%d) returned %v, expected EBADF", fd, err)
		}
	}
}

// TestScanDetectsMount runs itself in a child process that has a private mount namespace.
func TestScanDetectsMount(t *testing.T) {
	const childVariable = "SKILLMCP_TEST_IN_NAMESPACE"
	if os.Getenv(childVariable) == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), childVariable+"=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		output, err := cmd.CombinedOutput()
		if cmd.Process == nil && os.Getenv("SKILLMCP_TEST_NO_SKIP") == "" {
			t.Skipf("user namespaces are unavailable: %v", err)
		}
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	root := writeTestTree(t, "a/f")
	cache := newTestCache(t, 100)
	cache.Scan(newTestQuery(root))
	requireNoError(t, unix.Mount("tmpfs", root+"/a", "tmpfs", 0, ""))
	requireNoError(t, os.Mkdir(root+"/a/new", 0o755))
	assertTreeIsCurrent(t, cache, root, "after the mount")
	requireNoError(t, unix.Unmount(root+"/a", 0))
	assertTreeIsCurrent(t, cache, root, "after the unmount")
}
