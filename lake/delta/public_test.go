package delta

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/types"
)

type expectation struct {
	Versions      map[string]struct{ Rows int64 }
	Latest        struct{ Rows int64 }
	LatestVersion int `json:"latest_version"`
}

func TestPublicTables(t *testing.T) {
	var expected struct{ Tables map[string]json.RawMessage }
	must(t, json.Unmarshal(readFile(t, formattest.Shared(t, "expected.json")), &expected))
	root := formattest.Unpack(t, "delta")
	tables, err := os.ReadDir(root)
	must(t, err)
	for _, table := range tables {
		t.Run(table.Name(), func(t *testing.T) {
			var want expectation
			must(t, json.Unmarshal(expected.Tables["delta/"+table.Name()], &want))
			folder := formattest.Folder(filepath.Join(root, table.Name()))
			kept := New(folder)
			for v := range len(want.Versions) {
				at := format.At{Version: strconv.Itoa(v)}
				// One reader goes from commit to commit, and the other starts from a checkpoint.
				stepped, direct := read(t, kept, at), read(t, New(folder), at)
				if rows := liveRows(t, folder, stepped); rows != want.Versions[at.Version].Rows {
					t.Errorf("version %d has %d rows, want %d", v, rows, want.Versions[at.Version].Rows)
				}
				if a, b := spellVersion(stepped), spellVersion(direct); a != b {
					t.Errorf("version %d by commits:\n%s\nby checkpoint:\n%s", v, a, b)
				}
			}
			latest := read(t, New(folder), format.At{})
			if rows := liveRows(t, folder, latest); rows != want.Latest.Rows || latest.Name != strconv.Itoa(want.LatestVersion) {
				t.Errorf("the latest version is %s with %d rows, want %d with %d", latest.Name, rows, want.LatestVersion, want.Latest.Rows)
			}
		})
	}
}

// liveRows counts a version's rows, and checks each file's description against its footer.
func liveRows(t *testing.T, folder formattest.Folder, version *format.Version) (rows int64) {
	t.Helper()
	for _, file := range version.Files {
		object, err := folder.Open(t.Context(), file.Path)
		must(t, err)
		own, err := footer.Read(object, file.Size)
		must(t, err)
		must(t, object.Close())
		if file.Rows != format.UnknownRows && file.Rows != own.Rows {
			t.Errorf("%s has %d rows, but is said to have %d", file.Path, own.Rows, file.Rows)
		}
		if rows += own.Rows; file.Deleted != nil {
			rows -= int64(file.Deleted.GetCardinality())
		}
		for i, b := range file.Bounds {
			for j, field := range own.Fields {
				if field.Name != version.Columns[i].Stored[0] {
					continue
				}
				s := own.Stats[j]
				if !b.Min.IsNull() && types.Compare(b.Min, s.Min) > 0 || !s.Max.IsNull() && types.Compare(b.Max, s.Max) < 0 {
					t.Errorf("%s: bounds %v of %s do not enclose %v", file.Path, b, field.Name, s)
				}
			}
		}
	}
	return rows
}

func TestPublicPartitionValues(t *testing.T) {
	folder := formattest.Folder(filepath.Join(formattest.Unpack(t, "delta"), "data-reader-partition-values"))
	version := read(t, New(folder), format.At{})
	var got []string
	for _, file := range version.Files {
		var values []string
		for i := range len(file.Constants) {
			values = append(values, spellValue(file.Constants[i], version.Columns[i].Type))
		}
		got = append(got, strings.Join(values, "|"))
	}
	equal(t, strings.Join(got, "\n"), `0|0|0|0|t|0|0|0|null|2021-09-08|2021-09-08 11:11:11+00|0
1|1|1|1|f|1|1|1|null|2021-09-08|2021-09-08 11:11:11+00|1
-|-|-|-|-|-|-|-|-|-|-|-`)
}

// TestCheckpoints takes the commits away from public tables, or damages their checkpoints, or both.
func TestCheckpoints(t *testing.T) {
	root := formattest.Unpack(t, "delta")

	truncate := func(name string) error { return os.Truncate(name, 100) }
	for _, c := range []struct {
		table, victim string
		harm          func(string) error
		code          types.Code
		message       string
	}{
		{"simple_table_with_checkpoint", "*.checkpoint.parquet", truncate, types.DataCorrupted, "checkpoint.parquet\" is damaged"},
		{"dv-partitioned-with-checkpoint", "*.checkpoint.parquet", func(name string) error { return os.Truncate(name, 0) }, types.DataCorrupted, "lacks the commit of version 0"},
		{"multi-part-checkpoint", "*.checkpoint.0000000002.*", os.Remove, types.DataCorrupted, "lacks the commit of version 0"},
		{"v2-checkpoint-json", "_sidecars/*.0000000002.0000000002.*", os.Remove, types.UndefinedFile, "_sidecars"},
		{"v2-checkpoint-json", "*.checkpoint.*.json", truncate, types.DataCorrupted, "line 2"},
		{"v2-checkpoint-parquet", "_sidecars/*.0000000001.0000000002.*", truncate, types.DataCorrupted, "has 100 bytes instead of"},
	} {
		t.Run(c.table, func(t *testing.T) {
			copyOf := func(harms map[string]func(string) error) format.Reader {
				dir := t.TempDir()
				must(t, os.CopyFS(dir, os.DirFS(filepath.Join(root, c.table))))
				must(t, os.WriteFile(filepath.Join(dir, logFolder, "_last_checkpoint"), []byte(`{"version":99,"size":1}`), 0o644))
				for pattern, harm := range harms {
					names, _ := filepath.Glob(filepath.Join(dir, logFolder, strings.Replace(pattern, "*", "0*", 1)))
					if len(names) != 1 {
						t.Fatalf("%s matches %q", pattern, names)
					}
					must(t, harm(names[0]))
				}
				return New(formattest.Folder(dir))
			}
			const first = "*0000000000000000000.json"
			want := spellVersion(read(t, copyOf(nil), format.At{}))
			cleaned := copyOf(map[string]func(string) error{first: os.Remove})
			equal(t, spellVersion(read(t, cleaned, format.At{})), want)
			refused(t, cleaned, format.At{Version: "0"}, types.SnapshotTooOld, "version 0 has been cleaned")
			equal(t, spellVersion(read(t, copyOf(map[string]func(string) error{c.victim: c.harm}), format.At{})), want)
			refused(t, copyOf(map[string]func(string) error{first: os.Remove, c.victim: c.harm}), format.At{}, c.code, c.message)
		})
	}
}
