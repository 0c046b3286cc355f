package dialect

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

func TestIndexesLeaveARepeatableSampleAlone(t *testing.T) {
	l := lakeWithDays(t)
	const sql = "SELECT id FROM days TABLESAMPLE SYSTEM (30) REPEATABLE (%d) WHERE day >= '2024-06-01' ORDER BY id"
	rows, err := l.Query(fmt.Sprintf(sql, 4))
	if err != nil || len(rows) < 40 || len(rows) > 90 {
		t.Fatalf("got %d of 214 rows, %v", len(rows), err)
	}
	l.Expect(fmt.Sprintf(sql, 4), rows, "Sample Scan")
	if other, _ := l.Query(fmt.Sprintf(sql, 5)); slices.Equal(other, rows) {
		t.Error("two seeds gave one sample")
	}
	l.Expect("SELECT count(*) FROM days TABLESAMPLE BERNOULLI (0) WHERE day = '2024-06-01'", []string{"0"})
}

func TestEqualRowsAreSampledApart(t *testing.T) {
	l := harness.NewLake(t)
	for file := range 2 {
		l.Write(fmt.Sprintf("same/%d.parquet", file), "SELECT 1 AS x FROM range(5000)")
	}
	l.Expect("SELECT count(*) BETWEEN 2800 AND 3200 FROM same TABLESAMPLE BERNOULLI (30) REPEATABLE (1)", []string{"t"})
	l.Write("ids/0.parquet", "SELECT i FROM range(10000) r(i)")
	l.Expect("SELECT count(*) BETWEEN 2300 AND 2700 FROM ids a TABLESAMPLE BERNOULLI (50) REPEATABLE (1)"+
		" JOIN ids b TABLESAMPLE BERNOULLI (50) REPEATABLE (2) USING (i)", []string{"t"})
}

func TestASystemSampleLeavesMostFilesUnread(t *testing.T) {
	l := harness.NewLake(t)
	for file := range 128 {
		l.Write(fmt.Sprintf("many/%03d.parquet", file), fmt.Sprintf("SELECT %d AS file, %[1]d * 100 + i AS id FROM range(100) r(i)", file))
	}
	l.Exec("CREATE INDEX ON many USING skipping (id)")
	const sample = "many TABLESAMPLE SYSTEM (5) REPEATABLE (3)"
	l.Expect("SELECT count(*), count(DISTINCT id), count(DISTINCT id / 400), count(DISTINCT file) < 45 FROM "+sample, []string{"640|640|32|t"}, "Files: 34 of 128")
	all, err := l.Query("SELECT id FROM (SELECT id FROM " + sample + " OFFSET 0) s WHERE id < 3000 ORDER BY id")
	l.Check(err)
	l.Expect("SELECT id FROM "+sample+" WHERE id < 3000 ORDER BY id", all)
}
