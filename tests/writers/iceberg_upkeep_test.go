//go:build integration

package writers

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/tests/harness"
)

var (
	servedColumns = []string{"k int", "v string", "amount decimal(9,2)", "at timestamptz", "day date", "score float"}
	// servedFilters rest on each column's bounds or counts, and on partitions. Both pyiceberg and SQL read them.
	servedFilters = []string{
		"k = 3", "k IS NULL", "v = 'a very long name, second'", "v > 'north'", "amount < 0.00", "amount >= 600.00",
		"at < '1969-12-31T09:00:00+00:00'", "at >= '1970-01-01T00:00:00+00:00'", "day = '1969-12-31'", "score < 300",
	}
)

// servedIceberg is the built binary, with pyiceberg as a client of its metastore.
type servedIceberg struct {
	// Lake has only a folder and a connection.
	*harness.Lake
	*script
	process *harness.Process
	state   string
}

// snapshot is an entry of a table's history.
type snapshot struct {
	Version, Operation string
	Files              int
}

// streamed is what a run of appends came to.
type streamed struct {
	Versions []string
	Lost     int
}

func serveIceberg(t *testing.T) *servedIceberg {
	needTools(t)
	s := &servedIceberg{Lake: harness.NewClient(t), state: t.TempDir()}
	s.script = startScript(t, "pyiceberg", "iceberg_service.py", s.Root)
	s.start()
	return s
}

func (s *servedIceberg) start() {
	s.process = harness.Serve(s.t, s.Root, "--state", s.state, "--metastore", "127.0.0.1:0", "--metastore-role", "dowser", "--lease", "4s", "--settle", "200ms")
	s.Conn = s.process.Connect()
	s.do("connect", arguments{"uri": s.process.Metastore})
}

func (s *servedIceberg) stream(first, commits, count int) streamed {
	s.t.Helper()
	return ask[streamed](s.script, "stream", arguments{"first": first, "commits": commits, "count": count})
}

func (s *servedIceberg) history() []snapshot {
	s.t.Helper()
	return ask[[]snapshot](s.script, "history", nil)
}

func (s *servedIceberg) head() snapshot {
	s.t.Helper()
	history := s.history()
	return history[len(history)-1]
}

// expect holds both readers to some rows under each filter, at one version.
func (s *servedIceberg) expect(table, version string, filters []string, want [][]string) {
	s.t.Helper()
	theirs := ask[[][]string](s.script, "read", arguments{"version": version, "filters": filters})
	for i, filter := range filters {
		sql := fmt.Sprintf("SELECT * FROM %s VERSION AS OF %s WHERE %s", table, version, filter)
		ours, err := s.Query(sql)
		if slices.Sort(ours); err != nil || !slices.Equal(ours, want[i]) || !slices.Equal(theirs[i], want[i]) {
			s.t.Fatalf("%s: %v\nDowser has %d rows, pyiceberg %d, and %d were written", sql, err, len(ours), len(theirs[i]), len(want[i]))
		}
	}
}

// expectFirst is expect for a version of the table t that has the first rows that were made up.
func (s *servedIceberg) expectFirst(version string, rows int, filters ...string) {
	s.t.Helper()
	filters = append([]string{"true"}, filters...)
	s.expect("t", version, filters, ask[[][]string](s.script, "expected", arguments{"count": rows, "filters": filters}))
}

// stored lists the files below a table's folder whose paths have a text in them.
func (s *servedIceberg) stored(table, text string) (paths []string) {
	_ = filepath.WalkDir(filepath.Join(s.Root, table), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(strings.TrimPrefix(path, s.Root), text) {
			paths = append(paths, path)
		}
		return nil // A job may be deleting files.
	})
	slices.Sort(paths)
	return paths
}

// expectTidy requires that a table's folder has just the data files, manifests and lists that its snapshots need.
func (s *servedIceberg) expectTidy(table string) {
	s.t.Helper()
	stored := slices.DeleteFunc(s.stored(table, ""), func(path string) bool { return strings.HasSuffix(path, ".json") })
	if needed := ask[[]string](s.script, "paths", nil); !slices.Equal(stored, needed) {
		s.t.Errorf("the folder has\n%s\nand the table needs\n%s", strings.Join(stored, "\n"), strings.Join(needed, "\n"))
	}
}

