package lake

import (
	"os"
	"sync"
	"sync/atomic"
)

// Watch tells, in two system calls, that no process has changed some folders of a Disk.
// What was read from them after a call of Epoch still holds if each of them
// was then given to Add with success, and Epoch still returns the same.
// It is safe for concurrent use.
type Watch struct {
	disk    *Disk
	watcher *watcher
	// mu is held from taking events off the queue until epoch counts them.
	mu    sync.RWMutex
	epoch uint64
	// root is the inode of the disk's folder, or zero if there is none.
	root atomic.Uint64
}

// Watch returns a Watch of no folders yet, which must be closed.
func (d *Disk) Watch() *Watch { return &Watch{disk: d, watcher: newWatcher()} }

// Close stops watching.
func (w *Watch) Close() error { return w.watcher.close() }

// Epoch returns a number that has grown if anything directly inside a watched folder has changed.
func (w *Watch) Epoch() uint64 {
	// No event tells that the root was made, or that a folder or link above it was replaced.
	root := inodeOf(w.disk.root, w.disk.local)
	if w.watcher.quiet() && root == w.root.Load() {
		w.mu.RLock()
		defer w.mu.RUnlock()
		return w.epoch
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	var reported changes
	w.watcher.drain(&reported)
	if w.root.Swap(root) != root || reported.here || reported.below != nil {
		w.epoch++
	}
	return w.epoch
}

// Add watches a folder whose parent has been added, and reports whether all its changes since
// the last Epoch will be seen. They will not on a network mount, or if it was not watched before.
func (w *Watch) Add(folder string) bool {
	abs := w.disk.Path(folder)
	if _, err := os.Stat(abs); isMissing(err) {
		return w.watcher != nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	watched, anew := w.watcher.add(abs, folder)
	if anew {
		w.epoch++ // Another caller may have read it before now, and will find it watched.
	}
	return watched && !anew
}
