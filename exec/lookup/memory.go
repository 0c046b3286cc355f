package lookup

// Memory returns how many bytes the cache of all the server's executors holds, and how many it may.
func (e *Executor) Memory() (held, limit int64) {
	e.cache.pagesMu.Lock()
	defer e.cache.pagesMu.Unlock()
	return e.cache.pageBytes + e.cache.segmentBytes.Load(), e.cache.limit
}
