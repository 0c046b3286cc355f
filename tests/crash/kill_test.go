//go:build integration

package crash

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dowser/dowser/tests/harness"
)

// killing is a lake whose writers are killed one after another, while a witness goes on reading it.
type killing struct {
	t       *testing.T
	table   *table
	rng     *rand.Rand
	witness client
	process *harness.Process
	victim  client
	// midway counts the kills that left a transient entry at the end of a log.
	midway int
}

// target is a statement to kill a server in, and what gives it work to do.
type target struct {
	sql     string
	prepare func(*killing)
}

var targets = []target{
	{createIndex("ix", "a", "manual"), (*killing).drop},
	{callIn("full", "refresh", "ix"), (*killing).changeTable},
	{callIn("incremental", "refresh", "ix"), (*killing).changeTable},
	{callIn("full", "optimize", "ix"), (*killing).addVersion},
	{call("vacuum", "ix"), (*killing).addVersion},
	{call("vacuum", "ix"), (*killing).drop},
}

func TestKilledServers(t *testing.T) {
	k := &killing{t: t, table: newTableAt(harness.NewSite(t, *onS3, *tools), 4, 5000), rng: random(0)}
	k.witness = newClient(t, harness.Serve(t, k.table.site.Root, "--settle", "1h").Connect())
	k.startVictim()
	k.recover()

	spans := make([]time.Duration, len(targets))
	for i, target := range targets {
		target.prepare(k)
		began := time.Now()
		k.victim.exec(target.sql)
		spans[i] = time.Since(began)
		k.recover()
	}
	// A round counts only if the statement had changed the index's folder and was cut short.
	// The others move the span, which so follows the machine's speed both ways.
	kills, rounds := sized(18, 200), 0
	for kill := 0; kill < kills; rounds++ {
		i := kill % len(targets)
		targets[i].prepare(k)
		before := k.table.site.Files(indexesPath)
		switch cut := k.killAfter(time.Duration(k.rng.Int64N(int64(spans[i]))), targets[i].sql); {
		case !cut:
			spans[i] = spans[i] * 9 / 10
		case slices.Equal(k.table.site.Files(indexesPath), before):
			spans[i] = spans[i] * 5 / 4
		default:
			kill++
		}
		k.recover()
		// Not every time, so that the leftovers of several kills pile up.
		if k.rng.IntN(4) == 0 {
			k.vacuum()
		}
	}
	k.vacuum()
	t.Logf("%d kills after a statement's first write, in %d rounds; %d left a transient entry; %d right answers",
		kills, rounds, k.midway, k.table.right.Load())
	if k.midway == 0 {
		t.Error("no kill came between an operation's first entry and its last")
	}
}

func (k *killing) drop() { k.victim.exec("DROP INDEX ix") }

func (k *killing) changeTable() {
	k.table.churn(k.rng)
	k.table.put(9)
}

func (k *killing) addVersion() {
	k.changeTable()
	k.victim.exec(callIn("incremental", "refresh", "ix"))
}

// startVictim gives the server a lease so long that only the end of its process can free its index.
func (k *killing) startVictim() {
	k.process = harness.Serve(k.t, k.table.site.Root, "--retention", "1ms", "--lease", "1h", "--settle", "1h")
	k.victim = newClient(k.t, k.process.Connect())
}

// killAfter kills the server after a delay unless a statement has ended, and reports whether that cut it short.
func (k *killing) killAfter(delay time.Duration, sql string) bool {
	outcome := k.victim.start(sql)
	var err error
	select {
	case err = <-outcome:
		check(k.t, err)
	case <-time.After(delay):
		k.process.Kill()
		if err = <-outcome; codeOf(err) != "" {
			k.t.Fatalf("%s: %v", sql, err)
		}
		if underWay(k.table.indexFolder()) {
			k.midway++
		}
		k.startVictim()
	}
	return err != nil
}

// recover checks the witness's answers, and leaves an index in use.
func (k *killing) recover() {
	check(k.t, k.table.checkAll(k.witness, "a"))
	switch state := k.victim.state("ix"); state {
	case "":
		k.victim.exec(createIndex("ix", "a", "manual"))
	case "ACTIVE":
	default:
		k.t.Fatalf("the index is stuck in %s", state)
	}
	if *onS3 {
		k.witness.state("ix") // The victim may have died before it told of its commit. This reads the log.
	}
	check(k.t, k.witness.uses("ix", queries("a")[0]))
}

