package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

func init() {
	forms["now"] = func(b *binder, args []plan.Expr) plan.Expr {
		if len(args) > 0 {
			return nil
		}
		return b.now(types.TimestampTZ)
	}
	forms["transaction_timestamp"] = forms["now"]
	forms["statement_timestamp"] = func(b *binder, args []plan.Expr) plan.Expr {
		if len(args) > 0 {
			return nil
		}
		b.transient = true
		return constant(types.NewInt(types.TimestampTZ, b.began.UnixMicro()))
	}
	forms["age"] = func(b *binder, args []plan.Expr) plan.Expr {
		if len(args) != 1 {
			return nil
		}
		return b.call("age", b.now(types.Date), args[0])
	}
}

var intervalParams = []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}

// intervalArgs puts the arguments of make_interval, which may be named or left out, in their places.
func (b *binder) intervalArgs(given []*pg.Node) []*pg.Node {
	args := make([]*pg.Node, max(len(intervalParams), len(given)))
	for i, arg := range given {
		if named := arg.GetNamedArgExpr(); named != nil {
			if i, arg = slices.Index(intervalParams, named.Name), named.Arg; i < 0 {
				panic(b.errorf(types.UndefinedFunction, "function make_interval has no parameter %q", named.Name))
			}
		}
		if args[i] != nil {
			panic(b.errorf(types.SyntaxError, "argument name %q used more than once", intervalParams[i]))
		}
		args[i] = arg
	}
	for i, arg := range args {
		if arg == nil {
			args[i] = pg.MakeAConstIntNode(0, b.at)
		}
	}
	return args
}

// clockKinds gives the type of each keyword for the present.
var clockKinds = map[string]types.Kind{
	"current_timestamp": types.TimestampTZ, "localtimestamp": types.Timestamp, "current_date": types.Date, "localtime": types.Time,
}

// valueFunction binds CURRENT_DATE and its like.
func (b *binder) valueFunction(n *pg.SQLValueFunction) plan.Expr {
	b.at = n.Location
	if k, ok := clockKinds[valueFunctionName(n)]; ok && n.Typmod >= 0 {
		return b.limitPrecision(b.now(k), timePrecision{digits: int(n.Typmod)})
	} else if ok {
		return b.now(k)
	}
	if form, ok := forms[valueFunctionName(n)]; ok {
		return form(b, nil)
	}
	if b.routines(valueFunctionName(n)) != nil {
		return b.call(valueFunctionName(n))
	}
	panic(b.unsupported(valueFunctionName(n)))
}

// now returns the start of the transaction as a constant, which indexes can serve.
func (b *binder) now(k types.Kind) plan.Expr {
	b.transient = true
	_, offset := b.env.Now.In(b.env.Zone).Zone()
	instant := b.env.Now.UnixMicro()
	local := instant + int64(offset)*types.MicrosPerSecond
	days, clock := types.SplitDays(local)
	values := map[types.Kind]int64{types.TimestampTZ: instant, types.Timestamp: local, types.Date: days, types.Time: clock}
	return constant(types.NewInt(k, values[k]))
}
