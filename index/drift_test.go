package index

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/lake"
)

func TestDriftOfDeletedRows(t *testing.T) {
	file := lake.Identity{Path: "a"}
	ix := &Snapshot{Sources: []Source{{ID: 7, Identity: file, Rows: 10, Absent: roaring64.BitmapOf(1), DeadRows: roaring64.BitmapOf(2)}}}
	for _, c := range []struct {
		deleted *roaring64.Bitmap
		want    string
	}{
		{roaring64.BitmapOf(1, 2), "0 appended, excludes [2] of at most 1, 0 deleted, 0 restored"},
		{roaring64.BitmapOf(1), "0 appended, excludes [] of at most 0, 0 deleted, 1 restored"},
		{roaring64.BitmapOf(1, 3, 4), "0 appended, excludes [3 4] of at most 2, 2 deleted, 1 restored"},
		{roaring64.BitmapOf(2, 3), "1 appended, excludes [0 1 2 3 4] of at most 9, 0 deleted, 0 restored"},
		{nil, "1 appended, excludes [0 1 2 3 4] of at most 9, 0 deleted, 0 restored"},
	} {
		d := ix.Drift(&lake.Snapshot{Files: []*lake.File{{Identity: file, Rows: 10, Deleted: c.deleted}}})
		var excluded []int64
		for row := range int64(5) {
			if d.Excluded.Has(7, row) {
				excluded = append(excluded, row)
			}
		}
		got := fmt.Sprintf("%d appended, excludes %v of at most %d, %d deleted, %d restored", len(d.Appended), excluded, d.Excluded.Most, d.DeletedRows, d.RestoredRows)
		if got != c.want {
			t.Errorf("with %v deleted:\n got %s\nwant %s", c.deleted, got, c.want)
		}
	}
}

func TestRowsAreStoredInThePortableForm(t *testing.T) {
	want := []byte{
		1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, // One part, whose upper bits are zero.
		0x3a, 0x30, 0, 0, 1, 0, 0, 0, // The cookie of a bitmap without runs, and one container.
		0, 0, 1, 0, 16, 0, 0, 0, 3, 0, 9, 0, // Its key, its count less one, its offset, and its numbers.
	}
	rows := roaring64.BitmapOf(3, 9)
	if got := storeRows(rows); string(got) != string(want) {
		t.Errorf("got %s", base64.StdEncoding.EncodeToString(got))
	}
	if back, err := loadRows(want, 10); err != nil || !back.Equals(rows) {
		t.Errorf("it came back as %v, %v", back, err)
	}
	if _, err := loadRows(want, 9); err == nil {
		t.Error("a row beyond the file's end was accepted")
	}
	for size := 1; size < len(want); size++ {
		if back, err := loadRows(want[:size], 10); err == nil {
			t.Errorf("%d bytes gave %v", size, back)
		}
	}
}
