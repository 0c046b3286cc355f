package format

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/tests/deltalog"
	"github.com/dowser/dowser/tests/harness"
)

func rowNumbers(stored []byte) []uint64 {
	rows := roaring64.New()
	must(rows.ReadFrom(bytes.NewReader(stored)))
	return rows.ToArray()
}

func TestThePageTellsWhichRowsAnIndexHolds(t *testing.T) {
	l := harness.NewLake(t)
	table := deltalog.New(t, filepath.Join(l.Root, "pets"), deltalog.Column{Name: "name", Stored: "name", Type: "string"})
	l.Write("pets/a.parquet", "SELECT 'pet ' || i AS name FROM range(5) r(i)")
	table.Files["a.parquet"] = deltalog.File{Rows: 5}
	for row, then := range []string{
		"CREATE INDEX ix ON pets (name)",
		"CALL dowser.purge_index('ix')",
		"CALL dowser.refresh_index('ix'); CALL dowser.optimize_index('ix', mode => 'full')",
		"CALL dowser.refresh_index('ix')",
	} {
		table.Delete("a.parquet", uint64(row))
		table.Commit()
		l.Exec(then)
	}
	folder, m := openManifest(t, l.Root)
	var held []int64
	for _, f := range m.Files {
		for _, row := range must(parquet.ReadFile[indexRow](filepath.Join(folder, f.Path))) {
			held = append(held, row.Row)
		}
	}
	slices.Sort(held)
	if got := fmt.Sprint(len(m.Sources), rowNumbers(m.Sources[0].Absent), rowNumbers(m.Sources[0].DeadRows), held); got != "1 [0 1 2] [3] [3 4]" {
		t.Errorf("the sources, absent rows, dead rows and rows held are %s", got)
	}
}
