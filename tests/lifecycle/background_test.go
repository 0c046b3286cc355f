package lifecycle

import (
	"testing"
	"time"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/server"
)

// letTimePass returns once background work has looked at every index again, with the lake settled.
func (f *fixture) letTimePass() {
	f.put("clock.parquet", "SELECT 1 AS k")
	f.want("CREATE INDEX IF NOT EXISTS tick ON clock (k)")
	for range 2 {
		f.put("clock.parquet", "SELECT 2 AS k")
		f.await("SELECT appended_files FROM dowser.indexes WHERE name = 'tick'", "0")
	}
}

func TestAnIndexFollowsItsTable(t *testing.T) {
	f := newFixture(t, eager)
	f.want(create + "; CREATE INDEX by_hand ON t (v) WITH (refresh = 'manual')")
	for n := 2; n < 10; n++ {
		f.add(n)
		f.await(drift, "0|0")
	}
	f.await("SELECT count(*) > 0 FROM dowser.jobs WHERE action = 'optimize' AND mode = 'quick' AND state = 'done'", "t")
	for _, n := range "01234567" {
		f.Remove("t/" + string(n) + ".parquet")
	}
	f.await("SELECT rows, dead_rows FROM dowser.indexes WHERE name = 'ix'", "200|0")
	f.uses("8", "9")
	f.want("SELECT DISTINCT user_name FROM dowser.index_log WHERE action = 'refresh'", "(background)")
	f.want("SELECT appended_files FROM dowser.indexes WHERE name = 'by_hand'", "2")
	f.want("ALTER INDEX by_hand SET (refresh = 'auto')")
	f.await("SELECT appended_files FROM dowser.indexes WHERE name = 'by_hand'", "0")
}

func TestRebuildAfterATypeChangeAndAfterDamage(t *testing.T) {
	const rebuilds = "SELECT reason FROM dowser.jobs WHERE mode = 'full' AND state = 'done' ORDER BY id"
	const widened, damaged = `column "k" has another type`, "a file of the index is missing or damaged"
	f := newFixture(t, eager)
	f.want(create)
	f.put("t/2.parquet", "SELECT 7::bigint AS k, 2 AS v")
	f.await(rebuilds, widened)
	if f.Bucket == nil { // On S3 this would leave a sound copy in the cache, and the damage unseen.
		f.uses("0", "1", "2")
	}
	for _, path := range f.dataFiles() {
		f.Put(path, []byte("PAR1"))
	}
	f.want("SET dowser.indexes = force; SELECT count(*) FROM t WHERE k = 7", "3")
	f.await(rebuilds, widened, damaged)
	f.uses("0", "1", "2")
}

func TestAVanishedTableIsAProblemAndKeepsItsIndex(t *testing.T) {
	f := newFixture(t, eager)
	f.want(create)
	f.Move("t", "_t")
	f.letTimePass()
	f.want("SELECT rows, dead_rows, problem FROM dowser.indexes WHERE name = 'ix'", `200|0|relation "public.t" does not exist`)
	f.fails("CALL dowser.refresh_index('ix')", "42P01", "public.t")
	f.Move("_t", "t")
	f.uses("0", "1")
}

func TestFailuresAreShownAndRetried(t *testing.T) {
	f := newFixture(t, eager)
	f.want(create)
	f.gate.full.Store(true)
	f.add(2)
	f.await("SELECT DISTINCT code FROM dowser.jobs WHERE state = 'failed'", "53100")
	f.uses("0", "1", "2")
	f.gate.full.Store(false)
	f.await(drift, "0|0")
}

func TestCommandsDisplaceBackgroundWork(t *testing.T) {
	f := newFixture(t, eager)
	f.want(create)
	remote := f.another(byHand)
	f.gate.shut.Store(true)
	f.add(2)
	f.await(state, "REFRESHING")
	f.want("DROP INDEX ix")
	f.want("SELECT error FROM dowser.jobs WHERE state = 'canceled'", "gave way to a command")
	f.want("CALL dowser.restore_index('ix')")
	f.await(state, "REFRESHING")
	remote.want("CALL dowser.refresh_index('ix')")
	f.want(drift, "0|0")
	f.uses("0", "1", "2")
}

func TestShutdownRollsBackBackgroundWork(t *testing.T) {
	f := newFixture(t, eager)
	f.want(create)
	f.gate.shut.Store(true)
	f.add(2)
	f.await(state, "REFRESHING")
	f.Check(f.Server.Close())
	f.another(byHand).want("SELECT state, appended_files FROM dowser.indexes", "ACTIVE|1")
}

func TestRetiredFilesGoButDroppedIndexesStay(t *testing.T) {
	f := newFixture(t, server.Config{Settle: eager.Settle, Retention: 50 * time.Millisecond})
	f.want("CREATE INDEX gone ON t (v); DROP INDEX gone; " + create + " WITH (refresh = 'manual')")
	f.want("REINDEX INDEX ix; REINDEX INDEX ix")
	f.until("two data files", func() bool { return len(f.dataFiles()) == 2 })
	f.letTimePass()
	f.want("CALL dowser.restore_index('gone'); CALL dowser.verify_index('gone'); CALL dowser.verify_index('ix')")
}

func TestAFailedVerificationWaitsForAPerson(t *testing.T) {
	f := newFixture(t, eager)
	f.want(create)
	indexes := index.Open(f.gate.Store)
	ix, _, err := indexes.Find(t.Context(), "public", "ix")
	f.Check(err)
	f.Check(indexes.Condemn(t.Context(), ix.Snapshot, "bob", "rows differ"))
	f.add(2)
	f.letTimePass()
	f.want("SELECT problem FROM dowser.indexes WHERE name = 'ix'", `index "ix" cannot be used: it failed verification: rows differ`)
	f.want("REINDEX INDEX ix")
	f.add(3)
	f.await(drift, "0|0")
	f.uses("0", "1", "2", "3")
}
