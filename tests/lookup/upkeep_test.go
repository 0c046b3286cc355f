package lookup

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

func indexFiles(l *harness.Lake) []string {
	paths, err := filepath.Glob(filepath.Join(l.Root, "_indexes/*/data/*/*.parquet"))
	l.Check(err)
	return paths
}

func TestDamageGivesAWarningAndTheRightAnswer(t *testing.T) {
	c := newChecker(t)
	c.Write("t/a.parquet", "SELECT range AS k, md5(range::VARCHAR) AS v FROM range(20000)")
	c.Exec("CREATE INDEX ix ON t (k) INCLUDE (v) WITH (refresh = 'manual')")
	var warnings []string
	config := c.Conn.Config()
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { warnings = append(warnings, n.Message) }
	conn, err := pgx.ConnectConfig(t.Context(), config)
	c.Check(err)
	defer conn.Close(t.Context())
	c = c.through(conn)
	flip := func(at func(size int) int) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			c.Check(err)
			data[at(len(data))] ^= 1
			return os.WriteFile(path, data, 0o600)
		}
	}
	const query = "SELECT k, v FROM t WHERE k = 3"
	want := []string{"3|eccbc87e4b5ce2fe28308fd9f2a7baf3"}
	for name, damage := range map[string]func(string) error{
		"page": flip(func(int) int { return 60 }), "footer": flip(func(size int) int { return size - 50 }),
		"missing": os.Remove, "short": func(path string) error { return os.Truncate(path, 100) },
	} {
		for _, warm := range []bool{false, true} {
			c.Exec("REINDEX INDEX ix")
			if warm {
				c.looksUp(query)
			}
			c.Check(damage(slices.Max(indexFiles(c.Lake))))
			warnings = nil
			if got, err := c.Query(query); err != nil || !slices.Equal(got, want) || len(warnings) != 1 || !strings.Contains(warnings[0], `index "ix"`) {
				t.Errorf("%s, warm %t: got %q, %v, with warnings %q", name, warm, got, err, warnings)
			}
		}
	}
}

func TestAppendedFilesMustFitTheCache(t *testing.T) {
	c := checker{harness.NewLakeWith(t, server.Config{Settle: time.Hour, LookupMemory: 1 << 20}), t}
	rows := func(count, width int) string {
		return fmt.Sprintf("SELECT range AS k, repeat('v', %d) AS v FROM range(%d)", width, count)
	}
	c.Write("t/a.parquet", rows(100, 1))
	c.Exec("CREATE INDEX ON t (k) INCLUDE (v)")
	const query = "SELECT v FROM t WHERE k = 7"
	for _, width := range []int{2, 3} { // The second file takes the first one's name.
		c.Write("t/b.parquet", rows(100, width))
		c.looksUp(query)
	}
	// The second is small on disk, and turns out too large only as it is read.
	for _, large := range []string{rows(200_000, 1), rows(10_000, 500)} {
		c.Write("t/c.parquet", large)
		if c.same(query) {
			t.Errorf("%s was kept in memory", large)
		}
	}
}

func TestManyClientsDuringUpkeep(t *testing.T) {
	l := harness.NewLakeWith(t, server.Config{Settle: time.Hour, LookupMemory: 400 << 10})
	l.Write("t/a.parquet", "SELECT range % 10000 AS k, md5((range % 10000)::VARCHAR) AS v, range AS n FROM range(30000)")
	l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v, n) WITH (buckets = 4)")
	l.Write("t/b.parquet", "SELECT range AS k, 'new' AS v, 1::BIGINT AS n FROM range(10000)")
	var clients sync.WaitGroup
	done := make(chan struct{})
	for client := range 16 {
		conn := l.Connect()
		clients.Go(func() {
			for k := client; ; k = (k + 4099) % 10000 {
				var count, sum int
				err := conn.QueryRow(t.Context(), "SELECT count(v), sum(n) FROM t WHERE k = $1", k).Scan(&count, &sum)
				if err != nil || count != 4 || sum != 3*k+30001 {
					t.Errorf("key %d: got %d and %d, %v", k, count, sum, err)
					return
				}
				select {
				case <-done:
					return
				case <-time.After(time.Millisecond):
				}
			}
		})
	}
	defer clients.Wait()
	defer close(done)
	l.Exec("CALL dowser.purge_index('ix')", "CALL dowser.refresh_index('ix')", "REINDEX INDEX ix", "CALL dowser.purge_index('ix')")
}

// removedButOpen lists the files under a folder that this process holds open, though they have no name any more.
func removedButOpen(t *testing.T, folder string) (held []string) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	if descriptors == nil {
		t.Skip("open files cannot be listed here")
	}
	for _, fd := range descriptors {
		if target, _ := os.Readlink(fd); strings.HasPrefix(target, folder) && strings.HasSuffix(target, "(deleted)") {
			held = append(held, target)
		}
	}
	return held
}

func TestAPurgeReachesOtherServers(t *testing.T) {
	c := newChecker(t)
	c.Write("t/a.parquet", "SELECT range AS k, 'kept' AS v FROM range(5000)")
	c.Write("t/b.parquet", "SELECT 7::BIGINT AS k, 'secret' AS v")
	c.Write("u.parquet", "SELECT 1 AS n")
	c.Exec("CREATE INDEX ix ON t (k) INCLUDE (v)")
	second, err := server.Start(server.Config{Lake: c.Root, Settle: time.Hour})
	c.Check(err)
	defer func() { c.Check(second.Close()) }()
	other := c.through(nil)
	other.Server = second
	other.Conn = other.Connect()

	const query = "SELECT v FROM t WHERE k = 7 ORDER BY v"
	c.looksUp(query)
	other.looksUp(query)
	c.Remove("t/b.parquet")
	c.Exec("CALL dowser.purge_index('ix')")
	if held := removedButOpen(t, c.Root); len(held) != 1 {
		t.Fatalf("only the other server should still hold the old file: %q", held)
	}
	other.again("SELECT n FROM u", "1")
	if held := removedButOpen(t, c.Root); held != nil {
		t.Errorf("after its next query: %q", held)
	}
	other.again(query, "kept")
}

// Other servers drop the appended files of a version that has been replaced.
func TestAPurgeWithNothingToRewriteMakesANewVersion(t *testing.T) {
	c := newChecker(t)
	c.Write("t/a.parquet", "SELECT range AS k FROM range(5000)")
	c.Exec("CREATE INDEX ix ON t (k)")
	version := func() string {
		return regexp.MustCompile(`version \d+`).FindString(c.Plan("SELECT k FROM t WHERE k = 7"))
	}
	before := version()
	c.Exec("CALL dowser.purge_index('ix')")
	if after := version(); after == "" || after == before {
		t.Errorf("%q became %q", before, after)
	}
}
