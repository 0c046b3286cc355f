package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// storedIDs is where the IDs of a stored expression's own columns start: above those of any query.
const storedIDs = 1 << 30

// Stored binds an index's expression, with a column for each of its inputs. No statistics
// narrow its decimals, so their precision may be above that of the same expression in a query.
func Stored(stored *index.Expression, inputs []*plan.Column) (_ plan.Expr, err error) {
	defer catch(&err)
	zone, known := types.FindZone(cmp.Or(stored.Zone, "UTC"))
	if !known {
		return nil, types.Errorf(types.InvalidParameterValue, "time zone %q of an index is not recognized", stored.Zone)
	}
	b := newBinder(Env{Zone: zone})
	b.lastID, b.inputs = storedIDs, inputs
	return b.showScalesIn(b.settle(b.expr(b.rowScope("index expressions"), parseStored(stored)))), nil
}

// StoredType returns the type of an index's expression.
func StoredType(stored *index.Expression) (types.Type, error) {
	e, err := Stored(stored, inputColumns(stored))
	if err != nil {
		return types.Type{}, err
	}
	return e.Type(), nil
}

// inputColumns makes a column for each input of an index's expression.
func inputColumns(stored *index.Expression) []*plan.Column {
	inputs := make([]*plan.Column, len(stored.Inputs))
	for i, c := range stored.Inputs {
		inputs[i] = &plan.Column{ID: i, Name: c.Name, Type: c.Type}
	}
	return inputs
}

// Spell returns an index's expression as people would write it, with its inputs' names.
func Spell(stored *index.Expression) (text string) {
	var err error
	defer func() {
		if err != nil {
			text = stored.SQL
		}
	}()
	defer catch(&err)
	return printSyntax(replaceSyntax(parseStored(stored), func(n *pg.Node) *pg.Node {
		if at := int(n.GetParamRef().GetNumber()) - 1; at >= 0 && at < len(stored.Inputs) {
			return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(stored.Inputs[at].Name)}, -1)
		}
		return nil
	}))
}

func parseStored(stored *index.Expression) *pg.Node {
	parsed, err := parser.Parse("SELECT " + stored.SQL)
	if err != nil {
		panic(types.AsError(err))
	}
	targets := parsed[0].Tree.GetSelectStmt().GetTargetList()
	if len(parsed) != 1 || len(targets) != 1 {
		panic(types.Errorf(types.IndexCorrupted, "%q is not one expression", stored.SQL))
	}
	return targets[0].GetResTarget().Val
}

// printSyntax prints an expression. The text may lack parentheses that the tree needs.
func printSyntax(e *pg.Node) string {
	tree, err := pg.Parse("SELECT 0")
	if err != nil {
		panic(types.AsError(err))
	}
	tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val = e
	text, err := pg.Deparse(tree)
	if err != nil {
		panic(types.AsError(err))
	}
	return strings.TrimPrefix(text, "SELECT ")
}

// rowScope is the scope of an expression that sees one row, and no relation.
func (b *binder) rowScope(place string) *scope {
	b.env.Catalog = noRelations{}
	s := (*scope)(nil).newLevel()
	s.level.clause = clause{name: place}
	return s
}

type noRelations struct{}

func (noRelations) Relation(string, string, format.At) (Relation, bool, error) {
	return Relation{}, false, types.Errorf(types.FeatureNotSupported, "a subquery in an index is not supported")
}

// zoneless are the calls that take or give an instant, and never ask for the session's zone.
var zoneless = []string{"timezone", "coalesce", "nullif", "greatest", "least", "isfinite", "date_bin"}

// Zoned reports whether the value of e may depend on the session's time zone.
func Zoned(e plan.Expr) (zoned bool) {
	plan.WalkExpr(e, func(e plan.Expr) {
		switch e := e.(type) {
		case *plan.Cast:
			zoned = zoned || !e.T.Equal(e.Arg.Type()) && (holdsInstant(e.T) || holdsInstant(e.Arg.Type()))
		case *plan.Call:
			instants := holdsInstant(e.T) || slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return holdsInstant(arg.Type()) })
			zoned = zoned || instants && !slices.Contains(zoneless, e.Name) && e.Overload != "timestamptz,timestamptz" || e.Name == "age" && instants
		}
	})
	return zoned
}

// hasInstant reports whether e has a timestamptz anywhere, whose literals are read in a zone.
func hasInstant(e plan.Expr) (found bool) {
	plan.WalkExpr(e, func(e plan.Expr) { found = found || eval.Column(e) == nil && holdsInstant(e.Type()) })
	return found || Zoned(e)
}

func holdsInstant(t types.Type) bool {
	return t.Kind == types.TimestampTZ || slices.ContainsFunc(t.Fields, func(f types.Field) bool { return holdsInstant(f.Type) })
}
