package lookup

import (
	"context"
	"runtime"
	"slices"
	"sort"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Request is a plan.Seek whose probe has been run.
type Request struct {
	Read *plan.IndexRead
	Seek *plan.Seek
	// Keys are what the probe gave: sorted, distinct and not NULL.
	Keys []types.Value
	// Places are the columns to return, by their place in the index's files.
	Places []int
	// MaxRows is the most rows that are worth reading.
	MaxRows int
}

// Fetch returns the rows that lie within a seek's bounds, in batches for duckdb.Lend. They count
// against the executor's memory until ctx ends. If ok is false they are too many, or only the engine
// can read them. An error is as from Run.
func (e *Executor) Fetch(ctx context.Context, req Request) (batches []types.Batch, ok bool, err error) {
	f := newFetch(e, req)
	spans := make([][]span, len(req.Read.Files))
	// All rows are counted before any is read, so giving up costs little.
	err = f.eachFile(ctx, func(ctx context.Context, i int) (err error) {
		spans[i], err = f.find(ctx, req.Read.Files[i])
		return err
	})
	parts := make([][]types.Batch, len(spans))
	if err == nil {
		err = f.eachFile(ctx, func(ctx context.Context, i int) (err error) {
			parts[i], err = f.hold(ctx, spans[i])
			return err
		})
	}
	if err != nil {
		f.memory.release()
		return nil, false, unlessDeclined(ctx, err)
	}
	context.AfterFunc(ctx, f.memory.release)
	return slices.Concat(parts...), true, nil
}

// fetch is one call of Fetch.
type fetch struct {
	Request
	executor *Executor
	// keys has the values of each leading key, as far as each is bounded.
	keys []set
	// byBucket splits keys[0], if that is all it takes to know a row's bucket.
	byBucket map[int]set
	// reading has the columns that were asked for, and then those that filters test.
	reading reading
	filters []filter

	rows   atomic.Int64
	memory claim
}

func newFetch(e *Executor, req Request) *fetch {
	ix, bounds := req.Read.Index, req.Seek.Bounds
	f := &fetch{Request: req, executor: e, memory: claim{limit: e.cache.limit}, keys: []set{setOf(bounds[0])}}
	if req.Seek.Probe != nil {
		f.keys[0] = intersect(f.keys[0], pointsOf(req.Keys, ix.Keys[0].Type))
	}
	seeks := len(f.keys[0])
	for place := 1; place < len(ix.Keys) && bounds[place] != nil && f.keys[place-1].finite(); place++ {
		next := setOf(bounds[place])
		if seeks *= len(next); seeks > max(maxSeeks, len(f.keys[0])) {
			break
		}
		f.keys = append(f.keys, next)
	}
	if len(ix.Keys) == 1 && f.keys[0].finite() {
		f.splitByBucket(ix)
	}
	places := slices.Clone(req.Places)
	for place := len(f.keys); place < len(bounds); place++ {
		if bounds[place] == nil {
			continue
		}
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
		f.filters = append(f.filters, filter{slices.Index(places, place), setOf(bounds[place])})
	}
	f.reading = newReading(ix, places, &req.Read.Excluded)
	return f
}

func (f *fetch) splitByBucket(ix *index.Snapshot) {
	f.byBucket = map[int]set{}
	keyTypes := []types.Type{ix.Keys[0].Type}
	for _, key := range f.keys[0] {
		v, ok := key.from.value, true
		if !v.IsNull() {
			v, ok = eval.Convert(v, keyTypes[0]) // The hash depends on the type.
		}
		if ok {
			bucket := types.Bucket([]types.Value{v}, keyTypes, ix.Buckets)
			f.byBucket[bucket] = append(f.byBucket[bucket], key)
		}
	}
}

// eachFile works on all cores.
func (f *fetch) eachFile(ctx context.Context, work func(ctx context.Context, i int) error) error {
	workers, inner := errgroup.WithContext(ctx)
	if workers.SetLimit(runtime.GOMAXPROCS(0)); f.executor.indexes.Remote() {
		workers.SetLimit(remoteReaders)
	}
	for i, file := range f.Read.Files {
		workers.Go(func() error {
			if err := types.Guard(func() error { return work(inner, i) }); err != nil {
				return f.executor.blame(inner, f.Read.Index, file, err)
			}
			return nil
		})
	}
	return workers.Wait()
}

// find returns the spans of one file. There is at least one, perhaps empty, if the file was searched.
func (f *fetch) find(ctx context.Context, file *index.File) (spans []span, err error) {
	first := f.keys[0]
	if f.byBucket != nil {
		first = f.byBucket[file.Bucket]
	}
	stats := &file.Stats[0]
	if !first.mayMatch(stats) {
		return nil, nil
	}
	if !stats.Min.IsNull() {
		first = first.reaching(stats.Min)
	}
	in, err := f.executor.open(ctx, f.Read.Index, file)
	if err != nil {
		return nil, err
	}
	if in.file.remote != nil {
		reached := first[:sort.Search(len(first), func(i int) bool { return !first[i:].mayMatch(stats) })]
		if err := in.guessAhead(ctx, reached, f.reading.places); err != nil {
			return nil, err
		}
	}
	spans = []span{{in, 0, 0}}
	var search func(seek []interval) error
	search = func(seek []interval) error {
		if len(seek) < len(f.keys) {
			for _, next := range f.keys[len(seek)] {
				if err := search(append(seek, next)); err != nil {
					return err
				}
			}
			return nil
		}
		found, err := span{in, 0, in.rows}.narrow(ctx, seek)
		if err != nil || found.len() == 0 {
			return err
		}
		if spans = append(spans, found); f.rows.Add(int64(found.len())) > int64(f.MaxRows) {
			return errUnsuited
		}
		return nil
	}
	seek := make([]interval, 0, len(f.keys))
	for i := 0; i < len(first) && first[i:].mayMatch(stats) && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			err = search(append(seek, first[i]))
		}
	}
	return spans, err
}

