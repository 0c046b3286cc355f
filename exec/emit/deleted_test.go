package emit_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// less returns the table with the given rows of each file deleted.
func (f folder) less(deleted ...*roaring64.Bitmap) *lake.Snapshot {
	table := *f.snapshot()
	files := table.Files
	table.Files = nil
	for i, file := range files {
		thinned := *file
		thinned.Deleted = deleted[i]
		table.Files = append(table.Files, &thinned)
	}
	return &table
}

func TestNothingSeesADeletedRow(t *testing.T) {
	f := newFolder(t)
	// The rows with a zero have a text that is no number, and the greatest integer.
	const rows = "SELECT i k, i % 5000 v, if(v = 0, 'x', '7') s, if(v = 0, 2147483647, 1)::INTEGER n FROM range"
	f.write("1.parquet", rows+"(0, 10000) r(i)")
	f.write("2.parquet", rows+"(10001, 15000) r(i)")
	f.write("3.parquet", rows+"(19999, 20002) r(i)")
	source := f.all(f.less(roaring64.BitmapOf(0, 5000), nil, roaring64.BitmapOf(1)))
	for query, want := range map[string]string{
		"SELECT count(*), min(c0), min(c1), max(c2) FROM s":                              "14999 1 1 7",
		"SELECT count(*) FROM s":                                                         "14999",
		"SELECT count(*) FROM s WHERE 1 // c1 = 1":                                       "4",
		"SELECT count(*) FROM s WHERE c0 < 6000 AND 1 / c1 > 0":                          "5998",
		"SELECT count(*) FROM s WHERE c2::INTEGER = 7":                                   "14999",
		"SELECT count(*) FROM s WHERE c3 + 1 = 2":                                        "14999",
		"SELECT count(*) FROM s WHERE ln(c1) >= 0 OR c0 = 3":                             "14999",
		"SELECT sum(c2::INTEGER) FROM s":                                                 "104993",
		"SELECT count(*) FROM s JOIN (VALUES (1), (9)) o(x) ON 1 // c1 = x":              "4",
		"SELECT c0, c2 FROM s ORDER BY c1, c0 LIMIT 2":                                   "1 7; 5001 7",
		"SELECT c0, c1, c2, c3 FROM s LIMIT 1 OFFSET 4999":                               "5001 1 7 1",
		"SELECT _dowser_file, _dowser_row FROM s WHERE c0 > 15000 ORDER BY 2":            "102 0; 102 2",
		"SELECT count(*) FROM s WHERE c0 IN (SELECT c0 + 1 FROM s WHERE 4999 // c1 = 1)": "7497",
	} {
		if got := f.text(source, query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestOneFileWithDeletedRowsUnderALimit(t *testing.T) {
	f := newFolder(t)
	f.write("1.parquet", "SELECT i k, -i v, i::VARCHAR s FROM range(10000) r(i)")
	table := f.less(roaring64.BitmapOf(0, 9999))
	source := emit.Source(t.Context(), table, table.Files, []int{0, 1, 2}, []string{"k", "v", "s"})
	for query, want := range map[string]string{
		"FROM s ORDER BY v LIMIT 1":    "9998 -9998 9998",
		"FROM s LIMIT 1 OFFSET 9000":   "9001 -9001 9001",
		"SELECT min(k), max(k) FROM s": "1 9998",
	} {
		if got := f.text(source, query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestDeletedRowsLeaveRowGroupsToBeSkipped(t *testing.T) {
	f := newFolder(t)
	f.write("1.parquet", "SELECT i k, i % 7 v FROM range(500000) r(i)")
	everyOther := roaring64.New()
	for row := range uint64(250_000) {
		everyOther.Add(2 * row)
	}
	source := f.all(f.less(everyOther))
	if len(source) > 1000 {
		t.Errorf("the SQL has %d bytes", len(source))
	}
	for _, query := range []string{"WHERE c0 BETWEEN 300000 AND 300003 AND 1 // (c0 % 2) = 1", "JOIN (VALUES (300000), (300001), (300003)) o(x) ON c0 = x"} {
		var profile duckdb.Profile
		rows, err := f.engine.Query(t.Context(), duckdb.Query{SQL: "SELECT c0, c1 FROM (" + source + ") " + query, Profile: &profile})
		f.must(err)
		found, err := types.Collect(rows, 2)
		f.must(err)
		if len(found) != 2 || profile.RowGroups != 1 {
			t.Errorf("%s: %d rows from %d row groups, want 2 from 1", query, len(found), profile.RowGroups)
		}
	}
}

func TestDeletedRowsLeaveAJoinItsSides(t *testing.T) {
	f := newFolder(t)
	f.write("1.parquet", "SELECT i k, [{a: i}] nested FROM range(400000) r(i)")
	f.write("2.parquet", "SELECT 300000 + i % 2 k FROM range(100000) r(i)")
	table := f.less(roaring64.BitmapOf(300000), nil)
	key := func(id int) *plan.Column { return &plan.Column{ID: id, Type: table.Columns[0].Type} }
	big := &plan.Scan{Table: table, Ordinals: []int{0, 1}, Cols: []*plan.Column{key(1), {ID: 3, Type: table.Columns[1].Type}}}
	small := &plan.Scan{Table: table, Ordinals: []int{0}, Cols: []*plan.Column{key(2)}}
	sql, err := emit.Plan(t.Context(), &plan.Plan{
		Query:  &plan.Query{Root: &plan.Product{Inputs: []plan.Node{big, small}}},
		Access: map[*plan.Scan]*plan.Access{big: {Files: table.Files[:1]}, small: {Files: table.Files[1:]}},
	})
	f.must(err)
	// Only if the small side is hashed can its keys rule out row groups of the other.
	var profile duckdb.Profile
	rows, err := f.engine.Query(t.Context(), duckdb.Query{SQL: "SELECT count(*) FROM (" + sql + ") WHERE c1 = c2", Profile: &profile})
	f.must(err)
	found, err := types.Collect(rows, 1)
	f.must(err)
	if found[0][0].Int() != 50_000 || profile.RowGroups != 2 {
		t.Errorf("%d rows from %d row groups, want 50000 from 2", found[0][0].Int(), profile.RowGroups)
	}
}

func TestCopiesKeepTheirRowNumbers(t *testing.T) {
	f := newFolder(t)
	f.write("1.parquet", "SELECT i k FROM range(100) r(i)")
	table := f.less(roaring64.BitmapOf(1, 11, 50, 72))
	whole := table.Files[0]
	table.Files = nil
	for _, first := range []int64{10, 70} {
		part := *whole
		part.Copy = &lake.Copy{Path: filepath.Join(f.root, fmt.Sprint("copy", first)), FirstRow: first, Rows: 3}
		f.must(f.engine.Exec(t.Context(), fmt.Sprintf("COPY (SELECT %d + i k FROM range(3) r(i)) TO %s (FORMAT parquet)", first, emit.String(part.Copy.Path))))
		table.Files = append(table.Files, &part)
	}
	if got := f.text(f.all(table), "SELECT c0, _dowser_row FROM s ORDER BY 1"); got != "10 10; 12 12; 70 70; 71 71" {
		t.Errorf("got %s", got)
	}
}

func TestDeletedRowsDoNotComeBackWhenTheStatementEnds(t *testing.T) {
	f := newFolder(t)
	f.write("1.parquet", "SELECT i k FROM range(3) r(i)")
	table := f.less(roaring64.BitmapOf(1))
	ctx, end := context.WithCancel(t.Context())
	source := emit.Source(ctx, table, table.Files, []int{0}, []string{"k"})
	end()
	for { // The loan ends on another goroutine.
		err := f.engine.Exec(t.Context(), "SELECT if(count(*) = 2, 0, error('came back')) FROM ("+source+")")
		if err != nil {
			if !strings.Contains(err.Error(), "the statement has ended") {
				t.Error(err)
			}
			return
		}
	}
}
