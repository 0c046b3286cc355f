package session

import (
	"slices"
	"sync/atomic"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
)

// template is a parser.Template, parsed. Queries that differ only in its literals share its tree, and so its plans.
//
// A parameter gets the very type and value that its literal would. Where that is in
// doubt, or anything fails, the query's own text is parsed after all. So errors
// and their positions never come from a template.
type template struct {
	tree *pg.Node
	// unfit is set once the template is known to be of no use.
	unfit atomic.Bool
}

// plainKinds are those in which a quoted literal is simply the value that types.Parse reads.
var plainKinds = []types.Kind{
	types.Text, types.Varchar, types.Char, types.UUID, types.Int2, types.Int4, types.Int8, types.Bool,
	types.Date, types.Timestamp, types.TimestampTZ,
}

// fromTemplate returns the statement of a text that fits a template, and otherwise nil.
func (c *planCache) fromTemplate(sql string) *Statement {
	guess, ok := parser.Abstract(sql)
	if !ok {
		return nil
	}
	t := c.templates.get(guess.SQL)
	if t == nil {
		t = &template{}
		if parsed, _ := parser.Parse(guess.SQL); len(parsed) == 1 && guess.Fits(parsed[0].Tree) {
			t.tree = parsed[0].Tree
		}
		t.unfit.Store(t.tree == nil)
		c.templates.put(guess.SQL, t, len(guess.SQL))
	}
	if t.unfit.Load() {
		return nil
	}
	return &Statement{Source: sql, syntax: parser.Statement{Tree: t.tree, Text: guess.Text}, template: t, literals: guess.Literals}
}

// bindTemplate binds a statement that has a template, and returns the values of the
// parameters that its literals have become. Failing that, it binds the statement as written.
func (s *Session) bindTemplate(tables *resolver, st *Statement) (*boundQuery, []types.Value, error) {
	if query, values := s.bindLiterals(tables, st); query != nil {
		return query, values, nil
	}
	parsed, err := s.services.plans.parse(st.Source)
	if err != nil {
		return nil, nil, err
	}
	st.syntax, st.template, st.literals = parsed[0], nil, nil
	query, err := s.bindCached(tables, st, st.syntax.Tree.GetSelectStmt(), nil)
	return query, nil, err
}

// bindLiterals returns a nil query if the template cannot stand in for the statement.
func (s *Session) bindLiterals(tables *resolver, st *Statement) (*boundQuery, []types.Value) {
	values, declared := make([]types.Value, len(st.literals)), make([]types.Type, len(st.literals))
	for i, literal := range st.literals {
		if literal.Quoted {
			continue
		}
		var ok bool
		if values[i], declared[i], ok = readNumber(literal.Text); !ok {
			return nil, nil
		}
	}
	query, err := s.bindCached(tables, st, st.syntax.Tree.GetSelectStmt(), declared)
	if err != nil {
		return nil, nil
	}
	if query.Transient {
		st.template.unfit.Store(true)
		return nil, nil
	}
	for i, literal := range st.literals {
		if !literal.Quoted {
			continue
		}
		t := query.Params[i]
		if !slices.Contains(plainKinds, t.Kind) || types.ReadsClock(literal.Text, t) {
			return nil, nil
		}
		if values[i], err = types.Parse(literal.Text, t, s.Zone()); err != nil {
			return nil, nil
		}
	}
	return query, values
}

// readNumber gives a number the narrowest type that holds it, as binding does.
func readNumber(text string) (types.Value, types.Type, bool) {
	for _, k := range [...]types.Kind{types.Int4, types.Int8, types.Numeric} {
		if v, err := types.Parse(text, types.Of(k), nil); err == nil {
			return v, bind.Fitted(types.Of(k), v), true
		}
	}
	return types.Null, types.Type{}, false
}
