package lifecycle

import (
	"testing"
	"time"

	"github.com/dowser/dowser/server"
)

func TestACursorOnAnIndexExpires(t *testing.T) {
	const retention = time.Second
	f := newFixture(t, server.Config{Settle: time.Hour, Retention: retention})
	f.put("t/2.parquet", "SELECT 7 AS k, 0 AS v FROM range(10000)")
	f.want(create)
	// A lookup would have all its rows at once, and so never expire.
	const query = " FOR SELECT k FROM t WHERE k = 7 UNION ALL SELECT 7"
	other := connect(t, f.Server)
	// On a busy machine, even the first rows can come too late.
	other.await("SET dowser.indexes = force; DECLARE held CURSOR WITH HOLD" + query)
	other.want("SET dowser.indexes = off; BEGIN; DECLARE plain CURSOR" + query)
	f.want("SET dowser.indexes = force")
	f.await("ROLLBACK; BEGIN; DECLARE c CURSOR"+query+"; FETCH c", "7")
	time.Sleep(retention)
	f.fails("FETCH c", "72000", "ix")
	other.want("FETCH held", "7")
	other.want("FETCH plain", "7")
}

func TestPurgeReachesDroppedIndexesAndCursors(t *testing.T) {
	f := newFixture(t, byHand)
	f.want(create + "; DROP INDEX ix; " + create)
	held, open, later := connect(t, f.Server), connect(t, f.Server), connect(t, f.Server)
	held.want("DECLARE c CURSOR WITH HOLD FOR SELECT v FROM t ORDER BY v; FETCH c", "0")
	open.want("BEGIN; DECLARE c CURSOR FOR SELECT v FROM t ORDER BY v; FETCH c", "0")
	f.Remove("t/0.parquet")
	later.want("DECLARE c CURSOR WITH HOLD FOR SELECT v FROM t")

	f.tells("CALL dowser.purge_index('ix')", "may hold deleted rows: 2")
	held.fails("FETCH c", "72000", "purged")
	open.fails("FETCH c", "72000", "purged")
	later.want("FETCH c", "1")
	held.want("CLOSE c")
	f.uses("1")
	f.Write("stored.parquet", "SELECT v FROM read_parquet('"+f.Local("_indexes")+"/**/*.parquet')")
	f.want("SELECT v, count(*) FROM stored GROUP BY v", "1|200")
}
