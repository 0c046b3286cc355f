package lookup

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// On a remote store each page that is missed costs a round trip. So before a search, the pages that it
// will probably want are read together, and before its rows are read, any that are still missing.
const (
	// remoteReaders is how many files, and how many ranges of each, are read at once.
	remoteReaders = 16
	// Pages up to maxGap apart share a request of at most maxRequest. That many bytes take about as long as a round trip.
	maxGap     = 1 << 20
	maxRequest = 4 << 20
	// A range of keys that seems to fill more than maxGuessedPages is counted before its rows are asked for.
	maxGuessedPages = 2
)

// wanted is some pages of one file that are not cached.
type wanted map[*slot]wantedPage

type wantedPage struct {
	layout
	kind format.PageType
	rows int
}

// addRows adds the pages that hold some rows of the columns at the places.
func (w wanted) addRows(s span, places []int) {
	for _, place := range places {
		c := &s.columns[place]
		if len(c.slots) == 0 || s.len() == 0 {
			continue
		}
		for number := c.pageOf(s.from); number < len(c.slots) && c.firsts[number] < s.to; number++ {
			at := &c.slots[number]
			w.add(at, wantedPage{c.layout, format.DataPageV2, c.firsts[number+1] - c.firsts[number]})
			if dictionary := at.chunk.dictionary; dictionary != nil {
				w.add(dictionary, wantedPage{c.layout, format.DictionaryPage, 0})
			}
		}
	}
}

func (w wanted) add(at *slot, p wantedPage) {
	if at.page.Load() == nil && 0 < at.size && at.size <= maxPageBytes {
		w[at] = p
	}
}

// addGuess adds the pages in which, by the page index, a range of the first key begins and ends.
func (w wanted) addGuess(in *segment, keys interval, places []int) {
	c := &in.columns[0]
	if len(c.lows) == 0 {
		return
	}
	pageAt := func(e *edge) int {
		return sort.Search(len(c.lows)-1, func(i int) bool { return e.precedes(c.lows[1+i]) })
	}
	first, last := 0, pageAt(&keys.to)
	if keys.from.side != lowest {
		first = pageAt(&keys.from)
	}
	// Where the range meets the end of a page, the search makes sure by the keys on both sides.
	begin, beyond := first, last
	if first < last && !keys.from.precedes(c.highs[first]) {
		begin++
	}
	if last+1 < len(c.slots) && !keys.to.precedes(c.highs[last]) {
		beyond++
	}
	if last-begin < maxGuessedPages {
		w.addRows(span{in, c.firsts[min(begin, last)], c.firsts[last+1]}, places)
	}
	for _, number := range [...]int{first, begin, last, beyond} {
		w.addRows(span{in, c.firsts[number], c.firsts[number+1]}, []int{0})
	}
}

// requests groups the pages by the request that reads them. Two requests made together take no longer
// than one, so pages that one request would serve are parted at their widest gap.
func (w wanted) requests() (requests [][]*slot) {
	slots := slices.SortedFunc(maps.Keys(w), func(a, b *slot) int { return cmp.Compare(a.offset, b.offset) })
	gap := func(i int) int64 { return slots[i].offset - slots[i-1].end() }
	first, widest := 0, 1
	for i := 1; i < len(slots); i++ {
		if gap(i) > maxGap || slots[i].end()-slots[first].offset > maxRequest {
			requests, first = append(requests, slots[first:i]), i
		}
		if gap(i) > gap(widest) {
			widest = i
		}
	}
	switch {
	case len(slots) == 0:
		return nil
	case first == 0 && len(slots) > 1 && gap(widest) > maxGap/16:
		return [][]*slot{slots[:widest], slots[widest:]}
	}
	return append(requests, slots[first:])
}

func (s *slot) end() int64 { return s.offset + int64(s.size) }

// loadAll puts the pages in the cache. One that cannot be decoded is left to whoever reads it.
func (f *file) loadAll(ctx context.Context, pages wanted) error {
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(remoteReaders)
	for _, slots := range pages.requests() {
		readers.Go(func() error {
			return types.Guard(func() error {
				start := slots[0].offset
				data := make([]byte, slots[len(slots)-1].end()-start)
				if err := f.remote.Read(ctx, data, start); err != nil {
					return err
				}
				for _, at := range slots {
					want := pages[at]
					if p, err := readPage(bytes.NewReader(data), at.offset-start, at, want.layout, want.kind, want.rows); err == nil {
						f.admit(at, p)
					}
				}
				return nil
			})
		})
	}
	return readers.Wait()
}

