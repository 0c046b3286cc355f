package cache

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"
)

// noteLife is how long a note stays that no process has read.
const noteLife = 30 * 24 * time.Hour

// notePath lies in a folder that all processes share, and that Clear empties like their parts.
func (c *Cache) notePath(key string) string {
	return filepath.Join(c.root, partPrefix+"notes", fmt.Sprintf("%x", digestOf(key)))
}

// Note returns what SetNote was last given for a key, or nil.
func (c *Cache) Note(key string) []byte {
	stored, _ := os.ReadFile(c.notePath(key))
	if len(stored) < crc32.Size || binary.LittleEndian.Uint32(stored) != crc32.Checksum(stored[crc32.Size:], castagnoli) {
		return nil
	}
	_ = os.Chtimes(c.notePath(key), time.Time{}, time.Now()) // If that fails, the note is only made again sooner.
	return stored[crc32.Size:]
}

// SetNote keeps a few bytes that would take long to work out again. Unlike a file, a note
// can be replaced, and is not evicted to make room.
func (c *Cache) SetNote(key string, note []byte) error {
	path := c.notePath(key)
	folder := filepath.Dir(path)
	c.oldNotes.Do(func() {
		for _, info := range oldestFirst(folder) {
			if time.Since(info.ModTime()) > noteLife {
				_ = os.Remove(filepath.Join(folder, info.Name()))
			}
		}
	})
	// The checksum gives away a note that two processes wrote at once.
	stored := append(binary.LittleEndian.AppendUint32(nil, crc32.Checksum(note, castagnoli)), note...)
	if err := cmp.Or(os.MkdirAll(folder, 0o700), os.WriteFile(path, stored, 0o600)); err != nil {
		return writeError(err)
	}
	return nil
}

// DeleteNote removes a note, if there is one.
func (c *Cache) DeleteNote(key string) error { return removeFile(c.notePath(key)) }
