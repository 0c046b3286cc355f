package bind

import (
	"regexp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// timePrecision is how much of a time or interval a cast keeps.
type timePrecision struct {
	// unit is the last field of an interval, when that is coarser than seconds.
	unit string
	// digits counts decimal places of seconds.
	digits int
}

const secondDigits = 6

// intervalFields are the bits of an interval's first type modifier, finest first.
var intervalFields = []struct {
	bit  int32
	unit string
}{{1 << 12, ""}, {1 << 11, "minute"}, {1 << 10, "hour"}, {1 << 3, "day"}, {1 << 1, "month"}, {1 << 2, "year"}}

// Type returns the type that a name stands for.
func Type(n *pg.TypeName) (_ types.Type, err error) {
	defer catch(&err)
	t, _ := newBinder(Env{}).typeName(n)
	return t, nil
}

func (b *binder) typeName(n *pg.TypeName) (types.Type, timePrecision) {
	b.at = n.Location
	path := words(n.Names)
	t, ok := types.Named(path[len(path)-1])
	if !ok || len(path) > 1 && path[len(path)-2] != "pg_catalog" {
		panic(b.errorf(types.UndefinedObject, "type %q does not exist", path[len(path)-1]))
	}
	mods := make([]int, len(n.Typmods))
	for i, mod := range n.Typmods {
		mods[i] = int(mod.GetAConst().GetIval().GetIval())
	}
	precision := timePrecision{digits: secondDigits}
	switch {
	case len(mods) == 0:
	case t.Kind == types.Numeric && len(mods) <= 2:
		t.Precision, t.Scale = mods[0], append(mods, 0)[1]
		if t.Precision < 1 || t.Precision > types.MaxPrecision || t.Scale < 0 || t.Scale > t.Precision {
			panic(b.errorf(types.InvalidParameterValue, "numeric precision must be between 1 and %d, and scale between 0 and the precision",
				types.MaxPrecision))
		}
	case (t.Kind == types.Varchar || t.Kind == types.Char) && len(mods) == 1:
		if t.Length = mods[0]; t.Length < 1 {
			panic(b.errorf(types.InvalidParameterValue, "length for type %s must be at least 1", t.Kind))
		}
	case t.Kind == types.Interval:
		precision = timePrecision{unit: intervalUnit(n), digits: append(mods, secondDigits)[1]}
	case t.Kind == types.Time || t.Kind == types.Timestamp || t.Kind == types.TimestampTZ:
		precision.digits = mods[0]
	default:
		panic(b.errorf(types.SyntaxError, "type modifier is not allowed for type %q", t.Kind))
	}
	if len(n.ArrayBounds) > 0 {
		t = types.ArrayOf(t)
	}
	return t, precision
}

// intervalUnit returns the last field of a type such as INTERVAL DAY TO HOUR, unless that is seconds.
func intervalUnit(n *pg.TypeName) string {
	if len(n.Typmods) == 0 || words(n.Names)[len(n.Names)-1] != "interval" {
		return ""
	}
	for _, f := range intervalFields {
		if n.Typmods[0].GetAConst().GetIval().GetIval()&f.bit != 0 {
			return f.unit
		}
	}
	return ""
}

var bareNumber = regexp.MustCompile(`^\s*[-+]?\d+(\.\d*)?\s*$`)

// withIntervalUnit returns the argument of a cast, with INTERVAL '3' MONTH spelled as '3 month'.
func withIntervalUnit(n *pg.TypeCast) *pg.Node {
	unit, literal := intervalUnit(n.TypeName), n.Arg.GetAConst()
	if text := literal.GetSval().GetSval(); unit != "" && bareNumber.MatchString(text) {
		return pg.MakeAConstStrNode(text+" "+unit, literal.Location)
	}
	return n.Arg
}

func (b *binder) limitPrecision(e plan.Expr, p timePrecision) plan.Expr {
	switch {
	case p.unit != "" && !isWhole(e, p.unit):
		return b.call("date_trunc", constant(types.NewText(p.unit)), e)
	case p.unit == "" && p.digits < secondDigits:
		if e.Type().Kind == types.Array {
			panic(b.unsupported("a precision for type " + e.Type().String()))
		}
		step := constant(types.NewInt(types.Int8, types.Pow10(secondDigits-p.digits).Int64()))
		return &plan.Call{Typed: typed(e.Type()), Name: "round_time", Args: []plan.Expr{e, step}}
	}
	return e
}

// isWhole reports whether e is a constant interval with nothing finer than the unit.
func isWhole(e plan.Expr, unit string) bool {
	c, ok := e.(*plan.Const)
	if !ok {
		return false
	}
	switch span := c.Value.Interval(); unit {
	case "year":
		return span == types.Span{Months: span.Months / 12 * 12}
	case "month":
		return span == types.Span{Months: span.Months}
	case "day":
		return span.Micros == 0
	default:
		return span.Micros%calendar.ClockLength(unit) == 0
	}
}
