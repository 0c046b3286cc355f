package lookup

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

const (
	maxOpenFiles = 512
	// idleTime is how long an unused file stays open, and so holds its disk space after a vacuum.
	idleTime = 5 * time.Minute
)

// cache holds segments and pages within a limit. Segments may take three
// quarters of it, and the least recently used goes first. Pages take the rest,
// and leave in the order they came, unless they were used meanwhile.
//
// Whatever leaves stays valid for those who are reading it.
type cache struct {
	*pool
	// retained are the indexes that all its segments are known to belong to, or nil. It changes only under mu.
	retained atomic.Pointer[[]*index.Snapshot]
}

// pool is what the caches of a server's databases share.
type pool struct {
	limit   int64
	started time.Time

	mu        sync.RWMutex
	segments  map[segmentKey]*entry
	openFiles int
	// segmentBytes changes only under mu.
	segmentBytes atomic.Int64

	// pagesMu is not needed to read a page that is cached.
	pagesMu   sync.Mutex
	pages     []cachedPage
	pageBytes int64
}

// cachedPage is a slot that is full, and its file.
type cachedPage struct {
	*slot
	file *file
}

// segmentKey names an index file, or some columns, in some order, of a file that a version of an index has not seen.
type segmentKey struct {
	file     string
	index    *index.Snapshot
	shape    string
	appended lake.Identity
	// deleted are the rows of that file which the segment lacks.
	deleted *roaring64.Bitmap
}

type entry struct {
	// segment is nil until loaded is closed, and stays so if the load failed.
	segment atomic.Pointer[segment]
	loaded  chan struct{}
	owner   *cache
	// used is the time since the cache started.
	used atomic.Int64
}

func newCache(limit int64) *cache {
	return &cache{pool: &pool{limit: limit, started: time.Now(), segments: map[segmentKey]*entry{}}}
}

// segment returns a cached segment, or loads it. Those who ask meanwhile wait, and take over if the load fails.
func (c *cache) segment(ctx context.Context, key segmentKey, load func() (*segment, error)) (*segment, error) {
	for {
		c.mu.RLock()
		e := c.segments[key]
		c.mu.RUnlock()
		if e == nil {
			if e = c.claim(key); e != nil {
				return c.fill(key, e, load)
			}
			continue
		}
		if s := e.segment.Load(); s != nil {
			e.used.Store(int64(time.Since(c.started)))
			return s, nil
		}
		select {
		case <-e.loaded:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *cache) has(key segmentKey) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.segments[key] != nil
}

// claim returns a new entry for the caller to fill, or nil if there is one already.
func (c *cache) claim(key segmentKey) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.segments[key] != nil {
		return nil
	}
	c.segments[key] = &entry{loaded: make(chan struct{}), owner: c}
	return c.segments[key]
}

func (c *cache) fill(key segmentKey, e *entry, load func() (*segment, error)) (s *segment, err error) {
	err = types.Guard(func() (err error) { s, err = load(); return err })
	defer c.trimPages()
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(e.loaded)
	switch {
	case c.segments[key] != e: // It was dropped meanwhile.
		if err == nil && s.file != nil {
			s.file.close()
		}
	case err != nil:
		delete(c.segments, key)
	default:
		e.used.Store(int64(time.Since(c.started)))
		e.segment.Store(s)
		c.retained.Store(nil) // Its reader may have begun before the index changed.
		c.segmentBytes.Add(s.size)
		if s.file != nil {
			c.openFiles++
		}
		for c.openFiles > maxOpenFiles || c.segmentBytes.Load() > c.limit/4*3 {
			c.remove(c.oldest(c.openFiles > maxOpenFiles))
		}
	}
	return s, err
}

func (c *cache) oldest(onlyFiles bool) (key segmentKey) {
	var oldest *entry
	for k, e := range c.segments {
		s := e.segment.Load()
		if s != nil && (s.file != nil || !onlyFiles) && (oldest == nil || e.used.Load() < oldest.used.Load()) {
			key, oldest = k, e
		}
	}
	return key
}

// remove needs mu. The segment's pages leave in their turn.
func (c *cache) remove(key segmentKey) {
	e := c.segments[key]
	if e == nil {
		return
	}
	delete(c.segments, key)
	if s := e.segment.Load(); s != nil {
		c.segmentBytes.Add(-s.size)
		if s.file != nil {
			c.openFiles--
			s.file.close()
		}
	}
}

func (c *cache) drop(key segmentKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
}

// closeIdle lets go of the files that have not been used for some time.
func (c *cache) closeIdle(idle time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.segments {
		if s := e.segment.Load(); s != nil && s.file != nil && time.Since(c.started)-time.Duration(e.used.Load()) >= idle {
			c.remove(key)
		}
	}
}

// retain drops all of its own that belongs to none of the indexes.
func (c *cache) retain(indexes []*index.Snapshot) {
	if known := c.retained.Load(); known != nil && slices.Equal(*known, indexes) {
		return
	}
	files := map[string]bool{}
	for _, ix := range indexes {
		for _, f := range ix.Files {
			files[f.Key] = true
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.segments {
		if e.owner == c && !files[key.file] && !slices.Contains(indexes, key.index) {
			c.remove(key)
		}
	}
	c.dropClosedPages()
	c.retained.Store(new(indexes))
}

func (c *cache) dropClosedPages() {
	c.pagesMu.Lock()
	defer c.pagesMu.Unlock()
	c.pages = slices.DeleteFunc(c.pages, func(at cachedPage) bool {
		closed := at.file.closed.Load()
		if closed {
			c.pageBytes -= at.page.Swap(nil).size
		}
		return closed
	})
}

func (c *cache) isEmpty() bool {
	c.pagesMu.Lock()
	defer c.pagesMu.Unlock()
	return c.pageBytes+c.segmentBytes.Load() == 0
}

// admit puts a page in its slot, unless another reader was quicker.
func (c *cache) admit(at cachedPage, p *page) {
	c.pagesMu.Lock()
	if at.page.CompareAndSwap(nil, p) {
		c.pages, c.pageBytes = append(c.pages, at), c.pageBytes+p.size
	}
	c.pagesMu.Unlock()
	c.trimPages()
}

func (c *cache) trimPages() {
	c.pagesMu.Lock()
	defer c.pagesMu.Unlock()
	for reprieves := len(c.pages); len(c.pages) > 0 && c.pageBytes+c.segmentBytes.Load() > c.limit; {
		at := c.pages[0]
		c.pages[0], c.pages = cachedPage{}, c.pages[1:]
		if p := at.page.Load(); reprieves > 0 && p.used.Swap(false) {
			c.pages, reprieves = append(c.pages, at), reprieves-1
		} else {
			at.page.Store(nil)
			c.pageBytes -= p.size
		}
	}
}
