package emit_test

import (
	"context"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/types"
)

func plainEngine(t *testing.T, opts duckdb.Options) *duckdb.Engine {
	t.Helper()
	engine, err := duckdb.Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(engine.Close)
	return engine
}

// checkLiteral requires that the engine reads back every bit of v.
func checkLiteral(t rapid.TB, engine *duckdb.Engine, v types.Value, typ types.Type) {
	t.Helper()
	sql := "SELECT " + emit.Literal(v, typ)
	rows, err := engine.Query(context.Background(), duckdb.Query{SQL: sql, Types: []types.Type{typ}})
	var got types.Table
	if err == nil {
		got, err = types.Collect(rows, 1)
	}
	if err != nil {
		t.Errorf("%s: %v", sql, err)
	} else if isNaN := typ.Kind.IsFloat() && math.IsNaN(v.Float()) && math.IsNaN(got[0][0].Float()); !isNaN && !reflect.DeepEqual(got[0][0], v.Clone()) {
		t.Errorf("%s: got %v, want %v", sql, got[0][0], v)
	}
}

// integerRanges are the finite values of the kinds that are held as integers.
var integerRanges = map[types.Kind][2]int64{
	types.Int2: {math.MinInt16, math.MaxInt16}, types.Int4: {math.MinInt32, math.MaxInt32}, types.Int8: {math.MinInt64, math.MaxInt64},
	types.Date: {-types.DateInfinity + 1, types.DateInfinity - 1}, types.Time: {0, types.MicrosPerDay},
	types.Timestamp: {-9e18, types.TimestampInfinity - 1}, types.TimestampTZ: {-9e18, 9e18},
}

func TestLiteralEdges(t *testing.T) {
	engine := plainEngine(t, duckdb.Options{})
	values := []types.Value{
		types.NewBool(false), types.NewString(types.UUID, "\xff123456789abcde\x00"), types.NewString(types.Bytea, "\\'\x00\xff"),
		types.NewInterval(types.Span{Months: math.MinInt32, Days: math.MinInt32, Micros: math.MinInt64}),
		types.NewInterval(types.Span{Months: math.MaxInt32, Days: -1, Micros: math.MaxInt64}),
		types.NewText("a\x00'"), types.NewText("\\' -- \u00a0\u3000 $$ /* \n\r\""), types.NewText(""),
	}
	for kind, bounds := range integerRanges {
		values = append(values, types.NewInt(kind, bounds[0]), types.NewInt(kind, bounds[1]))
	}
	const yearZero = -719_528
	for _, days := range []int64{yearZero - 1, yearZero, yearZero + 366, types.DateInfinity, -types.DateInfinity} {
		values = append(values, types.NewInt(types.Date, days))
	}
	for _, micros := range []int64{yearZero*types.MicrosPerDay - 1, yearZero * types.MicrosPerDay, types.TimestampInfinity, -types.TimestampInfinity} {
		values = append(values, types.NewInt(types.Timestamp, micros), types.NewInt(types.TimestampTZ, micros))
	}
	for _, f := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.SmallestNonzeroFloat32, math.MaxFloat32} {
		values = append(values, types.NewFloat(types.Float4, f), types.NewFloat(types.Float8, f))
	}
	for _, v := range values {
		checkLiteral(t, engine, v, types.Of(v.Kind()))
	}

	nines, _ := types.Parse("-"+strings.Repeat("9", 38), types.Of(types.Numeric), nil)
	unscaled, _ := nines.Numeric()
	for _, scale := range []int{0, 19, 38} {
		checkLiteral(t, engine, types.NewNumeric(unscaled, scale), types.NumericOf(38, scale))
		checkLiteral(t, engine, types.NewNumeric(types.Int128Of(5), scale), types.Of(types.Numeric))
	}

	text, a := types.Of(types.Text), types.NewText("a")
	record := types.StructOf(types.Field{Name: `k"`, Type: types.ArrayOf(text)}, types.Field{Name: `K"`, Type: types.MapOf(text, text)}, types.Field{Type: text})
	for _, items := range [][]types.Value{nil, {a, types.Null}} {
		fields := []types.Value{types.NewNested(types.Array, items), types.NewNested(types.Map, items), types.Null}
		checkLiteral(t, engine, types.NewNested(types.Struct, fields), record)
	}
	checkLiteral(t, engine, types.Null, record)
}

func TestLiteralsAreExact(t *testing.T) {
	engine := plainEngine(t, duckdb.Options{})
	rapid.Check(t, func(t *rapid.T) {
		values := []types.Value{
			types.NewFloat(types.Float4, float64(rapid.Float32().Draw(t, "float4"))),
			types.NewFloat(types.Float8, rapid.Float64().Draw(t, "float8")),
			types.NewText(rapid.String().Draw(t, "text")),
			types.NewNumeric(types.Int128Of(rapid.Int64().Draw(t, "unscaled")), rapid.IntRange(0, 38).Draw(t, "scale")),
		}
		for _, kind := range []types.Kind{types.Date, types.Time, types.Timestamp, types.TimestampTZ} {
			values = append(values, types.NewInt(kind, rapid.Int64Range(integerRanges[kind][0], integerRanges[kind][1]).Draw(t, kind.String())))
		}
		for _, v := range values {
			checkLiteral(t, engine, v, types.Of(v.Kind()))
		}
	})
}
