package format

import (
	"os"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// computedSample has an index on expressions, a partial index and a z-order index.
const computedSample = "testdata/computed"

func TestRecordComputedSample(t *testing.T) {
	if *record == "" {
		t.Skip("only a new format needs a new sample")
	}
	l := harness.NewLake(t)
	l.Write("pets/a.parquet", `SELECT id::INTEGER AS id, name, weight::DECIMAL(5,2) AS weight, {'city': city} AS home, seen::TIMESTAMPTZ AS seen
		FROM (VALUES (1, 'Rex', 30.5, 'Oslo', '2024-03-01 14:00+00'), (2, 'TOM', 4.25, NULL, '2024-03-01 16:00+00'), (3, NULL, NULL, 'Rome', NULL))
		AS v(id, name, weight, city, seen)`)
	setTimes(l)
	l.Exec(`CREATE INDEX by_name ON pets (lower(name)) INCLUDE (((home).city))`,
		`CREATE INDEX curve ON pets USING zorder (weight, (id + 1)) INCLUDE (name)`,
		`SET TIME ZONE 'Asia/Tokyo'`, `CREATE INDEX recent ON pets (id) WHERE seen >= '2024-03-02'`)
	l.Check(os.CopyFS(*record, os.DirFS(l.Root)))
}

func TestComputedSampleAnswersAndCanBeKeptUp(t *testing.T) {
	l := serveCopy(t, computedSample)
	l.Exec(`SET dowser.indexes = force`)
	for _, call := range []string{"verify_index", "purge_index"} {
		for _, name := range []string{"by_name", "curve", "recent"} {
			l.Exec(`CALL dowser.` + call + `('` + name + `')`)
		}
		l.Expect(`SELECT sum(appended_files) FROM dowser.indexes`, []string{"0"})
		l.Expect(`SELECT (home).city FROM pets WHERE lower(name) = 'rex'`, []string{"Oslo"}, "using by_name")
		l.Expect(`SELECT name FROM pets WHERE weight < 5`, []string{"TOM"}, "using curve")
		l.Expect(`SELECT weight FROM pets WHERE id + 1 = 2`, []string{"30.50"}, "using curve")
		l.Expect(`SELECT id FROM pets WHERE id > 0 AND seen >= '2024-03-01 15:00+00'`, []string{"2"}, "using recent")
	}
}