// hold reads the spans of one file, less the rows that fail a filter or have left the table.
func (f *fetch) hold(ctx context.Context, spans []span) (batches []types.Batch, err error) {
	if len(spans) == 0 {
		return nil, nil
	}
	if spans[0].file.remote != nil {
		if err := loadSpans(ctx, spans, f.reading.places); err != nil {
			return nil, err
		}
	}
	const step = 64
	r := &f.reading
	width, values := len(r.places), make([]types.Value, step*len(r.places))
	batch := newHeld(len(f.Places))
	flush := func() error {
		batches = append(batches, batch)
		if !f.memory.add(batch) {
			return errUnsuited
		}
		batch = newHeld(len(f.Places))
		return ctx.Err()
	}
	for _, s := range spans {
		for from := s.from; from < s.to && err == nil; from += step {
			part := span{s.segment, from, min(from+step, s.to)}
			rows := values[:part.len()*width]
			clear(rows)
			for err = part.read(ctx, rows, r.places); len(rows) > 0 && err == nil; rows = rows[width:] {
				if f.keeps(rows[:width]) && batch.add(rows) {
					err = flush()
				}
			}
		}
	}
	if err == nil && batch.rows > 0 {
		err = flush()
	}
	if err != nil {
		return nil, err
	}
	return batches, spans[0].file.confirm(ctx)
}

func (f *fetch) keeps(row []types.Value) bool {
	for _, test := range f.filters {
		if !test.values.has(row[test.column]) {
			return false
		}
	}
	return !f.reading.excludes(row[f.reading.width:])
}

// setOf takes nil for every value.
func setOf(b *plan.Bounds) set {
	if b == nil {
		return set{{to: edge{types.Null, after}}}
	}
	s := make(set, 0, len(b.Ranges)+1)
	for _, r := range b.Ranges {
		i := interval{edge{r.Low, before}, edge{r.High, after}}
		if r.Low.IsNull() {
			i.from = edge{}
		} else if r.LowOpen {
			i.from.side = after
		}
		if r.High.IsNull() || r.HighOpen {
			i.to.side = before
		}
		s = append(s, i)
	}
	if b.Null {
		s = append(s, point(types.Null))
	}
	return s
}

// pointsOf returns the values of a type that equal some of the keys.
func pointsOf(keys []types.Value, t types.Type) set {
	points := make(set, 0, len(keys))
	for _, key := range keys {
		if same, ok := eval.Convert(key, t); ok {
			points = append(points, point(same))
		}
	}
	return points
}

func (s set) finite() bool {
	return !slices.ContainsFunc(s, func(i interval) bool { return !i.isPoint() })
}