func TestIcebergIsCompactedWhilePyIcebergStreams(t *testing.T) {
	const commits, count = 200, 10
	s := serveIceberg(t)
	s.do("create", arguments{"name": "t", "columns": servedColumns, "format_version": "2"})
	s.do("foresee", arguments{"count": commits * count})
	all := s.stream(0, 1, count)
	s.Exec("CREATE INDEX t_k ON t (k) INCLUDE (v, amount, at, day, score)", "SET dowser.indexes = force",
		"CALL dowser.create_rule('merge', 't', 'compact', every_commits => 10)",
		"CALL dowser.create_rule('sweep', 't', 'expire', retain => '0 seconds', force => true)")
	began := time.Now()
	for _, phase := range []struct {
		commits           int
		column, transform string
	}{{99, "at", "day"}, {70, "k", "bucket[2]"}, {commits: 30}} {
		more := s.stream(len(all.Versions)*count, phase.commits, count)
		all = streamed{append(all.Versions, more.Versions...), all.Lost + more.Lost}
		if phase.column != "" {
			s.do("partition", arguments{"column": phase.column, "to": phase.transform})
		}
	}
	took, during := time.Since(began), len(s.history())-commits
	s.Exec("CALL dowser.run_rule('merge')", "CALL dowser.refresh_index('t_k')", "CALL dowser.verify_index('t_k')")
	if plan := s.Plan("SELECT * FROM t WHERE k = 3"); !strings.Contains(plan, "using t_k") {
		t.Errorf("the index is not used:\n%s", plan)
	}

	history, appends := s.history(), 0
	for i, at := range history {
		filters := servedFilters
		if at.Operation != "replace" {
			if at.Version != all.Versions[appends] {
				t.Fatalf("append %d made snapshot %s, and the table has %s", appends, all.Versions[appends], at.Version)
			}
			appends, filters = appends+1, servedFilters[i%len(servedFilters):][:1]
		}
		s.expectFirst(at.Version, appends*count, filters...)
	}
	last, bounds := history[len(history)-1], ask[int](s.script, "audit", nil)
	// pyiceberg leaves the files of each commit that lost a race. They are not counted, and not for Dowser to delete.
	needed, written := ask[[]string](s.script, "paths", nil), 0
	var orphans []string
	for _, path := range s.stored("t", "") {
		switch merged := strings.Contains(path, "part-dowser-"); {
		case merged || strings.HasSuffix(path, ".json"):
		case !slices.Contains(needed, path):
			orphans = append(orphans, path)
		case strings.HasSuffix(path, ".parquet"):
			written++
		}
	}
	if appends != commits || during < 3 || last.Files*10 > written || bounds < len(servedColumns) {
		t.Errorf("%d appends are kept, %d compactions came meanwhile, %d files became %d, and %d bounds were seen", appends, during, written, last.Files, bounds)
	}

	before := len(s.stored("t", ""))
	s.Exec("CALL dowser.run_rule('sweep', dry_run => true)")
	if len(s.stored("t", "")) != before || len(s.history()) != len(history) {
		t.Error("a dry run changed the table")
	}
	s.Exec("CALL dowser.run_rule('sweep')")
	if kept := s.history(); len(kept) != 1 {
		t.Errorf("%d snapshots are kept", len(kept))
	}
	for _, path := range orphans {
		s.Check(os.Remove(path))
	}
	s.expectTidy("t")
	s.expectFirst(last.Version, commits*count, servedFilters...)
	t.Logf("%d commits in %s beside %d compactions, %d races lost; %d data files became %d; %d snapshots read",
		commits, took.Round(time.Second), during, all.Lost, written, last.Files, len(history))
}

func TestIcebergOfEveryTypeIsCompacted(t *testing.T) {
	s := serveIceberg(t)
	columns := append(slices.Clone(servedColumns), "n int", "region string", "flag boolean", "raw binary", "clock time", "seen timestamp", "pair struct", "tags map")
	for version := 1; version <= 2; version++ {
		table := fmt.Sprint("v", version)
		s.do("create", arguments{"name": table, "columns": columns, "format_version": strconv.Itoa(version)})
		for i, change := range []struct{ do, column, to string }{
			{"partition", "region", "identity"}, {"widen", "n", "long"}, {"partition", "v", "truncate[1]"}, {"rename", "flag", "lit"}, {"drop", "seen", ""},
		} {
			s.stream(i*30, 2, 15)
			args := arguments{"column": change.column}
			if change.to != "" {
				args["to"] = change.to
			}
			s.do(change.do, args)
		}
		s.do("delete", arguments{"where": "k = 5"})
		s.stream(150, 2, 15)
		filters := append([]string{"true", "region = 'a b/c'", "region IS NULL", "lit = true"}, servedFilters...)
		before := s.head()
		want := ask[[][]string](s.script, "read", arguments{"version": before.Version, "filters": filters})
		s.Exec(fmt.Sprintf("CALL dowser.create_rule('%[1]s', '%[1]s', 'compact')", table), fmt.Sprintf("CALL dowser.run_rule('%s')", table))
		after := s.head()
		if bounds := ask[int](s.script, "audit", nil); after.Operation != "replace" || after.Files >= before.Files || bounds == 0 {
			t.Fatalf("%+v became %+v, with %d bounds", before, after, bounds)
		}
		s.expect(table, after.Version, filters, want)
		// pyiceberg builds on the new manifests, and rewrites the new files.
		s.do("delete", arguments{"where": "k = 3"})
		s.expect(table, s.head().Version, []string{"k = 3", "k IS NULL"}, [][]string{nil, want[slices.Index(filters, "k IS NULL")]})
	}
}
