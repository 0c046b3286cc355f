//go:build integration

package remote

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dowser/dowser/server"
)

// writeOrders makes a table of four files with five row groups each, and returns its size.
func (f *fixture) writeOrders() (bytes int64) {
	const fileRows = 40960
	for i := range 4 {
		bytes += f.write(fmt.Sprintf("orders/part-%d.parquet", i), orders(i*fileRows, (i+1)*fileRows), 8192)
	}
	return bytes
}

func TestOnlyWhatIsNeededIsFetchedOnce(t *testing.T) {
	f := newFixture(t)
	size := f.writeOrders()
	r := f.serve(server.Config{})
	r.same("SELECT count(*) FROM orders")
	for _, c := range []struct {
		sql string
		// percent of the table may be read.
		percent int64
	}{
		{"SELECT count(*) FROM (SELECT * FROM orders LIMIT 10 OFFSET 5) AS some_rows WHERE note > ''", 6},
		{"SELECT note FROM orders WHERE id IN (50000, 70000) ORDER BY id", 11},
		{"SELECT sum(total) FROM orders", 7},
		{"SELECT max(total) FROM orders WHERE total > 10", 0},
		{"SELECT sum(a.total), max(b.customer) FROM orders a JOIN orders b ON a.total = b.total AND a.customer = b.customer", 7},
		{"SELECT customer, total FROM orders ORDER BY 1, 2 LIMIT 3", 0},
	} {
		if read := r.same(c.sql).data(); read.bytes()*100 > c.percent*size || (c.percent > 0) != (len(read) > 0) {
			t.Errorf("%s\nof %d bytes, took %s", c.sql, size, read)
		}
	}
	r.Check(r.Server.Close())
	f.bucket.Proxy.Take()
	r = f.serve(server.Config{State: r.state})
	if read := append(f.bucket.Proxy.Take(), r.same("SELECT sum(total) FROM orders")...); len(traffic(read).data()) > 0 {
		t.Errorf("after a restart, took %s", traffic(read))
	}
}

func TestWorkLargerThanTheCache(t *testing.T) {
	f := newFixture(t)
	size := f.writeOrders()
	limit := size * 2 / 3
	r := f.serve(server.Config{CacheSize: limit})
	const whole = "SELECT max(note), max(id) FROM orders"
	r.same("SELECT count(*) FROM orders")
	r.fails(whole, "53400", "--cache-size")
	if read := traffic(f.bucket.Proxy.Take()).data(); len(read) > 0 {
		t.Errorf("a query that cannot fit took %s", read)
	}
	for _, half := range []string{" WHERE id < 81920", " WHERE id >= 81920", " WHERE id < 81920"} {
		r.same(whole + half)
	}

	// A cursor pins its half, so the other does not fit until it is closed.
	other := r
	other.Lake = new(*r.Lake)
	other.Conn = r.Connect()
	other.Exec("BEGIN", "DECLARE c CURSOR FOR SELECT id, note FROM orders WHERE id < 81920", "FETCH 1 FROM c")
	r.fails(whole+" WHERE id >= 81920", "53400", "--cache-size")
	if rest, err := other.Query("FETCH ALL FROM c"); len(rest) != 81919 {
		t.Errorf("the cursor gave %d more rows, %v", len(rest), err)
	}
	other.Exec("COMMIT")
	r.same(whole + " WHERE id >= 81920")

	// Upkeep goes by batches.
	r.Exec("CREATE INDEX by_customer ON orders (customer) INCLUDE (id, note) WITH (buckets = 4)", "CALL dowser.verify_index('by_customer')")
	f.remove("orders/part-1.parquet")
	f.write("orders/part-4.parquet", orders(200_000, 240_000), 8192)
	r.Exec("CALL dowser.refresh_index('by_customer')", "CALL dowser.optimize_index('by_customer', 'full')", "CALL dowser.verify_index('by_customer')")
	r.Exec("SET dowser.indexes = force")
	r.same("SELECT id, note FROM orders WHERE customer BETWEEN 100 AND 200 ORDER BY id")
	if _, used := r.cached(); used > limit {
		t.Errorf("a cache of %d bytes holds %d", limit, used)
	}
}

