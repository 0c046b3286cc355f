// Package lookup answers small queries from the pages of an index, without the engine.
//
//	plan.Lookup + values ─▶ seeks ─▶ spans ─▶ rows ─▶ tests, totals, order, limit
//
// A seek is a range of the index's keys, such as k = 7. A segment is rows in
// key order: an index file, or a file that the index has not seen, which the
// engine reads and sorts once. In each segment a seek's rows are one span, found
// by binary search. So the number of rows is known before any is read, and if
// the engine would be quicker, the query is left to it.
//
// Pages stay encoded, with just enough of a table of contents to read any row.
// They and the segments share one bounded cache.
//
// Every byte that is used has passed a checksum: the manifest's for the end of
// a file, where the footer and page index lie, and Parquet's own for each page.
package lookup

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Unless it is given a limit, the cache takes one part in defaultCacheShare
// of as much memory as the engine has, and at least MinDefaultCacheSize bytes.
const (
	defaultCacheShare   = 16
	MinDefaultCacheSize = 256 << 20
)

// Executor runs lookups, for any number of goroutines.
type Executor struct {
	indexes *index.Repository
	engine  *duckdb.Engine
	cache   *cache
	stop    context.CancelFunc
}

// New returns an executor whose cache holds at most cacheSize bytes. Zero is the default.
func New(indexes *index.Repository, engine *duckdb.Engine, cacheSize int64) *Executor {
	return start(indexes, engine, newCache(cmp.Or(cacheSize, max(engine.Memory()/defaultCacheShare, MinDefaultCacheSize))))
}

// Beside returns an executor for other indexes, which shares the memory of e.
func (e *Executor) Beside(indexes *index.Repository) *Executor {
	return start(indexes, e.engine, &cache{pool: e.cache.pool})
}

func start(indexes *index.Repository, engine *duckdb.Engine, pages *cache) *Executor {
	ctx, stop := context.WithCancel(context.Background())
	e := &Executor{indexes: indexes, engine: engine, cache: pages, stop: stop}
	go func() {
		for ticks := time.Tick(idleTime / 5); ; {
			select {
			case <-ticks:
				e.tidy(ctx)
			case <-ctx.Done():
				return
			}
		}
	}()
	return e
}

// tidy does for a server that gets no queries what they would.
func (e *Executor) tidy(ctx context.Context) {
	if e.cache.isEmpty() {
		return
	}
	e.cache.closeIdle(idleTime)
	active, _, _ := e.indexes.Active(ctx) // An index that cannot be read is of no use.
	e.Retain(active)
}

// Retain keeps only what the cache holds for these indexes, which are all that are active. A purge
// by any server makes a new version, so this lets go of its erased rows. It is quick if nothing has changed.
func (e *Executor) Retain(active []*index.Snapshot) { e.cache.retain(active) }

// Forget empties the cache and closes its files.
func (e *Executor) Forget() { e.Retain(nil) }

// Close releases all that the executor holds.
func (e *Executor) Close() {
	e.stop()
	e.Forget()
}

// Run returns the result of a lookup. If ok is false the engine must run the
// query, because it would be quicker with these values or only it can be exact.
// An error is the context's, or else says, as a warning would, that the index cannot be used.
func (e *Executor) Run(ctx context.Context, l *plan.Lookup, params []types.Value) (rows types.Rows, ok bool, err error) {
	s := search{Lookup: l}
	appended, err := e.begin(ctx, &s, params)
	if err == nil && len(appended) > 0 {
		err = e.findAppended(ctx, &s, appended)
	}
	if err == nil && e.indexes.Remote() {
		err = e.readAhead(ctx, &s)
	}
	if err != nil {
		return nil, false, unlessDeclined(ctx, err)
	}
	places := make([]int, len(l.Columns))
	for i := range places {
		places[i] = l.Columns[i].Place
	}
	memory := buffers.Get().(*buffer)
	found, err := e.read(ctx, newReading(l.Index, places, &l.Drift.Excluded), s.spans, s.rows, memory)
	if err != nil {
		return nil, false, unlessDeclined(ctx, err)
	}
	return &bufferedRows{s.finish(found).Rows(), memory}, true, nil
}

// Suits foretells the ok and the error of Run. It reads only keys, and no appended file.
func (e *Executor) Suits(ctx context.Context, l *plan.Lookup, params []types.Value) (bool, error) {
	if _, err := e.begin(ctx, &search{Lookup: l}, params); err != nil {
		return false, unlessDeclined(ctx, err)
	}
	return true, nil
}

// begin finds the rows in the index, and returns the appended files that may hold more.
func (e *Executor) begin(ctx context.Context, s *search, params []types.Value) ([]*lake.File, error) {
	if !s.prepare(params) {
		return nil, errUnsuited
	}
	appended, fit := s.appendedFiles(e.appendedLimit())
	if !fit {
		return nil, errUnsuited
	}
	return appended, e.findIndexed(ctx, s)
}

func unlessDeclined(ctx context.Context, err error) error {
	if errors.Is(err, errUnsuited) || errors.Is(err, errChanged) {
		return ctx.Err()
	}
	return err
}
