package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

func parse(t testing.TB, sql string) *pg.SelectStmt {
	t.Helper()
	parsed, err := parser.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	return parsed[0].Tree.GetSelectStmt()
}

func TestNormalize(t *testing.T) {
	for want, spellings := range map[string][]string{
		"SELECT a FROM t WHERE k = $1": {
			"select A from T where k=7", `SELECT /* secret */ "a" FROM t WHERE (k = -7.5e3) -- secret`, "SELECT a FROM t WHERE k = $4",
			"SELECT a FROM t WHERE k = $x$secret$x$", `SELECT a FROM t WHERE k = E'se\143ret'`, "SELECT a FROM t WHERE k = X'5EC'",
			"SELECT a FROM t WHERE k = true", "SELECT a FROM t WHERE k = NULL",
		},
		"SELECT a FROM t WHERE k IN ($1)":                  {"SELECT a FROM t WHERE k IN (1)", "SELECT a FROM t WHERE k IN (NULL, 'x', $1)"},
		"SELECT a FROM t WHERE k IN ($1, b)":               {"SELECT a FROM t WHERE k IN (1, b)"},
		"SELECT a FROM t WHERE (j, k) IN (($1, $2))":       {"SELECT a FROM t WHERE (j, k) IN ((1, 2), (3, 4))"},
		"SELECT a FROM t WHERE k = ANY(ARRAY[$1::date])":   {"SELECT a FROM t WHERE k = ANY (ARRAY[date '2026-01-01', '2026-01-02'::date])"},
		"SELECT * FROM t, (VALUES ($1, $2)) v":             {"SELECT * FROM t, (VALUES (1, 'a'), (2, 'b')) AS v"},
		"SELECT a FROM t WHERE k BETWEEN $1 AND $2":        {"SELECT a FROM t WHERE k BETWEEN 1 AND 1"},
		"SELECT a, b FROM t GROUP BY 1, 2 ORDER BY 2 DESC": {"SELECT a, b FROM t GROUP BY 1, 2 ORDER BY 2 DESC"},
		"SELECT a, b FROM t GROUP BY ROLLUP (1, (1, 2))":   {"SELECT a, b FROM t GROUP BY ROLLUP (1, (1, 2))"},
		"SELECT DISTINCT ON (1) a FROM t LIMIT $1 OFFSET $2": {
			"SELECT DISTINCT ON (1) a FROM t LIMIT 5 OFFSET 3", "SELECT DISTINCT ON (1) a FROM t OFFSET 9 FETCH FIRST 2 ROWS ONLY",
		},
		"SELECT sum(a) OVER (ORDER BY $1 ROWS $2 PRECEDING) FROM t ORDER BY a + $3": {"SELECT sum(a) OVER (ORDER BY 7 ROWS 2 PRECEDING) FROM t ORDER BY a + 7"},
		"SELECT extract ('year' FROM d), a::numeric(10, 2), d + $1::interval day FROM t": {
			"SELECT extract(YEAR FROM d), CAST(a AS numeric(10,2)), d + interval '90' day FROM t",
		},
		"SELECT SUBSTRING(s FROM $1 FOR $2), normalize (s, NFC), d AT TIME ZONE $3 FROM t": {
			"SELECT substring(s FROM 1 FOR 2), normalize(s, NFC), d AT TIME ZONE 'UTC' FROM t",
		},
		`SELECT "a$1", "b""$1" FROM events_2024 WHERE s LIKE pg_catalog.like_escape($1, $2)`: {`SELECT a$1, "b""$1" FROM events_2024 WHERE s LIKE 'x' ESCAPE '!'`},
		`SELECT * FROM s."T" VERSION AS OF $1 x JOIN u TIMESTAMP AS OF $2 USING (k)`: {
			`SELECT * FROM s."T" FOR VERSION AS OF 3 x JOIN u TIMESTAMP AS OF '2026-01-01' USING (k)`,
		},
	} {
		for _, sql := range spellings {
			if got, err := normalize(parse(t, sql)); got != want || err != nil {
				t.Errorf("%s\n got %s, %v\nwant %s", sql, got, err, want)
			}
		}
	}
}

func statement(t testing.TB, sql string) *Statement {
	return &Statement{Tree: parse(t, sql), Query: &plan.Query{Root: &plan.Values{}}, Length: len(sql)}
}

