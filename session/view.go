package session

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

func (s *Session) createView(ctx context.Context, st *Statement, stmt *pg.ViewStmt) error {
	if err := s.beginChange("CREATE VIEW"); err != nil {
		return err
	}
	switch {
	case stmt.View.Relpersistence != "p":
		return types.Errorf(types.FeatureNotSupported, "temporary and unlogged views are not supported")
	case len(stmt.Options) > 0 || stmt.WithCheckOption != pg.ViewCheckOption_NO_CHECK_OPTION:
		return types.Errorf(types.FeatureNotSupported, "CREATE VIEW does not support WITH options")
	}
	view := &catalog.View{Name: stmt.View.Relname}
	env := s.bindEnv(s.newResolver(ctx), nil)
	env.Reads = func(source catalog.Source) { view.Sources = append(view.Sources, source) }
	env.Calls = func(call catalog.Call) { view.Calls = catalog.AddCall(view.Calls, call) }
	query, err := bind.Select(stmt.Query.GetSelectStmt(), env)
	if err != nil {
		return err
	}
	if len(query.Params) > 0 {
		return types.Errorf(types.UndefinedParameter, "there is no parameter $%d", len(query.Params))
	}
	if view.Columns, err = viewColumnNames(query.Outputs, stmt.Aliases); err != nil {
		return err
	}
	if view.Schema, err = s.creationSchema(ctx, stmt.View); err != nil {
		return err
	}
	if view.Definition, err = definitionText(st.syntax.Text, stmt.Query); err != nil {
		return err
	}
	if stmt.Replace {
		if err := s.checkReplacement(ctx, view, query.Outputs); err != nil {
			return err
		}
	}
	return s.editor().CreateView(ctx, view, stmt.Replace)
}

func viewColumnNames(outputs []plan.Output, aliases []*pg.Node) ([]string, error) {
	if len(aliases) > len(outputs) {
		return nil, types.Errorf(types.SyntaxError, "CREATE VIEW specifies more column names than columns")
	}
	names := make([]string, len(outputs))
	for i, output := range outputs {
		if names[i] = output.Name; i < len(aliases) {
			names[i] = constantText(aliases[i])
		}
		if slices.Contains(names[:i], names[i]) {
			return nil, types.Errorf(types.DuplicateColumn, `column "%s" specified more than once`, names[i])
		}
	}
	return names, nil
}

// definitionText returns the query of a CREATE [MATERIALIZED] VIEW as it was written.
func definitionText(text string, query *pg.Node) (string, error) {
	scanned, err := pg.Scan(text)
	if err != nil {
		return "", err
	}
	tokens := slices.DeleteFunc(scanned.Tokens, func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT
	})
	if last := len(tokens) - 1; tokens[last].Token == pg.Token_DATA_P { // WITH [NO] DATA is no part of it.
		if tokens[last-1].Token == pg.Token_WITH {
			tokens = tokens[:last-1]
		} else if tokens[last-1].Token == pg.Token_NO && tokens[last-2].Token == pg.Token_WITH {
			tokens = tokens[:last-2]
		}
	}
	for i, token := range tokens {
		if token.Token == pg.Token_RECURSIVE {
			break // The grammar has wrapped the query in WITH RECURSIVE.
		}
		if token.Token == pg.Token_AS && tokens[i-1].Token != pg.Token_ASCII_46 {
			return strings.TrimSpace(text[token.End:tokens[len(tokens)-1].End]), nil
		}
	}
	return pg.Deparse(&pg.ParseResult{Version: scanned.Version, Stmts: []*pg.RawStmt{{Stmt: query}}})
}

// bindView binds a query for all of a view.
func (r *resolver) bindView(view *catalog.View) (*plan.Query, error) {
	stmt := selectOf(pg.MakeColumnRefNode([]*pg.Node{pg.MakeAStarNode()}, -1))
	stmt.FromClause = []*pg.Node{pg.MakeFullRangeVarNode(view.Schema, view.Name, view.Name, -1)}
	env := r.session.bindEnv(r, nil)
	env.Catalog = r.as(catalog.Administrator) // Whoever asks leaves out what its role may not see.
	return bind.Select(stmt, env)
}

// viewColumns returns the columns that a view has over the tables as they now are.
func (r *resolver) viewColumns(view *catalog.View) ([]plan.Output, error) {
	if named, _, err := r.as(catalog.Administrator).Relation(view.Schema, view.Name, format.At{}); err != nil || named.View == nil {
		return nil, err
	}
	query, err := r.bindView(view)
	if err != nil {
		return nil, err
	}
	return query.Outputs, nil
}

// checkReplacement lets a view gain columns at its end, and change in no other way.
// A view that changes to the files have broken may be replaced by anything.
func (s *Session) checkReplacement(ctx context.Context, view *catalog.View, outputs []plan.Output) error {
	names := s.newResolver(ctx)
	g, err := names.guard()
	if err != nil {
		return err
	}
	if record := g.State.View(g.Database, view.FullName()); record == nil || !g.Rights.Owns(record) {
		return nil // The Editor says why it cannot be replaced, and names no column.
	}
	old, _ := names.viewColumns(view)
	if len(old) > len(outputs) {
		return types.Errorf(types.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, column := range old {
		if column.Name != view.Columns[i] {
			return types.Errorf(types.InvalidTableDefinition, `cannot change name of view column "%s" to "%s"`, column.Name, view.Columns[i])
		}
		if t := outputs[i].Type; column.Type.OID() != t.OID() {
			return types.Errorf(types.InvalidTableDefinition, `cannot change data type of view column "%s" from %s to %s`, column.Name, column.Type, t)
		}
	}
	return nil
}

// droppedName reads one of the names of a DROP.
func (s *Session) droppedName(object *pg.Node) (*pg.RangeVar, error) {
	parts := object.GetList().GetItems()
	if len(parts) > 3 {
		return nil, types.Errorf(types.SyntaxError, "improper relation name (too many dotted names)")
	}
	parts = append(make([]*pg.Node, 3-len(parts)), parts...)
	name := &pg.RangeVar{Catalogname: constantText(parts[0]), Schemaname: constantText(parts[1]), Relname: constantText(parts[2])}
	return name, s.checkDatabase(name.Catalogname)
}
