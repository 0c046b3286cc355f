package index

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Operation is a change to one index, between its transient entry and its
// stable one. It renews its lease until Commit or Abort.
type Operation struct {
	store       lake.Store
	id          string
	began       int64
	firstSource int32
	files       atomic.Int64
	ctx         context.Context
	cancel      context.CancelCauseFunc

	mu sync.Mutex
	// last is the entry after which the operation appends.
	last entry
	// inDoubt is set once a commit has failed, since it may have landed all the same.
	inDoubt bool
	ended   bool
}

// Contents is a version of an index, as an operation commits it.
type Contents struct {
	Definition Definition
	Buckets    int
	Sources    []Source
	Files      []*File
}

// Context ends with the context that began the operation, or when the operation
// loses its lease, which is then its cause.
func (op *Operation) Context() context.Context { return op.ctx }

// FirstSource returns the first of the consecutive source IDs that the Intent reserved.
func (op *Operation) FirstSource() int32 { return op.firstSource }

// Commit makes c the index's current version. It fails with
// SerializationFailure if another process has rolled the operation back.
func (op *Operation) Commit(c Contents) error {
	data, err := encodeDocument(storeManifest(op.id, c))
	if err != nil {
		return err
	}
	path := manifestPath(op.began)
	if err := putObject(op.ctx, op.store, op.id+"/"+path, data); err != nil {
		return err
	}
	return op.finish(func(e *entry) {
		e.Definition, e.Manifest = storeDefinition(c.Definition), manifestRef{Path: path, Version: e.Number}
	})
}

// finish appends the stable entry, as edit leaves it.
func (op *Operation) finish(edit func(*entry)) error {
	op.mu.Lock()
	defer op.mu.Unlock()
	if err := context.Cause(op.ctx); err != nil {
		return err
	}
	err := op.append(op.ctx, func(e *entry) {
		e.State, e.Lease = transitions[e.Action].to, nil
		edit(e)
	})
	if errors.Is(err, fs.ErrExist) {
		return op.leaseLost()
	}
	op.ended, op.inDoubt = err == nil, err != nil
	op.cancel(err)
	return err
}

// Abort returns the index to its old state and removes what the operation wrote.
// After Commit it does nothing. If the store fails, the lease runs out instead.
func (op *Operation) Abort() {
	op.cancel(nil)
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.ended {
		return
	}
	op.ended = true
	ctx := context.WithoutCancel(op.ctx)
	if !op.inDoubt {
		op.removeOutput(ctx) // First, since a full disk has no room for the entry.
	}
	if op.append(ctx, undo) != nil {
		return
	}
	if op.inDoubt {
		op.removeOutput(ctx)
	}
	if op.last.State == absent {
		op.removeLog(ctx)
	}
}

// undo turns a transient entry into its rollback.
func undo(e *entry) { e.State, e.Lease, e.RolledBack = e.Lease.From, nil, true }

// append writes the entry after op.last, as edit leaves it. It fails with
// fs.ErrExist if someone else has taken the number.
func (op *Operation) append(ctx context.Context, edit func(*entry)) error {
	e := op.last
	e.Number++
	e.Time, e.Host, e.Process = time.Now().UTC(), hostname, os.Getpid()
	edit(&e)
	data, err := encodeDocument(&e)
	if err != nil {
		return err
	}
	key := entryKey(op.id, e.Number)
	if err := putObject(ctx, op.store, key, data); err != nil {
		// A write can land and still report failure.
		if stored, _ := readObject(context.WithoutCancel(ctx), op.store, key); !bytes.Equal(stored, data) {
			return err
		}
	}
	op.last = e
	return nil
}

// keepLease renews the lease often enough that one renewal may fail.
func (op *Operation) keepLease(term time.Duration) {
	ticker := time.NewTicker(term / 3)
	defer ticker.Stop()
	for {
		select {
		case <-op.ctx.Done():
			return
		case <-ticker.C:
			op.renew(term)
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
	if errors.Is(err, fs.ErrExist) {
		op.cancel(op.leaseLost())
	}
}

func (op *Operation) leaseLost() error {
	return types.Errorf(types.SerializationFailure, "could not %s index %q: the operation lost its lease and was rolled back",
		op.last.Action, op.last.Definition.Name)
}

// removeOutput deletes what it can. No entry names these files, so any that stay only take up room.
func (op *Operation) removeOutput(ctx context.Context) {
	_ = op.store.DeleteFolder(ctx, dataFolder(op.id, op.began))
	_ = op.store.Delete(ctx, op.id+"/"+manifestPath(op.began))
}

// removeLog deletes the log of an index that never came to be. The rollback
// goes last, so that the log says the same if this stops halfway.
func (op *Operation) removeLog(ctx context.Context) {
	for number := op.began; number <= op.last.Number; number++ {
		if op.store.Delete(ctx, entryKey(op.id, number)) != nil {
			return
		}
	}
}
