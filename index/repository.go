package index

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Repository is the indexes in one store. Any number of goroutines may share
// it, and any number of processes the store.
type Repository struct {
	store lake.Store
	// lease is how long a silent writer keeps an index to itself.
	lease time.Duration
	// known holds the heads last read, by ID. Each is checked before it is used again.
	known atomic.Pointer[map[string]*head]
}

// Open returns the repository in a store. It reads and writes nothing yet.
func Open(store lake.Store) *Repository {
	r := &Repository{store: store, lease: 15 * time.Second}
	r.known.Store(&map[string]*head{})
	return r
}

// Status describes an index in any state.
type Status struct {
	ID string
	Definition
	Kind  string
	State State
	// Snapshot is the version that queries use. It is nil if there is none.
	Snapshot *Snapshot
	// Problem, if not nil, is why the index cannot be used.
	Problem *types.Error
	// User and Time are those of the newest log entry.
	User string
	Time time.Time
}

// Active returns the indexes that queries may use, with every commit made
// before the call, and a warning for each index that cannot be read.
func (r *Repository) Active(ctx context.Context) ([]*Snapshot, []*types.Error, error) {
	heads, err := r.heads(ctx)
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if err != nil {
		return nil, []*types.Error{types.AsError(err)}, nil
	}
	var usable []*Snapshot
	var warnings []*types.Error
	for _, h := range heads {
		if h.snapshot != nil {
			usable = append(usable, h.snapshot)
		} else if h.problem != nil && h.entry.State != Deleted {
			warnings = append(warnings, unusable(h.definition.Name, h.problem))
		}
	}
	return usable, warnings, nil
}

// List returns every index, dropped ones too, sorted by schema and name.
func (r *Repository) List(ctx context.Context) ([]Status, error) {
	heads, err := r.heads(ctx)
	var list []Status
	for _, h := range heads {
		if status := h.status(); status.State != absent {
			list = append(list, status)
		}
	}
	return list, err
}

// Find returns the index that holds a name in its table's schema. A dropped index holds none.
func (r *Repository) Find(ctx context.Context, schema, name string) (Status, bool, error) {
	heads, err := r.heads(ctx)
	for _, h := range heads {
		if h.isNamed(schema, name) && h.holdsName() {
			return h.status(), true, nil
		}
	}
	return Status{}, false, err
}

func (h *head) status() Status {
	s := Status{
		ID: h.id, Definition: h.definition, Kind: h.entry.Definition.Kind, State: h.state(),
		Snapshot: h.snapshot, User: h.entry.User, Time: h.entry.Time,
	}
	if h.problem != nil {
		s.Problem = unusable(h.definition.Name, h.problem)
	}
	return s
}

// heads returns the current head of every index, sorted by schema and name.
func (r *Repository) heads(ctx context.Context) ([]*head, error) {
	ids, err := r.store.Folders(ctx, "")
	if err != nil {
		return nil, types.Errorf(types.IOError, "could not list the indexes: %w", err)
	}
	known := *r.known.Load()
	changed := len(ids) != len(known)
	heads := make([]*head, len(ids))
	for i, id := range ids {
		heads[i] = r.head(ctx, id)
		changed = changed || heads[i] != known[id]
	}
	if changed {
		byID := make(map[string]*head, len(heads))
		for _, h := range heads {
			byID[h.id] = h
		}
		r.known.Store(&byID)
	}
	slices.SortStableFunc(heads, func(a, b *head) int {
		return cmp.Or(cmp.Compare(a.definition.Table.Schema, b.definition.Table.Schema), cmp.Compare(a.definition.Name, b.definition.Name))
	})
	return heads, ctx.Err()
}

func (r *Repository) head(ctx context.Context, id string) *head {
	old := (*r.known.Load())[id]
	if old != nil && old.current(ctx, r.store) {
		return old
	}
	return readHead(ctx, r.store, id, old)
}
