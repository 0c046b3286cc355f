package profile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func requestsIn(log []byte) (requests []string, problem string) {
	problem = must(readLog(bytes.NewReader(log), func(r request) error {
		requests = append(requests, fmt.Sprint(r.at.UTC().Format(time.TimeOnly), " ", r.client, " ", r.addresses))
		return nil
	}))
	return requests, problem
}

func TestLogsYieldOtherEnginesReadsAndReportTheRest(t *testing.T) {
	sample := string(must(os.ReadFile("testdata/access.log")))
	want := []string{
		"09:00:38 arn:aws:iam::1:user/spark 192.0.2.3 [s3://lake/t/day=1/a.parquet s3://lake/t/day%3D1/a.parquet]",
		"09:01:00 - 192.0.2.4 [s3://lake/t/b.parquet]",
	}
	first, _, _ := strings.Cut(sample, "\n")
	for log, problem := range map[string]string{
		sample: "",
		strings.ReplaceAll(sample, "\n", "\r\n\r\n"):         "",
		strings.TrimSpace(sample):                            "",
		sample + first + "\r" + first:                        "line 8 is not counted: it is not a record of an S3 server access log",
		sample + first[:150]:                                 "line 8 is not counted: it is not a record of an S3 server access log",
		"a\nb\n" + sample:                                    "line 1 is not counted: it is not a record of an S3 server access log (and 1 more)",
		first + strings.Repeat("x", 200_000) + "\n" + sample: "line 1 is not counted: it is longer than 65536 bytes",
		sample + strings.Replace(first, "Feb", "02", 1):      `line 8 is not counted: its time "06/02/2026:09:00:38 +0000" is not like ` + logTimeLayout,
		sample + strings.Replace(first, "%25", "%z", 1):      "line 8 is not counted: its key is not URL-encoded",
	} {
		if got, said := requestsIn([]byte(log)); !slices.Equal(got, want) || said != problem {
			t.Errorf("got %q and %q, want %q", got, said, problem)
		}
	}
}

func TestGrowthSurvivesCompactionAndDeletion(t *testing.T) {
	var known []catalog.Growth
	measured := int64(0)
	look := func(today int64, written map[int64]amount) *Storage {
		s := &Storage{written: written}
		for _, a := range written {
			s.Live, s.Files = s.Live+a.bytes, s.Files+a.files
		}
		known, measured = append(known, changes(known, map[int64]*Storage{wholeTable: s}, measured, today)...), today
		s.growth = known
		return s
	}
	look(1002, map[int64]amount{1000: {100, 10}, 1002: {50, 5}})
	look(1004, map[int64]amount{1000: {100, 10}, 1002: {50, 5}, 1003: {30, 3}})
	look(1005, map[int64]amount{1004: {170, 1}}) // Compacted.
	s, now := look(1006, map[int64]amount{1006: {70, 1}}), time.Unix(1006*24*60*60, 0)
	want := []Day{
		{1000, 100, 10, 100, 10}, {1001, 100, 10, 0, 0}, {1002, 150, 15, 50, 5}, {1003, 180, 18, 30, 3},
		{1004, 180, 18, 0, 0}, {1005, 170, 1, -10, -17}, {1006, 70, 1, -100, 0},
	}
	if got := s.Days(now); !slices.Equal(got, want) || s.GrowthPerDay(now) != 10 {
		t.Errorf("got %v, and %d a day", got, s.GrowthPerDay(now))
	}
	if got := s.Days(now.AddDate(2, 0, 0)); len(got) != growthDays || got[0].Bytes != 70 || got[0].AddedBytes != 0 {
		t.Errorf("two years on: got %d days from %v", len(got), got[0])
	}
}

func TestWindowsTrimmingAndDroppedReads(t *testing.T) {
	store, tables := must(catalog.Open(t.Context(), "")), must(lake.Open(t.TempDir(), lake.Options{}))
	p := Start(Config{Catalog: store, Lake: tables, Idle: true})
	t.Cleanup(func() { p.Close(); _, _ = store.Close(), tables.Close() })
	table, now := &lake.Snapshot{Location: "t"}, time.Now()
	lookUp := func(at time.Time) { p.LookedUp(store.Known(), &plan.Lookup{Scan: &plan.Scan{Table: table}}, at) }
	for _, hours := range []time.Duration{0, 22, 26, 6 * 24, 9 * 24, 28 * 24, 32 * 24, 200 * 24} {
		lookUp(now.Add(-hours * time.Hour))
	}
	for range 2 {
		reads := must(p.Reads(t.Context(), table))
		for days, want := range map[time.Duration]int64{1: 2, 7: 4, 30: 6, KeptDays: 7} {
			if got := reads.Of("", now.Add(-days*day)); got.Reads != want || got.FileReads != 0 || got.Last.Unix() != now.Unix() || !got.LastFile.IsZero() {
				t.Errorf("in %d days: got %+v, want %d", days, got, want)
			}
		}
		if err := p.tend(t.Context()); err != nil || reads.Since.After(now) {
			t.Fatal(err, reads.Since)
		}
	}

	p.saving <- struct{}{} // The catalog hangs.
	for range 2 * maxWeight / readWeight {
		lookUp(now)
	}
	if kept := len(p.pending.reads); kept > maxWeight/readWeight+1 {
		t.Errorf("%d reads are in memory", kept)
	}
	<-p.saving
	if since := must(p.Reads(t.Context(), table)).Since; since.Before(now) {
		t.Errorf("reads were dropped, yet are said to be known since %s", since)
	}
}

func TestTablesThatWereReadAreMeasuredOnceADay(t *testing.T) {
	root := t.TempDir()
	write := func(name string) int64 {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), parquet.WriteFile(path, []struct{ K int64 }{{1}})); err != nil {
			t.Fatal(err)
		}
		return must(os.Stat(path)).Size()
	}
	size := write("read/0.parquet")
	write("unread/0.parquet")
	store, tables := must(catalog.Open(t.Context(), "")), must(lake.Open(root, lake.Options{}))
	p := Start(Config{Catalog: store, Lake: tables, Idle: true})
	t.Cleanup(func() { p.Close(); _, _ = store.Close(), tables.Close() })
	snapshot := func(name string) *lake.Snapshot {
		return must(tables.Snapshot(t.Context(), lake.TableName{Schema: lake.DefaultSchema, Name: name}))
	}
	read, unread := snapshot("read"), snapshot("unread")
	gone := &lake.Snapshot{Table: lake.TableName{Schema: lake.DefaultSchema, Name: "gone"}, Location: "gone"}
	for _, table := range []*lake.Snapshot{gone, read} {
		p.LookedUp(store.Known(), &plan.Lookup{Scan: &plan.Scan{Table: table}}, time.Now())
	}
	for range 2 {
		if err := errors.Join(p.flush(t.Context()), p.tend(t.Context())); err != nil {
			t.Fatal(err)
		}
		write("read/1.parquet") // It comes too late for today.
	}
	// A listing from long ago adds nothing.
	recorded := func(table *lake.Snapshot) []catalog.Growth {
		return must(store.Measure(t.Context(), p.subjectOf(store.Known(), table), time.Time{}, nil))
	}
	if got := recorded(read); len(got) != 1 || got[0].Bytes != size || got[0].Files != 1 {
		t.Errorf("got %+v, want one file of %d bytes", got, size)
	}
	if got := recorded(unread); got != nil {
		t.Errorf("a table that nobody read has %+v", got)
	}
}