// loadRemote is load for a file on a remote store.
func (f *file) loadRemote(ctx context.Context, at *slot, l layout, kind format.PageType, rows int) (*page, error) {
	data := make([]byte, at.size)
	if err := f.remote.Read(ctx, data, at.offset); err != nil {
		return nil, err
	}
	p, err := readPage(bytes.NewReader(data), 0, at, l, kind, rows)
	if err == nil {
		f.admit(at, p)
	}
	return p, err
}

func (f *file) admit(at *slot, p *page) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if !f.closed.Load() {
		f.owner.cache.admit(cachedPage{at, f}, p)
	}
}

func (e *Executor) openRemote(ctx context.Context, ix *index.Snapshot, f *index.File) (*segment, error) {
	remote, err := e.indexes.OpenRemote(ctx, f)
	if err != nil {
		return nil, err
	}
	end := remote.Tail()
	s, err := tail{end, f.Bytes - int64(len(end))}.segment(f, fileTypes(ix))
	if err != nil {
		return nil, err
	}
	s.file, s.size = &file{File: f, owner: e, remote: remote}, s.size+2*int64(len(end))
	return s, nil
}

// placesRead returns those of the search's columns, and of the lineage that it needs.
func (s *search) placesRead() []int {
	places := make([]int, len(s.Columns))
	for i, c := range s.Columns {
		places[i] = c.Place
	}
	return newReading(s.Index, places, &s.Drift.Excluded).places
}

// guessAhead opens the files of a search, and loads the pages that it will probably want.
func (e *Executor) guessAhead(ctx context.Context, s *search) error {
	ix, places := s.Index, s.placesRead()
	seeks := map[*index.File][]interval{}
	for seek := range slices.Chunk(s.seeks, s.depth) {
		for _, f := range filesIn(ix, s.bucketOf(seek)) {
			if f.Rows > 0 && set(seek[:1]).mayMatch(&f.Stats[0]) {
				seeks[f] = append(seeks[f], seek[0])
			}
		}
	}
	return eachRemote(ctx, e, ix, seeks, func(ctx context.Context, f *index.File, keys []interval) error {
		in, err := e.open(ctx, ix, f)
		if err != nil {
			return err
		}
		return in.guessAhead(ctx, keys, places)
	})
}

func (s *segment) guessAhead(ctx context.Context, keys []interval, places []int) error {
	pages := wanted{}
	for _, i := range keys {
		pages.addGuess(s, i, places)
	}
	return s.file.loadAll(ctx, pages)
}

// readAhead loads the pages of the rows that a search has found in remote files.
func (e *Executor) readAhead(ctx context.Context, s *search) error {
	byFile, places := map[*index.File][]span{}, s.placesRead()
	for _, found := range s.spans {
		if found.file != nil {
			byFile[found.file.File] = append(byFile[found.file.File], found)
		}
	}
	return eachRemote(ctx, e, s.Index, byFile, func(ctx context.Context, _ *index.File, spans []span) error {
		return loadSpans(ctx, spans, places)
	})
}

// loadSpans takes spans of one remote file.
func loadSpans(ctx context.Context, spans []span, places []int) error {
	pages := wanted{}
	for _, s := range spans {
		if s.segment == spans[0].segment { // The file may have been opened again meanwhile.
			pages.addRows(s, places)
		}
	}
	return spans[0].file.loadAll(ctx, pages)
}

func eachRemote[T any](ctx context.Context, e *Executor, ix *index.Snapshot, files map[*index.File]T, work func(context.Context, *index.File, T) error) error {
	workers, inner := errgroup.WithContext(ctx)
	workers.SetLimit(remoteReaders)
	for f, task := range files {
		workers.Go(func() error {
			if err := types.Guard(func() error { return work(inner, f, task) }); err != nil {
				return e.blame(inner, ix, f, err)
			}
			return nil
		})
	}
	return workers.Wait()
}
