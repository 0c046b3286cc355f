//go:build integration

package remote

import (
	"strings"
	"testing"

	"github.com/dowser/dowser/server"
)

func TestPartialIndexOfAnExpressionIsStaged(t *testing.T) {
	f := newFixture(t)
	f.write("orders/part-0.parquet", orders(0, 2000), 512)
	r := f.serve(server.Config{})
	r.Exec("CREATE INDEX ix ON orders (upper(note)) INCLUDE (total) WITH (refresh = 'manual') WHERE status = 'status 1'", "SET dowser.indexes = force")
	f.write("orders/part-1.parquet", orders(2000, 2500), 512)
	for _, sql := range []string{
		"SELECT count(*) FROM orders WHERE status = 'status 1'",
		"SELECT avg(total) FROM orders WHERE status = 'status 1' AND upper(note) > '5'",
		"SELECT count(*), max(total) FROM orders WHERE status = 'status 1' AND upper(note) > '5'",
	} {
		if r.same(sql); !strings.Contains(r.Plan(sql), "Index Scan using ix") {
			t.Errorf("%s\n%s", sql, r.Plan(sql))
		}
	}
}
