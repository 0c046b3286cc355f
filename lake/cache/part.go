package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// partPrefix holds the version of the files' names and contents. Parts of other versions are never read.
const partPrefix = "v1-"

// part is the folder that one process has to itself, by a lock that ends with the process.
type part struct {
	path string
	held *os.File
}

// takePart locks the first part that is free, so that a restart finds its files again.
func takePart(root string) (*part, error) {
	for n := 0; ; n++ {
		path := filepath.Join(root, fmt.Sprint(partPrefix, n))
		if err := os.MkdirAll(path, 0o700); err != nil {
			return nil, err
		}
		if p, err := lockPart(path); p != nil || err != nil {
			return p, err
		}
	}
}

// lockPart returns nil if another has the part. Where the file system has no locks, all share it,
// and fill again what the others evict.
func lockPart(path string) (*part, error) {
	held, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, held.Close()
	}
	return &part{path, held}, nil
}

// open takes a part and its files, unless that is done.
func (c *Cache) open() error {
	if c.part != nil {
		return nil
	}
	p, err := takePart(c.root)
	if err != nil {
		return writeError(err)
	}
	c.part = p
	for _, info := range oldestFirst(p.path) {
		path := filepath.Join(p.path, info.Name())
		d, checksum, ok := parseName(info.Name())
		if !ok || c.entries[d] != nil {
			_ = os.Remove(path) // It was being filled, or had been forgotten, at a crash.
			continue
		}
		e := &entry{digest: d, stored: stored{path: path, bytes: info.Size(), checksum: checksum}, charged: onDisk(info.Size())}
		c.entries[d], e.place = e, c.idle.PushFront(e)
		c.used += e.charged
	}
	c.makeRoom(0)
	c.emptyOtherVersions()
	return nil
}

func oldestFirst(folder string) []fs.FileInfo {
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files
}

// emptyOtherVersions spares the parts that a running server has.
func (c *Cache) emptyOtherVersions() {
	parts, _ := os.ReadDir(c.root)
	for _, entry := range parts {
		if strings.HasPrefix(entry.Name(), partPrefix) {
			continue
		}
		if p, _ := lockPart(filepath.Join(c.root, entry.Name())); p != nil {
			_ = empty(p.path)
			_ = p.held.Close()
		}
	}
}

func empty(folder string) error {
	files, failures := os.ReadDir(folder)
	for _, file := range files {
		failures = errors.Join(failures, removeFile(filepath.Join(folder, file.Name())))
	}
	return failures
}

// Clear removes every file, those of other processes too. One that this process
// has pinned is not given out again, and goes when it is released.
func (c *Cache) Clear() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var failures error
	for c.idle.Len() > 0 {
		failures = errors.Join(failures, c.remove(c.idle.Front().Value.(*entry)))
	}
	clear(c.entries)
	parts, err := os.ReadDir(c.root)
	if errors.Is(err, fs.ErrNotExist) {
		return failures
	}
	for _, entry := range parts {
		if path := filepath.Join(c.root, entry.Name()); entry.IsDir() && (c.part == nil || path != c.part.path) {
			failures = errors.Join(failures, empty(path))
		}
	}
	return errors.Join(failures, err)
}

// Close leaves the files to the next process.
func (c *Cache) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.part == nil {
		return nil
	}
	return c.part.held.Close()
}