func read(t *testing.T, l *Log) *Workload {
	t.Helper()
	w, err := l.Read()
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestServersShareAFolder(t *testing.T) {
	const servers, calls = 4, 50
	folder, used := t.TempDir(), []*index.Snapshot{{ID: "id", Definition: index.Definition{Name: "ix"}}}
	var group sync.WaitGroup
	for range servers {
		group.Go(func() {
			l := Open(folder)
			defer l.Close()
			for i := range calls {
				l.Record(statement(t, fmt.Sprint("SELECT ", i)), &Call{Began: time.Now(), Time: time.Duration(i + 1), Rows: 2, Indexes: used})
				if i%20 == 0 {
					if err := l.save(); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	group.Wait()
	l := Open(folder)
	defer l.Close()
	w := read(t, l)
	q := w.Queries[fingerprint("SELECT $1", 0, nil)]
	if len(w.Queries) != 1 || q.Calls != servers*calls || q.Rows != 2*q.Calls || q.MaxTime != calls || q.Time != servers*calls*(calls+1)/2 ||
		w.Uses["id"].Count != q.Calls || !w.Uses["id"].Last.Equal(q.Last) || w.Since.After(q.Last) {
		t.Errorf("got %+v", w)
	}
}

func TestEvictionKeepsTheCostlyAndTheNew(t *testing.T) {
	now := time.Now()
	w := empty(now)
	add := func(name string, took, age time.Duration) {
		w.addQuery(name, Query{Totals: Totals{Calls: 1, Time: took, Last: now.Add(-age)}})
	}
	for i := range 2 * maxQueries {
		add(fmt.Sprint(i), time.Second, time.Hour)
	}
	add("costly", time.Minute, 2*halfLife)
	add("new", time.Microsecond, 0)
	add("cheap", time.Millisecond, 2*time.Hour)
	add("forgotten", time.Minute, 10*halfLife)
	w.evict()
	for name, want := range map[string]bool{"costly": true, "new": true, "cheap": false, "forgotten": false} {
		if _, kept := w.Queries[name]; kept != want || len(w.Queries) != maxQueries {
			t.Errorf("%s: kept is %v, among %d", name, kept, len(w.Queries))
		}
	}
}

func TestPendingStatementsAreBounded(t *testing.T) {
	l := &Log{unsaved: empty(time.Now())} // Nothing runs in the background.
	for range 100 {
		s := statement(t, "SELECT 1")
		s.Length = maxPendingBytes / 10
		if l.Record(s, &Call{}); len(l.pending) > 10 {
			t.Fatalf("%d statements are pending", len(l.pending))
		}
	}
	if got := read(t, l).Queries[fingerprint("SELECT $1", 0, nil)].Calls; got != 100 {
		t.Errorf("got %d calls", got)
	}
}

func TestUnreadableFileIsLeftAloneUntilReset(t *testing.T) {
	for contents, code := range map[string]types.Code{
		`{"format": 2, "queries": []}`:   types.FeatureNotSupported,
		`{"format": 1, "queries": {`:     types.DataCorrupted,
		`{"format": 1, "queries": null}`: types.DataCorrupted,
		`{}`:                             types.DataCorrupted,
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, fileName)
		if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		l := Open(folder)
		l.Record(statement(t, "SELECT 1"), &Call{})
		_, err := l.Read()
		saving := l.save()
		if left, _ := os.ReadFile(path); types.CodeOf(err) != code || saving == nil || string(left) != contents {
			t.Errorf("%s: reading gave %v and saving %v, which left %s", contents, err, saving, left)
		}
		if err := l.Reset(); err != nil || len(read(t, l).Queries) != 0 {
			t.Errorf("%s: reset: %v", contents, err)
		}
		l.Close()
	}
}

func TestCountsOutlastAFolderThatCannotBeWritten(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "missing")
	l := Open(folder)
	l.Record(statement(t, "SELECT 'secret'"), &Call{})
	if err := l.save(); err == nil || len(read(t, l).Queries) != 1 {
		t.Fatalf("saving gave %v", err)
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	l.Close()
	if saved, _ := os.ReadFile(filepath.Join(folder, fileName)); !strings.Contains(string(saved), `"calls":1,`) {
		t.Errorf("saved %s", saved)
	}
}

func BenchmarkRecord(b *testing.B) {
	l, s := Open(""), statement(b, "SELECT 1")
	defer l.Close()
	call := &Call{Began: time.Now(), Indexes: []*index.Snapshot{{ID: "id"}}}
	b.ReportAllocs()
	for b.Loop() {
		l.Record(s, call)
	}
}
