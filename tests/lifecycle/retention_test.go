package lifecycle

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
)

func TestACursorOnAnIndexExpires(t *testing.T) {
	f := newFixture(t, server.Config{Settle: time.Hour, Retention: time.Second})
	f.put("t/2.parquet", "SELECT 7 AS k, 0 AS v FROM range(10000)")
	f.want(create)
	const query = " FOR SELECT k FROM t WHERE k = 7"
	other := connect(t, f.Server)
	other.want("SET dowser.indexes = force; DECLARE held CURSOR WITH HOLD" + query)
	other.want("SET dowser.indexes = off; BEGIN; DECLARE plain CURSOR" + query)
	f.want("SET dowser.indexes = force; BEGIN; DECLARE c CURSOR"+query+"; FETCH c", "7")
	var answer []string
	f.until("the cursor to fail", func() bool {
		answer = f.ask("FETCH c")
		return !slices.Equal(answer, []string{"7"})
	})
	if len(answer) != 1 || !strings.HasPrefix(answer[0], "72000") {
		t.Errorf("got %q, want 72000", answer)
	}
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

	f.tells("CALL dowser.purge_index('ix')", "had read deleted files: 2")
	held.fails("FETCH c", "72000", "purged")
	open.fails("FETCH c", "72000", "purged")
	later.want("FETCH c", "1")
	held.want("CLOSE c")
	f.uses("1")
	files := "['" + strings.Join(f.dataFiles(), "', '") + "']"
	f.Write("stored.parquet", "SELECT v FROM read_parquet("+files+")")
	f.want("SELECT v, count(*) FROM stored GROUP BY v", "1|200")
}
