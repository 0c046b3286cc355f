package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/deltalog"
)

// A row group that is wholly deleted, or that a filter rules out, splits a file into copies that do not begin at its first row.
func TestRowsKeepTheirNumbersInCopies(t *testing.T) {
	const groupRows, fileRows = 2048, 6 * 2048
	f := newFixture(t)
	folder := filepath.Join(f.local.Root, "orders")
	column := func(name, kind string) deltalog.Column { return deltalog.Column{Name: name, Stored: name, Type: kind} }
	table := deltalog.New(t, folder, column("id", "long"), column("customer", "integer"), column("note", "string"))
	commit := func() {
		table.Commit()
		name := fmt.Sprintf("_delta_log/%020d.json", len(table.Versions)-1)
		data, err := os.ReadFile(filepath.Join(folder, name))
		f.local.Check(err)
		f.bucket.Put("data/orders/"+name, data)
	}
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
	commit()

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
	commit()
	check()
	r.Exec("CALL dowser.purge_index('by_customer')", "CALL dowser.verify_index('by_customer')")
	check()
}
