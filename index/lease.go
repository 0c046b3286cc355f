package index

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/google/uuid"

	"github.com/dowser/dowser/types"
)

// lease keeps an index for one writer. It only spares others a futile race:
// what stops a writer from committing is the entry that rolls it back.
type lease struct {
	Expires time.Time `json:"expires"`
	// From is the stable state that a rollback returns to.
	From State `json:"from"`
	// Token tells the writer's entries from those of a rival with the same plans.
	Token string `json:"token"`
	// Namespace is where the entry's process id has its meaning.
	Namespace string `json:"namespace,omitempty"`
}

// watchInterval is how soon a writer learns that it has been cancelled. On a bucket each look takes two requests.
const watchInterval, remoteWatchInterval = 200 * time.Millisecond, time.Second

// These are empty if the system will not tell them. Containers may share a host name, but not a namespace.
var (
	hostname, _  = os.Hostname()
	namespace, _ = os.Readlink("/proc/self/ns/pid")
)

func newLease(e *entry, from State, term time.Duration) *lease {
	return &lease{Expires: e.Time.Add(term), From: from, Token: uuid.NewString(), Namespace: namespace}
}

// abandoned reports whether e is transient and its writer has gone. A false
// alarm fails that writer's operation, and a missed one waits for the lease.
func (e *entry) abandoned() bool {
	if e.Lease == nil {
		return false
	}
	return time.Now().After(e.Lease.Expires) || e.Host == hostname && e.Lease.Namespace == namespace && !processRuns(e.Process)
}

func processRuns(pid int) bool {
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = p.Release() }()
	return !errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// keepLease renews the lease often enough that one renewal may fail, and ends the operation if it is rolled back.
func (op *Operation) keepLease(term time.Duration) {
	renewals, watch := time.NewTicker(max(term/3, time.Millisecond)), time.NewTicker(watchInterval)
	if op.news != nil {
		watch.Reset(remoteWatchInterval)
	}
	defer renewals.Stop()
	defer watch.Stop()
	for {
		select {
		case <-op.ctx.Done():
			return
		case <-renewals.C:
			op.renew(term)
		case <-watch.C:
			op.watch()
		}
	}
}

func (op *Operation) renew(term time.Duration) {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.ctx.Err() != nil {
		return
	}
	err := op.append(op.ctx, func(e *entry) {
		renewed := *e.Lease
		renewed.Expires = e.Time.Add(term)
		e.Lease = &renewed
	})
	if lostRace(err) {
		op.lose()
	}
}

// watch ends the operation if its entry is no longer the newest.
func (op *Operation) watch() {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.ctx.Err() != nil {
		return
	}
	_, next := op.store.Stat(op.ctx, entryKey(op.id, op.last.Number+1))
	_, own := op.store.Stat(op.ctx, entryKey(op.id, op.last.Number))
	if next == nil || errors.Is(own, fs.ErrNotExist) {
		op.lose()
	}
}

// lose ends the context of an operation that someone else has ended, with that as its cause.
func (op *Operation) lose() {
	a, name := op.last.Action, op.last.Definition.Name
	if e, err := readEntry(op.ctx, op.store, op.id, op.last.Number+1); err == nil && e.Action == actionCancel {
		op.cancel(types.Errorf(types.QueryCanceled, "could not %s index %q: user %q cancelled the operation", a, name, e.User))
		return
	}
	op.cancel(types.Errorf(types.SerializationFailure, "could not %s index %q: the operation lost its lease", a, name))
}

// explain returns why the operation has ended, if it has, and otherwise err.
// A rollback takes away files that are being written, and the error for that would mislead.
func (op *Operation) explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		op.watch()
		if cause := context.Cause(op.ctx); cause != nil {
			return cause
		}
	}
	return err
}
