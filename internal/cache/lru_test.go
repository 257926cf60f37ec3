package cache

import "testing"

func TestGetOrCreateEvictsLeastRecentlyUsedKey(t *testing.T) {
	values := NewLRU[rune, int](2)
	createdKeys := ""
	for _, key := range "abacab" {
		value := values.GetOrCreate(key, func() int {
			createdKeys += string(key)
			return int(key)
		})
		if value != int(key) {
			t.Errorf("the value of %c is %d, expected %d", key, value, key)
		}
	}
	if createdKeys != "abcb" {
		t.Errorf("the created keys are %s, expected abcb", createdKeys)
	}
}

func TestGetOrCreateReturnsValueThatWasAddedFirst(t *testing.T) {
	values := NewLRU[string, string](2)
	value := values.GetOrCreate("key", func() string {
		values.GetOrCreate("key", func() string { return "first" }) // simulates a concurrent caller
		return "second"
	})
	if stored, _ := values.Get("key"); value != "first" || stored != "first" {
		t.Errorf("GetOrCreate returned %s and stored %s, expected first", value, stored)
	}
}