func TestObjectChangesUnderAQuery(t *testing.T) {
	f := newFixture(t)
	f.writeOrders()
	r := f.serve(server.Config{})
	r.same("SELECT count(*) FROM orders")
	const key = "data/orders/part-0.parquet"
	before, err := f.bucket.Get(key)
	r.Check(err)
	f.write("orders/part-0.parquet", orders(500_000, 540_960), 8192)
	after, err := f.bucket.Get(key)
	r.Check(err)
	f.bucket.Put(key, before)

	// The object is replaced just before one of its chunks is served, so many times.
	replace := func(times int) {
		var mu sync.Mutex
		f.bucket.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, store http.Handler) {
			var first, last int
			_, _ = fmt.Sscanf(req.Header.Get("Range"), "bytes=%d-%d", &first, &last)
			mu.Lock()
			if strings.HasSuffix(req.URL.Path, key) && first < 200_000 && last > 0 && times > 0 {
				times--
				f.bucket.Put(key, after)
				after = bytes.Clone(after)
				after[len(after)/2]++ // In a column that is not read.
			}
			mu.Unlock()
			store.ServeHTTP(w, req)
		})
	}
	replace(1)
	r.same("SELECT sum(id) FROM orders")
	replace(100)
	r.fails("SELECT sum(customer) FROM orders", "40001", "changed while it was being read")
}

func TestCacheFilesAreDamagedOrRemoved(t *testing.T) {
	f := newFixture(t)
	f.writeOrders()
	r := f.serve(server.Config{})
	const sql = "SELECT sum(total), sum(customer) FROM orders"
	r.same(sql)
	r.Check(r.Server.Close())
	paths, _ := r.cached()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		r.Check(err)
		clear(data[len(data)/2:][:16])
		r.Check(os.WriteFile(path, data, 0o600))
	}
	r = f.serve(server.Config{State: r.state})
	r.same(sql)
	r.Check(os.RemoveAll(r.state + "/cache"))
	r.same(sql)
}

func TestPurgeEmptiesTheCache(t *testing.T) {
	f := newFixture(t)
	const secret = "d41f09b7c3a85e62"
	f.write("people/a.parquet", "SELECT i AS id, 'name ' || i AS name FROM range(100) r(i)", 2048)
	f.write("people/b.parquet", "SELECT 100::BIGINT AS id, '"+secret+"' AS name", 2048)
	r := f.serve(server.Config{})
	neighbor := f.serve(server.Config{State: r.state})
	r.Exec("CREATE INDEX by_id ON people (id) INCLUDE (name)")
	for _, r := range []remote{r, neighbor} {
		for _, mode := range []string{"off", "force"} {
			r.Exec("SET dowser.indexes = " + mode)
			r.same("SELECT upper(name) FROM people WHERE id >= 99 ORDER BY 1")
		}
	}
	holding := func() (count int) {
		paths, _ := r.cached()
		for _, path := range paths {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				count++
			}
		}
		return count
	}
	if holding() < 4 {
		t.Fatalf("only %d cached files hold the value", holding())
	}
	f.remove("people/b.parquet")
	if r.Exec("CALL dowser.purge_index('by_id')"); holding() > 0 {
		t.Errorf("%d cached files still hold the value", holding())
	}
	neighbor.same("SELECT upper(name) FROM people WHERE id >= 99 ORDER BY 1")
}

// Each query fits beside the others, but together they evict all the time.
func TestQueriesShareASmallCache(t *testing.T) {
	f := newFixture(t)
	size := f.writeOrders()
	r := f.serve(server.Config{CacheSize: size / 2})
	const groups, groupRows = 20, 8192
	query := func(group int) string {
		return fmt.Sprintf("SELECT max(note), sum(total) FROM orders WHERE id BETWEEN %d AND %d", group*groupRows+1, group*groupRows+5000)
	}
	var want [groups][]string
	for group := range want {
		var err error
		want[group], err = f.local.Query(query(group))
		r.Check(err)
	}
	var clients sync.WaitGroup
	for _, step := range []int{1, 3, 7, 9} {
		client := *r.Lake
		client.Conn = r.Connect()
		clients.Go(func() {
			for i := range 2 * groups {
				group := i * step % groups
				if got, err := client.Query(query(group)); err != nil || !slices.Equal(got, want[group]) {
					t.Errorf("group %d: got %q, %v; want %q", group, got, err, want[group])
				}
			}
		})
	}
	clients.Wait()
	if _, used := r.cached(); used > size/2 {
		t.Errorf("a cache of %d bytes holds %d", size/2, used)
	}
}
