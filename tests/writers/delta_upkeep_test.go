//go:build integration

package writers

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/tests/harness"
)

var s3Stride = flag.Int("s3-stride", 20, "on S3, check one Delta version in so many")

// deltaStream is the table t, which deltalake writes in place while the real binary tends it.
type deltaStream struct {
	*script
	site   *harness.Site
	state  string
	server *harness.Process
	conn   *pgx.Conn
	// ids are the rows that the table must have, and after has them as each of the writer's commits left them.
	ids   []int
	after [][]int
	next  int
}

func newDeltaStream(t *testing.T, onS3 bool) *deltaStream {
	needTools(t)
	site := harness.NewSite(t, onS3, *tools)
	return &deltaStream{script: startScript(t, "deltalake", "delta_upkeep.py"), site: site, state: t.TempDir()}
}

func (d *deltaStream) serve() {
	d.server = harness.Serve(d.t, d.site.Root, "--state", d.state, "--settle", "200ms", "--lease", "3s")
	d.conn = d.server.Connect()
}

// on adds the table to a request's arguments.
func (d *deltaStream) on(args arguments) arguments {
	all := arguments{"table": strings.TrimSuffix(d.site.Root, "/") + "/t"}
	maps.Copy(all, args)
	return all
}

func (d *deltaStream) append(count int) {
	args := arguments{"first": d.next, "count": count}
	if d.next == 0 {
		args["settings"] = map[string]string{"delta.enableChangeDataFeed": "true"}
	}
	d.do("append", d.on(args))
	for range count {
		d.ids, d.next = append(d.ids, d.next), d.next+1
	}
	d.after = append(d.after, d.ids)
}

func (d *deltaStream) try(sql string) ([]string, error) {
	results, err := d.conn.PgConn().Exec(d.t.Context(), sql).ReadAll()
	if err != nil {
		return nil, err
	}
	var rows []string
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(value)
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	slices.Sort(rows)
	return rows, nil
}

