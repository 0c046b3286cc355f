package format

import (
	"flag"
	"os"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

var recordView = flag.String("record-view", "", "write a new sample of a materialized view to this `folder`, which must not exist")

func TestRecordViewSample(t *testing.T) {
	if *recordView == "" {
		t.Skip("only a new format needs a new sample")
	}
	l := harness.NewLake(t)
	for _, file := range []string{"a", "b"} {
		l.Write("pets/"+file+".parquet", `SELECT kind, weight::DECIMAL(5,2) AS weight
			FROM (VALUES ('Dog', 30.5), ('dog', NULL), (NULL, 4), ('whale', 999)) AS v(kind, weight)`)
	}
	setTimes(l)
	l.Exec(`CREATE MATERIALIZED VIEW kinds (kind, n, mean, most) AS
		SELECT lower(kind), count(*), avg(weight), max(weight) FROM pets WHERE kind IS DISTINCT FROM 'whale' GROUP BY 1`)
	l.Check(os.CopyFS(*recordView, os.DirFS(l.Root)))
}

func TestViewSampleAnswers(t *testing.T) {
	l := harness.NewLake(t)
	l.Check(os.CopyFS(l.Root, os.DirFS("testdata/view-1")))
	setTimes(l)
	const query = `SELECT kind, n, round(mean, 2), most FROM kinds ORDER BY 1`
	l.Exec(`CALL dowser.verify_index('kinds')`)
	l.Expect(`SELECT files, appended_files FROM dowser.indexes`, []string{"2|0"}) // One has the totals.
	l.Expect(query, []string{"dog|4|30.50|30.50", "NULL|2|4.00|4.00"}, "using kinds")
	l.Remove("pets/b.parquet")
	l.Expect(query, []string{"dog|2|30.50|30.50", "NULL|1|4.00|4.00"}, "using kinds")
}
