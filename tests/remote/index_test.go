//go:build integration

package remote

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/server"
)

// indexed has a query for each way of reading an index, with a phrase of its plan.
var indexed = []struct{ sql, plan string }{
	{"SELECT id, total FROM orders WHERE customer IN (7919, 95000, 150001, 199999) ORDER BY id", "Lookup"},
	{"SELECT status, sum(total), count(*) FROM orders WHERE customer BETWEEN 70000 AND 170000 GROUP BY 1 ORDER BY 1", "FilterIndexRule"},
	{"SELECT customer FROM orders ORDER BY customer DESC LIMIT 5", "OrderIndexRule"},
	{"SELECT min(customer), max(customer) FROM orders", "OrderIndexRule"},
	{"SELECT id, note FROM orders WHERE customer BETWEEN 1000 AND 1008 ORDER BY id", "Fetch"},
	{"SELECT max(note), count(*) FROM orders WHERE customer BETWEEN 1000 AND 1400", "Fetch"},
	{"SELECT c.name, o.total FROM customers c JOIN orders o ON o.customer = c.id WHERE c.name LIKE '%777' ORDER BY 1, 2", "Probe"},
	{"SELECT count(*), sum(o.total), max(c.name) FROM customers c JOIN orders o ON o.customer = c.id", "by_customer"},
}

func (f *fixture) serveIndexed() remote {
	f.writeOrders()
	f.write("customers/all.parquet", "SELECT i::INT AS id, 'name ' || i AS name FROM range(200000) r(i)", 32768)
	r := f.serve(server.Config{})
	r.Exec("CREATE INDEX by_customer ON orders (customer) INCLUDE (id, total, status)",
		"CREATE INDEX by_id ON customers (id) INCLUDE (name)", "SET dowser.indexes = force")
	return r
}

// ordersIndexFile returns the key and the bytes of the only file of by_customer.
func (f *fixture) ordersIndexFile() (key string, data []byte) {
	for _, other := range f.bucket.Keys("data/_indexes/") {
		stored, err := f.bucket.Get(other)
		if f.local.Check(err); bytes.Contains(stored, []byte("status 1")) {
			return other, stored
		}
	}
	f.t.Fatal("no index file holds a status")
	return "", nil
}

func TestEveryWayOfReadingAnIndex(t *testing.T) {
	f := newFixture(t)
	r := f.serveIndexed()
	check := func() {
		t.Helper()
		for _, c := range indexed {
			r.same(c.sql)
			if again := r.same(c.sql).data(); len(again) > 0 {
				t.Errorf("%s\nrun again, took %s", c.sql, again)
			}
			for _, explain := range []string{"(VERBOSE) ", "(ANALYZE, VERBOSE) "} {
				if plan := r.Plan(explain + c.sql); !strings.Contains(plan, c.plan) {
					t.Errorf("%s\nplan lacks %q:\n%s", c.sql, c.plan, plan)
				}
			}
		}
	}
	check()
	f.remove("orders/part-2.parquet")
	f.write("orders/part-4.parquet", orders(200_000, 220_000), 8192)
	f.write("orders/part-5.parquet", orders(300_000, 310_000), 8192)
	check()
	r.Exec("CALL dowser.refresh_index('by_customer')")
	check()
}

func TestFetchReadsOnlyItsRowGroups(t *testing.T) {
	f := newFixture(t)
	f.serveIndexed()
	r := f.serve(server.Config{})
	r.Exec("SET dowser.indexes = force")
	r.same("SELECT count(*) FROM orders")
	read := slices.DeleteFunc(r.same("SELECT note FROM orders WHERE customer = 7919").data(), func(r request) bool { return strings.Contains(r.Key, "_indexes") })
	if len(read) == 0 || len(read) > 2 || read.bytes() > 700<<10 {
		t.Errorf("one row took %s", read)
	}
}

// The engine verifies no checksum, and Parquet's own do not cover the headers of pages.
func TestDamagedIndexNeverChangesAnAnswer(t *testing.T) {
	f := newFixture(t)
	f.serveIndexed()
	key, sound := f.ordersIndexFile()
	flip := func(at int) []byte { data := bytes.Clone(sound); data[at] ^= 4; return data }
	const sql = "SELECT sum(customer), sum(id), sum(total), max(status) FROM orders WHERE customer >= 0"
	for name, data := range map[string][]byte{
		"the first header": flip(12), "a page": flip(40_000), "the footer": flip(len(sound) - 200), "cut short": sound[:len(sound)/2], "missing": nil,
	} {
		if f.bucket.Remove(key); data != nil {
			f.bucket.Put(key, data)
		}
		r := f.serve(server.Config{})
		r.Exec("SET dowser.indexes = force")
		r.same(sql)
		r.same("SELECT id, total FROM orders WHERE customer = 0")
		if strings.Contains(r.Plan(sql), "FilterIndexRule") {
			t.Errorf("%s: the index is still used", name)
		}
		f.bucket.Put(key, sound)
		if r.same(sql); !strings.Contains(r.Plan(sql), "FilterIndexRule") {
			t.Errorf("%s: the index is not used once it is mended", name)
		}
		r.Check(r.Server.Close())
	}
}

func TestIndexOutOfReachIsPassedOver(t *testing.T) {
	f := newFixture(t)
	r := f.serveIndexed()
	f.bucket.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, store http.Handler) {
		if path := req.URL.Path; strings.Contains(path, "_indexes") && strings.HasSuffix(path, ".parquet") {
			w.WriteHeader(http.StatusForbidden)
		} else {
			store.ServeHTTP(w, req)
		}
	})
	for _, c := range indexed {
		r.same(c.sql)
	}
}
