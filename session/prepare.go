package session

import (
	"context"
	"fmt"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
)

// prepare runs PREPARE, whose names are those of the protocol's statements too.
func (s *Session) prepare(ctx context.Context, st *Statement, stmt *pg.PrepareStmt) error {
	prepared := st.inner(stmt.Query)
	prepared.Params, prepared.prepared, prepared.fromSQL, prepared.created = nil, true, true, time.Now()
	for _, name := range stmt.Argtypes {
		query, err := s.bindQuery(s.newResolver(ctx), selectOf(castTo(nullConstant(), name.GetTypeName())), nil)
		if err != nil {
			return err
		}
		// Parameters have no type modifiers, and an OID says nothing of those.
		t, _ := types.FromOID(query.Outputs[0].Type.OID())
		prepared.Params = append(prepared.Params, t)
	}
	if err := s.describe(ctx, prepared); err != nil {
		return err
	}
	if s.statements[stmt.Name] != nil {
		return types.Errorf(types.DuplicatePreparedStatement, `prepared statement "%s" already exists`, stmt.Name)
	}
	return s.keepStatement(stmt.Name, prepared)
}

// executed finds the statement that an EXECUTE names.
func (s *Session) executed(stmt *pg.ExecuteStmt) (*Statement, error) {
	target, err := s.Statement(stmt.Name)
	switch {
	case err != nil:
		return nil, err
	case target.syntax.Tree.GetSelectStmt() == nil:
		return nil, types.Errorf(types.FeatureNotSupported, `prepared statement "%s" is not a query, and EXECUTE runs only queries`, stmt.Name)
	case len(stmt.Params) != len(target.Params):
		return nil, types.Errorf(types.SyntaxError, `wrong number of parameters for prepared statement "%s"`, stmt.Name).
			WithDetail(fmt.Sprintf("Expected %d parameters but got %d.", len(target.Params), len(stmt.Params)))
	}
	return target, nil
}

func (s *Session) execute(ctx context.Context, st *Statement, stmt *pg.ExecuteStmt, params []types.Value) (*result, error) {
	target, args, err := s.arguments(ctx, st, stmt, params)
	if err != nil {
		return nil, err
	}
	res, err := s.run(ctx, target, args)
	if err != nil {
		return nil, unplaced(err)
	}
	if err := target.checkColumns(res.columns); err != nil {
		res.rows.Close()
		return nil, err
	}
	return res, nil
}

// arguments returns the statement that an EXECUTE names, and values for its parameters.
func (s *Session) arguments(ctx context.Context, st *Statement, stmt *pg.ExecuteStmt, params []types.Value) (*Statement, []types.Value, error) {
	target, err := s.executed(stmt)
	if err != nil || len(stmt.Params) == 0 {
		return target, nil, err
	}
	casts := make([]*pg.Node, len(stmt.Params))
	for i, arg := range stmt.Params {
		if casts[i], err = castToType(arg, target.Params[i]); err != nil {
			return nil, nil, err
		}
	}
	res, err := s.query(ctx, st, selectOf(casts...), params)
	if err != nil {
		return nil, nil, err
	}
	table, err := types.Collect(res.rows, len(casts))
	if err != nil {
		return nil, nil, err
	}
	if len(table) != 1 {
		return nil, nil, types.Errorf(types.FeatureNotSupported, "set-returning functions are not allowed in EXECUTE parameters")
	}
	args := table[0]
	for i, arg := range args {
		// A cast to bare numeric may give a quotient, which a parameter cannot hold.
		if t := target.Params[i]; !arg.IsNull() && (arg.Kind() != t.Kind || t.Kind == types.Array) {
			if args[i], err = types.Parse(string(types.AppendText(nil, arg, res.columns[i].Type, s.Zone())), t, s.Zone()); err != nil {
				return nil, nil, err
			}
		}
	}
	return target, args, nil
}

func (s *Session) deallocate(stmt *pg.DeallocateStmt) (*result, error) {
	if stmt.Isall {
		s.deallocateAll()
		return &result{tag: "DEALLOCATE ALL"}, nil
	}
	_, err := s.Statement(stmt.Name)
	s.CloseStatement(stmt.Name)
	return &result{tag: "DEALLOCATE"}, err
}

func (s *Session) deallocateAll() {
	for name := range s.statements {
		if name != "" {
			s.CloseStatement(name)
		}
	}
}

// unplaced drops the position of an error that is about another text than the client just sent.
func unplaced(err error) error {
	failure := types.AsError(err)
	failure.Position = 0
	return failure
}

func castTo(arg *pg.Node, name *pg.TypeName) *pg.Node {
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: arg, TypeName: name, Location: -1}}}
}

// castToType leaves out the type's modifiers.
func castToType(arg *pg.Node, t types.Type) (*pg.Node, error) {
	parsed, err := parser.Parse("SELECT NULL::" + t.String())
	if err != nil {
		return nil, unplaced(err)
	}
	name := parsed[0].Tree.GetSelectStmt().TargetList[0].GetResTarget().Val.GetTypeCast().TypeName
	name.Location, name.Typmods = -1, nil
	return castTo(arg, name), nil
}

func nullConstant() *pg.Node {
	return &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true}}}
}

func selectOf(exprs ...*pg.Node) *pg.SelectStmt {
	stmt := &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE}
	for _, e := range exprs {
		stmt.TargetList = append(stmt.TargetList, pg.MakeResTargetNodeWithVal(e, -1))
	}
	return stmt
}
