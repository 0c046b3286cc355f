package index

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/dowser/dowser/types"
)

// claimName begins an operation that gives def's name to an index, and fails
// with DuplicateTable if another than self has it.
//
// It announces the operation and only then looks for others of that name, so of
// two racers at least one sees the other. Whoever does withdraws and tries again.
func (r *Repository) claimName(ctx context.Context, def Definition, self string, announce func() (*Operation, error)) (*Operation, error) {
	for attempt := 1; ; attempt++ {
		if err := r.requireFreeName(ctx, def, self); err != nil {
			return nil, err
		}
		op, err := announce()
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
		if err := h.withheld(); err != nil {
			return err // It may hold the name.
		}
		if !h.isNamed(def.Table.Schema, def.Name) {
			continue
		}
		if h.entry.abandoned() {
			// Its writer may only be asleep, and must not wake to claim the name.
			if h, err = r.settle(ctx, h.id, ""); err != nil {
				return err
			}
		}
		if h.entry.holdsName() {
			return types.Errorf(types.DuplicateTable, "relation %q already exists", def.Name)
		}
	}
	return nil
}
