//go:build unix

package dirtree

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"skillmcp/internal/dirtree/dirtreetest"
	"skillmcp/internal/safefs"
)

// newTestQuery returns a query that labels every entry and tracks every regular file.
func newTestQuery(root string) Query {
	classify := func(_ string, fileType fs.FileMode) Class {
		return Class{Labels: 1, IsScanned: fileType.IsDir(), HasVersion: fileType.IsRegular()}
	}
	return Query{Root: root, TracksFiles: true, MinEntrySize: 2, NewClassifier: func(string) Classifier { return classify }}
}

func newTestCache(t *testing.T, maxWatches int) *Cache {
	cache := NewCache(maxWatches)
	t.Cleanup(cache.Close)
	return cache
}

func writeTestTree(t *testing.T, paths ...string) (root string) {
	t.Helper()
	files := fstest.MapFS{}
	for _, path := range paths {
		files[path] = &fstest.MapFile{Data: []byte("content")}
	}
	root = t.TempDir()
	requireNoError(t, os.CopyFS(root, files))
	return root
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// describeTree returns one line for each directory and match in tree.
func describeTree(tree *Tree) []string {
	lines := []string{fmt.Sprint(tree.Path, " ", tree.Err, " ", tree.Size, " ", tree.dirCount, " ", tree.Matches)}
	for _, subtree := range tree.MatchingSubtrees {
		lines = append(lines, describeTree(subtree)...)
	}
	return lines
}

func listChangedFiles(oldTree, tree *Tree) (paths []string) {
	tree.VisitChangedFiles(oldTree, func(path string, _ int64) { paths = append(paths, path) })
	return paths
}

// assertTreeIsCurrent compares the scan of root through cache with a scan through a new cache, and returns the first.
func assertTreeIsCurrent(t *testing.T, cache *Cache, root, context string) *Tree {
	t.Helper()
	actual := cache.Scan(newTestQuery(root))
	expected := NewCache(0).Scan(newTestQuery(root))
	if !slices.Equal(describeTree(actual), describeTree(expected)) {
		t.Fatalf("%s\ngot %q\nexpected %q", context, describeTree(actual), describeTree(expected))
	}
	if paths := listChangedFiles(actual, expected); paths != nil {
		t.Fatalf("%s\nthe versions of %q are outdated", context, paths)
	}
	return actual
}

// readVersions returns the version of each regular file below root, without using the cache.
func readVersions(root string) map[string]safefs.FileVersion {
	versions := map[string]safefs.FileVersion{}
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			versions[path] = safefs.GetVersion(info)
		}
		return nil
	})
	return versions
}

// The deletion of a hard link changes the ctime of the other links without an event, so this test creates none.
func TestScanMatchesFreshScanAfterRandomOperations(t *testing.T) {
	for seed, maxWatches := range []int{0, 1, 4, 1000, 1000, 1000} {
		mutator := dirtreetest.NewMutator(t, uint64(seed), []string{"a", "a.b", "a b", "b", "c", "d"}, []string{"", "1", "2", "333"})
		cache := newTestCache(t, maxWatches)
		var oldTree *Tree
		var oldVersions map[string]safefs.FileVersion
		for step := range 200 {
			context := fmt.Sprintf("seed %d, step %d:\n%s", seed, step, mutator.Mutate())
			tree := assertTreeIsCurrent(t, cache, mutator.Root, context)
			assertTreeIsCurrent(t, cache, mutator.Root+"/a", context) // This tree shares watches with the first.
			versions := readVersions(mutator.Root)
			var expected []string
			for path, version := range versions {
				if oldVersions[path] != version {
					expected = append(expected, path)
				}
			}
			slices.Sort(expected)
			if actual := slices.Sorted(slices.Values(listChangedFiles(oldTree, tree))); !slices.Equal(actual, expected) {
				t.Fatalf("%s\nchanged files = %q, expected %q", context, actual, expected)
			}
			if count := len(cache.watches.nodesByID); count > maxWatches {
				t.Fatalf("%s\n%d watches, expected at most %d", context, count, maxWatches)
			}
			oldTree = tree
			oldVersions = versions
		}
		cache.trees.Purge()
		if cache.weight.Load() != 0 || len(cache.watches.nodesByID) != 0 {
			t.Errorf("seed %d: an empty cache has weight %d and %d watches", seed, cache.weight.Load(), len(cache.watches.nodesByID))
		}
	}
}

func TestScanIsCurrentAfterConcurrentOperations(t *testing.T) {
	mutator := dirtreetest.NewMutator(t, 1, []string{"a", "b", "c"}, []string{"", "1"})
	cache := newTestCache(t, 1000)
	for round := range 50 {
		var isDone atomic.Bool
		var scanners sync.WaitGroup
		for range 2 {
			scanners.Go(func() {
				for !isDone.Load() {
					cache.Scan(newTestQuery(mutator.Root))
				}
			})
		}
		for range 5 {
			mutator.Mutate()
		}
		isDone.Store(true)
		scanners.Wait()
		assertTreeIsCurrent(t, cache, mutator.Root, fmt.Sprint("round ", round))
	}
}

func TestBudgetDoesNotDependOnCache(t *testing.T) {
	query := newTestQuery(writeTestTree(t, "a/1/f", "a/2/f", "b/1/f"))
	cache := newTestCache(t, 100)
	for _, test := range []struct {
		budget, expectedBudget int
		isComplete             bool
	}{{5, 2, false}, {5, 2, false}, {6, 0, true}, {7, 1, true}, {5, 2, false}, {2, 1, false}, {0, 0, false}, {6, 0, true}} {
		budget := test.budget
		isComplete := cache.ScanWithBudget(query, &budget) != nil
		if isComplete != test.isComplete || budget != test.expectedBudget {
			t.Errorf("got isComplete %t and budget %d, expected %+v", isComplete, budget, test)
		}
	}
}

func TestNewRevisionClassifiesEntriesAgain(t *testing.T) {
	root := writeTestTree(t, "a/b/f")
	cache := newTestCache(t, 100)
	for _, isScanned := range []bool{false, true, false} {
		classify := func(name string, fileType fs.FileMode) Class {
			return Class{Labels: 1, IsScanned: fileType.IsDir() && (name == "a" || isScanned)}
		}
		tree := cache.Scan(Query{Root: root, Revision: isScanned, NewClassifier: func(string) Classifier { return classify }})
		if (tree.dirCount == 3) != isScanned {
			t.Errorf("isScanned = %t: the tree has %d directories", isScanned, tree.dirCount)
		}
	}
}

func TestCacheEvictsLeastRecentlyUsedTrees(t *testing.T) {
	cache := newTestCache(t, 100)
	cache.maxWeight = 3 * (dirWeight + 1)
	var expected []treeKey
	for range 10 {
		root := writeTestTree(t, "f")
		cache.Scan(newTestQuery(root))
		expected = append(expected, treeKey{root: root})
	}
	if !slices.Equal(cache.trees.Keys(), expected[7:]) || len(cache.watches.nodesByID) > 3 {
		t.Errorf("got trees %v with %d watches, expected %v", cache.trees.Keys(), len(cache.watches.nodesByID), expected[7:])
	}
}

func TestAddSizesSaturates(t *testing.T) {
	if sum := AddSizes(math.MaxInt64-1, 2); sum != math.MaxInt64 {
		t.Errorf("AddSizes = %d, expected the maximum", sum)
	}
}
