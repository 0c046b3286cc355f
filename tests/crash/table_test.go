//go:build integration

package crash

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/tests/harness"
)

// keys is how many values a key column has.
const keys = 50

// indexesPath is where a lake keeps its indexes.
const indexesPath = "_indexes"

// event is a row of the table events. Every batch of rows is written once, as one file.
type event struct {
	Batch  int64 `parquet:"batch"`
	Amount int64 `parquet:"amount"`
	A      int64 `parquet:"a"`
	B      int64 `parquet:"b"`
}

func eventAt(batch, row int) event {
	key := int64((batch + row) % keys)
	return event{Batch: int64(batch), Amount: int64(batch*7 + row), A: key, B: key}
}

// query sums each batch over a range of one key column.
type query struct {
	key       string
	low, high int64
}

// queries returns one that reads every bucket, and one that reads a single bucket.
func queries(key string) []query { return []query{{key, 0, keys}, {key, 7, 7}} }

func (q query) sql() string {
	filter := fmt.Sprintf("BETWEEN %d AND %d", q.low, q.high)
	if q.low == q.high {
		filter = fmt.Sprint("= ", q.low)
	}
	return fmt.Sprintf("SELECT batch, count(*), sum(amount) FROM events WHERE %s %s GROUP BY batch ORDER BY batch", q.key, filter)
}

// createIndex makes an index that only the queries on its key can use.
func createIndex(name, key, refresh string) string {
	return fmt.Sprintf("CREATE INDEX %s ON events (%s) INCLUDE (batch, amount) WITH (buckets = 2, refresh = '%s')", name, key, refresh)
}

// table is the folder of events, and the model of every state that it has had.
// One goroutine may change it while others check answers.
type table struct {
	site      *harness.Site
	batchRows int
	// batches holds the batch in each file, by the file's number.
	batches map[int]int

	mu sync.Mutex
	// history holds each state's batches, from just before the state comes about.
	history [][]int
	// settled is the newest state that has surely come about.
	settled atomic.Int64
	// right counts the answers that have passed check.
	right atomic.Int64
}

func newTable(t *testing.T, files, batchRows int) *table {
	return newTableAt(harness.NewFolder(t), files, batchRows)
}

func newTableAt(site *harness.Site, files, batchRows int) *table {
	tb := &table{site: site, batchRows: batchRows, batches: map[int]int{}, history: [][]int{nil}}
	for file := range files {
		tb.put(file)
	}
	return tb
}

// indexFolder is a copy if the table is on S3.
func (tb *table) indexFolder() string { return tb.site.Local(indexesPath) }

func (tb *table) path(file int) string { return fmt.Sprintf("events/%d.parquet", file) }

// put adds or replaces a file, in one step.
func (tb *table) put(file int) {
	batch := int(tb.settled.Load())
	rows := make([]event, tb.batchRows)
	for i := range rows {
		rows[i] = eventAt(batch, i)
	}
	var data bytes.Buffer
	must(0, parquet.Write(&data, rows))
	tb.batches[file] = batch
	tb.become(func() { tb.site.Put(tb.path(file), data.Bytes()) })
}

func (tb *table) remove(file int) {
	delete(tb.batches, file)
	tb.become(func() { tb.site.Remove(tb.path(file)) })
}

// churn adds, replaces or removes a file. File 0 stays, so an index always has something to offer.
func (tb *table) churn(rng *rand.Rand) {
	file := 1 + rng.IntN(8)
	if _, exists := tb.batches[file]; exists && rng.IntN(3) > 0 {
		tb.remove(file)
	} else {
		tb.put(file)
	}
}

func (tb *table) become(change func()) {
	tb.mu.Lock()
	tb.history = append(tb.history, slices.Sorted(maps.Values(tb.batches)))
	tb.mu.Unlock()
	change()
	tb.settled.Add(1)
}

func (tb *table) answer(q query, batches []int) string {
	var text strings.Builder
	for _, batch := range batches {
		var count, sum int64
		for row := range tb.batchRows {
			if e := eventAt(batch, row); q.low <= e.A && e.A <= q.high {
				count, sum = count+1, sum+e.Amount
			}
		}
		fmt.Fprintf(&text, "%d|%d|%d\n", batch, count, sum)
	}
	return text.String()
}

// check runs a query, and returns an error unless its answer is that of a state which the table had meanwhile.
func (tb *table) check(c client, q query) error {
	first := tb.settled.Load()
	got, err := c.try(q.sql())
	if err != nil {
		return fmt.Errorf("%s: %w", q.sql(), err)
	}
	tb.mu.Lock()
	states := tb.history[first:]
	tb.mu.Unlock()
	if !slices.ContainsFunc(states, func(batches []int) bool { return tb.answer(q, batches) == got }) {
		return fmt.Errorf("%s gave\n%swhile the table had the batches %v", q.sql(), got, states)
	}
	tb.right.Add(1)
	return nil
}

// checkAll checks the queries on a key.
func (tb *table) checkAll(c client, key string) error {
	for _, q := range queries(key) {
		if err := tb.check(c, q); err != nil {
			return err
		}
	}
	return nil
}
