package lookup

import (
	"slices"
	"strconv"
	"testing"

	"github.com/dowser/dowser/index"
)

const testPageSize = 100

// cached returns a segment of c, which it loads if it must. One for a file has so many slots.
func cached(t *testing.T, c *cache, key segmentKey, size int64, slots int) *segment {
	s, err := c.segment(t.Context(), key, func() (*segment, error) {
		s := &segment{size: size, columns: []column{{slots: make([]slot, slots)}}}
		if key.file != "" {
			s.file = &file{}
		}
		return s, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func admitPage(c *cache, s *segment, number int) {
	c.admit(cachedPage{&s.columns[0].slots[number], s.file}, &page{size: testPageSize})
}

func fullSlots(s *segment) (numbers []int) {
	for i := range s.columns[0].slots {
		if s.columns[0].slots[i].page.Load() != nil {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

func TestPagesKeepToTheLimitAndUsedOnesStay(t *testing.T) {
	c := newCache(4 * testPageSize)
	s := cached(t, c, segmentKey{file: "a"}, testPageSize, 5)
	for number := range 5 {
		admitPage(c, s, number)
		s.columns[0].slots[0].page.Load().used.Store(true)
	}
	if got := fullSlots(s); !slices.Equal(got, []int{0, 3, 4}) {
		t.Errorf("pages %v are cached", got)
	}
}

func TestTheLeastRecentSegmentGoesFirst(t *testing.T) {
	c := newCache(400)
	a, b := cached(t, c, segmentKey{file: "a"}, 150, 0), cached(t, c, segmentKey{file: "b"}, 150, 0)
	cached(t, c, segmentKey{file: "a"}, 150, 0)
	cached(t, c, segmentKey{file: "c"}, 150, 0)
	if a.file.closed.Load() || !b.file.closed.Load() {
		t.Errorf("a is closed: %t, and b: %t", a.file.closed.Load(), b.file.closed.Load())
	}
	c = newCache(MinDefaultCacheSize)
	for i := range maxOpenFiles + 9 {
		cached(t, c, segmentKey{file: strconv.Itoa(i)}, 1, 0)
	}
	if len(c.segments) != maxOpenFiles {
		t.Errorf("%d files are open", len(c.segments))
	}
}

func TestOnlyWhatActiveIndexesNeedIsRetained(t *testing.T) {
	c := newCache(MinDefaultCacheSize)
	old := &index.Snapshot{Files: []*index.File{{Key: "kept"}, {Key: "rewritten"}}}
	active := []*index.Snapshot{{Files: old.Files[:1]}}
	kept, rewritten := cached(t, c, segmentKey{file: "kept"}, 1, 1), cached(t, c, segmentKey{file: "rewritten"}, 2, 1)
	admitPage(c, kept, 0)
	admitPage(c, rewritten, 0)
	cached(t, c, segmentKey{index: active[0]}, 4, 0)
	for range 2 { // The second is a statement that was slow to notice the change.
		cached(t, c, segmentKey{index: old}, 8, 0)
		c.retain(active)
		if c.segmentBytes.Load() != 1+4 || c.pageBytes != testPageSize || fullSlots(kept) == nil || fullSlots(rewritten) != nil {
			t.Errorf("%d bytes of segments and %d of pages are left", c.segmentBytes.Load(), c.pageBytes)
		}
	}
	if c.retain(nil); !c.isEmpty() {
		t.Error("something is left with no index")
	}
}
