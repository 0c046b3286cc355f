package catalog

import (
	"hash/maphash"
	"iter"
	"maps"
)

const shardCount = 256

var shardSeed = maphash.MakeSeed()

// shards is a map whose forks share the parts that neither has changed, so that a change to a large State copies little.
type shards[K, V comparable] struct {
	parts *[shardCount]*shard[K, V]
	// owner marks the parts that only this fork has. It is nil until the fork's first change.
	owner *byte
}

type shard[K, V comparable] struct {
	owner   *byte
	entries map[K]V
}

// fork returns a copy. The original must not be changed afterwards.
func (s shards[K, V]) fork() shards[K, V] { return shards[K, V]{parts: s.parts} }

func (s shards[K, V]) part(i uint64) *shard[K, V] {
	if s.parts == nil {
		return nil
	}
	return s.parts[i%shardCount]
}

func (p *shard[K, V]) all() map[K]V {
	if p == nil {
		return nil
	}
	return p.entries
}

func (s shards[K, V]) get(key K) V { return s.part(maphash.Comparable(shardSeed, key)).all()[key] }

// set removes the key if the value is zero.
func (s *shards[K, V]) set(key K, value V) {
	if s.get(key) == value {
		return
	}
	if s.owner == nil {
		parts := new([shardCount]*shard[K, V])
		if s.parts != nil {
			*parts = *s.parts
		}
		s.parts, s.owner = parts, new(byte)
	}
	part := &s.parts[maphash.Comparable(shardSeed, key)%shardCount]
	if *part == nil {
		*part = &shard[K, V]{s.owner, map[K]V{}}
	} else if (*part).owner != s.owner {
		*part = &shard[K, V]{s.owner, maps.Clone((*part).entries)}
	}
	var zero V
	if value == zero {
		delete((*part).entries, key)
	} else {
		(*part).entries[key] = value
	}
}

func (s shards[K, V]) all() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for i := uint64(0); i < shardCount && s.parts != nil; i++ {
			for key, value := range s.part(i).all() {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// differences returns the keys whose values are not those of another fork.
func (s shards[K, V]) differences(other shards[K, V]) []K {
	var keys []K
	for i := range uint64(shardCount) {
		if s.part(i) == other.part(i) {
			continue
		}
		mine, theirs := s.part(i).all(), other.part(i).all()
		for key, value := range mine {
			if theirs[key] != value {
				keys = append(keys, key)
			}
		}
		for key := range theirs {
			if _, kept := mine[key]; !kept {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
