package server

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	spillPrefix = ".dowser-spill-"
	// unlockedPrefix names a folder until it is locked, lest another server take it for abandoned.
	unlockedPrefix = ".dowser-new-"
)

// spillFolder is one server's own, as several may share a state folder. The
// server holds a lock on it, which the system releases however the process ends.
type spillFolder struct {
	path string
	held *os.File
}

// makeSpillFolder also removes those of servers that crashed.
func makeSpillFolder(state string) (*spillFolder, error) {
	state = cmp.Or(state, os.TempDir())
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, err
	}
	if err := removeAbandoned(state); err != nil {
		slog.Warn("cannot remove an abandoned spill folder", "error", err)
	}
	unlocked, err := os.MkdirTemp(state, unlockedPrefix)
	if err != nil {
		return nil, err
	}
	held, err := os.Open(unlocked)
	if err != nil {
		return nil, errors.Join(err, os.Remove(unlocked))
	}
	// Where the file system has no locks, no other server can get one either.
	_ = lock(held)
	path := filepath.Join(state, spillPrefix+strings.TrimPrefix(filepath.Base(unlocked), unlockedPrefix))
	if err := os.Rename(unlocked, path); err != nil {
		return nil, errors.Join(err, os.Remove(unlocked), held.Close())
	}
	return &spillFolder{path: path, held: held}, nil
}

func (f *spillFolder) remove() error { return errors.Join(os.RemoveAll(f.path), f.held.Close()) }

func lock(folder *os.File) error {
	return syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func removeAbandoned(state string) (failures error) {
	entries, _ := os.ReadDir(state)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), spillPrefix) {
			continue
		}
		folder, err := os.Open(filepath.Join(state, entry.Name()))
		if err != nil {
			continue // It is another user's.
		}
		if lock(folder) == nil {
			failures = errors.Join(failures, os.RemoveAll(folder.Name()))
		}
		_ = folder.Close()
	}
	return failures
}
