//go:build integration

package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/deltalog"
)

// The log stays as it is, and the two objects have the same size, so only the ETag tells them apart.
func TestLoggedFileIsNotMixedWithItsFormerSelf(t *testing.T) {
	f := newFixture(t)
	write := func(value int) int64 {
		return f.write("t/a.parquet", fmt.Sprintf("SELECT %d::BIGINT AS a, %[1]d::BIGINT AS b", value), 2048)
	}
	size := write(1)
	table := deltalog.New(t, filepath.Join(f.local.Root, "t"), column("a", "long"), column("b", "long"))
	table.Files["a.parquet"] = deltalog.File{Rows: 1, Stats: &deltalog.Stats{}}
	f.commit(table, "t")
	r := f.serve(server.Config{})
	if read := r.same("SELECT a FROM t").data(); len(read) != 2 {
		t.Errorf("a footer and a chunk took %s", read)
	}
	if write(2) != size {
		t.Fatal("the sizes differ")
	}
	if got, err := r.Query("SELECT a, b FROM t"); err != nil || !slices.Equal(got, []string{"2|2"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func column(name, kind string) deltalog.Column {
	return deltalog.Column{Name: name, Stored: name, Type: kind}
}

// commit adds a version to a Delta table, on disk and in the bucket.
func (f *fixture) commit(table *deltalog.Table, folder string) {
	table.Commit()
	name := fmt.Sprintf("%s/_delta_log/%020d.json", folder, len(table.Versions)-1)
	data, err := os.ReadFile(filepath.Join(f.local.Root, name))
	f.local.Check(err)
	f.bucket.Put("data/"+name, data)
}

// A row group that is wholly deleted, or that a filter rules out, splits a file into copies that do not begin at its first row.
func TestRowsKeepTheirNumbersInCopies(t *testing.T) {
	const groupRows, fileRows = 2048, 6 * 2048
	f := newFixture(t)
	folder := filepath.Join(f.local.Root, "orders")
	table := deltalog.New(t, folder, column("id", "long"), column("customer", "integer"), column("note", "string"))
	deleteRows := func(path string, from, to, step uint64) {
		for row := from; row < to; row += step {
			table.Delete(path, row)
		}
	}
	for i, name := range []string{"a.parquet", "b.parquet"} {
		f.write("orders/"+name, orders(i*fileRows, (i+1)*fileRows), groupRows)
		table.Files[name] = deltalog.File{Rows: fileRows, Stats: &deltalog.Stats{}}
	}
	deleteRows("a.parquet", 0, groupRows+5, 1)
	deleteRows("a.parquet", 3*groupRows, 4*groupRows, 1)
	deleteRows("b.parquet", 1, fileRows, 7)
	f.commit(table, "orders")

	r := f.serve(server.Config{})
	r.Exec("CREATE INDEX by_customer ON orders (customer) INCLUDE (id)", "CALL dowser.verify_index('by_customer')")
	check := func() {
		t.Helper()
		for _, mode := range []string{"off", "force"} {
			r.Exec("SET dowser.indexes = " + mode)
			r.same("SELECT count(*), sum(id) FROM orders")
			r.same("SELECT count(*), sum(id) FROM orders WHERE id BETWEEN 4000 AND 4500 OR id BETWEEN 10300 AND 10400 OR id > 22000")
			r.same("SELECT count(*) FROM (SELECT id FROM orders LIMIT 5000) AS some_rows")
			r.same("SELECT count(*), sum(id) FROM orders WHERE customer < 90000")
			r.same("SELECT id, note FROM orders WHERE customer < 100 ORDER BY id")
			r.same("SELECT id, note FROM orders WHERE customer < 3000 ORDER BY id")
			r.same("SELECT customer, id FROM orders ORDER BY customer LIMIT 20")
			r.same("SELECT count(*), sum(id) FROM orders VERSION AS OF 0 WHERE customer < 90000")
		}
	}
	check()
	deleteRows("a.parquet", 5*groupRows, fileRows, 3)
	deleteRows("b.parquet", groupRows, 2*groupRows, 1)
	f.commit(table, "orders")
	check()
	r.Exec("CALL dowser.purge_index('by_customer')", "CALL dowser.verify_index('by_customer')")
	check()
}
