package cache

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTableSavesOnlyRetrievedAndAddedRecords(t *testing.T) {
	dir := Open(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	keys := make([]uint64, 3*minRecordCount)
	for i := range keys {
		keys[i] = random.Uint64() | 0xff // equal low bits cause collisions, and probing past the last slot
	}
	formatRecord := func(i int) string { return strings.Repeat(string(rune('a'+i%26)), i*10) }
	// Each round retrieves the records that the previous round added, and adds the next third.
	for round := range 3 {
		table := dir.OpenTable("table")
		for i, key := range keys {
			third := i / minRecordCount
			if third == round-1 {
				if record, ok := table.GetRecord(key); !ok || record != formatRecord(i) {
					t.Fatalf("round %d: record %d is %.20q, %t", round, i, record, ok)
				}
			}
			if third == round {
				table.AddRecord(key, []byte(formatRecord(i)))
			}
		}
		table.Save()
	}
	table := dir.OpenTable("table")
	for i, key := range keys {
		if _, ok := table.GetRecord(key); ok != (i >= minRecordCount) {
			t.Fatalf("record %d is present: %t", i, ok)
		}
	}
}
