package bind

import (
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
}

// valueFunction binds CURRENT_DATE and its like.
func (b *binder) valueFunction(n *pg.SQLValueFunction) plan.Expr {
	b.at = n.Location
	switch n.Op {
	case pg.SQLValueFunctionOp_SVFOP_CURRENT_TIMESTAMP:
		return b.now(types.TimestampTZ)
	case pg.SQLValueFunctionOp_SVFOP_LOCALTIMESTAMP:
		return b.now(types.Timestamp)
	case pg.SQLValueFunctionOp_SVFOP_CURRENT_DATE:
		return b.now(types.Date)
	case pg.SQLValueFunctionOp_SVFOP_LOCALTIME:
		return b.now(types.Time)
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
