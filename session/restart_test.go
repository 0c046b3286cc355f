package session_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/lookup"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/profile"
)

// integers gathers the first column of a result.
type integers []int64

func (*integers) Begin([]plan.Output) {}

func (all *integers) Row(batch types.Batch, row int) error {
	*all = append(*all, batch.Value(row, 0).Int())
	return nil
}

// queryWhileChanging runs sql, and calls change between the making and the running of
// each of its first plans. It gets in there through the warning about an unfinished file.
func queryWhileChanging(t *testing.T, sql string, plans int, change func(f *fixture, plan int)) (integers, error) {
	f := &fixture{T: t, lake: t.TempDir()}
	f.write("orders/a.parquet", 0, 100)
	f.write("orders/b.parquet", 100, 110)
	planned := 0
	armWarning := func() {
		if planned < plans {
			check(os.WriteFile(f.path(fmt.Sprintf("orders/half%d.parquet", planned)), []byte("PAR1 and no footer yet"), 0o644))
		}
	}
	armWarning()

	tables := must(lake.Open(f.lake, lake.Options{}))
	defer func() { check(tables.Close()) }()
	engine := must(duckdb.Open(duckdb.Options{Threads: 1, Readable: []string{f.lake}}))
	defer engine.Close()
	views := must(catalog.Open(t.Context(), ""))
	defer func() { check(views.Close()) }()
	services := &session.Services{Database: catalog.DefaultDatabase, Open: true, Lake: tables, Indexes: index.Open(lake.NewDisk(f.path("_indexes"))), Engine: engine, Catalog: views}
	services.Lookup = lookup.New(services.Indexes, engine, 0)
	defer services.Lookup.Close()
	services.Profiler = profile.Start(profile.Config{Catalog: views, Lake: tables, Database: services.Database, Idle: true})
	defer services.Profiler.Close()
	s := must(session.New(t.Context(), services, session.Client{User: "tester", Notify: func(session.Severity, *types.Error) {
		planned++
		change(f, planned)
		armWarning()
	}}))
	defer s.Close()

	var rows integers
	_, err := must(s.Bind("", must(s.Parse(sql))[0], nil, nil)).Execute(0, &rows)
	return rows, err
}

func TestQueryStartsAgainWhenAFileChangesBeforeTheFirstRow(t *testing.T) {
	const query = "SELECT max(id) FROM orders"
	overwrite := func(f *fixture, plan int) { f.write("orders/b.parquet", 100, 110+plan) }
	remove := func(f *fixture, _ int) { check(os.Remove(f.path("orders/b.parquet"))) }
	for name, c := range map[string]struct {
		plans  int
		change func(*fixture, int)
		want   string
		code   types.Code
	}{
		"overwritten":             {1, overwrite, "[110]", types.Success},
		"removed":                 {1, remove, "[99]", types.Success},
		"overwritten three times": {3, overwrite, "[112]", types.Success},
		"never at rest":           {100, overwrite, "[]", types.SerializationFailure},
	} {
		t.Run(name, func(t *testing.T) {
			rows, err := queryWhileChanging(t, query, c.plans, c.change)
			if fmt.Sprint(rows) != c.want || types.CodeOf(err) != c.code {
				t.Errorf("got %v and %v, want %s and %s", rows, err, c.want, c.code)
			}
		})
	}
}
