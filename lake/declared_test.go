package lake

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dowser/dowser/types"
)

func declaration(name, location string, columns ...types.Field) Declaration {
	return Declaration{Name: TableName{DefaultSchema, name}, Location: location, Columns: columns}
}

func column(name string, k types.Kind) types.Field { return types.Field{Name: name, Type: types.Of(k)} }

func describeColumns(s *Snapshot) string {
	var columns []string
	for _, c := range s.Columns {
		columns = append(columns, c.Name+" "+c.Type.String())
	}
	return strings.Join(columns, ", ")
}

func TestDeclaredTables(t *testing.T) {
	f := newFixture(t, files{"t/1.parquet": orders, "../more/u/1.parquet": cities, "_raw/dump.bin": orders, "../more/d/a.parquet": orders})
	f.commit("../more/d", 0, ordersLog, add("a.parquet"))
	f.reopen(Options{Allow: []string{f.at("../more")}})
	declarations := []Declaration{declaration("t", f.at("../more/u")), declaration("raw", "_raw/dump.bin"), declaration("d", "../more/d/"), declaration("late", "late/x")}
	f.Declare(declarations)
	names, err := f.Tables(t.Context())
	f.must(err)
	f.equal(fmt.Sprint(names), "[{public d} {public late} {public raw} {public t}]")
	first := f.table("t")
	f.equal(first.Location+": "+describeColumns(first), f.at("../more/u")+": name text")
	f.equal(f.table("raw").Location, "_raw/dump.bin")
	f.wantFiles("raw", "dump.bin")
	f.equal(f.table("d").Format, "delta")
	f.wantError("late", types.UndefinedFile, "late/x")
	f.wantProblems("late:late/x:58P01")

	if f.Declare(declarations); f.table("t") != first {
		t.Error("the same declaration made a new snapshot")
	}
	f.write("../more/u/2.parquet", cities)
	f.wantFiles("t", "1.parquet 2.parquet")
	f.commit("../more/d", 1, remove("a.parquet"))
	f.wantFiles("d", "")
	f.write("late/x/1.parquet", orders)
	f.wantFiles("late", "1.parquet")
	f.Declare(nil)
	f.equal(describeColumns(f.table("t")), "id integer, note text")
}

func TestDeclaredColumns(t *testing.T) {
	f := newFixture(t, files{"t/month=01/day=2/1.parquet": orders, "d/a.parquet": orders, "none/README.md": []byte("hello")})
	f.commit("d", 0, ordersLog, add("a.parquet"))
	s, err := f.Check(t.Context(), declaration("x", "t", column("month", types.Int4), column("ID", types.Int8), column("note", types.Varchar)))
	f.must(err)
	f.equal(describeColumns(s), "month integer, ID bigint, note text")
	f.equal(fmt.Sprint(s.Files[0].Partition[0].Int(), s.Files[0].Layout.Position, s.Files[0].Stats[1].Max.Kind() == types.Int8), "1 [-1 0 1] true")

	s, err = f.Check(t.Context(), declaration("x", "d", column("note", types.Text), column("id", types.Numeric)))
	f.must(err)
	f.equal(fmt.Sprint(describeColumns(s), s.Files[0].Layout.Position), "note text, id numeric(19,0)[1 0]")

	s, err = f.Check(t.Context(), declaration("x", "none", column("id", types.Int4)))
	f.must(err)
	f.equal(fmt.Sprint(describeColumns(s), s.Files), "id integer[]")
}

