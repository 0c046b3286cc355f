package pgfunc

import (
	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/types"
)

// MaxTextBytes bounds a value that a function blows up from small arguments.
const MaxTextBytes = 256 << 20

var (
	boolType  = types.Of(types.Bool)
	intType   = types.Of(types.Int4)
	byteaType = types.Of(types.Bytea)
	textsType = types.ArrayOf(text)
)

// body computes a function from its arguments.
type body = func(args []types.Value) (types.Value, error)

// strict makes dowser_NAME, which gives NULL for any NULL argument. Optional arguments may follow the required ones.
func strict(name string, result types.Type, call body, required ...types.Type) duckdb.Function {
	return duckdb.Function{Name: "dowser_" + name, Args: required, Variadic: true, Result: result, Call: call}
}

// lenient is strict, for a function that is called on NULL too.
func lenient(name string, result types.Type, call body, required ...types.Type) duckdb.Function {
	f := strict(name, result, call, required...)
	f.SeesNull = true
	return f
}

// mapping makes a function from text to text.
func mapping(name string, convert func(string) string) duckdb.Function {
	return strict(name, text, func(args []types.Value) (types.Value, error) {
		return types.NewText(convert(args[0].Str())), nil
	}, text)
}

// textOr returns an optional argument.
func textOr(args []types.Value, i int, missing string) string {
	if i < len(args) {
		return args[i].Str()
	}
	return missing
}

// intOr returns an optional argument, which may be a boolean.
func intOr(args []types.Value, i, missing int) int {
	if i < len(args) {
		return int(args[i].Int())
	}
	return missing
}

func intValue(n int) types.Value { return types.NewInt(types.Int4, int64(n)) }

func byteaValue(s string) types.Value { return types.NewString(types.Bytea, s) }

func textsValue(texts []string) types.Value {
	items := make([]types.Value, len(texts))
	for i, s := range texts {
		items[i] = types.NewText(s)
	}
	return types.NewNested(types.Array, items)
}

func badArgument(format string, args ...any) error {
	return types.Errorf(types.InvalidParameterValue, format, args...)
}
