package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/deltalog"
)

// Copies of scattered row groups must lose the same rows as the whole files do.
func TestDeletedRowsKeepTheirNumbersInCopies(t *testing.T) {
	f := newFixture(t)
	var columns []deltalog.Column
	for _, c := range [][2]string{{"id", "long"}, {"customer", "integer"}, {"total", "decimal(9,2)"}, {"status", "string"}, {"note", "string"}} {
		columns = append(columns, deltalog.Column{Name: c[0], Stored: c[0], Type: c[1]})
	}
	log := deltalog.New(t, filepath.Join(f.local.Root, "orders"), columns...)
	const rows = 40_000
	f.write("orders/a.parquet", orders(0, rows), 4096)
	log.Files["a.parquet"] = deltalog.File{Rows: rows}
	deleteEvery := func(step uint64) {
		var numbers []uint64
		for row := uint64(0); row < rows; row += step {
			numbers = append(numbers, row)
		}
		log.Delete("a.parquet", numbers...)
		log.Commit()
		name := fmt.Sprintf("orders/_delta_log/%020d.json", len(log.Versions)-1)
		entry, err := os.ReadFile(filepath.Join(f.local.Root, name))
		f.local.Check(err)
		f.bucket.Put("data/"+name, entry)
	}
	deleteEvery(7)
	r := f.serve(server.Config{})
	r.Exec("CREATE INDEX by_customer ON orders (customer) INCLUDE (id)", "SET dowser.indexes = force")
	deleteEvery(3)
	for _, upkeep := range []string{"SELECT", "CALL dowser.refresh_index('by_customer')", "CALL dowser.purge_index('by_customer')"} {
		r.Exec(upkeep, "CALL dowser.verify_index('by_customer')")
		for sql, path := range map[string]string{
			"SELECT id FROM orders WHERE id BETWEEN 9000 AND 9020 OR id > 39980 ORDER BY 1": "Seq Scan",
			"SELECT id FROM orders WHERE customer < 200 ORDER BY 1":                         "Lookup",
			"SELECT sum(id + 1) FROM orders WHERE customer > 150000":                        "Index Scan",
			"SELECT note FROM orders WHERE customer < 40 ORDER BY 1":                        "Index Fetch",
			"SELECT max(note), count(*) FROM orders WHERE customer < 4000":                  "Index Fetch",
			"SELECT customer FROM orders ORDER BY 1 DESC LIMIT 20":                          "OrderIndexRule",
		} {
			r.same(sql)
			purged := strings.Contains(upkeep, "purge") && path != "Seq Scan"
			if plan := r.Plan(sql); !strings.Contains(plan, path) || strings.Contains(plan, "deleted rows") == purged {
				t.Errorf("after %s: %s\n%s", upkeep, sql, plan)
			}
		}
	}
}
