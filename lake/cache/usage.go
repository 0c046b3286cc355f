package cache

// Usage is what a cache holds, and how it has been used since the process started.
type Usage struct {
	Bytes int64
	// Hits counts the files that were there when asked for, and Fills those that were written.
	Hits, Fills int64
}

// Usage has no Bytes until the cache is first used.
func (c *Cache) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Usage{Bytes: c.used, Hits: c.hits.Load(), Fills: c.fills.Load()}
}