func TestFaultyDeclarations(t *testing.T) {
	f := newFixture(t, files{
		"t/1.parquet": orders, "d/a.parquet": orders, "none/README.md": []byte("hello"),
		"../out/1.parquet": orders, "_indexes/ix/1.parquet": orders, "state/1.parquet": orders,
	})
	f.commit("d", 0, ordersLog, add("a.parquet"))
	f.must(os.Symlink(f.at("../out"), f.at("_out")))
	f.must(os.Symlink(f.at("_indexes/ix"), f.at("_ix")))
	f.reopen(Options{Private: []string{f.at("_indexes"), f.at("state")}})
	type options = map[string]string
	for _, c := range []struct {
		Declaration
		code    types.Code
		mention string
	}{
		{Declaration{}, types.InvalidParameterValue, "location"},
		{Declaration{Location: "../out"}, types.InsufficientPrivilege, "--allow"},
		{Declaration{Location: "../missing"}, types.InsufficientPrivilege, "--allow"},
		{Declaration{Location: "file://" + f.at("../out")}, types.InsufficientPrivilege, "--allow"},
		{Declaration{Location: "_out"}, types.InsufficientPrivilege, "--allow"},
		{Declaration{Location: "_indexes/ix"}, types.InsufficientPrivilege, "index folder"},
		{Declaration{Location: "_ix/1.parquet"}, types.InsufficientPrivilege, "index folder"},
		{Declaration{Location: "state"}, types.InsufficientPrivilege, "state"},
		{Declaration{Location: "gs://bucket/t"}, types.FeatureNotSupported, "gs://"},
		{Declaration{Location: "none"}, types.UndefinedFile, "no Parquet file"},
		{Declaration{Location: "t", Format: "avro"}, types.FeatureNotSupported, "iceberg"},
		{Declaration{Location: "d", Format: "parquet"}, types.FeatureNotSupported, "delta"},
		{Declaration{Location: "t", Options: options{"view": "snapshot"}}, types.InvalidParameterValue, "max_staleness"},
		{Declaration{Location: "t", Options: options{"max_staleness": "soon"}}, types.InvalidParameterValue, "soon"},
		{Declaration{Location: "t", Options: options{"max_staleness": "-1 second"}}, types.InvalidParameterValue, "-1"},
		{Declaration{Location: "t", Format: "hudi", Options: options{"view": "fast"}}, types.InvalidParameterValue, "read_optimized"},
		{Declaration{Location: "t", Format: "iceberg", Options: options{"table": "a.b"}}, types.InvalidParameterValue, "catalog"},
		{declaration("", "t", column("id", types.Int2)), types.DatatypeMismatch, "smallint"},
		{declaration("", "t", column("idd", types.Int4)), types.UndefinedColumn, "idd"},
		{declaration("", "d", column("id", types.Int4)), types.DatatypeMismatch, "bigint"},
		{declaration("", "d", column("idd", types.Int8)), types.UndefinedColumn, "idd"},
	} {
		c.Name = TableName{DefaultSchema, "x"}
		_, err := f.Check(t.Context(), c.Declaration)
		if types.CodeOf(err) != c.code || !strings.Contains(err.Error()+types.AsError(err).Hint, c.mention) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	f.wantError("state", types.UndefinedTable)
}

func TestMaxStaleness(t *testing.T) {
	f := newFixture(t, files{"t/1.parquet": orders})
	now := time.Now()
	f.now = func() time.Time { return now }
	d := declaration("t", "t")
	d.Options = map[string]string{"max_staleness": "1 minute"}
	f.Declare([]Declaration{d})
	f.wantFiles("t", "1.parquet")
	f.write("t/2.parquet", orders)
	f.wantFiles("t", "1.parquet")
	now = now.Add(time.Minute)
	f.wantFiles("t", "1.parquet 2.parquet")

	// A statement that meets a lost file must not be given the same snapshot again.
	stale := f.table("t")
	f.must(os.Remove(f.at("t/1.parquet")))
	stale.Changed(stale.Files)
	f.wantFiles("t", "2.parquet")
}

func TestCatalogIsPolled(t *testing.T) {
	var columns, asked atomic.Int32
	catalog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/namespaces/db/tables/t" {
			fmt.Fprint(w, "{}")
			return
		}
		asked.Add(1)
		fields := []string{`{"id":1,"name":"a","required":false,"type":"int"}`, `{"id":2,"name":"b","required":false,"type":"string"}`}
		fmt.Fprintf(w, `{"metadata":{"format-version":2,"table-uuid":"9c12d441-03fe-4693-9a96-a0705ddf69c1","location":"/nowhere",
			"last-sequence-number":0,"last-updated-ms":1,"last-column-id":2,"current-schema-id":0,"schemas":[{"type":"struct","schema-id":0,"fields":[%s]}],
			"default-spec-id":0,"partition-specs":[{"spec-id":0,"fields":[]}],"last-partition-id":999,
			"default-sort-order-id":0,"sort-orders":[{"order-id":0,"fields":[]}]}}`, strings.Join(fields[:1+columns.Load()], ","))
	}))
	defer catalog.Close()
	t.Setenv("DOWSER_ICEBERG_URI", catalog.URL)
	f := newFixture(t, nil)
	polled, lax := declaration("polled", ""), declaration("lax", "")
	polled.Options = map[string]string{"catalog": catalog.URL, "table": "db.t"}
	lax.Options = map[string]string{"catalog": catalog.URL, "table": "db.t", "max_staleness": "1 hour"}
	f.Declare([]Declaration{polled, lax})
	first := f.table("polled")
	f.equal(first.Location+": "+describeColumns(first), catalog.URL+"/db.t: a integer")
	if f.table("lax"); f.table("polled") != first {
		t.Error("a poll that found nothing made a new snapshot")
	}
	columns.Store(1)
	f.equal(describeColumns(f.table("polled")), "a integer, b text")
	f.equal(describeColumns(f.table("lax")), "a integer")
	f.equal(fmt.Sprint(asked.Load()), "4")
}
