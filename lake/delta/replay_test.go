package delta

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/types"
)

var now format.At

func asOf(version int) format.At { return format.At{Version: fmt.Sprint(version)} }

// spy is a folder that notes what is read, and lets a test alter each listing.
type spy struct {
	format.Folder
	mu     sync.Mutex
	reads  []string
	listed func([]format.Entry) []format.Entry
}

func (t *table) spy() *spy {
	s := &spy{Folder: formattest.Folder(t.dir)}
	t.Reader = New(s)
	return s
}

func (s *spy) ReadFile(ctx context.Context, name string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads = append(s.reads, name)
	return s.Folder.ReadFile(ctx, name)
}

func (s *spy) List(ctx context.Context, folder string) ([]format.Entry, error) {
	entries, err := s.Folder.List(ctx, folder)
	if once := s.listed; once != nil {
		s.listed = nil
		entries = once(entries)
	}
	return entries, err
}

func TestOnlyNewCommitsAreRead(t *testing.T) {
	table := newTable(t, plainProtocol, plainMetadata, add("a"), add("b"))
	folder := table.spy()
	first := table.present()
	if table.present() != first {
		t.Error("an unchanged table has a new version")
	}
	table.commit(1, `{"txn":{"appId":"x","version":1}}`, `{"novelty":[1]}`, remove("b"), add("c"), plainMetadata)
	table.has(now, "1: a c")
	if table.present().Files[0] != first.Files[0] {
		t.Error("an unchanged file has a new pointer")
	}
	equal(t, fmt.Sprint(folder.reads), fmt.Sprint([]string{commitName(0), commitName(1)}))
	if past := read(t, table, asOf(0)); past != read(t, table, asOf(0)) || spellVersion(past) != spellVersion(first) {
		t.Error("a past version does not stay as it was")
	}
}

func TestATableMadeAnewIsNotMixedWithTheOld(t *testing.T) {
	for commits := 1; commits <= 3; commits++ {
		table := newTable(t, plainProtocol, plainMetadata, add("same"), add("old"))
		table.commit(1, add("old1"))
		stamp := read(t, table, asOf(0)).Files[1].Stamp
		table.present()
		table.remove(logFolder)
		table.refuses(types.UndefinedTable, "no commit")
		table.commit(0, plainProtocol, strings.Replace(plainMetadata, `"one"`, `"another"`, 1), add("same"))
		want := fmt.Sprint(commits-1, ":")
		for v := 1; v < commits; v++ {
			table.commit(v, add(fmt.Sprint("new_", v)))
			want += fmt.Sprint(" new_", v)
		}
		table.has(now, want+" same")
		table.has(asOf(0), "0: same")
		if read(t, table, asOf(0)).Files[0].Stamp == stamp {
			t.Error("a file of the new table passes for one of the old")
		}
	}
}

func TestALogThatChangesDuringARead(t *testing.T) {
	table := newTable(t, plainProtocol, plainMetadata, add("old"))
	folder := table.spy()
	table.present()
	table.commit(1, add("b"))
	folder.listed = func(entries []format.Entry) []format.Entry {
		table.commit(0, plainProtocol, plainMetadata, add("newer"))
		table.commit(1, add("c"))
		return entries
	}
	table.has(now, "1: c newer")

	// A listing may pass a name before its file is there, and then see a later one.
	table.commit(2, add("d"))
	table.commit(3, add("e"))
	folder.listed = func(entries []format.Entry) []format.Entry { return slices.Delete(entries, 2, 3) }
	table.has(now, "3: c d e newer")
}