func (k *killing) vacuum() {
	// A half-written log entry gets this long whatever the retention, as its writer may be alive.
	time.Sleep(100 * time.Millisecond)
	k.victim.exec(call("vacuum", "ix"))
	check(k.t, checkNoOrphans(k.table.indexFolder()))
	check(k.t, k.table.checkAll(k.witness, "a"))
}

// freezeAmid stops a server with SIGSTOP while caught holds, in the midst of a statement.
// If the statement gets past that point, it calls undo and tries again.
func freezeAmid(p *harness.Process, c client, sql string, caught func() bool, undo func()) <-chan error {
	for range 200 {
		outcome := c.start(sql)
		for len(outcome) == 0 {
			p.Signal(syscall.SIGSTOP)
			must(syscall.Wait4(p.Process.Pid, nil, syscall.WUNTRACED, nil))
			if caught() {
				return outcome
			}
			p.Signal(syscall.SIGCONT)
			time.Sleep(200 * time.Microsecond)
		}
		check(c.t, <-outcome)
		undo()
	}
	c.t.Fatalf("%s was never caught midway", sql)
	return nil
}

func TestASleeperCannotCommit(t *testing.T) {
	for name, c := range map[string]struct {
		sleeper string
		// others is what another server does once the lease has run out.
		others []string
	}{
		"a refresh, overtaken": {"REINDEX INDEX ix", []string{"REINDEX INDEX ix"}},
		"a refresh, overtaken and trimmed from the log": {"REINDEX INDEX ix",
			[]string{strings.Repeat("ALTER INDEX ix SET (refresh = 'auto'); ALTER INDEX ix SET (refresh = 'manual');", 40), call("vacuum", "ix")}},
		"a refresh of an index that is vacuumed away": {"REINDEX INDEX ix", []string{"DROP INDEX ix", call("vacuum", "ix")}},
		"a creation whose name is taken":              {createIndex("late", "b", "manual"), []string{createIndex("late", "b", "manual")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tb := newTable(t, 3, 5000)
			p := harness.Serve(t, tb.site.Root, "--lease", "1s", "--settle", "1h")
			sleeper := newClient(t, p.Connect())
			other := newClient(t, harness.Serve(t, tb.site.Root, "--retention", "1ms", "--settle", "1h").Connect())
			other.exec(createIndex("ix", "a", "manual"))
			// Until it writes data, a writer that has been overtaken just begins again.
			writing := func() bool {
				return len(must(filepath.Glob(filepath.Join(tb.indexFolder(), "*", "data", "*", ".*")))) > 0
			}
			outcome := freezeAmid(p, sleeper, c.sleeper, writing, func() { sleeper.exec("DROP INDEX IF EXISTS late") })
			check(t, other.uses("ix", queries("a")[0]))

			eventually(t, func() error {
				if busy := other.exec("SELECT state FROM dowser.indexes WHERE state LIKE '%ING'"); busy != "" {
					return fmt.Errorf("an index is stuck in %s", busy)
				}
				return nil
			})
			tb.put(3)
			for _, sql := range c.others {
				other.exec(sql)
			}
			const list = "SELECT name, state, version, appended_files, deleted_files, problem FROM dowser.indexes ORDER BY 1, 2, 3"
			before := other.exec(list)
			p.Signal(syscall.SIGCONT)
			if err := <-outcome; codeOf(err) != "40001" {
				t.Errorf("the sleeper got %v", err)
			}
			for _, c := range []client{other, sleeper} {
				if after := c.exec(list); after != before {
					t.Errorf("the sleeper changed\n%sinto\n%s", before, after)
				}
			}
			check(t, tb.checkAll(sleeper, "a"))
			check(t, tb.checkAll(sleeper, "b"))
			for name := range strings.FieldsSeq(other.exec("SELECT DISTINCT name FROM dowser.indexes")) {
				other.exec(call("vacuum", name))
			}
			check(t, checkNoOrphans(tb.indexFolder()))
		})
	}
}
