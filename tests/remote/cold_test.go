//go:build integration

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
	const files, fileRows, maxRequests = 5, 200_000, 6
	f := newFixture(t)
	early := f.serve(server.Config{})
	var tableBytes int64
	for i := range files {
		tableBytes += f.write(fmt.Sprintf("orders/part-%d.parquet", i), orders(i*fileRows, (i+1)*fileRows), 32768)
	}
	builder := f.serve(server.Config{})
	builder.Exec("CREATE INDEX by_customer ON orders (customer) INCLUDE (id, total, status)")
	builder.Check(builder.Server.Close())
	t.Logf("the table has %d bytes", tableBytes)

	f.bucket.Proxy.Delay(30 * time.Millisecond)
	// A server that started before there was a table has read nothing ahead, so its first lookup does all of it.
	first := early.same("SELECT id, total, status FROM orders WHERE customer = 77777 ORDER BY id")
	t.Logf("on a table that is newer than the server, the lookup took %s", first)
	if len(first.data()) > files+3 || first.bytes()*100 >= tableBytes {
		t.Error("that is more than the footers, the index file's end and its pages")
	}
	early.Check(early.Server.Close())

	// A customer has five rows. So 1638 spans two pages of keys, 13107 ends a row group, and 13108 begins the next.
	for _, customer := range []int{0, 1638, 13_107, 13_108, 77_777, 150_000, 199_999} {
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
