package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/upkeep/shape"
)

// maxTextBytes is how much of a query's text is kept.
const maxTextBytes = 16 << 10

// fingerprint tells queries apart by their normalized text, their role, and what their names meant.
//
// pg_query has a Fingerprint, but it takes events_2024 for events_2025 and GROUP BY 1 for GROUP BY 2.
// Its Normalize leaves comments in.
func fingerprint(text string, role int64, tables []lake.TableName) string {
	if role != 0 {
		text += "\x01" + strconv.FormatInt(role, 10)
	}
	for _, table := range tables {
		text += "\x00" + table.Schema + "\x00" + table.Name
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func shortened(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}

// normalize prints a query from its tree, which has no comments, case or spacing.
// Each value is a parameter, and each list of values has one item.
func normalize(stmt *pg.SelectStmt) (string, error) {
	tree := proto.CloneOf(stmt)
	e := eraser{syntax: map[*pg.Node]bool{}}
	shape.Walk(tree, e.visit)
	text, err := parser.Print(tree)
	if err != nil {
		return "", err
	}
	return numbered(strings.NewReplacer(e.pastTables...).Replace(text)), nil
}

// eraser turns every value of a tree into $1.
type eraser struct {
	// syntax has the constants that are no values, such as the 2 of ORDER BY 2.
	syntax map[*pg.Node]bool
	// pastTables are pairs of a name that stands in for a table AS OF, which the grammar cannot print, and its text.
	pastTables []string
}

func (e *eraser) visit(m proto.Message) bool {
	switch n := m.(type) {
	case *pg.Node:
		if e.syntax[n] {
			return false
		}
		if n.GetAConst() != nil || n.GetParamRef() != nil {
			n.Node = &pg.Node_ParamRef{ParamRef: &pg.ParamRef{Number: 1}}
			return false
		}
		if past := parser.AsOfIn(n); past != nil {
			n.Node = &pg.Node_RangeVar{RangeVar: e.standIn(past)}
		}
	case *pg.TypeName:
		return false
	case *pg.SelectStmt:
		e.keepPositions(slices.Concat(n.GroupClause, n.SortClause, n.DistinctClause))
		n.ValuesLists = firstValue(n.ValuesLists)
	case *pg.A_Expr:
		if list := n.Rexpr.GetList(); list != nil && n.Kind == pg.A_Expr_Kind_AEXPR_IN {
			list.Items = firstValue(list.Items)
		}
	case *pg.A_ArrayExpr:
		n.Elements = firstValue(n.Elements)
	case *pg.FuncCall:
		e.keepKeywords(n)
	}
	return true
}

// keepPositions spares the numbers that name a column of the result.
func (e *eraser) keepPositions(keys []*pg.Node) {
	for _, key := range keys {
		if by := key.GetSortBy(); by != nil {
			key = by.Node
		} else if row := key.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
			e.keepPositions(row.Args)
		}
		e.keepPositions(key.GetGroupingSet().GetContent())
		e.syntax[key] = key.GetAConst().GetIval() != nil
	}
}

// keepKeywords spares the words that the grammar hands on as strings, such as the year of extract(year FROM d).
func (e *eraser) keepKeywords(call *pg.FuncCall) {
	if call.Funcformat != pg.CoercionForm_COERCE_SQL_SYNTAX {
		return
	}
	switch name := call.Funcname[len(call.Funcname)-1].GetString_().GetSval(); {
	case name == "extract":
		field := call.Args[0].GetAConst().GetSval()
		field.Sval, e.syntax[call.Args[0]] = shape.Unit(field.Sval), true
	case (name == "normalize" || name == "is_normalized") && len(call.Args) == 2:
		e.syntax[call.Args[1]] = true
	}
}

func (e *eraser) standIn(past *parser.AsOf) *pg.RangeVar {
	name, clause := "\x01"+strconv.Itoa(len(e.pastTables)), " VERSION AS OF $1"
	if past.IsTime {
		clause = " TIMESTAMP AS OF $1"
	}
	e.pastTables = append(e.pastTables, `"`+name+`"`, parser.Quote(past.Table.Relname)+clause)
	past.Table.Relname = name
	return past.Table
}

// firstValue cuts a list down to its first item, if all are values.
func firstValue(items []*pg.Node) []*pg.Node {
	if !allValues(items) {
		return items
	}
	return items[:1]
}

func allValues(items []*pg.Node) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(n *pg.Node) bool {
		for n.GetTypeCast() != nil {
			n = n.GetTypeCast().Arg
		}
		return n.GetAConst() == nil && n.GetParamRef() == nil && !allValues(n.GetRowExpr().GetArgs()) && !allValues(n.GetList().GetItems())
	})
}

// numbered gives each $1 of a printed query its own number. A name with a dollar sign is printed in quotes.
func numbered(text string) string {
	var out strings.Builder
	count := 0
	for i, part := range strings.Split(text, `"`) {
		if i > 0 {
			out.WriteByte('"')
		}
		for i%2 == 0 && strings.Contains(part, "$1") {
			var before string
			before, part, _ = strings.Cut(part, "$1")
			count++
			out.WriteString(before + "$" + strconv.Itoa(count))
		}
		out.WriteString(part)
	}
	return out.String()
}
