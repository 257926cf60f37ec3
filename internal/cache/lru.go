package cache

import lru "github.com/hashicorp/golang-lru/v2"

// LRU is an in-memory cache that evicts the least recently used entry. It is safe for concurrent use.
type LRU[Key comparable, Value any] struct{ *lru.Cache[Key, Value] }

// NewLRU returns an empty cache for at most capacity entries. capacity must be positive.
func NewLRU[Key comparable, Value any](capacity int) LRU[Key, Value] {
	entries, _ := lru.New[Key, Value](capacity) // fails only if capacity is not positive
	return LRU[Key, Value]{entries}
}

// GetOrCreate returns the cached value for key. On a cache miss, it calls create and stores the result.
// Concurrent callers may each call create, but all receive the same value.
func (c LRU[Key, Value]) GetOrCreate(key Key, create func() Value) Value {
	if value, ok := c.Get(key); ok {
		return value
	}
	value := create()
	if previous, ok, _ := c.PeekOrAdd(key, value); ok {
		return previous
	}
	return value
}
