package build

import (
	"fmt"
	"hash/maphash"
	"strings"
	"testing"

	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

var of = types.Of

// awkwardValues are SQL expressions, separated by semicolons. They may use the row's number, i.
var awkwardValues = []struct {
	typ    types.Type
	values string
}{
	{of(types.Bool), "true; false"},
	{of(types.Int2), "-32768; 32767; 0; i"},
	{of(types.Int4), "i; CASE WHEN i < 500 THEN i WHEN i % 2 = 0 THEN -2147483648 ELSE 2147483647 END"},
	{of(types.Int8), "i; CASE WHEN i < 500 THEN i WHEN i % 2 = 0 THEN -9223372036854775808 ELSE 9223372036854775807 END"},
	{types.NumericOf(4, 1), "-999.9; 0.1"},
	{types.NumericOf(9, 2), "-9999999.99; i"},
	{types.NumericOf(18, 3), "999999999999999.999; -i"},
	{types.NumericOf(38, 10), "'-9999999999999999999999999999.9999999999'; '9999999999999999999999999999.9999999999'; -i; 0"},
	{of(types.Float4), "'nan'; '-0.0'; 0; 'inf'; '-inf'; 0.1"},
	{of(types.Float8), "0; '-0.0'; '-inf'; 5e-324; CASE WHEN i < 500 THEN 1 ELSE 'nan'::DOUBLE END"},
	{of(types.Text), "''; 'é'; 'z'; 'a' || chr(0); '<\u2028😀'; repeat('long', 600) || i"},
	{types.Type{Kind: types.Varchar, Length: 5}, "''; 'pear'"},
	{of(types.JSONB), `'{"a": 1}'; '[]'`},
	{of(types.Bytea), `''; '\x00'; '\xFF\xFE'; unhex(repeat('FF', 200))`},
	{of(types.Date), "'infinity'; '-infinity'; '0001-01-01'; DATE '1969-12-01' + i::INT"},
	{of(types.Time), "'00:00'; '24:00'; '12:00:00.000001'"},
	{of(types.Timestamp), "make_timestamp(i); CASE WHEN i < 500 THEN make_timestamp(-i) ELSE 'infinity' END; CASE WHEN i < 500 THEN make_timestamp(1) ELSE '-infinity' END"},
	{of(types.TimestampTZ), "'infinity'; '-infinity'; '1969-12-31 23:59:59.999999+00'"},
	{of(types.Interval), "'1 month'; '30 days'; '-1 microsecond'; '1 day -1 hour'; '23 hours 30 minutes'; '-14 months 3 days'; '800 hours'"},
	{of(types.UUID), "'ffffffff-0000-0000-0000-000000000001'; '00000000-0000-0000-ffff-000000000000'; md5(i::VARCHAR)"},
	{types.ArrayOf(of(types.Int8)), "[]; [NULL]; range(i % 700)"},
	{types.ArrayOf(types.ArrayOf(of(types.Interval))), "[[], NULL, [INTERVAL '-1 day', NULL]]; []"},
	{types.MapOf(of(types.Text), types.ArrayOf(of(types.Float8))), "MAP {}; MAP {'b': [1, 'nan'::DOUBLE], 'a': NULL}"},
	{types.MapOf(of(types.Interval), of(types.Interval)), "MAP {}; MAP {INTERVAL '1 day': INTERVAL '-1 second'}"},
	{
		types.StructOf(types.Field{Name: "z z", Type: of(types.Interval)}, types.Field{Name: "a", Type: types.ArrayOf(of(types.Bool))}),
		"{'z z': NULL, a: NULL}; {'z z': INTERVAL '-1 month', a: [true, NULL, false]}",
	},
}

func TestEveryTypeReadsBack(t *testing.T) {
	shared := newFixture(t)
	for n, c := range awkwardValues {
		t.Run(c.typ.String(), func(t *testing.T) {
			f := &fixture{T: t, Builder: shared.Builder}
			var arms strings.Builder
			values := strings.Split(c.values, "; ")
			for i, v := range values {
				fmt.Fprintf(&arms, " WHEN %d THEN CAST(%s AS %s)", i, v, emit.Type(c.typ))
			}
			// Values are copied and hashed one by one where NULLs are near, and in runs where none is.
			for nulls := range 2 {
				f.must(f.engine.Exec(t.Context(), fmt.Sprintf(
					"CREATE OR REPLACE TABLE native AS SELECT CASE i %% %d%s END AS v, i FROM range(1000) r(i)", len(values)+nulls, &arms)))
				v, i := index.Column{Name: "v", Type: c.typ}, index.Column{Name: "i", Type: of(types.Int8)}
				f.checkReadsBack(f.indexNative(fmt.Sprint("included", n, "_", nulls), i, v, 1), c.typ)
				if !c.typ.Kind.IsNested() {
					ix := f.indexNative(fmt.Sprint("key", n, "_", nulls), v, i, 2)
					f.checkReadsBack(ix, c.typ)
					f.checkLayout(ix)
				}
			}
		})
	}
}

// indexNative indexes a DuckDB table, which holds values that no source file written by DuckDB can.
func (f *fixture) indexNative(name string, key, included index.Column, buckets int) *index.Snapshot {
	c := index.Contents{Buckets: buckets, Definition: index.Definition{
		Kind: index.Covering, Name: name, Table: lake.TableName{Schema: "public"}, Keys: []index.Column{key}, Included: []index.Column{included},
	}}
	op, err := f.repo.Create(f.Context(), c.Definition, index.Intent{})
	f.must(err)
	defer op.Abort()
	source := fmt.Sprintf("SELECT %s AS c0, %s AS c1, 0 AS _dowser_file, i AS _dowser_row FROM native", key.Name, included.Name)
	in := input{sql: source, noNulls: []bool{key.Name == "i", included.Name == "i"}, sourceRows: 1000}
	c.Files, err = f.writeFiles(op, c, in, func(int64) error { return nil })
	f.must(err)
	f.must(op.Commit(c))
	return f.status(name).Snapshot
}

// checkReadsBack compares the index with the native table, whole and under filters that statistics can prune by.
func (f *fixture) checkReadsBack(ix *index.Snapshot, t types.Type) {
	f.Helper()
	v := &verifier{Builder: f.Builder, ix: ix, inIndex: map[int32]*digest{0: {}}, seed: maphash.MakeSeed()}
	for _, file := range ix.Files {
		f.must(v.readIndexFile(f.Context(), file))
	}
	stored := fmt.Sprintf("SELECT %s AS v, i FROM %s", emit.IndexColumn("v", t), read(ix.Files...))
	f.wantSame(stored, "FROM native")
	filters := []string{"v IS NULL"}
	if !t.Kind.IsNested() {
		for _, row := range f.query("SELECT v FROM native WHERE i BETWEEN 990 AND 996 AND v IS NOT NULL GROUP BY v", t) {
			for _, operator := range []string{"=", "<", ">="} {
				filters = append(filters, fmt.Sprintf("v %s %s", operator, emit.Literal(row[0], t)))
			}
		}
	}
	for _, filter := range filters {
		const summary = "SELECT count(*) || ' ' || coalesce(sum(i), 0) FROM (%s) WHERE %s"
		got, want := f.query(fmt.Sprintf(summary, stored, filter), of(types.Text)), f.query(fmt.Sprintf(summary, "FROM native", filter), of(types.Text))
		if got[0][0] != want[0][0] {
			f.Errorf("%s: %.100s: count and sum are %s, want %s", ix.Name, filter, got[0][0].Str(), want[0][0].Str())
		}
	}
}

// checkLayout checks each row of a one-key index against its file's bucket, bounds and order.
func (f *fixture) checkLayout(ix *index.Snapshot) {
	f.Helper()
	key, previous, bucket := ix.Keys[0], types.Null, -1
	for _, file := range ix.Files {
		rows := f.query(fmt.Sprintf("SELECT %s FROM %s", emit.IndexColumn(key.Name, key.Type), read(file)), key.Type)
		if int64(len(rows)) != file.Rows {
			f.Errorf("%s has %d rows, not %d", file.Key, len(rows), file.Rows)
		}
		s := file.Stats[0]
		for _, row := range rows {
			v := row[0]
			switch {
			case types.Bucket(row, []types.Type{key.Type}, ix.Buckets) != file.Bucket:
				f.Fatalf("%v is in bucket %d", v, file.Bucket)
			case bucket == file.Bucket && types.Compare(previous, v) > 0:
				f.Fatalf("%v follows %v", v, previous)
			case v.IsNull() && s.NoNulls, !v.IsNull() && (s.OnlyNulls || !s.Min.IsNull() && types.Compare(v, s.Min) < 0 || types.Compare(v, s.Max) > 0):
				f.Fatalf("%v is outside %+v", v, s)
			}
			previous, bucket = v, file.Bucket
		}
	}
}
