package jobs

import (
	"fmt"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// world is a table and an index of it with one bucket.
type world struct {
	table *lake.Snapshot
	ix    index.Status
}

func newWorld() *world {
	def := index.Definition{Kind: index.Covering, Keys: []index.Column{{ID: "k", Name: "k", Type: types.Of(types.Int4)}}}
	w := &world{
		table: &lake.Snapshot{Columns: []lake.Column{{ID: "k", Name: "k", Type: types.Of(types.Int4)}}},
		ix:    index.Status{Definition: def, Snapshot: &index.Snapshot{Definition: def, Buckets: 1}},
	}
	w.refresh(400_000, 30<<20)
	return w
}

func (w *world) append(rows int64) *lake.File {
	f := &lake.File{Identity: lake.Identity{Path: fmt.Sprint(len(w.table.Files))}, Rows: rows}
	w.table.Files = append(w.table.Files, f)
	return f
}

// refresh appends a file, and has the index read it.
func (w *world) refresh(rows, bytes int64) {
	f, ix := w.append(rows), w.ix.Snapshot
	ix.Sources = append(ix.Sources, index.Source{ID: int32(len(ix.Sources)), Identity: f.Identity, Rows: rows})
	ix.Files = append(ix.Files, &index.File{Key: f.Path + "/part", Rows: rows, Bytes: bytes})
}

func firstRows(count uint64) *roaring64.Bitmap {
	if count == 0 {
		return nil
	}
	rows := roaring64.New()
	rows.AddRange(0, count)
	return rows
}

func TestChoose(t *testing.T) {
	refreshes := func(n int, bytes int64) func(*world) {
		return func(w *world) {
			for range n {
				w.refresh(10, bytes)
			}
		}
	}
	dead := func(rows int64) func(*world) {
		return func(w *world) {
			w.refresh(rows, 1)
			w.table.Files, w.ix.Snapshot.Sources[1].Dead = w.table.Files[:1], true
		}
	}
	// thinned has the table's file lose its first rows, of which the index has noted some as dead.
	thinned := func(deleted, noted uint64) func(*world) {
		return func(w *world) {
			w.table.Files[0].Deleted, w.ix.Snapshot.Sources[0].DeadRows = firstRows(deleted), firstRows(noted)
		}
	}
	merged := func(w *world) {
		refreshes(2, 1)(w)
		w.table.Files = []*lake.File{w.table.Files[0], w.append(20)}
	}
	tiny, large := func(w *world) { w.append(1) }, func(w *world) { w.append(10_000) }
	settled, incremental, full := age{quiet: 1, stale: 1}, Task{Refresh, "incremental"}, Task{Refresh, "full"}
	for name, c := range map[string]struct {
		change func(*world)
		age    age
		want   Task
	}{
		"up to date":             {func(*world) {}, age{quiet: 100}, Task{}},
		"large change":           {large, settled, incremental},
		"not settled":            {large, age{quiet: 0.5, stale: 10}, Task{}},
		"never settling":         {tiny, age{stale: overdue}, incremental},
		"a file is half written": {func(w *world) { large(w); w.table.Unfinished = true }, settled, Task{}},
		"tiny change":            {tiny, settled, Task{}},
		"tiny change, lingering": {tiny, age{quiet: lingering, stale: lingering}, incremental},
		"merged by another":      {merged, settled, incremental},
		"merged, not settled":    {merged, age{}, Task{}},
		"merged by a rule":       {merged, age{compacted: true}, incremental},
		"appended since a rule":  {tiny, age{compacted: true}, Task{}},
		"no files left":          {func(w *world) { w.table.Files = nil }, age{quiet: 100, stale: 100}, Task{}},
		"moved":                  {func(w *world) { large(w); w.table.Location = "elsewhere" }, settled, Task{}},
		"column gone":            {func(w *world) { large(w); w.table.Columns = nil }, settled, Task{}},
		"widened":                {func(w *world) { w.table.Columns[0].Type = types.Of(types.Int8) }, settled, full},
		"grown":                  {func(w *world) { w.append(10 << 20) }, settled, incremental},
		"outgrown":               {func(w *world) { w.append(20 << 20) }, settled, full},
		"outgrown, but fixed":    {func(w *world) { w.append(20 << 20); w.ix.FixedBuckets = 1 }, settled, incremental},
		"few files":              {refreshes(2, 4<<20), settled, Task{}},
		"piled up":               {refreshes(3, 4<<20), settled, Task{Optimize, "quick"}},
		"not worth rewriting":    {refreshes(10, 1<<10), settled, Task{}},
		"many tiny files":        {refreshes(32, 1<<10), settled, Task{Optimize, "quick"}},
		"one row deleted":        {thinned(1, 0), settled, Task{}},
		"one row, lingering":     {thinned(1, 0), age{quiet: lingering, stale: lingering}, incremental},
		"many rows deleted":      {thinned(4000, 0), settled, incremental},
		"few rows noted":         {thinned(4000, 4000), age{quiet: 100}, Task{}},
		"many rows noted":        {thinned(80_000, 80_000), settled, Task{Optimize, "full"}},
		"a noted row is back":    {thinned(79_999, 80_000), settled, Task{}},
		"few dead rows":          {dead(50_000), settled, Task{}},
		"many dead rows":         {dead(100_000), settled, Task{Optimize, "full"}},
	} {
		w := newWorld()
		c.change(w)
		var got Task
		if p, needed := choose(w.ix, w.table, false, c.age); needed {
			got = p.Task
		}
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
