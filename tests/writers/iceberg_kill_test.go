//go:build integration

package writers

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// killWhen runs a rule, and kills the server once something is so. The job must not have ended by then.
func (s *servedIceberg) killWhen(rule string, so func() bool) {
	s.t.Helper()
	ended, conn := make(chan error, 1), s.Conn
	go func() {
		_, err := conn.Exec(context.Background(), "CALL dowser.run_rule('"+rule+"')")
		ended <- err
	}()
	for !so() {
		select {
		case err := <-ended:
			s.t.Fatalf("rule %s ended before it could be killed: %v", rule, err)
		case <-time.After(200 * time.Microsecond):
		}
	}
	s.process.Kill()
	if <-ended == nil {
		s.t.Fatalf("rule %s was killed after its end", rule)
	}
	s.start()
}

func TestIcebergJobsAreKilled(t *testing.T) {
	const commits, count = 12, 42
	s := serveIceberg(t)
	s.do("create", arguments{"name": "t", "columns": servedColumns, "format_version": "2"})
	s.do("partition", arguments{"column": "k", "to": "identity"})
	s.do("foresee", arguments{"count": (commits + 1) * count})
	s.stream(0, commits, count)
	s.Exec("CREATE INDEX t_k ON t (k) INCLUDE (v, amount, at, day, score)", "CALL dowser.create_rule('merge', 't', 'compact')",
		"CALL dowser.create_rule('sweep', 't', 'expire', retain => '0 seconds', force => true)")
	small, foreign := s.stored("t", ".parquet"), filepath.Join(s.Root, "t/data/about-to-be-committed.parquet")
	intact := func(snapshots int) {
		t.Helper()
		history := s.history()
		if len(history) != snapshots {
			t.Fatalf("there are %d snapshots, want %d", len(history), snapshots)
		}
		s.expectFirst(history[snapshots-1].Version, commits*count, "k = 3")
		if snapshots > 1 {
			s.expectFirst(history[0].Version, count)
		}
	}
	another := func(pattern string) func() bool {
		count := func() int {
			found, _ := filepath.Glob(filepath.Join(s.Root, "t", pattern))
			return len(found)
		}
		before := count()
		return func() bool { return count() > before }
	}

	// While a client has the table's lock, no job gets past its commit.
	lock := ask[int](s.script, "lock", nil)
	for _, written := range []string{"data/*/part-dowser-*", "metadata/*-m0.avro", "metadata/snap-*"} {
		s.killWhen("merge", another(written))
		intact(commits)
	}
	s.killWhen("sweep", another("metadata/*.expiring.json"))
	intact(commits)
	s.do("unlock", arguments{"lock": lock})

	s.Exec("CALL dowser.run_rule('merge')")
	intact(commits + 1)
	s.killWhen("sweep", func() bool {
		_, err := os.Stat(small[0])
		return err != nil
	})
	intact(1)
	if _, err := os.Stat(small[len(small)-1]); err != nil {
		t.Log("the job had deleted all the data files before it was killed")
	}

	// The rest of the expired files go at once, and those that were never committed once they are old.
	s.Exec("CALL dowser.run_rule('sweep')")
	merged, live := len(s.stored("t", ".parquet")), s.head().Files
	if len(s.stored("t", "part-dowser-")) != merged || merged <= live {
		t.Errorf("there are %d data files, of which %d are in the table:\n%s", merged, live, strings.Join(s.stored("t", ".parquet"), "\n"))
	}
	s.Check(os.WriteFile(foreign, nil, 0o644))
	for _, path := range s.stored("t", "") {
		s.Check(os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -8)))
	}
	s.Exec("CALL dowser.run_rule('sweep')")
	s.Check(os.Remove(foreign))
	s.expectTidy("t")
	s.expectFirst(s.stream(commits*count, 1, count).Versions[0], (commits+1)*count, servedFilters...)
	t.Logf("%d files became %d, and %d that killed jobs had written were cleared", len(small), live, merged-live)
}
