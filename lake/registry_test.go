package lake

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dowser/dowser/types"
)

// register declares table t, partitioned by day. Each partition is a value and a location, with a space between.
func (f *fixture) register(partitions ...string) (loads *int) {
	loads = new(int)
	f.Declare([]Declaration{{
		Name: TableName{DefaultSchema, "t"}, Location: "sales.db/t", Format: "parquet", Claims: true,
		Columns: []types.Field{{Name: "ID", Type: types.Of(types.Int8)}, {Name: "later", Type: types.Of(types.Text)}, {Name: "day", Type: types.Of(types.Int4)}},
		Registry: &Registry{Keys: []string{"day"}, Partitions: func(context.Context) (all []Partition, _ error) {
			*loads++
			for _, p := range partitions {
				value, location, _ := strings.Cut(p, " ")
				all = append(all, Partition{Values: []string{value}, Location: location})
			}
			return all, nil
		}},
	}})
	return loads
}

func (f *fixture) wantDays(want string) {
	f.Helper()
	var got []string
	for _, file := range f.table("t").Files {
		got = append(got, fmt.Sprint(file.storedPath(), ":", file.Partition[2].Int()))
	}
	f.equal(strings.Join(got, " "), want)
}

func TestOnlyRegisteredFoldersAreRead(t *testing.T) {
	f := newFixture(t, files{
		"sales.db/t/day=1/000000_0": orders, "sales.db/t/day=1/_temporary/0/a.parquet": orders, "sales.db/t/day=1/.hive-staging_1/a": orders,
		"sales.db/t/day=2/a.parquet": orders, "sales.db/t/.spark-staging-1/day=1/a.parquet": orders, "_away/_x/day=9/a.any": orders,
		"sales.db/t/day=1/HIVE_UNION_SUBDIR_1/b": orders,
	})
	loads := f.register("7 sales.db/t/day=1", "3 file:"+f.at("_away/_x/day=9"), "4 sales.db/t/day=4", "5 _missing/p")
	outline, err := f.Outline(t.Context(), TableName{DefaultSchema, "t"})
	f.must(err)
	f.wantProblems("")
	names, err := f.Tables(t.Context())
	f.must(err)
	f.equal(fmt.Sprint(len(outline.Columns), *loads, names), "3 0 [{public t}]")

	const first = "../../_away/_x/day=9/a.any:3 day=1/000000_0:7 day=1/HIVE_UNION_SUBDIR_1/b:7"
	f.wantDays(first)
	before := f.table("t")
	f.write("sales.db/t/day=2/b.parquet", orders)
	if f.table("t") != before || *loads != 1 {
		t.Error("a file outside the partitions made a new snapshot, or loaded them again")
	}
	f.write("sales.db/t/day=4/a", orders)
	f.write("_missing/p/a", orders)
	f.wantDays(strings.Replace(first, " ", " ../../_missing/p/a:5 ", 1) + " day=4/a:4")
	f.must(os.RemoveAll(f.at("sales.db")))
	f.wantDays("../../_away/_x/day=9/a.any:3 ../../_missing/p/a:5")
}

func TestIdentityCoversPartitionValues(t *testing.T) {
	f := newFixture(t, files{"p/a.parquet": orders})
	f.register("1 p")
	before := f.table("t")
	if f.register("1 p"); f.table("t") != before {
		t.Error("equal partitions made a new snapshot")
	}
	if f.register("2 p"); f.table("t").Files[0].Identity == before.Files[0].Identity {
		t.Error("a file kept its identity under another value")
	}
	f.register("1 p", "2 p")
	s := f.table("t")
	if len(s.Files) != 2 || s.Files[0].Path == s.Files[1].Path || s.Path(s.Files[0]) != f.at("p/a.parquet") || s.Path(s.Files[1]) != f.at("p/a.parquet") {
		t.Errorf("two partitions in one folder gave %v", s.Files)
	}
}

func TestFaultyPartitionsAreRefused(t *testing.T) {
	f := newFixture(t, files{"acid/delta_01_01/bucket_0": orders, "delta/_delta_log/0.json": orders, "other/a": cities, "p/a": orders})
	for partition, code := range map[string]types.Code{
		"1 acid": types.FeatureNotSupported, "1 delta": types.FeatureNotSupported, "1 hdfs://host/p": types.FeatureNotSupported,
		"1 other": types.DatatypeMismatch, "x p": types.DatatypeMismatch, "1 " + t.TempDir(): types.InsufficientPrivilege,
	} {
		f.register(partition)
		f.wantError("t", code)
	}
}

func TestManyTablesAreAllWatched(t *testing.T) {
	f := newFixture(t, files{"p/a.parquet": orders})
	if newWatcher() == nil || !isLocal(f.dir) {
		t.Skip("nothing can be watched here")
	}
	var declarations []Declaration
	for i := range 300 {
		declarations = append(declarations, Declaration{Name: TableName{DefaultSchema, fmt.Sprint("t", i)}, Location: "p"})
	}
	f.Declare(declarations)
	for _, d := range declarations {
		f.wantFiles(d.Name.Name, "a.parquet")
	}
	f.Declare(declarations[1:])
	f.write("p/b.parquet", orders)
	for name, d := range f.declarations.all() {
		f.wantFiles(name.Name, "a.parquet b.parquet")
		if top, err := d.top(t.Context()); err != nil || !top.watched {
			t.Fatalf("%s is not watched: %v", name, err)
		}
	}
}
