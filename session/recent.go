package session

import (
	"sync"
	"time"
)

const (
	// generationBytes is how much SQL the entries of one generation stand for, and
	// entryBytes what each counts besides. So a generation has about a thousand at most.
	generationBytes = 1 << 20
	entryBytes      = 1 << 10
	// maxRecentBytes is the longest SQL that is worth an entry.
	maxRecentBytes = 32 << 10
	// generationSpan bounds how long unused entries keep old snapshots alive while new entries come.
	generationSpan = time.Minute
)

// recent is a bounded map of what was made from SQL, for all sessions. Its zero value is empty.
//
// Entries join the young generation. When that is full it becomes the old one, whose
// entries are dropped unless they have been used since. So a hit seldom writes anything.
type recent[K comparable, V any] struct {
	mu         sync.RWMutex
	young, old map[K]sized[V]
	// bytes and began are the young generation's.
	bytes int
	began time.Time
}

type sized[V any] struct {
	value *V
	bytes int
}

// get returns nil if there is no entry.
func (r *recent[K, V]) get(key K) *V {
	r.mu.RLock()
	entry, young := r.young[key]
	if !young {
		entry = r.old[key]
	}
	r.mu.RUnlock()
	if !young && entry.value != nil {
		r.put(key, entry.value, entry.bytes)
	}
	return entry.value
}

// put keeps a value that was made from so many bytes of SQL.
func (r *recent[K, V]) put(key K, value *V, bytes int) {
	if bytes > maxRecentBytes {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bytes >= generationBytes || time.Since(r.began) > generationSpan {
		r.young, r.old, r.bytes, r.began = map[K]sized[V]{}, r.young, 0, time.Now()
	}
	if _, replaces := r.young[key]; !replaces {
		r.bytes += entryBytes + bytes
	}
	r.young[key] = sized[V]{value, bytes}
}
