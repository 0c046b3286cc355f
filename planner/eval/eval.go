// Package eval computes in Go what Postgres would, for two ends.
//
// It works out the value of an expression that reads no column, so that
// `day < date '2024-03-01' + interval '1 month'` or `id = $1` can prune files.
// The engine may evaluate the same expression again when the query runs, and
// the two must never disagree. So a value is known only where it is exact. For
// all else, overflow included, it is unknown, which merely costs some pruning.
//
// It also holds, as a Function, whatever the engine cannot do with numbers and
// times. That includes all that depends on a time zone: the engine stays in UTC.
package eval

import (
	"strings"
	"unicode"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// Value returns the value of e, and whether it is known and the same in every time zone.
func Value(e plan.Expr, params []types.Value) (types.Value, bool) {
	return evaluator{params: params}.value(e)
}

// InZone returns the value in a time zone of an expression without parameters, and whether it is known.
func InZone(e plan.Expr, zone *calendar.Zone) (types.Value, bool) {
	return evaluator{zone: zone}.value(e)
}

type evaluator struct {
	params []types.Value
	// zone is nil when it is not known.
	zone *calendar.Zone
}

func (ev evaluator) value(e plan.Expr) (types.Value, bool) {
	switch e := e.(type) {
	case *plan.Const:
		return e.Value, true
	case *plan.Param:
		if e.Index < len(ev.params) {
			return ev.params[e.Index], true
		}
	case *plan.Cast:
		v, ok := ev.value(e.Arg)
		if k := v.Kind(); ok && (k == types.Date || k == types.Timestamp || k == types.TimestampTZ) {
			return ev.apply("cast", e.T, v)
		} else if ok {
			return cast(v, e.T)
		}
	case *plan.Call:
		return ev.call(e)
	}
	return types.Null, false
}

func (ev evaluator) call(e *plan.Call) (types.Value, bool) {
	args := make([]types.Value, len(e.Args))
	for i, arg := range e.Args {
		var ok bool
		if args[i], ok = ev.value(arg); !ok {
			return types.Null, false
		}
	}
	switch {
	case e.Name == "array":
		return types.NewNested(types.Array, args), true
	case len(args) == 1 && (e.Name == "lower" || e.Name == "upper"):
		return changeCase(e.Name, args[0])
	case len(args) == 1 && e.Name == "-":
		return negate(args[0], e.T)
	case len(args) == 2 && (e.Name == "+" || e.Name == "-" || e.Name == "*") && (e.T.Kind.IsNumber() || e.T.Kind == types.Date):
		return arithmetic(e.Name, args[0], args[1], e.T)
	}
	return ev.apply(e.Name, e.T, args...)
}

// changeCase knows only ASCII, in which Go and the engine are sure to agree.
func changeCase(name string, v types.Value) (types.Value, bool) {
	switch {
	case v.Kind() != types.Text || strings.ContainsFunc(v.Str(), func(r rune) bool { return r > unicode.MaxASCII }):
		return types.Null, v.IsNull()
	case name == "lower":
		return types.NewText(strings.ToLower(v.Str())), true
	}
	return types.NewText(strings.ToUpper(v.Str())), true
}

// apply calls a function that yields a date, time or interval.
func (ev evaluator) apply(name string, result types.Type, args ...types.Value) (types.Value, bool) {
	f, zoned := Lookup(name, result), result.Kind == types.TimestampTZ
	if f == nil || result.Kind < types.Date || result.Kind > types.Interval {
		return types.Null, false
	}
	for _, arg := range args {
		if arg.IsNull() {
			return types.Null, false
		}
		zoned = zoned || arg.Kind() == types.TimestampTZ
	}
	zone := ev.zone
	if zone == nil {
		if zoned && (name != "timezone" || len(args) == 1) {
			return types.Null, false
		}
		zone = calendar.UTC
	}
	v, err := f.Call(zone, args)
	return v, err == nil
}
