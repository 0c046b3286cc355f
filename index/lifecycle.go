package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"github.com/dowser/dowser/types"
)

// Intent is what an operation declares as it begins.
type Intent struct {
	// User is who asked for it.
	User string
	// Sources is how many new source IDs it needs.
	Sources int
}

// attempts bounds how often the loser of a race to begin looks again.
const attempts = 10

// Create begins a new index, and fails with DuplicateTable if its name is taken.
//
// It announces the index and only then looks for others of that name, so of
// two racers at least one sees the other. Whoever does withdraws and tries again.
func (r *Repository) Create(ctx context.Context, def Definition, intent Intent) (*Operation, error) {
	for attempt := 1; ; attempt++ {
		id, err := uuid.NewV7()
		if err != nil {
			return nil, err
		}
		if err := r.requireFreeName(ctx, def, id.String()); err != nil {
			return nil, err
		}
		op, err := r.start(ctx, id.String(), entry{State: absent, Definition: storeDefinition(def)}, actionCreate, intent)
		if err != nil {
			return nil, err
		}
		if err = r.requireFreeName(ctx, def, op.id); err == nil {
			return op, nil
		}
		op.Abort()
		if attempt == attempts || types.CodeOf(err) != types.DuplicateTable {
			return nil, err
		}
		time.Sleep(rand.N(time.Duration(attempt) * 20 * time.Millisecond))
	}
}

// requireFreeName fails if an index other than self holds def's name.
func (r *Repository) requireFreeName(ctx context.Context, def Definition, self string) error {
	heads, err := r.heads(ctx)
	if err != nil {
		return err
	}
	for _, h := range heads {
		if h.id == self {
			continue
		}
		if types.CodeOf(h.problem) == types.IOError {
			return h.obstacle() // It may hold the name.
		}
		if !h.isNamed(def.Table.Schema, def.Name) {
			continue
		}
		if h.entry.abandoned() {
			// Its writer may only be asleep, and must not wake to claim the name.
			if err := r.rollBack(ctx, h, ""); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			h = r.head(ctx, h.id)
		}
		if state := h.entry.State; state != absent && state != Deleted {
			return types.Errorf(types.DuplicateTable, "relation %q already exists", def.Name)
		}
	}
	return nil
}

// Refresh begins a new version of an index. Queries use the old one until it is committed.
func (r *Repository) Refresh(ctx context.Context, id string, intent Intent) (*Operation, error) {
	return r.begin(ctx, id, actionRefresh, intent)
}

// Drop takes an index out of use and frees its name. Its files stay.
func (r *Repository) Drop(ctx context.Context, id, user string) error {
	op, err := r.begin(ctx, id, actionDelete, Intent{User: user})
	if err != nil {
		return err
	}
	defer op.Abort()
	return op.finish(func(*entry) {})
}

// begin starts an action on an existing index, after rolling back any abandoned one.
func (r *Repository) begin(ctx context.Context, id string, a action, intent Intent) (*Operation, error) {
	for range attempts {
		h := r.head(ctx, id)
		err := h.obstacle()
		switch {
		case err != nil:
		case h.entry.abandoned():
			if err = r.rollBack(ctx, h, intent.User); err == nil {
				continue
			}
		case h.entry.State != transitions[a].from:
			err = refusal(h, a)
		default:
			var op *Operation
			if op, err = r.start(ctx, id, h.entry, a, intent); err == nil {
				return op, nil
			}
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return nil, types.Errorf(types.SerializationFailure, "could not %s the index: other operations keep changing it", a)
}

func refusal(h *head, a action) error {
	if h.entry.State == absent {
		return types.Errorf(types.UndefinedObject, "index %q does not exist", h.id)
	}
	err := types.Errorf(types.ObjectNotInPrerequisiteState, "cannot %s index %q while it is %s", a, h.definition.Name, h.entry.State)
	if h.entry.Lease != nil {
		err.Code = types.ObjectInUse
		err.Hint = fmt.Sprintf("Process %d on %s is at work on it. If that process has died, try again in %d seconds.",
			h.entry.Process, h.entry.Host, time.Until(h.entry.Lease.Expires)/time.Second+1)
	}
	return err
}

// start appends the first transient entry of an action after last.
func (r *Repository) start(ctx context.Context, id string, last entry, a action, intent Intent) (*Operation, error) {
	if intent.Sources > int(math.MaxInt32-last.NextSource) {
		return nil, types.Errorf(types.ProgramLimitExceeded, "index %q has run out of source file ids", last.Definition.Name).
			WithHint("Drop it and create it again.")
	}
	op := &Operation{store: r.store, id: id, began: last.Number + 1, firstSource: last.NextSource, last: last}
	err := op.append(ctx, func(e *entry) {
		e.Action, e.Began, e.User, e.RolledBack = a, op.began, intent.User, false
		e.State = transitions[a].during
		e.Lease = &lease{Expires: e.Time.Add(r.lease), From: last.State, Token: uuid.NewString()}
		e.NextSource += int32(intent.Sources)
	})
	if err != nil {
		return nil, err
	}
	op.ctx, op.cancel = context.WithCancelCause(ctx)
	go op.keepLease(r.lease)
	return op, nil
}

// rollBack ends the abandoned operation at h, and removes what it wrote.
func (r *Repository) rollBack(ctx context.Context, h *head, user string) error {
	op := &Operation{store: r.store, id: h.id, began: h.entry.Began, last: h.entry}
	op.last.User = user
	if err := op.append(ctx, undo); err != nil {
		return err
	}
	op.removeOutput(ctx)
	return nil
}
