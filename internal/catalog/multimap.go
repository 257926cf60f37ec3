package catalog

import (
	"hash/maphash"
	"iter"
	"maps"
	"slices"
)

const shardCount = 256

var shardSeed = maphash.MakeSeed()

// multimap maps a key to a list of values. A clone shares each shard with its source until it
// modifies that shard, so the cost of a new snapshot depends on the changes and not on the catalog's size.
type multimap[V comparable] struct {
	shards [shardCount]map[string][]V
	// isOwned[i] is set if this multimap has copied shards[i] and can therefore modify it.
	isOwned         [shardCount]bool
	expectedNewKeys int
}

func getShardIndex(key string) uint64 { return maphash.String(shardSeed, key) % shardCount }

// clone returns a copy-on-write copy of m that reserves capacity for expectedNewKeys. m must not be modified afterwards.
func (m *multimap[V]) clone(expectedNewKeys int) multimap[V] {
	return multimap[V]{shards: m.shards, expectedNewKeys: expectedNewKeys}
}

// getValues returns the values of key. The caller must not modify the result.
func (m *multimap[V]) getValues(key string) []V { return m.shards[getShardIndex(key)][key] }

// setValues replaces the values of key. It deletes key if values is empty.
func (m *multimap[V]) setValues(key string, values []V) {
	index := getShardIndex(key)
	if !m.isOwned[index] {
		shard := make(map[string][]V, len(m.shards[index])+m.expectedNewKeys/shardCount)
		maps.Copy(shard, m.shards[index])
		m.shards[index] = shard
		m.isOwned[index] = true
	}
	m.shards[index][key] = values
	if len(values) == 0 {
		delete(m.shards[index], key)
	}
}

func (m *multimap[V]) addValue(key string, value V) {
	m.setValues(key, append(slices.Clip(m.getValues(key)), value))
}

func (m *multimap[V]) removeValue(key string, value V) {
	m.setValues(key, cloneWithoutValue(m.getValues(key), value))
}

// iterateItems yields each key with its values, in no particular order.
func (m *multimap[V]) iterateItems() iter.Seq2[string, []V] {
	return func(yield func(string, []V) bool) {
		for _, shard := range m.shards {
			for key, values := range shard {
				if !yield(key, values) {
					return
				}
			}
		}
	}
}

// cloneWithoutValue returns a copy of values without the first occurrence of value. It returns values itself if value is absent.
func cloneWithoutValue[V comparable](values []V, value V) []V {
	index := slices.Index(values, value)
	if index < 0 {
		return values
	}
	return slices.Concat(values[:index], values[index+1:])
}
