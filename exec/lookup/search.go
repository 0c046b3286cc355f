package lookup

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Costs are in the planner's unit, which is about a millisecond.
const (
	// pageCost is for each column at each place that is read, and valueCost for each value there.
	pageCost  = 0.002
	valueCost = 30e-6
	// The engine takes engineStart over any query, and decodes a whole row group at each place.
	engineStart     = 2
	engineValueCost = 2e-6
	engineGroupRows = 64 << 10

	// maxValues bounds the memory of one lookup, and maxSeeks the combinations of several keys.
	maxValues = 512 << 10
	maxSeeks  = 4096
)

// search is a Lookup with its parameter values, on its way to rows.
type search struct {
	*plan.Lookup
	// filters has one entry for each column that is tested.
	filters []filter
	// seeks holds runs of depth intervals, one for each leading key. The rows of each run lie together in any segment.
	seeks []interval
	depth int
	// offset and count are the query's. enough is how many rows of each span can matter.
	offset, count, enough int

	spans []span
	rows  int
	// budget is what is left of the time that the engine would take.
	budget float64
}

type filter struct {
	column int
	values set
}

// prepare works out the values of the lookup's expressions, and reports whether all are known.
func (s *search) prepare(params []types.Value) bool {
	for i := range s.Tests {
		test := &s.Tests[i]
		values, ok := passing(test, s.Columns[test.Column].Type, params)
		if !ok {
			return false
		}
		if f := s.filterOn(test.Column); f != nil {
			f.values = intersect(f.values, values)
		} else {
			s.filters = append(s.filters, filter{test.Column, values})
		}
	}
	var countKnown, offsetKnown bool
	s.count, countKnown = rowCount(s.Count, params, math.MaxInt32)
	s.offset, offsetKnown = rowCount(s.Offset, params, 0)
	s.planSeeks()
	s.enough = math.MaxInt
	if s.endsEarly() {
		s.enough = s.offset + s.count + int(s.Drift.Excluded.Most)
	}
	s.budget = s.engineCost()
	return countKnown && offsetKnown
}

func (s *search) filterOn(column int) *filter {
	for i := range s.filters {
		if s.filters[i].column == column {
			return &s.filters[i]
		}
	}
	return nil
}

// rowCount leaves a negative number to the engine, which has the error for it.
func rowCount(e plan.Expr, params []types.Value, absent int) (int, bool) {
	if e == nil {
		return absent, true
	}
	v, known := eval.Value(e, params)
	if v.IsNull() {
		return absent, known
	}
	return int(min(v.Int(), math.MaxInt32)), known && v.Kind().IsInteger() && v.Int() >= 0
}

// planSeeks combines the keys' intervals, for as long as the keys before are single values.
func (s *search) planSeeks() {
	last := s.filterOn(s.Keys[0]).values
	s.seeks, s.depth = last, 1
	for _, key := range s.Keys[1:] {
		next := s.filterOn(key).values
		if len(s.seeks)/s.depth*len(next) > maxSeeks || slices.ContainsFunc(last, func(i interval) bool { return !i.isPoint() }) {
			return
		}
		var longer []interval
		for seek := range slices.Chunk(s.seeks, s.depth) {
			for _, i := range next {
				longer = append(append(longer, seek...), i)
			}
		}
		s.seeks, s.depth, last = longer, s.depth+1, next
	}
}

// endsEarly reports whether every row that is found counts unless it is excluded, and each span has them in the query's order or its reverse.
func (s *search) endsEarly() bool {
	if s.Count == nil || len(s.Totals) > 0 || len(s.filters) > s.depth {
		return false
	}
	// A span is in the order of its last key, and the others do not vary. Nor does that one, where it is NULL.
	return len(s.Order) == 0 || len(s.Order) == 1 && slices.Contains(s.Keys[:s.depth], s.Order[0].Column)
}

