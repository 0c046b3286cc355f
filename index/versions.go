package index

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// maxEarlier bounds how many versions Nearest looks back.
const maxEarlier = 100

// Nearest returns the version, of ix and those retired within the retention period, that
// leaves the least work for a table as it once was. One that cannot be read ends the search.
func (r *Repository) Nearest(ctx context.Context, ix *Snapshot, table *lake.Snapshot, retention time.Duration) *Snapshot {
	kept := []*Snapshot{ix}
	for v := ix; len(kept) <= maxEarlier && !v.exactFor(table) && time.Since(v.committed) < retention; {
		if v = r.earlier(ctx, v); v == nil {
			break
		}
		kept = append(kept, v)
	}
	best := slices.MinFunc(kept, func(a, b *Snapshot) int {
		return cmp.Or(cmp.Compare(b.fitting(table), a.fitting(table)), cmp.Compare(a.waste(table), b.waste(table)))
	})
	// A vacuum or a purge removes a version's manifest before its files.
	if best != ix {
		if _, err := r.store.Stat(ctx, best.manifestKey); err != nil {
			return ix
		}
	}
	return best
}

// earlier returns the version that v replaced, or nil.
func (r *Repository) earlier(ctx context.Context, v *Snapshot) *Snapshot {
	if known := v.earlier.Load(); known != nil || !fs.ValidPath(v.previous.Path) {
		return known
	}
	m, err := readDocument[manifest](ctx, r.store, v.ID+"/"+v.previous.Path)
	if err != nil || m.Hash != types.HashName {
		return nil
	}
	// Its columns may have had other types.
	columns, err := loadColumns(m.Columns)
	if err != nil || len(columns) < len(v.Keys) {
		return nil
	}
	ix := &Snapshot{ID: v.ID, Definition: v.Definition}
	ix.Keys, ix.Included = columns[:len(v.Keys)], columns[len(v.Keys):]
	if m.fill(ix, v.previous, r.store) != nil {
		return nil
	}
	v.earlier.CompareAndSwap(nil, ix)
	return v.earlier.Load()
}

func (s *Snapshot) exactFor(table *lake.Snapshot) bool {
	return s.waste(table) == 0 && s.fitting(table) == len(s.Keys)+len(s.Included)
}

// fitting counts the columns of the table that the index can stand in for.
func (s *Snapshot) fitting(table *lake.Snapshot) (count int) {
	for _, c := range s.Columns() {
		if slices.ContainsFunc(table.Columns, func(t lake.Column) bool { return t.ID == c.ID && t.Type.Equal(c.Type) }) {
			count++
		}
	}
	return count
}

// excludedWeight is what a row that the index holds in vain costs, if one read from the table costs 1.
// A query meets few of the former, since it reads only part of the index, and all of the latter.
const excludedWeight = 0.05

// waste estimates, in rows, the work that the index's drift from a table adds to a query.
func (s *Snapshot) waste(table *lake.Snapshot) (rows float64) {
	drift := s.Drift(table)
	for _, f := range drift.Appended {
		rows += float64(f.Rows)
	}
	for _, source := range drift.Deleted {
		rows += excludedWeight * float64(source.Held())
	}
	return rows + excludedWeight*float64(drift.Excluded.RowCount)
}
