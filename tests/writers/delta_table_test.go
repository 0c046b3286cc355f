//go:build integration

package writers

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

// deltaTable is the table t, which deltalake writes and a server reads.
type deltaTable struct {
	*script
	lake *harness.Lake
	// dir is where deltalake writes. A lake on S3 gets a copy after each change.
	dir string
	// truths holds what deltalake read at each version so far.
	truths map[int]deltaTruth
}

type deltaTruth struct {
	// columns start with the row's ID, the index's key, and the columns that it includes.
	columns []string
	answers [][]string
}

// deltaQueries take the table and then its first four columns. The first deltaIndexed of them can use the index, and the last returns every row.
var deltaQueries = []string{
	"SELECT %[2]s, %[4]s FROM %[1]s WHERE %[3]s = 7",
	"SELECT count(*), sum(%[5]s), max(%[4]s) FROM %[1]s WHERE %[3]s BETWEEN 3 AND 11",
	"SELECT %[3]s, count(%[4]s) FROM %[1]s WHERE %[3]s > 15 GROUP BY 1",
	"SELECT * FROM %[1]s WHERE %[3]s = 8",
	"SELECT min(%[3]s), max(%[3]s) FROM %[1]s",
	"SELECT %[2]s FROM %[1]s WHERE %[3]s IS NULL OR tag IS NULL",
	"SELECT %[2]s FROM %[1]s WHERE tag = 'é=%%2F' AND day >= DATE '2024-01-09' AND %[5]s < 20.5",
	"SELECT * FROM %[1]s",
}

const deltaIndexed = 4

func (truth deltaTruth) queries(from string) (queries []string) {
	c := truth.columns
	for _, q := range deltaQueries {
		queries = append(queries, fmt.Sprintf(q, from, c[0], c[1], c[2], c[3]))
	}
	return queries
}

func newDeltaTable(t *testing.T, onS3 bool) *deltaTable {
	needTools(t)
	lake := harness.NewLakeAt(t, harness.NewSite(t, onS3, *tools), server.Config{Settle: time.Hour})
	dir := filepath.Join(lake.Root, "t")
	if onS3 {
		dir = t.TempDir()
	}
	return &deltaTable{startScript(t, "deltalake", "delta.py", dir), lake, dir, map[int]deltaTruth{}}
}

// onDiskAndS3 runs a test in both places. On S3 no footer is read in advance, so the log's statistics alone choose the files.
func onDiskAndS3(t *testing.T, test func(d *deltaTable)) {
	t.Run("disk", func(t *testing.T) { test(newDeltaTable(t, false)) })
	t.Run("S3", func(t *testing.T) { test(newDeltaTable(t, true)) })
}

// write has the writer change the table.
func (d *deltaTable) write(method string, args arguments) {
	d.t.Helper()
	d.t.Log(method, args)
	d.do(method, args)
	// As in PostgreSQL, a prepared SELECT * fails once the columns have changed.
	d.lake.Check(d.lake.Conn.DeallocateAll(d.t.Context()))
	if d.lake.Bucket == nil {
		return
	}
	stale := d.lake.Files("t")
	d.lake.Check(fs.WalkDir(os.DirFS(d.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if i := slices.Index(stale, "t/"+name); i >= 0 {
			stale = slices.Delete(stale, i, i+1)
			return nil
		}
		data, err := os.ReadFile(filepath.Join(d.dir, name))
		d.lake.Put("t/"+name, data)
		return err
	}))
	for _, name := range stale {
		d.lake.Remove(name)
	}
}

// start makes two commits, and an index of both.
func (d *deltaTable) start(create arguments) {
	create["first"], create["count"] = 0, 200
	d.write("create", create)
	d.write("append", arguments{"first": 200, "count": 200})
	d.lake.Exec("CREATE INDEX by_k ON t (k) INCLUDE (id, v, price)")
	d.compare("t", d.version(), true)
}

func (d *deltaTable) version() int { return ask[int](d.script, "version", nil) }

func (d *deltaTable) query(versions map[string]int, statements ...string) [][]string {
	d.t.Helper()
	return ask[[][]string](d.script, "query", arguments{"statements": statements, "versions": versions})
}

func (d *deltaTable) truth(version int) deltaTruth {
	d.t.Helper()
	truth, known := d.truths[version]
	if !known {
		truth.columns = ask[[]string](d.script, "columns", arguments{"version": version})
		truth.answers = d.query(map[string]int{"t": version}, truth.queries("t")...)
		d.truths[version] = truth
	}
	return truth
}

// rows returns the server's answer, sorted as the script sorts.
func (d *deltaTable) rows(sql string) []string {
	d.t.Helper()
	rows, err := d.lake.Query(sql)
	if err != nil {
		d.t.Fatalf("%s: %v", sql, err)
	}
	slices.Sort(rows)
	return rows
}

// expect checks an answer with indexes off and forced, and that the index is then used if it must be.
func (d *deltaTable) expect(sql string, want []string, indexed bool) {
	d.t.Helper()
	for _, mode := range []string{"off", "force"} {
		d.lake.Exec("SET dowser.indexes = " + mode)
		if got := d.rows(sql); !slices.Equal(got, want) {
			d.t.Fatalf("%s\nwith indexes %s: got %q\ndeltalake has %q", sql, mode, got, want)
		}
	}
	if plan := d.lake.Plan(sql); indexed && !strings.Contains(plan, "using by_k") {
		d.t.Errorf("%s\ndoes not use the index:\n%s", sql, d.lake.Plan("(VERBOSE) "+sql))
	}
}

// compare holds a table expression to deltalake's reading of a version.
func (d *deltaTable) compare(from string, version int, indexed bool) {
	d.t.Helper()
	truth := d.truth(version)
	for i, sql := range truth.queries(from) {
		d.expect(sql, truth.answers[i], indexed && i < deltaIndexed)
	}
	// deltalake 1.5.0 answers a bare count(*) with fewer rows than it returns, so those are counted instead.
	d.expect("SELECT count(*) FROM "+from, []string{fmt.Sprint(len(truth.answers[len(truth.answers)-1]))}, false)
}

// change makes a change, and compares the table under the stale index and then the refreshed one.
// A change that may replace every file leaves the stale index nothing to serve.
func (d *deltaTable) change(method string, args arguments, staleServes bool) {
	d.t.Helper()
	d.write(method, args)
	version := d.version()
	d.compare("t", version, staleServes)
	d.lake.Exec("CALL dowser.refresh_index('by_k')")
	d.compare("t", version, true)
}

// comparePast compares every version that has been compared as the present one.
func (d *deltaTable) comparePast() {
	d.t.Helper()
	for version := range d.truths {
		d.compare(fmt.Sprint("t VERSION AS OF ", version), version, true)
	}
}

// compareJoin joins a past version to the present one, which must each see their own rows.
func (d *deltaTable) compareJoin(past int) {
	d.t.Helper()
	const join = "SELECT a.id, a.v, b.id, b.v FROM (SELECT id, v FROM %s WHERE k = 7) a FULL JOIN (SELECT id, v FROM t WHERE k = 7) b ON a.id = b.id"
	want := d.query(map[string]int{"past": past, "t": d.version()}, fmt.Sprintf(join, "past"))[0]
	d.expect(fmt.Sprintf(join, fmt.Sprint("t VERSION AS OF ", past)), want, true)
}

func (d *deltaTable) expectError(sql, code string) {
	d.t.Helper()
	if _, err := d.lake.Query(sql); err == nil || !strings.Contains(err.Error(), "SQLSTATE "+code) {
		d.t.Errorf("%s: got %v, want SQLSTATE %s", sql, err, code)
	}
}
