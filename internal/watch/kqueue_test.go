package watch

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestDescriptorLimitCountsDirectoryEntries(t *testing.T) {
	var counts descriptorCounts
	for _, test := range []struct {
		entryCount int
		expected   bool
	}{{3, true}, {4, false}, {3, true}, {0, false}} {
		dir := t.TempDir()
		for i := range test.entryCount {
			if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		for range 2 {
			if actual := counts.reserveForDir(dir, 8); actual != test.expected {
				t.Errorf("reserveForDir with %d entries and the counts %v = %t, expected %t", test.entryCount, counts, actual, test.expected)
			}
		}
	}
}
