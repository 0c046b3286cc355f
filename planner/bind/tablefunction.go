package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// TableFunctions returns the system's table of a name, if it is one that takes arguments. The schema may be empty.
type TableFunctions func(schema, name string) *plan.SystemTable

// tableFunction binds a call in FROM of a table that takes arguments, if n is one.
func (b *binder) tableFunction(n *pg.RangeFunction) (source, bool) {
	call := n.Functions[0].GetList().Items[0].GetFuncCall()
	path := append([]string{""}, words(call.GetFuncname())...)
	if call == nil || b.env.TableFunctions == nil {
		return source{}, false
	}
	table := b.env.TableFunctions(path[len(path)-2], path[len(path)-1])
	if table == nil {
		return source{}, false
	}
	b.at = call.Location
	b.checkDatabase(path[1:])
	if len(n.Functions) > 1 || n.Ordinality || len(n.Coldeflist) > 0 || call.AggStar || call.AggDistinct || call.FuncVariadic || len(call.AggOrder) > 0 {
		panic(b.errorf(types.FeatureNotSupported, "%s.%s takes only a plain list of arguments, and stands alone", table.Schema, table.Name))
	}
	scan := b.scan(Relation{System: table}, "").(*plan.SystemScan)
	scan.Args = b.tableArguments(table, call.Args)
	return b.aliased(scan, &item{name: table.Name, cols: namesOf(scan.Cols)}, n.Alias), true
}

// tableArguments puts positional and named arguments in the order of the parameters, with nil for those left out.
func (b *binder) tableArguments(table *plan.SystemTable, given []*pg.Node) []plan.Expr {
	var names []string
	for _, p := range table.Params {
		names = append(names, p.Name)
	}
	args, named := make([]plan.Expr, len(names)), false
	for place, arg := range given {
		if pair := arg.GetNamedArgExpr(); pair != nil {
			named, arg, place = true, pair.Arg, slices.Index(names, pair.Name)
		} else if named {
			panic(b.errorf(types.SyntaxError, "positional argument cannot follow named argument"))
		}
		switch {
		case place < 0 || place >= len(args):
			panic(b.errorf(types.UndefinedFunction, "function %s.%s does not take these arguments", table.Schema, table.Name).
				WithHint("Its parameters are " + strings.Join(names, ", ") + "."))
		case args[place] != nil:
			panic(b.errorf(types.SyntaxError, "argument name %q used more than once", names[place]))
		}
		alone := (*scope)(nil).newLevel()
		alone.within(clause{name: "functions in FROM"})
		if args[place] = b.expr(alone, arg); args[place].Type().Kind == types.Unknown {
			args[place] = b.coerce(args[place], table.Params[place].Type)
		}
	}
	return args
}
