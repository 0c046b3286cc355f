package index

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// entry is one record of an index's log.
type entry struct {
	Number int64  `json:"number"`
	Action action `json:"action"`
	// Began is the number of the operation's first entry, and names the files that it writes.
	Began      int64     `json:"began"`
	State      State     `json:"state"`
	RolledBack bool      `json:"rolled_back,omitempty"`
	Time       time.Time `json:"time"`
	User       string    `json:"user"`
	Host       string    `json:"host"`
	Process    int       `json:"process"`
	// Lease is set in transient entries, and only in them.
	Lease      *lease           `json:"lease,omitempty"`
	Definition storedDefinition `json:"definition"`
	Manifest   manifestRef      `json:"manifest,omitzero"`
	// NextSource is the lowest source id that no operation has reserved.
	NextSource int32 `json:"next_source"`
}

type lease struct {
	Expires time.Time `json:"expires"`
	// From is the stable state that a rollback returns to.
	From State `json:"from"`
	// Token tells the writer's entries from those of a rival with the same plans.
	Token string `json:"token"`
}

type manifestRef struct {
	// Path is relative to the index's folder.
	Path    string `json:"path"`
	Version int64  `json:"version"`
}

// stable returns the state of the last stable entry up to this one.
func (e *entry) stable() State {
	if e.Lease != nil {
		return e.Lease.From
	}
	return e.State
}

// abandoned reports whether e is transient and its writer has gone. A false
// alarm fails that writer's operation, and does no other harm.
func (e *entry) abandoned() bool {
	if e.Lease == nil {
		return false
	}
	return time.Now().After(e.Lease.Expires) || e.Host == hostname && !processRuns(e.Process)
}

// hostname is empty if the system will not tell it.
var hostname, _ = os.Hostname()

func processRuns(pid int) bool {
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = p.Release() }()
	return !errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

func entryKey(id string, number int64) string { return fmt.Sprintf("%s/log/%010d.json", id, number) }

// entryNumber is the inverse of entryKey.
func entryNumber(id, key string) (int64, bool) {
	number, err := strconv.ParseInt(strings.TrimSuffix(path.Base(key), ".json"), 10, 64)
	return number, err == nil && key == entryKey(id, number)
}

func manifestPath(began int64) string { return fmt.Sprintf("manifests/%010d.json", began) }

func dataFolder(id string, began int64) string { return fmt.Sprintf("%s/data/%010d", id, began) }
