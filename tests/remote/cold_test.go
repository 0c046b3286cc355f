package remote

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
)

// A cold lookup is the first statement of a new server with an empty cache, prepared and then run, as drivers do.
// What the server reads at its start, which is no byte of an index's data files, is counted apart.
func TestColdLookup(t *testing.T) {
	const files, fileRows, maxRequests = 8, 200_000, 6
	f := newFixture(t)
	var tableBytes int64
	for i := range files {
		tableBytes += f.write(fmt.Sprintf("orders/part-%d.parquet", i), orders(i*fileRows, (i+1)*fileRows), 32768)
	}
	builder := f.serve(server.Config{})
	builder.Exec("CREATE INDEX by_customer ON orders (customer) INCLUDE (id, total, status)")
	builder.Check(builder.Server.Close())
	t.Logf("the table has %d bytes", tableBytes)

	f.bucket.Proxy.Delay(30 * time.Millisecond)
	// A customer has eight rows. So 1023 ends a page of keys, 8191 ends a row group, and 8192 begins the next.
	for _, customer := range []int{0, 1023, 8191, 8192, 77_777, 150_000, 199_999} {
		lookup := fmt.Sprint("SELECT id, total, status FROM orders WHERE customer = ", customer, " ORDER BY id")
		f.bucket.Proxy.Take()
		r := f.serve(server.Config{})
		start := traffic(f.bucket.Proxy.Take())
		if slices.ContainsFunc(start.data(), func(r request) bool { return strings.Contains(r.Key, "_indexes") }) {
			t.Fatalf("the lookup will not be cold, after %s", start)
		}
		cold := r.same(lookup)
		t.Logf("customer %d: the start took %d requests and %d bytes; the lookup %d and %d", customer, len(start), start.bytes(), len(cold), cold.bytes())
		if len(cold) > maxRequests || (start.bytes()+cold.bytes())*100 >= tableBytes || len(cold.data()) == 0 {
			t.Errorf("in a table of %d bytes, the start took %s\nand the lookup %s", tableBytes, start, cold)
		}
		if warm := r.same(lookup); len(warm.data()) > 0 {
			t.Errorf("a warm lookup took %s", warm)
		}
		r.Check(r.Server.Close())
	}
}
