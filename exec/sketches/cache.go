// Package sketches reads the data files of skipping indexes into memory, where the planner consults them.
package sketches

import (
	"context"
	"slices"
	"sync"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
)

// Cache holds sketches by their data file, which never changes, so the versions of an index share them.
// Beyond sketch.Budget the least recently used file goes, though it stays valid for those who have it.
// The zero Cache is empty, and safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	files map[string]*entry
	bytes int64
	clock int64
	// retained are the indexes that Retain was last given.
	retained []*index.Snapshot
	// loading has a channel for each index that is being read, which is closed when that ends.
	loading map[string]chan struct{}
}

type entry struct {
	sketches    sketch.File
	bytes, used int64
}

// Held returns the sketches of each of an index's files, if all are in memory.
func (c *Cache) Held(ix *index.Snapshot) ([]sketch.File, bool) {
	files := make([]sketch.File, len(ix.Files))
	for i, f := range ix.Files {
		e := c.use(f)
		if e == nil {
			return nil, false
		}
		files[i] = e.sketches
	}
	return files, true
}

func (c *Cache) use(f *index.File) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.files[f.Key]
	if c.clock++; e != nil {
		e.used = c.clock
	}
	return e
}

// Load is Held, and first reads and checks the files that are missing. Its error is fit to be a warning.
func (c *Cache) Load(ctx context.Context, repo *index.Repository, engine *duckdb.Engine, ix *index.Snapshot) ([]sketch.File, error) {
	var stored, bytes int64
	for _, f := range ix.Files {
		for _, column := range f.Stats[:len(ix.Included)] {
			stored += column.Bytes
		}
	}
	if err := sketch.CheckSize(ix.Name, stored, engine.Memory()); err != nil {
		return nil, err
	}
	leave, err := c.enter(ctx, ix.ID)
	if err != nil {
		return nil, err
	}
	defer leave()
	files := make([]sketch.File, len(ix.Files))
	for i, f := range ix.Files {
		e := c.use(f)
		if e == nil {
			if e, err = read(ctx, repo, engine, ix, f); err != nil {
				return nil, err
			}
		}
		files[i], bytes = e.sketches, bytes+e.bytes
		if err := sketch.CheckSize(ix.Name, bytes, engine.Memory()); err != nil {
			return nil, err
		}
		c.add(f, e, sketch.Budget(engine.Memory()))
	}
	return files, nil
}

// enter waits until no one else is reading an index.
func (c *Cache) enter(ctx context.Context, id string) (leave func(), err error) {
	for {
		c.mu.Lock()
		done := c.loading[id]
		if done == nil {
			break
		}
		c.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer c.mu.Unlock()
	if c.loading == nil {
		c.loading, c.files = map[string]chan struct{}{}, map[string]*entry{}
	}
	c.loading[id] = make(chan struct{})
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.loading[id])
		delete(c.loading, id)
	}, nil
}

func (c *Cache) add(f *index.File, e *entry, budget int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files[f.Key] != nil {
		return
	}
	for len(c.files) > 0 && c.bytes+e.bytes > budget {
		var oldest string
		for key, other := range c.files {
			if oldest == "" || other.used < c.files[oldest].used {
				oldest = key
			}
		}
		c.remove(oldest)
	}
	c.files[f.Key], c.bytes, e.used = e, c.bytes+e.bytes, c.clock
}

func (c *Cache) remove(key string) {
	c.bytes -= c.files[key].bytes
	delete(c.files, key)
}

// Retain forgets the files of all but the active indexes, whenever those change. So what a purge has erased leaves memory too.
func (c *Cache) Retain(active []*index.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Equal(c.retained, active) {
		return
	}
	c.retained = active
	kept := map[string]bool{}
	for _, ix := range active {
		for _, f := range ix.Files {
			if c.files[f.Key] != nil {
				kept[f.Key] = true
			}
		}
	}
	for key := range c.files {
		if !kept[key] {
			c.remove(key)
		}
	}
}
