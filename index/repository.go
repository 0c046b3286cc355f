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
	// surveyed is when Active last looked at the dropped indexes. It is nil if it must look again.
	surveyed atomic.Pointer[time.Time]
	watch    *lake.Watch
	// active is the last answer of Active, if watch vouches for it.
	active atomic.Pointer[activeSet]
}

// DefaultLease is the lease of a repository whose Options name none.
const DefaultLease = 15 * time.Second

// Options are the settings of a Repository.
type Options struct {
	// Lease is how long a silent writer keeps an index to itself.
	Lease time.Duration
	// Watch, if not nil, is on the store, and spares Active from reading it while nothing changes.
	Watch *lake.Watch
}

// Open returns the repository in a store. It reads and writes nothing yet.
func Open(store lake.Store) *Repository { return OpenWith(store, Options{}) }

// OpenWith is Open with options.
func OpenWith(store lake.Store, options Options) *Repository {
	r := &Repository{store: store, lease: cmp.Or(options.Lease, DefaultLease), watch: options.Watch}
	r.known.Store(&map[string]*head{})
	return r
}

// Status describes an index in any state.
type Status struct {
	ID string
	Definition
	Kind  string
	State State
	// HoldsName is false for an index that is dropped, even while it is being purged or vacuumed.
	HoldsName bool
	// Snapshot is the version that queries use. It is nil if there is none.
	Snapshot *Snapshot
	// Problem, if not nil, is why the index cannot be used.
	Problem *types.Error
	// User and Time are those of the newest log entry.
	User string
	Time time.Time
}

// List returns every index, dropped ones too, sorted by schema and name.
func (r *Repository) List(ctx context.Context) ([]Status, error) {
	heads, err := r.heads(ctx)
	return statuses(heads), err
}

// ListAll is List for a caller that must miss nothing. It fails if storage
// withholds an index, since that could have any name and be in any state.
func (r *Repository) ListAll(ctx context.Context) ([]Status, error) {
	heads, err := r.heads(ctx)
	for _, h := range heads {
		err = cmp.Or(err, h.withheld())
	}
	return statuses(heads), err
}

// Get returns an index as it is now. It fails if there is none, or storage withholds it.
func (r *Repository) Get(ctx context.Context, ix Status) (Status, error) {
	h := r.head(ctx, ix.ID)
	if err := cmp.Or(ctx.Err(), h.withheld()); err != nil {
		return ix, err
	}
	if h.state() == absent {
		return ix, types.Errorf(types.UndefinedObject, `index "%s" does not exist`, ix.Name)
	}
	return h.status(), nil
}

func statuses(heads []*head) []Status {
	var list []Status
	for _, h := range heads {
		if status := h.status(); status.State != absent {
			list = append(list, status)
		}
	}
	return list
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
		HoldsName: h.holdsName(), Snapshot: h.snapshot, User: h.entry.User, Time: h.entry.Time,
	}
	if h.problem != nil {
		s.Problem = unusable(h.definition.Name, h.problem)
	}
	return s
}

// heads returns the current head of every index, sorted by schema and name.
func (r *Repository) heads(ctx context.Context) ([]*head, error) { return r.headsOf(ctx, true) }

// headsOf is heads, but unless all is set it leaves out most indexes that were last seen dropped.
func (r *Repository) headsOf(ctx context.Context, all bool) ([]*head, error) {
	ids, err := r.store.Folders(ctx, "")
	if err != nil {
		return nil, types.Errorf(types.IOError, "could not list the indexes: %w", err)
	}
	known := *r.known.Load()
	changed := len(ids) != len(known)
	var heads, skipped []*head
	dropped := 0
	for _, id := range ids {
		old := known[id]
		if !all && old != nil && old.entry.State == Deleted {
			if dropped++; dropped > manyDropped {
				skipped = append(skipped, old)
				continue
			}
		}
		h := r.head(ctx, id)
		heads, changed = append(heads, h), changed || h != old
	}
	if changed {
		byID := make(map[string]*head, len(ids))
		for _, h := range slices.Concat(heads, skipped) {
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
