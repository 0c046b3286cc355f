package rewrite

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/dowser/dowser/tests/harness"
)

// recorded is a query with the rows that PostgreSQL gave for it.
type recorded struct {
	Name, SQL string
	Rows      [][]*string
}

func (r recorded) want() (rows []string) {
	for _, row := range r.Rows {
		values := slices.Repeat([]string{"NULL"}, len(row))
		for i, v := range row {
			if v != nil {
				values[i] = *v
			}
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	return rows
}

var fixtureIndexes = []string{
	"CREATE INDEX events_user ON events (user_id) INCLUDE (id, kind, amount) WITH (buckets = 8)",
	"CREATE INDEX events_day ON events (day) INCLUDE (amount, user_id) WITH (buckets = 4)",
	"CREATE INDEX events_kind_day ON events (kind, day) INCLUDE (id) WITH (buckets = 4)",
	"CREATE INDEX events_score ON events (score) INCLUDE (id) WITH (buckets = 4)",
	"CREATE INDEX users_user ON users (user_id) INCLUDE (name, country) WITH (buckets = 4)",
	"CREATE INDEX users_big ON users (big_id) INCLUDE (name) WITH (buckets = 8)",
	"CREATE INDEX users_name ON users (name) INCLUDE (user_id) WITH (buckets = 2)",
}

// loadFixture splits each table into four files, by ranges of its first column so that statistics prune.
func loadFixture(t *testing.T, stale bool) *harness.Lake {
	l := harness.NewLake(t)
	l.Check(l.Writer.Exec(t.Context(), harness.Fixture))
	firstColumns := map[string]string{"events": "id", "users": "user_id", "countries": "country"}
	write := func(table string, file, quarter int) {
		l.Write(fmt.Sprintf("%s/%d.parquet", table, file),
			fmt.Sprintf("FROM %s QUALIFY ntile(4) OVER (ORDER BY %s, rowid) = %d", table, firstColumns[table], quarter))
	}
	for table := range firstColumns {
		write(table, 1, 1)
		write(table, 2, 2)
		if stale {
			write(table, 3, 1) // overwritten below
			write(table, 5, 2) // deleted below
		} else {
			write(table, 3, 3)
			write(table, 4, 4)
		}
	}
	l.Exec(fixtureIndexes...)
	if stale {
		for table := range firstColumns {
			write(table, 3, 3)
			write(table, 4, 4)
			l.Remove(table + "/5.parquet")
		}
	}
	return l
}

var planMarks = regexp.MustCompile(`Bucket Join|Index (Scan|Probe|Fetch) using \w+|Buckets: \d+ of \d+`)

// Every recorded query gives PostgreSQL's rows in every mode. The indexes that
// each reads under force are in testdata/plans, which -rewrite records anew.
func TestRecordedCases(t *testing.T) {
	text, err := os.ReadFile("testdata/rewrite.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]recorded{}
	for line := range strings.Lines(string(text)) {
		var c recorded
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases[c.Name] = c
	}
	datadriven.RunTest(t, "testdata/plans", func(t *testing.T, d *datadriven.TestData) string {
		stale := d.Cmd == "stale"
		l := loadFixture(t, stale)
		var plans strings.Builder
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			l.Expect(cases[name].SQL, cases[name].want())
			lines, _ := l.Query("EXPLAIN " + cases[name].SQL) // expect has checked it.
			plan := strings.Join(lines, "\n")
			if strings.Count(plan, "Hybrid Scan") != strings.Count(plan, " using ") && stale {
				t.Errorf("%s reads a stale index as if it were fresh:\n%s", name, plan)
			}
			marks := strings.Join(planMarks.FindAllString(plan, -1), ", ")
			marks = strings.NewReplacer("Index Scan using ", "", "Index Probe using", "probe", "Index Fetch using", "fetch", ", Buckets:", "", " of ", "/").Replace(marks)
			fmt.Fprintln(&plans, strings.TrimSpace(name+": "+marks))
		}
		return plans.String()
	})
}