func (d *deltaStream) sql(sql string) []string {
	d.t.Helper()
	rows, err := d.try(sql)
	if err != nil {
		d.t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (d *deltaStream) operations() []string { return ask[[]string](d.script, "operations", d.on(nil)) }

// expect requires both readers to give the rows with some IDs. Dowser must do so through the index too.
func (d *deltaStream) expect(version int, ids []int, where string, indexed bool) {
	d.t.Helper()
	var want []string
	for _, id := range ids {
		want = append(want, fmt.Sprintf("%d|%d|v%[1]d", id, id%20))
	}
	slices.Sort(want)
	got := map[string][]string{"deltalake": ask[[]string](d.script, "query", d.on(arguments{"sql": "SELECT id, k, v FROM t WHERE " + where, "version": version}))}
	sql := fmt.Sprintf("SELECT id, k, v FROM t VERSION AS OF %d WHERE %s", version, where)
	for _, mode := range []string{"off", "force"} {
		d.sql("SET dowser.indexes = " + mode)
		got["Dowser with indexes "+mode] = d.sql(sql)
	}
	for reader, rows := range got {
		if !slices.Equal(rows, want) {
			d.t.Fatalf("version %d, where %s: %s has %d rows that are not the right %d", version, where, reader, len(rows), len(want))
		}
	}
	if indexed && !strings.Contains(fmt.Sprint(d.sql("EXPLAIN "+sql)), "using by_k") {
		d.t.Errorf("%s does not use the index", sql)
	}
}

// expectPresent checks the latest version, and returns its number.
func (d *deltaStream) expectPresent() int {
	d.t.Helper()
	version := len(d.operations()) - 1
	d.expect(version, d.ids, "k >= 0", false)
	return version
}

func (d *deltaStream) dataFiles() []string {
	return slices.DeleteFunc(d.site.Files("t"), func(name string) bool { return strings.HasPrefix(name, "t/_") || !strings.HasSuffix(name, ".parquet") })
}

func TestDeltaStreamsWhileRulesCompact(t *testing.T) {
	t.Run("disk", func(t *testing.T) { streamDelta(newDeltaStream(t, false), 1) })
	t.Run("S3", func(t *testing.T) { streamDelta(newDeltaStream(t, true), *s3Stride) })
}

// streamDelta checks one version in so many, and each that a compaction made.
func streamDelta(d *deltaStream, stride int) {
	const commits, perCommit = 200, 6
	d.append(perCommit)
	d.serve()
	d.sql("CREATE INDEX by_k ON t (k) INCLUDE (id, v)")
	d.sql("CALL dowser.create_rule('tidy', 't', 'compact', every_commits => 10)")
	d.sql("CALL dowser.create_rule('trim', 't', 'expire', every_commits => 50)")
	deleted := 0
	for i := 1; i < commits; i++ {
		if d.append(perCommit); i%40 == 30 {
			d.do("delete", d.on(arguments{"where": fmt.Sprintf("id = %d", i)}))
			d.ids = slices.DeleteFunc(slices.Clone(d.ids), func(id int) bool { return id == i })
			d.after, deleted = append(d.after, d.ids), deleted+1
		}
	}
	during := len(d.operations()) - len(d.after)
	d.sql("CALL dowser.pause_rule('tidy')")
	d.sql("CALL dowser.pause_rule('trim')")
	d.sql("CALL dowser.create_rule('now', 't', 'compact')")
	d.sql("CALL dowser.run_rule('now')")
	d.sql("CALL dowser.refresh_index('by_k')")
	if during < 3 {
		d.t.Errorf("only %d compactions came while the writer streamed", during)
	}

	operations, writes, checked := d.operations(), 0, 0
	for version, operation := range operations {
		if operation != "OPTIMIZE" {
			writes++
		}
		if version%stride == 0 || operation == "OPTIMIZE" {
			d.expect(version, d.after[writes-1], "k >= 0", false)
			checked++
		}
	}
	last := len(operations) - 1
	d.expect(last, d.ids, "k >= 0", true)
	// Both readers skip files by the statistics of the merged ones.
	for where, ids := range map[string][]int{
		"id = 0": {0}, "v = 'v999'": {999}, "price >= 8.98": {1198, 1199}, "price < -2.99": {0},
		"seen > TIMESTAMP '2024-01-01 00:00:01.200000'": {1199}, "seen <= TIMESTAMP '2024-01-01 00:00:00.001001'": {0, 1}, "f <= 0.25": {0, 1},
	} {
		d.expect(last, ids, where, false)
	}
	if got := ask[int](d.script, "changes", d.on(nil)); got != d.next+deleted {
		d.t.Errorf("the change feed has %d rows instead of %d", got, d.next+deleted)
	}

	stored := len(d.dataFiles())
	d.sql("CALL dowser.create_rule('purge', 't', 'expire', retain => '0', force => true)")
	d.t.Log(d.sql("CALL dowser.run_rule('purge')"))
	d.expect(last, d.ids, "k >= 0", true)
	written, live := 4*commits, ask[int](d.script, "files", d.on(nil))
	if left := len(d.dataFiles()); live*10 > written || left*10 > written {
		d.t.Errorf("of %d files, %d are left in the table and %d in storage", written, live, left)
	}
	// A server that has cached nothing must say that an expired version is gone.
	d.server.Stop()
	d.state = d.t.TempDir()
	d.serve()
	if _, err := d.try("SET dowser.indexes = off; SELECT max(v) FROM t VERSION AS OF 5"); err == nil || !strings.Contains(err.Error(), "58P01") {
		d.t.Errorf("an expired version gives %v", err)
	}
	d.t.Logf("%d versions, %d checked; %d compactions during the stream; %d files appended, %d live; %d stored before expiry, %d after",
		len(operations), checked, during, written, live, stored, len(d.dataFiles()))
}

// TestDeltaPublicTablesAfterUpkeep has deltalake read each before and after.
func TestDeltaPublicTablesAfterUpkeep(t *testing.T) {
	d := newDeltaStream(t, false)
	d.site.Root = formattest.Unpack(t, "delta")
	tables, err := os.ReadDir(d.site.Root)
	if err != nil {
		t.Fatal(err)
	}
	d.serve()
	counts := map[string]int{}
	for i, table := range tables {
		name, at := pgx.Identifier{table.Name()}.Sanitize(), arguments{"table": filepath.Join(d.site.Root, table.Name())}
		ours, theirs := d.sql("SELECT * FROM "+name), ask[[]string](d.script, "rows_if_readable", at)
		if _, err := d.try(fmt.Sprintf("CALL dowser.create_rule('c%d', '%s', 'compact')", i, name)); err != nil {
			if t.Logf("%s: %v", name, err); !strings.Contains(err.Error(), "0A000") {
				t.Fail()
			}
			counts["refused"]++
			continue
		}
		merges := d.sql(fmt.Sprintf("CALL dowser.run_rule('c%d')", i))
		d.sql(fmt.Sprintf("CALL dowser.create_rule('e%d', '%s', 'expire', retain => '0', force => true)", i, name))

		deletes := d.sql(fmt.Sprintf("CALL dowser.run_rule('e%d')", i))
		t.Logf("%s: %q %q", name, merges, deletes)
		if !slices.Equal(d.sql("SELECT * FROM "+name), ours) || !slices.Equal(ask[[]string](d.script, "rows_if_readable", at), theirs) {
			t.Errorf("%s has other rows now", name)
		}
		counts[fmt.Sprintf("merged: %t, read by deltalake: %t", merges != nil, theirs != nil)]++
	}
	if t.Log(counts); counts["merged: true, read by deltalake: true"] == 0 {
		t.Error("nothing was compared")
	}
}
