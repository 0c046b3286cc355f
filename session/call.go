package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/session/system"
	"github.com/dowser/dowser/types"
)

// procedure is something that CALL runs. All of its parameters are text.
type procedure struct {
	parameters []procedureParameter
	run        func(s *Session, ctx context.Context, args []string) error
	// local is set if it changes nothing but the session.
	local bool
}

type procedureParameter struct {
	name string
	// choices, if there are any, are the only values. The first is the default.
	choices []string
}

func (p procedure) signature(name string) string {
	list := make([]string, len(p.parameters))
	for i, parameter := range p.parameters {
		if list[i] = parameter.name + " text"; parameter.choices != nil {
			list[i] += " DEFAULT '" + parameter.choices[0] + "'"
		}
	}
	return fmt.Sprintf("%s.%s(%s)", system.Schema, name, strings.Join(list, ", "))
}

// invocation is a CALL whose procedure is found.
type invocation struct {
	procedure
	name string
	// arguments yields one row, with a value for each parameter.
	arguments *pg.SelectStmt
}

func (s *Session) describeCall(ctx context.Context, st *Statement, stmt *pg.CallStmt) error {
	call, err := s.resolveCall(stmt.Funccall)
	if err != nil {
		return err
	}
	query := st.inner(nil)
	err = s.describeQuery(ctx, query, call.arguments)
	st.Params = query.Params
	return err
}

func (s *Session) call(ctx context.Context, st *Statement, stmt *pg.CallStmt, params []types.Value) error {
	call, err := s.resolveCall(stmt.Funccall)
	if err != nil {
		return err
	}
	res, err := s.query(ctx, st, call.arguments, params)
	if err != nil {
		return err
	}
	table, err := types.Collect(res.rows, len(call.parameters))
	if err != nil {
		return err
	}
	if len(table) != 1 {
		return types.Errorf(types.FeatureNotSupported, "set-returning functions are not allowed in CALL arguments")
	}
	args := make([]string, len(call.parameters))
	for i, parameter := range call.parameters {
		if args[i], err = parameter.read(table[0][i]); err != nil {
			return err
		}
	}
	if call.local {
		return call.run(s, ctx, args)
	}
	if err := s.beginChange("CALL " + qualified(system.Schema, call.name)); err != nil {
		return err
	}
	return call.run(s, ctx, args)
}

func (p procedureParameter) read(value types.Value) (string, error) {
	if value.IsNull() {
		return "", types.Errorf(types.NullValueNotAllowed, `argument "%s" must not be null`, p.name)
	}
	if p.choices == nil {
		return value.Str(), nil
	}
	if choice := strings.ToLower(value.Str()); slices.Contains(p.choices, choice) {
		return choice, nil
	}
	return "", types.Errorf(types.InvalidParameterValue, `invalid value for argument "%s": "%s"`, p.name, value.Str()).
		WithHint("Available values: " + strings.Join(p.choices, ", ") + ".")
}

func (s *Session) resolveCall(call *pg.FuncCall) (invocation, error) {
	name, err := s.droppedName(pg.MakeListNode(call.Funcname))
	if err != nil {
		return invocation{}, err
	}
	p, known := procedures[name.Relname]
	if !known || !slices.Contains(s.schemas(name.Schemaname), system.Schema) {
		return invocation{}, types.Errorf(types.UndefinedFunction, "procedure %s does not exist", qualified(name.Schemaname, name.Relname)).
			WithHint("The procedures are in the schema dowser: " + strings.Join(slices.Sorted(maps.Keys(procedures)), ", ") + ".")
	}
	if call.AggStar || call.AggDistinct || call.FuncVariadic || len(call.AggOrder) > 0 {
		return invocation{}, types.Errorf(types.WrongObjectType, "procedure %s takes only a plain list of arguments", name.Relname)
	}
	args, mismatch := p.arrange(call.Args)
	if mismatch != nil {
		return invocation{}, mismatch.WithHint("The procedure is " + p.signature(name.Relname) + ".")
	}
	text := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("text")}, Typemod: -1, Location: -1}
	for i, arg := range args {
		args[i] = castTo(arg, text)
	}
	return invocation{procedure: p, name: name.Relname, arguments: selectOf(args...)}, nil
}

// arrange puts positional, named and default arguments in the order of the parameters.
func (p procedure) arrange(given []*pg.Node) ([]*pg.Node, *types.Error) {
	args, named := make([]*pg.Node, len(p.parameters)), false
	for place, arg := range given {
		if pair := arg.GetNamedArgExpr(); pair != nil {
			named, arg = true, pair.Arg
			if place = slices.IndexFunc(p.parameters, func(q procedureParameter) bool { return q.name == pair.Name }); place < 0 {
				return nil, types.Errorf(types.UndefinedFunction, `procedure has no parameter "%s"`, pair.Name)
			}
		} else if named {
			return nil, types.Errorf(types.SyntaxError, "positional argument cannot follow named argument")
		}
		switch {
		case place >= len(args):
			return nil, types.Errorf(types.UndefinedFunction, "too many arguments for the procedure")
		case args[place] != nil:
			return nil, types.Errorf(types.SyntaxError, `argument name "%s" used more than once`, p.parameters[place].name)
		}
		args[place] = arg
	}
	for i, parameter := range p.parameters {
		if args[i] != nil {
			continue
		}
		if parameter.choices == nil {
			return nil, types.Errorf(types.UndefinedFunction, `argument "%s" is missing`, parameter.name)
		}
		args[i] = pg.MakeAConstStrNode(parameter.choices[0], -1)
	}
	return args, nil
}
