package eval

import (
	"testing"
	"time"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

var (
	small, whole, bigint = types.Of(types.Int2), types.Of(types.Int4), types.Of(types.Int8)
	float4, float8       = types.Of(types.Float4), types.Of(types.Float8)
	date, timestamp      = types.Of(types.Date), types.Of(types.Timestamp)
	zoned, interval      = types.Of(types.TimestampTZ), types.Of(types.Interval)
	text, money          = types.Of(types.Text), types.NumericOf(12, 2)
)

func castTo(t types.Type, arg plan.Expr) plan.Expr {
	return &plan.Cast{Typed: plan.Typed{T: t}, Arg: arg}
}

func apply(t types.Type, name string, args ...plan.Expr) plan.Expr {
	return &plan.Call{Typed: plan.Typed{T: t}, Name: name, Args: args}
}

func TestValue(t *testing.T) {
	of := func(typ types.Type, input string) plan.Expr {
		v, err := types.Parse(input, typ, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		return &plan.Const{Typed: plan.Typed{T: typ}, Value: v}
	}
	const unknown = "not known"
	for i, c := range []struct {
		expr plan.Expr
		want string
	}{
		{apply(whole, "+", &plan.Param{Typed: plan.Typed{T: whole}}, of(whole, "1")), "42"},
		{&plan.Param{Typed: plan.Typed{T: whole}, Index: 1}, unknown},
		{apply(whole, "+", of(whole, "2147483647"), of(whole, "1")), unknown},
		{apply(bigint, "-", of(bigint, "-9223372036854775808")), unknown},
		{apply(whole, "/", of(whole, "7"), of(whole, "2")), unknown},
		{apply(money, "-", of(money, "0.06"), of(whole, "1")), "-0.94"},
		{apply(types.NumericOf(24, 4), "*", of(money, "1.05"), of(money, "-1.05")), "-1.1025"},
		{apply(money, "*", of(money, "1.05"), of(money, "1.05")), unknown},
		{apply(float8, "+", of(float8, "1"), of(float8, "1")), unknown},
		{castTo(whole, of(money, "7.00")), "7"},
		{castTo(whole, of(money, "7.50")), unknown},
		{castTo(small, of(whole, "32768")), unknown},
		{castTo(float8, of(money, "0.10")), "0.1"},
		{castTo(float8, castTo(float4, of(money, "0.10"))), "0.10000000149011612"},
		{castTo(float8, of(bigint, "9007199254740993")), unknown},
		{castTo(types.Type{Kind: types.Varchar, Length: 2}, of(text, "abc")), unknown},
		{castTo(timestamp, of(date, "infinity")), "infinity"},
		{castTo(zoned, of(date, "2024-01-01")), unknown},
		{apply(date, "-", of(date, "2024-03-01"), of(whole, "1")), "2024-02-29"},
		{apply(date, "+", of(date, "infinity"), of(whole, "1")), unknown},
		{apply(whole, "-", of(date, "2024-03-01"), of(date, "2024-02-01")), unknown},
		{apply(timestamp, "+", of(interval, "1 month 1 day"), of(date, "2024-01-31")), "2024-03-01 00:00:00"},
		{apply(timestamp, "-", of(timestamp, "1969-03-31 01:00"), of(interval, "13 months 2 hours")), "1968-02-28 23:00:00"},
		{apply(zoned, "+", of(zoned, "2024-03-09 12:00"), of(interval, "1 day")), unknown},
		{castTo(types.ArrayOf(bigint), apply(types.ArrayOf(whole), "array", of(whole, "1"), of(whole, "2"))), "{1,2}"},
	} {
		got := unknown
		if v, ok := Value(c.expr, []types.Value{types.NewInt(types.Int4, 41)}); ok {
			got = string(types.AppendText(nil, v, c.expr.Type(), time.UTC))
		}
		if got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestColumnSeesThroughLosslessCastsOnly(t *testing.T) {
	for _, c := range []struct {
		from, to types.Type
		want     bool
	}{
		{whole, bigint, true}, {bigint, whole, false}, {whole, money, true}, {bigint, money, false}, {money, bigint, false},
		{money, types.NumericOf(14, 3), true}, {money, types.NumericOf(12, 0), false},
		{float4, float8, true}, {float8, float4, false}, {bigint, float8, false}, {float8, types.Of(types.Quotient), false},
		{date, timestamp, true}, {timestamp, date, false}, {date, zoned, false}, {timestamp, zoned, false},
		{text, types.Of(types.Varchar), true}, {text, types.Type{Kind: types.Varchar, Length: 3}, false},
		{text, types.Of(types.Char), false}, {whole, text, false},
	} {
		if got := Column(castTo(c.to, &plan.ColumnRef{Col: &plan.Column{Type: c.from}})) != nil; got != c.want {
			t.Errorf("%s to %s: lossless is %t", c.from, c.to, got)
		}
	}
}
