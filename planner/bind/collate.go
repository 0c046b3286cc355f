package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// collations are those that compare by bytes, as all text does here. The true ones know no letter beyond ASCII.
var collations = map[string]bool{"default": false, "pg_c_utf8": false, "C": true, "POSIX": true, "ucs_basic": true}

func (b *binder) collate(s *scope, n *pg.CollateClause) plan.Expr {
	e := b.settle(b.expr(s, n.Arg))
	b.at = n.Location
	name := words(n.Collname)[len(n.Collname)-1]
	ascii, known := collations[name]
	if !known {
		panic(b.errorf(types.UndefinedObject, "collation %q for encoding \"UTF8\" does not exist", name).
			WithHint("Text is compared by its bytes."))
	}
	if b.collated == nil {
		b.collated = map[plan.Expr]bool{}
	}
	if b.collated[e] = ascii; ascii && b.firstCollated == 0 {
		b.firstCollated = b.newID()
	}
	return e
}

// checkCollation refuses an operation whose answer a collation would change.
func (b *binder) checkCollation(e plan.Expr) {
	if b.firstCollated == 0 {
		return
	}
	if negation, ok := e.(*plan.Not); ok {
		e = negation.Arg
	}
	if knowsLetters(e) && b.takesASCIIText(e, map[*plan.Column]bool{}) {
		panic(b.unsupported("case conversion or matching of letters under a collation that knows only ASCII").
			WithHint(`Apply COLLATE to the result instead, as in lower(name) COLLATE "C".`))
	}
}

// knowsLetters reports whether an operation may ask for a character's case or class.
func knowsLetters(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Like:
		return e.IgnoreCase
	case *plan.Call:
		switch e.Name {
		case "lower", "upper", "initcap", "~*", "!~*":
			return true
		case "~", "!~":
			pattern, ok := e.Args[1].(*plan.Const)
			return !ok || slices.ContainsFunc([]string{`\`, "[:", "(?"}, func(mark string) bool {
				return !pattern.Value.IsNull() && strings.Contains(pattern.Value.Str(), mark)
			})
		}
		return strings.HasPrefix(e.Name, "regexp_") || e.Name == "substring" && e.Overload == "text,text"
	}
	return false
}

// takesASCIIText reports whether an operand of e has such a collation, which text passes on to the text made of it.
func (b *binder) takesASCIIText(e plan.Expr, seen map[*plan.Column]bool) bool {
	return slices.ContainsFunc(plan.Operands(e), func(operand *plan.Expr) bool { return b.isASCIIText(*operand, seen) })
}

func (b *binder) isASCIIText(e plan.Expr, seen map[*plan.Column]bool) bool {
	if ascii, ok := b.collated[e]; ok {
		return ascii
	}
	if k := e.Type().Kind; !k.IsString() && !k.IsNested() {
		return false
	}
	switch e := e.(type) {
	case *plan.ColumnRef:
		return b.isASCIIColumn(e.Col, seen)
	case *plan.Subquery:
		return b.isASCIIColumn(e.Root.Columns()[0], seen)
	}
	return b.takesASCIIText(e, seen)
}

func (b *binder) isASCIIColumn(col *plan.Column, seen map[*plan.Column]bool) bool {
	if _, ofRelation := b.places[col]; seen[col] || ofRelation && b.origins[col].expr == nil {
		return false
	}
	seen[col] = true
	switch from := b.origins[col]; {
	case from.expr != nil:
		return b.isASCIIText(from.expr, seen)
	case from.either != nil:
		return slices.ContainsFunc(from.either, func(other *plan.Column) bool { return b.isASCIIColumn(other, seen) })
	case from.table != nil:
		return false
	}
	// It is not known what the column is made of, so any earlier COLLATE may bear on it.
	return col.ID >= b.firstCollated
}