func TestDamagedLogs(t *testing.T) {
	for message, harm := range map[string]func(table){
		"lacks the commit of version 1": func(t table) { t.commit(2, add("c")) },
		"line 2: unexpected end":        func(t table) { t.write(commitName(1), add("b")+"\n"+add("c")[:20]) },
		"it is empty":                   func(t table) { t.write(commitName(1), "") },
		"is not a valid path":           func(t table) { t.commit(1, add("100%")) },
		"does not give its size":        func(t table) { t.commit(1, `{"add":{"path":"b"}}`) },
		"no protocol or no metaData":    func(t table) { t.commit(0, plainMetadata, add("a")) },
		"schema is damaged":             func(t table) { t.commit(1, metadataAction("{", "", "")) },
		"not one of its simple columns": func(t table) { t.commit(1, metadataAction(field("k", `"long"`, ""), `"p"`, "")) },
		"its commits end at version 0":  func(t table) { t.write(logFolder+"/00000000000000000010.checkpoint.parquet", "PAR1") },
	} {
		t.Run(message, func(t *testing.T) {
			table := newTable(t, plainProtocol, plainMetadata, add("a"))
			table.present()
			harm(table)
			table.refuses(types.DataCorrupted, message)
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	table := newTable(t, plainProtocol)
	table.write(commitName(0), "\ufeff"+plainProtocol+"\r\n\r\n"+plainMetadata+"\r\n"+add("a"))
	for _, stray := range []string{"00000000000000000001.json.tmp", "00000000000000000001.json#1", ".00000000000000000001.json.crc", "1.json", "_commit_x.json.tmp", "_staged_commits/00000000000000000001.json"} {
		table.write(logFolder+"/"+stray, "junk")
	}
	table.has(now, "0: a")
}

func TestLogCompaction(t *testing.T) {
	table := newTable(t, plainProtocol, plainMetadata, add("a"))
	table.commit(1, add("b"), remove("a"))
	table.commit(2, add("c"))
	table.commit(3, remove("c"), add("d"))
	const compacted = logFolder + "/00000000000000000001.00000000000000000003.compacted.json"
	table.write(compacted, "{")
	table.has(now, "3: b d")

	table.write(compacted, strings.Join([]string{add("b"), add("d"), remove("a"), remove("c")}, "\n"))
	folder := table.spy()
	table.has(now, "3: b d")
	slices.Sort(folder.reads)
	equal(t, fmt.Sprint(folder.reads), fmt.Sprint([]string{commitName(0), compacted}))
	table.has(asOf(2), "2: b c")
}

func TestCheckpointWithoutSidecarsOrCommits(t *testing.T) {
	const name = logFolder + "/00000000000000000005.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"
	table := newTable(t, "{}")
	table.remove(commitName(0))
	body := strings.Join([]string{featureProtocol(`"v2Checkpoint"`), plainMetadata, add("a"), remove("b")}, "\n")
	table.write(name, body)
	table.refuses(types.DataCorrupted, "no checkpointMetadata")
	table.write(name, `{"checkpointMetadata":{"version":40}}`+"\n"+body)
	table.refuses(types.DataCorrupted, "holds version 40")
	table.write(name, `{"checkpointMetadata":{"version":5}}`+"\n"+body)
	table.has(now, "5: a")
	refused(t, table, format.At{Time: time.Now()}, types.SnapshotTooOld, "only checkpoints")
	table.commit(6, add("c"))
	table.has(now, "6: a c")
	refused(t, table, asOf(4), types.SnapshotTooOld, "the earliest is 5")
}

func TestTimeTravel(t *testing.T) {
	table := newTable(t, plainProtocol, plainMetadata)
	at := func(millis int64) format.At { return format.At{Time: time.UnixMilli(millis)} }
	touch := func(version int, millis int64) {
		must(t, os.Chtimes(filepath.Join(table.dir, commitName(version)), time.Time{}, time.UnixMilli(millis)))
	}
	table.commit(1, add("a"))
	table.commit(2, add("b"))
	touch(0, 1000)
	touch(1, 2000)
	touch(2, 1500) // Another writer's clock is behind.
	refused(t, table, at(999), types.SnapshotTooOld, "the earliest, 0, was committed at 1970-01-01T00:00:01Z")
	for millis, want := range map[int64]string{1000: "0:", 1999: "0:", 2000: "1: a", 2001: "2: a b", 1e12: "2: a b"} {
		table.has(at(millis), want)
	}

	stamped := func(millis int) string { return fmt.Sprintf(`{"commitInfo":{"inCommitTimestamp":%d}}`, millis) }
	table.commit(3, stamped(5000), featureProtocol(""),
		metadataAction(field("k", `"long"`, ""), "", `"delta.enableInCommitTimestamps":"true","delta.inCommitTimestampEnablementVersion":"3"`))
	table.commit(4, stamped(6000), add("c"))
	for millis, want := range map[int64]string{2000: "1: a", 4999: "2: a b", 5000: "3: a b", 6000: "4: a b c"} {
		table.has(at(millis), want)
	}
	touch(0, 1e12) // As in a copy of the table.
	table.has(at(5999), "3: a b")
	equal(t, fmt.Sprint(table.present().Committed.UnixMilli()), "6000")

	refused(t, table, asOf(5), types.UndefinedObject, "the latest is 4")
	refused(t, table, asOf(-1), types.InvalidParameterValue, "not a version")
	refused(t, table, format.At{Version: "main"}, types.InvalidParameterValue, "not a version")
}

func TestPaths(t *testing.T) {
	for _, c := range [][3]string{
		{"/lake/t", "p=a%2520b/x+y%20%C3%A9", "p=a%20b/x+y é"},
		{"/lake/t", "./at=12:00/x", "at=12:00/x"},
		{"/lake/t", "file:/lake/t/x", "x"},
		{"/lake/t", "file:///lake/t/p=1/x", "p=1/x"},
		{"/lake/t", "file://localhost/lake/t2/x", "/lake/t2/x"},
		{"/lake/a b", "/lake/a%20b/x", "x"},
		{"/lake/t", "../u/x", "/lake/u/x"},
		{"/lake/t", "a/../../t/x", "x"},
		{"/lake/t", "s3a://b/lake/t/x", "s3://b/lake/t/x"},
		{"s3://b/t", "s3a://b/t/x", "x"},
		{"s3://b", "s3://b/x", "x"},
		{"s3://b/t", "s3://b2/t/x", "s3://b2/t/x"},
		{"s3://b/t", "../u/x", "s3://b/u/x"},
		{"s3://b/t", "/t/x", "x"},
		{"s3://b/t", "file:/t/x", "/t/x"},
	} {
		if got, err := resolvePath(c[1], c[0]); got != c[2] {
			t.Errorf("%s in %s: got %q, %v; want %q", c[1], c[0], got, err, c[2])
		}
	}
	table := newTable(t, plainProtocol, plainMetadata, add("a%20b"), add("c"))
	table.commit(1, remove("file://"+table.dir+"/a b"))
	table.has(now, "1: c")
}