func (s *search) engineCost() float64 {
	places := len(s.seeks) / s.depth
	if len(s.seeks) > 0 && s.bucketOf(s.seeks[:s.depth]) < 0 {
		places *= s.Index.Buckets
	}
	rows := int64(places) * engineGroupRows
	if places > 1 {
		var all int64
		for _, f := range s.Index.Files {
			all += f.Rows
		}
		rows = min(rows, all)
	}
	return engineStart + float64(rows)*float64(len(s.Columns))*engineValueCost
}

// bucketOf returns the one bucket that a seek's rows lie in, or -1.
func (s *search) bucketOf(seek []interval) int {
	if len(seek) < len(s.Index.Keys) || !seek[len(seek)-1].isPoint() {
		return -1
	}
	values, keyTypes := make([]types.Value, 0, 4), make([]types.Type, 0, 4)
	for i := range seek {
		values, keyTypes = append(values, seek[i].from.value), append(keyTypes, s.Index.Keys[i].Type)
	}
	return types.Bucket(values, keyTypes, s.Index.Buckets)
}

// filesIn returns the files of a bucket, or all for -1.
func filesIn(ix *index.Snapshot, bucket int) []*index.File {
	files := ix.Files
	if bucket < 0 {
		return files
	}
	files = files[sort.Search(len(files), func(i int) bool { return files[i].Bucket >= bucket }):]
	return files[:sort.Search(len(files), func(i int) bool { return files[i].Bucket > bucket })]
}

// find adds a seek's rows in one segment. It fails with errUnsuited once the engine would be quicker.
func (s *search) find(ctx context.Context, in *segment, seek []interval) error {
	found, err := span{in, 0, in.rows}.narrow(ctx, seek)
	if err != nil {
		return err
	}
	if found.len() > s.enough {
		if len(s.Order) > 0 && s.Order[0].Descending {
			found.from = found.to - s.enough
		} else {
			found.to = found.from + s.enough
		}
	}
	if found.len() > 0 || in.file != nil { // Even a file that has no such row must be confirmed.
		s.spans, s.rows = append(s.spans, found), s.rows+found.len()
	}
	s.budget -= float64(len(s.Columns)) * float64(found.len()) * valueCost
	if in.file != nil {
		s.budget -= float64(len(s.Columns)) * pageCost
	}
	if s.budget < 0 || s.rows*len(s.Columns) > maxValues {
		return errUnsuited
	}
	return nil
}

// findIndexed finds the search's rows in the index's files.
func (e *Executor) findIndexed(ctx context.Context, s *search) error {
	if e.indexes.Remote() {
		if err := e.guessAhead(ctx, s); err != nil {
			return err
		}
	}
	for seek := range slices.Chunk(s.seeks, s.depth) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, f := range filesIn(s.Index, s.bucketOf(seek)) {
			if f.Rows == 0 || !set(seek[:1]).mayMatch(&f.Stats[0]) {
				continue
			}
			in, err := e.open(ctx, s.Index, f)
			if err == nil {
				err = s.find(ctx, in, seek)
			}
			if err != nil {
				return e.blame(ctx, s.Index, f, err)
			}
		}
	}
	return nil
}

// findAppended finds the search's rows in files that the index has not seen.
// If one cannot be read, the engine is left to say why.
func (e *Executor) findAppended(ctx context.Context, s *search, files []*lake.File) error {
	key, size := segmentKey{index: s.Index, shape: shapeOf(s.Lookup)}, int64(0)
	if s.Scan.Table.Copied(files) {
		release, err := e.stageAhead(ctx, s.Lookup, key, files)
		if err != nil {
			return errUnsuited
		}
		defer release()
	}
	for _, f := range files {
		key.appended, key.deleted = f.Identity, f.Deleted
		in, err := e.cache.segment(ctx, key, func() (*segment, error) { return e.loadAppended(ctx, s.Lookup, f) })
		if err != nil || in.columns == nil {
			return errUnsuited
		}
		if size += in.size; size > e.appendedLimit() {
			return errUnsuited
		}
		for seek := range slices.Chunk(s.seeks, s.depth) {
			if err := s.find(ctx, in, seek); err != nil {
				return err
			}
		}
	}
	return nil
}
