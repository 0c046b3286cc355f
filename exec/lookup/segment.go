package lookup

import (
	"context"
	"sort"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dowser/dowser/types"
)

// segment is rows that are sorted by an index's keys: an index file, or an appended file held in memory.
type segment struct {
	rows int
	// columns are at their places in the index's files. One that cannot be read has no slots.
	columns []column
	// file is nil if every page is in its slot for good.
	file *file
	// size is the memory that the segment holds, apart from cached pages.
	size int64
}

// column is the pages of one column, through all row groups.
type column struct {
	layout
	slots []slot
	// firsts has the first row of each page, and then the number of rows.
	firsts []int
	// lows, in the first key, guesses the least value of each page, and in a file highs the greatest. A wrong guess only costs time.
	lows, highs []types.Value
}

// slot is where a page lies in its file, and holds the page while that is cached.
type slot struct {
	page   atomic.Pointer[page]
	chunk  *chunk
	offset int64
	size   int32
}

// pageOf returns the number of the page that holds a row.
func (c *column) pageOf(row int) int {
	return partOf(row, len(c.slots), func(i int) int { return c.firsts[i] })
}

// partOf returns which of count parts holds a place, given where each begins, and as first(count) where the last ends.
// Parts are mostly of like length, so it starts from a guess: each step of a binary search would be a cache miss.
func partOf(place, count int, first func(i int) int) int {
	low := place * count / first(count)
	high := low + 1
	for step := 1; first(low) > place; step *= 2 {
		low, high = max(low-step, 0), low
	}
	for step := 1; first(high) <= place; step *= 2 {
		low, high = high, min(high+step, count)
	}
	return low + sort.Search(high-low-1, func(i int) bool { return first(low+1+i) > place })
}

func (s *segment) view(ctx context.Context, c *column, number int) (v view, err error) {
	at := &c.slots[number]
	v.layout = c.layout
	if v.page, err = s.page(ctx, at, c, format.DataPageV2, c.firsts[number+1]-c.firsts[number]); err != nil {
		return v, err
	}
	if at.chunk != nil && at.chunk.dictionary != nil && v.count > 0 {
		v.dictionary, err = s.page(ctx, at.chunk.dictionary, c, format.DictionaryPage, 0)
	}
	return v, err
}

func (s *segment) page(ctx context.Context, at *slot, c *column, kind format.PageType, rows int) (*page, error) {
	p := at.page.Load()
	if p == nil {
		return s.file.load(ctx, at, c.layout, kind, rows)
	}
	if !p.used.Load() {
		p.used.Store(true)
	}
	return p, nil
}

// span is the rows of a segment from one up to another.
type span struct {
	*segment
	from, to int
}

func (s span) len() int { return s.to - s.from }

// narrow returns the rows whose leading keys lie in the intervals. All but the last must be points.
func (s span) narrow(ctx context.Context, keys []interval) (_ span, err error) {
	for place := 0; place < len(keys) && err == nil; place++ {
		c := &s.columns[place]
		if len(c.slots) == 0 && s.len() > 0 {
			return s, errUnsuited
		}
		if s.from, err = s.cross(ctx, c, &keys[place].from); err == nil {
			s.to, err = s.cross(ctx, c, &keys[place].to)
		}
	}
	return s, err
}

// cross returns the first row beyond an edge, or the span's end. The span must be sorted by c.
func (s span) cross(ctx context.Context, c *column, e *edge) (int, error) {
	if s.len() == 0 || e.side == lowest {
		return s.from, nil
	}
	// The pages before low are short of the edge, and those from high on are beyond it.
	low, high := c.pageOf(s.from), c.pageOf(s.to-1)+1
	guess := (low + high) / 2
	if c.lows != nil {
		guess = low + sort.Search(high-low-1, func(i int) bool { return e.precedes(c.lows[low+1+i]) })
	}
	for tries := 0; low < high; tries++ {
		v, err := s.view(ctx, c, guess)
		if err != nil {
			return 0, err
		}
		first := c.firsts[guess]
		from, to := max(first, s.from), min(c.firsts[guess+1], s.to)
		row := from + sort.Search(to-from, func(i int) bool {
			value, failure := v.value(from - first + i)
			if failure != nil {
				err = failure
			}
			return e.precedes(value)
		})
		switch {
		case err != nil || from < row && row < to:
			return row, err
		case row == from:
			high, guess = guess, guess-1
		default:
			low, guess = guess+1, guess+1
		}
		if tries > 0 || c.lows == nil { // A good guess is at most one page out.
			guess = (low + high) / 2
		}
	}
	return min(max(c.firsts[low], s.from), s.to), nil
}

// read puts the span's rows in dst, one after another, with the columns at the places. dst must hold NULLs.
func (s span) read(ctx context.Context, dst []types.Value, places []int) error {
	for i, place := range places {
		c := &s.columns[place]
		if len(c.slots) == 0 {
			return errUnsuited
		}
		for row, number := s.from, c.pageOf(s.from); row < s.to; number++ {
			v, err := s.view(ctx, c, number)
			if err != nil {
				return err
			}
			first, end := c.firsts[number], min(c.firsts[number+1], s.to)
			if err := v.fill(dst[(row-s.from)*len(places)+i:], len(places), row-first, end-first); err != nil {
				return err
			}
			row = end
		}
	}
	return nil
}
