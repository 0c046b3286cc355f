//go:build integration

package remote

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/s3test"
)

// roundTrip archives all of a table, with an index on its first column, and restores it.
func (f *fixture) roundTrip(classes *s3test.Classes, r remote, table, folder string) {
	t := f.t
	whole := "SELECT * FROM " + table + ""
	columns, err := r.Query("SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 ORDER BY attnum", table)
	r.Check(err)
	whole += " ORDER BY " + strings.Join(columns[:min(len(columns), 2)], ", ")
	covered := fmt.Sprintf("SELECT %s FROM %s ORDER BY 1", columns[0], table)
	answers := map[string][]string{}
	for _, sql := range []string{whole, covered, "SELECT count(*) FROM " + table} {
		answers[sql], err = r.Query(sql)
		r.Check(err)
	}
	r.Exec(fmt.Sprintf("CREATE INDEX ON %s (%s)", table, columns[0]))
	move := func(class string) {
		r.Exec(fmt.Sprintf("CALL dowser.create_rule('%s_%s', '%[1]s', 'tier', class => '%[2]s', filter => 'true')", table, class), fmt.Sprintf("CALL dowser.run_rule('%s_%s')", table, class))
	}
	another := func() remote { return f.serve(server.Config{State: f.sameCatalog(r)}) }
	warm := another()
	warm.gives(covered, answers[covered]...)
	move("infrequent")
	warm.gives(whole, answers[whole]...)
	move("archive")
	for _, key := range f.bucket.Keys("data/" + folder + "/") {
		inLog := slices.ContainsFunc([]string{"/_delta_log/", "/metadata/", "/.hoodie"}, func(log string) bool { return strings.Contains(key, log) })
		if inLog && classes.Of(key)[0] != s3test.Standard {
			t.Errorf("%s was moved", key)
		}
	}
	cold := another()
	for _, r := range []remote{r, cold} {
		r.gives(covered, answers[covered]...)
		r.gives("SELECT count(*) FROM "+table, answers["SELECT count(*) FROM "+table]...)
		r.gives(drift+" WHERE table_name = '"+table+"'", "0|0")
	}
	call := cold.refused(whole, "archived")
	r.Exec(call)
	cold.refused(whole, "a restore is in progress")
	classes.Advance(5 * time.Hour)
	cold.gives(whole, answers[whole]...)
	r.Exec(call)
	f.hasClass(classes, folder+"/", s3test.Standard)
	for _, r := range []remote{r, cold, warm} {
		r.gives(whole, answers[whole]...)
		r.gives(drift+" WHERE table_name = '"+table+"'", "0|0")
	}
}

// sameCatalog returns a state folder with a copy of a server's catalog, and no cache.
func (f *fixture) sameCatalog(r remote) string {
	state := f.t.TempDir()
	files, err := filepath.Glob(filepath.Join(r.state, "catalog.*"))
	r.Check(err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		r.Check(err)
		r.Check(os.WriteFile(filepath.Join(state, filepath.Base(file)), data, 0o600))
	}
	return state
}

func TestPublicTablesAreTiered(t *testing.T) {
	for _, folder := range []string{"delta/dv-partitioned-with-checkpoint", "iceberg/partition_evolution", "iceberg/v2_renames", "hudi/cow_v8_hivestyle"} {
		t.Run(folder, func(t *testing.T) {
			f, classes := newTieredFixture(t)
			f.bucket.Upload("data/t", filepath.Join(formattest.Unpack(t, path.Dir(folder)), path.Base(folder)))
			f.roundTrip(classes, f.serve(server.Config{}), "t", "t")
		})
	}
}

func TestEqualityDeletesNeedTheirFiles(t *testing.T) {
	f, classes := newTieredFixture(t)
	f.bucket.Upload("data/t", filepath.Join(formattest.Unpack(t, "iceberg"), "v2_equality_deletes"))
	r := f.serve(server.Config{})
	want, err := r.Query("SELECT count(*) FROM t")
	r.Check(err)
	r.fails("CALL dowser.create_rule('old', 't', 'tier', class => 'archive', filter => 'true')", "0A000", "equality deletes")
	for _, key := range f.bucket.Keys("data/t/data/") {
		if !strings.Contains(path.Base(key), "delete") {
			classes.Transition(key, s3test.Glacier)
		}
	}
	r = f.serve(server.Config{})
	r.Exec(r.refused("SELECT count(*) FROM t", "archived"))
	classes.Advance(5 * time.Hour)
	r.gives("SELECT count(*) FROM t", want...)
}

func TestTextAndRegisteredTablesAreTiered(t *testing.T) {
	f, classes := newTieredFixture(t)
	f.bucket.Put("data/notes/day=1/a.csv", []byte("id,note\n1,a\n2,b\n"))
	f.bucket.Put("data/notes/day=2/a.csv", []byte("id,note\n3,c\n"))
	f.bucket.Put("data/lapsed/day=1/a.csv", []byte("id,note\n1,a\n2,b\n"))
	f.bucket.Put("data/lapsed/day=2/a.csv", []byte("id,note\n3,c\n"))
	f.write("single.parquet", orders(0, 10), 2048)
	f.writeDays("days")
	classes.Transition("data/lapsed/day=1", s3test.Glacier)
	r := f.serve(server.Config{})
	r.gives("SELECT id, note FROM lapsed WHERE day = 2", "3|c")
	r.refused("SELECT count(*) FROM lapsed", "day=1")
	f.roundTrip(classes, r, "notes", "notes")

	r.Exec("CREATE TABLE listed (id bigint, note text, day date) PARTITION BY LIST (day) WITH (location = 'days', format = 'parquet')",
		`CALL dowser.add_partitions('listed', '["day=2020-01-01", "day=2020-01-02", "day=2020-01-03"]')`)
	f.roundTrip(classes, r, "listed", "days")

	r.Exec("CALL dowser.create_rule('single', 'single', 'tier', class => 'archive', filter => 'true')", "CALL dowser.run_rule('single')")
	r = f.serve(server.Config{})
	r.same("SELECT count(*) FROM single")
	r.does(r.refused("SELECT note FROM single", `table "single" is archived`), "NULL restore 1", "NULL wait 1")
}
