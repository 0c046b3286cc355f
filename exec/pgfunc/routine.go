package pgfunc

import (
	stdcontext "context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// loan is a routine that the engine may call.
type loan struct {
	*plan.Routine
	args   []types.Type
	result types.Type
}

var (
	// loans is keyed by ticket. Only printed SQL holds a ticket, and none is issued twice.
	loans      sync.Map
	lastTicket atomic.Int64
)

// carriers are the types in which the engine receives a routine's result: a
// number, text, a list of text, or a list of rows of text.
var carriers = []types.Type{types.Of(types.Int8), text, types.ArrayOf(text), types.ArrayOf(types.ArrayOf(text))}

func init() {
	for i, carrier := range carriers {
		for _, volatile := range []bool{false, true} {
			define(duckdb.Function{
				Name: carrierName(i, volatile), Args: []types.Type{types.Of(types.Int8)}, Variadic: true,
				Result: carrier, SeesNull: true, Volatile: volatile, Call: callRoutine,
			})
		}
	}
}

// Lender lends routines to the engine until ctx ends.
func Lender(ctx stdcontext.Context) plan.Lender {
	return func(r *plan.Routine, args []types.Type, result types.Type) int64 {
		ticket := lastTicket.Add(1)
		loans.Store(ticket, &loan{r, args, result})
		stdcontext.AfterFunc(ctx, func() { loans.Delete(ticket) })
		return ticket
	}
}

// Caller names the function that takes a ticket and a routine's arguments, and returns its result in a carrier.
func Caller(result types.Type, volatile bool) string {
	switch {
	case isWhole(result.Kind):
		return carrierName(0, volatile)
	case result.Kind != types.Array:
		return carrierName(1, volatile)
	case result.Elem().Kind != types.Struct:
		return carrierName(2, volatile)
	}
	return carrierName(3, volatile)
}

func carrierName(carrier int, volatile bool) string {
	if volatile {
		return "dowser_volatile_routine" + strconv.Itoa(carrier)
	}
	return "dowser_routine" + strconv.Itoa(carrier)
}

func isWhole(k types.Kind) bool { return k == types.Bool || k.IsInteger() || k.IsOID() }

func callRoutine(args []types.Value) (types.Value, error) {
	found, ok := loans.Load(args[0].Int())
	if !ok {
		return types.Null, types.Errorf(types.QueryCanceled, "the statement has ended")
	}
	l, args := found.(*loan), args[1:]
	if !l.SeesNull && slices.ContainsFunc(args, types.Value.IsNull) {
		return types.Null, nil
	}
	for i, t := range l.args {
		args[i] = as(args[i], t)
	}
	v, err := l.Call(args)
	if !v.IsNull() && isWhole(l.result.Kind) {
		return types.NewInt(types.Int8, v.Int()), err
	}
	return carried(v), err
}

// carried returns v with each scalar as text that the engine can cast to its type.
func carried(v types.Value) types.Value {
	switch k := v.Kind(); {
	case v.IsNull():
		return v
	case k.IsString(), k.IsReference():
		return types.NewText(v.Str())
	case k.IsNested():
		items := make([]types.Value, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = carried(item)
		}
		return types.NewNested(types.Array, items)
	}
	return types.NewText(string(types.AppendText(nil, v, v.Type(), nil)))
}
