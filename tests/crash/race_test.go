//go:build integration

package crash

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dowser/dowser/tests/harness"
)

// racers are the statements that the servers race. The index steady is never
// dropped or purged, so no query may ever lose it. Anything may befall fickle.
var racers = []string{
	callIn("full", "refresh", "steady"), callIn("incremental", "refresh", "steady"), callIn("quick", "refresh", "steady"),
	callIn("full", "optimize", "steady"), callIn("quick", "optimize", "steady"),
	call("vacuum", "steady"), call("verify", "steady"), call("cancel", "steady"),

	createIndex("fickle", "b", "auto"), createIndex("fickle", "b", "manual"), "DROP INDEX fickle", call("restore", "fickle"),
	callIn("full", "refresh", "fickle"), callIn("incremental", "refresh", "fickle"), callIn("full", "optimize", "fickle"),
	call("vacuum", "fickle"), call("purge", "fickle"), call("verify", "fickle"), call("cancel", "fickle"),
	"ALTER INDEX fickle SET (refresh = 'auto')",
}

// refusals are what the loser of a race may be told: try again, in use, wrong state, cancelled, no such index, name taken.
var refusals = []string{"40001", "55006", "55000", "57014", "42704", "42P07"}

// race counts what its goroutines have seen.
type race struct {
	t     *testing.T
	table *table
	mu    sync.Mutex
	seen  map[string]int
}

func (r *race) count(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[what]++
}

// over reports whether the race has failed, or shown enough of everything.
func (r *race) over() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	enough := sized(100, 500)
	return r.t.Failed() || r.seen["commands done"] >= enough && r.seen["right answers"] >= enough &&
		r.seen["plans amid a refresh"] >= sized(1, 20) && r.seen["background jobs seen"] > 0
}

func TestRacingServers(t *testing.T) {
	r := &race{t: t, table: newTableAt(harness.NewSite(t, *onS3, *tools), 4, 2000), seen: map[string]int{}}
	var writers, readers []client
	for range 3 {
		p := harness.Serve(t, r.table.site.Root, "--threads", "1", "--settle", "50ms", "--retention", "3s")
		writers, readers = append(writers, newClient(t, p.Connect())), append(readers, newClient(t, p.Connect()))
	}
	writers[0].exec(createIndex("steady", "a", "auto"))

	var running sync.WaitGroup
	limit := time.Now().Add(5 * time.Minute)
	if *onS3 { // A command takes dozens of requests.
		limit = limit.Add(7 * time.Minute)
	}
	repeat := func(rng *rand.Rand, step func(*rand.Rand)) {
		running.Go(func() {
			for !r.over() && time.Now().Before(limit) {
				step(rng)
			}
		})
	}
	repeat(random(0), func(rng *rand.Rand) {
		r.table.churn(rng)
		time.Sleep(time.Duration(rng.IntN(12)*rng.IntN(24)) * time.Millisecond)
	})
	for i := range writers {
		repeat(random(1+i), func(rng *rand.Rand) { r.write(writers[i], rng) })
		repeat(random(4+i), func(rng *rand.Rand) { r.read(readers[i], rng) })
	}
	running.Wait()
	t.Logf("%d states of the table; %v", len(r.table.history), r.seen)
	if !r.over() {
		t.Fatal("the race did not get far enough")
	}

	// Left alone, the servers clear away what is retired.
	eventually(t, func() error {
		_, _ = writers[0].try("DROP INDEX IF EXISTS fickle")
		got := writers[0].exec("SELECT name, state, problem FROM dowser.indexes WHERE state <> 'DELETED'")
		if got != "steady|ACTIVE|\n" {
			return fmt.Errorf("the indexes are\n%s", got)
		}
		_, _ = writers[0].try(call("vacuum", "fickle"))
		_, _ = writers[0].try(call("vacuum", "steady"))
		return checkNoOrphans(r.table.indexFolder())
	})
	writers[0].exec(call("verify", "steady"))
	for _, c := range readers {
		check(t, r.table.checkAll(c, "a"))
		if failed := c.exec("SELECT * FROM dowser.jobs WHERE code LIKE 'XX%' OR code LIKE '58%'"); failed != "" {
			t.Errorf("jobs failed:\n%s", failed)
		}
	}
}

func (r *race) write(c client, rng *rand.Rand) {
	sql := racers[rng.IntN(len(racers))]
	switch _, err := c.try(sql); {
	case err == nil:
		r.count("commands done")
	case slices.Contains(refusals, codeOf(err)):
		r.count("commands refused with " + codeOf(err))
	default:
		r.t.Errorf("%s: %v", sql, err)
	}
	time.Sleep(time.Duration(rng.IntN(30)) * time.Millisecond)
}

func (r *race) read(c client, rng *rand.Rand) {
	q := queries([]string{"a", "b"}[rng.IntN(2)])[rng.IntN(2)]
	switch err := r.table.check(c, q); {
	case err == nil:
		r.count("right answers")
	case codeOf(err) == "40001", codeOf(err) == "72000": // On a busy machine, a query can outlast the short retention.
		r.count("queries refused with " + codeOf(err))
	default:
		r.t.Error(err)
	}

	const list = "SELECT name, state, version, problem FROM dowser.indexes WHERE state <> 'DELETED' AND state <> 'CREATING' ORDER BY name DESC"
	before, err := c.try(list)
	if err != nil || strings.Count(before, "fickle|ACTIVE") > 1 {
		r.t.Errorf("the indexes are %s, %v", before, err)
	}
	if err := c.uses("steady", queries("a")[0]); err != nil {
		r.t.Error(err)
	}
	steady, _, _ := strings.Cut(before, "\n")
	if after, _ := c.try(list); strings.HasPrefix(steady, "steady|REFRESHING") && strings.HasPrefix(after, steady) {
		r.count("plans amid a refresh")
	}
	if rng.IntN(10) == 0 {
		if jobs, _ := c.try("SELECT 1 FROM dowser.jobs WHERE reason IS NOT NULL AND state = 'done'"); jobs != "" {
			r.count("background jobs seen")
		}
	}
}
