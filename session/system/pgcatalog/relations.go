package pgcatalog

import (
	"math"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/ddl"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

const (
	pageBytes = 8192
	// Tables are said to be heaps and covering indexes btrees, because clients know those, and CREATE INDEX accepts the latter.
	heapOID, btreeOID      = 2, 403
	skippingOID, zorderOID = 10001, 10002
	// operatorClassOID is that of the one operator class, which is every type's default.
	operatorClassOID = 10000
)

type (
	relation = *model.Relation
	column   = *model.Column
)

func init() {
	serve("pg_namespace", (*model.Model).Schemas, model.Cells[*model.Schema]{
		"oid":      func(s *model.Schema) value { return oid(s.OID) },
		"nspname":  func(s *model.Schema) value { return name(s.Name) },
		"nspowner": func(s *model.Schema) value { return oid(s.Model.RoleOID(s.Object.Owner)) },
		"nspacl":   func(s *model.Schema) value { return s.Model.ACL(s.Object) },
	})
	serve("pg_class", (*model.Model).Relations, model.Cells[relation]{
		"oid":          func(r relation) value { return oid(r.OID) },
		"relname":      func(r relation) value { return name(r.Name) },
		"relnamespace": func(r relation) value { return oid(r.Schema.OID) },
		"relowner":     func(r relation) value { return oid(r.Model.RoleOID(r.Owner())) },
		"relacl":       func(r relation) value { return r.Model.ACL(r.Object) },
		"relkind":      func(r relation) value { return model.Text(r.Kind) },
		"relam":        func(r relation) value { return oid(byKind(r, heapOID, 0, methodOf(r))) },
		"relfilenode":  func(r relation) value { return oid(byKind(r, r.OID, 0, r.OID)) },
		"relreplident": func(r relation) value { return model.Text(byKind(r, "d", "n", "n")) },
		"relnatts":     func(r relation) value { return model.Int(len(r.Columns())) },
		"relhasindex":  func(r relation) value { return types.NewBool(r.Indexes != nil) },
		"relhasrules":  func(r relation) value { return types.NewBool(r.Query != "") },
		"relpages":     func(r relation) value { return model.Int(min((bytesOf(r)+pageBytes-1)/pageBytes, math.MaxInt32)) },
		"reltuples":    rowCount,
		"reloptions":   indexOptions,
	})
	serve("pg_attribute", (*model.Model).Columns, model.Cells[column]{
		"attrelid":     func(c column) value { return oid(c.Relation.OID) },
		"attacl":       columnACL,
		"attname":      func(c column) value { return name(c.Name) },
		"attnum":       func(c column) value { return model.Int(c.Number) },
		"atttypid":     func(c column) value { return oid(c.Type.OID()) },
		"atttypmod":    func(c column) value { return model.Int(c.Type.Modifier()) },
		"attlen":       func(c column) value { return model.Int(c.Type.Size()) },
		"attndims":     func(c column) value { return model.Int(len(c.Type.Fields)) },
		"attbyval":     func(c column) value { return isByValue(typeOf(c)) },
		"attalign":     func(c column) value { return alignment(typeOf(c)) },
		"attstorage":   func(c column) value { return storage(typeOf(c)) },
		"attcollation": func(c column) value { return oid(typeOf(c).Collation) },
	})
	serve("pg_index", func(m *model.Model) []relation { return m.RelationsOf(model.IndexKind) }, model.Cells[relation]{
		"indexrelid":   func(r relation) value { return oid(r.OID) },
		"indrelid":     func(r relation) value { return oid(r.Table.OID) },
		"indnatts":     func(r relation) value { return model.Int(len(r.Columns())) },
		"indnkeyatts":  func(r relation) value { return model.Int(len(keyColumns(r))) },
		"indisvalid":   func(r relation) value { return types.NewBool(r.Index.Snapshot != nil) },
		"indkey":       func(r relation) value { return model.List(r.TableColumns(), model.Int) },
		"indcollation": eachKey(func(c column) value { return oid(typeOf(c).Collation) }),
		"indclass":     eachKey(func(column) value { return oid(operatorClassOID) }),
		"indexprs":     indexExpressions,
		"indpred":      indexPredicate,
		"indoption":    eachKey(func(column) value { return model.Int(0) }),
	})
	serve("pg_rewrite", userViews, model.Cells[relation]{
		"oid ev_class": func(r relation) value { return oid(r.OID) },
		"ev_action":    func(r relation) value { return model.Text(r.Query) },
	})

	ofRelation("pg_table_is_visible", "oid -> bool", func(r relation, _ []value) value { return types.NewBool(r.Visible()) })
	ofRelation("pg_get_indexdef", "oid -> text; oid, int4, bool -> text", indexDefinition)
	function("pg_get_expr", "pg_node_tree, oid -> text; pg_node_tree, oid, bool -> text", spellTree)
	ofRelation("pg_get_viewdef", "oid -> text; oid, bool -> text; oid, int4 -> text", func(r relation, _ []value) value {
		return r.ViewDefinition()
	})
	fallible("pg_get_viewdef", "text -> text; text, bool -> text", func(m *model.Model, args []value) (value, error) {
		view, err := m.Lookup(types.Regclass, args[0].Str())
		if r := m.Relation(view); r != nil {
			return r.ViewDefinition(), nil
		}
		return types.Null, err
	})
	ofRelation("pg_get_ruledef", "oid -> text; oid, bool -> text", func(r relation, _ []value) value {
		if r.Query == "" {
			return types.Null
		}
		return model.Text(`CREATE RULE "_RETURN" AS ON SELECT TO ` + r.QualifiedName() + " DO INSTEAD " + r.ViewDefinition().Str())
	})
	ofRelation("pg_relation_is_publishable", "regclass -> bool", func(relation, []value) value { return types.NewBool(false) })
}

// ofRelation adds functions of a relation, which are NULL when there is none.
func ofRelation(names, signatures string, call func(r relation, rest []value) value) {
	function(names, signatures, func(m *model.Model, args []value) value {
		if r := m.Relation(oidOf(args[0])); r != nil {
			return call(r, args[1:])
		}
		return types.Null
	})
}

func byKind[T any](r relation, table, view, index T) T {
	switch r.Kind {
	case model.TableKind, model.MaterializedViewKind:
		return table
	case model.ViewKind:
		return view
	}
	return index
}

// methodOf returns the number in pg_am of an index's kind.
func methodOf(r relation) uint32 {
	if r.Index != nil && r.Index.Kind == index.Skipping {
		return skippingOID
	} else if r.Index != nil && r.Index.Kind == index.ZOrder {
		return zorderOID
	}
	return btreeOID
}

// keyColumns returns those that CREATE INDEX lists before INCLUDE. Clients expect at least one.
func keyColumns(r relation) []column {
	if r.Index.Kind == index.Skipping {
		return r.Columns()
	}
	return r.Columns()[:len(r.Index.Keys)]
}

// rowCount is -1, for unknown, when the relation has no files.
func rowCount(r relation) value {
	rows, _ := r.Size()
	if r.Snapshot() == nil && r.Index == nil {
		rows = -1
	}
	return model.Int(rows)
}

func indexOptions(r relation) value {
	if r.Index == nil || ddl.Options(r.Index.Definition, false) == nil {
		return types.Null
	}
	return model.List(ddl.Options(r.Index.Definition, false), types.NewText)
}

func typeOf(c column) *model.Type { return model.TypeOf(c.Type.OID()) }

func eachKey(element func(column) value) func(relation) value {
	return func(r relation) value { return model.List(keyColumns(r), element) }
}

func userViews(m *model.Model) []relation {
	return slices.DeleteFunc(m.RelationsOf(model.ViewKind, model.MaterializedViewKind), func(r relation) bool { return r.Query == "" })
}

// indexDefinition takes a column's number, or 0 for the whole index, and whether to be pretty.
func indexDefinition(r relation, args []value) value {
	switch {
	case r.Kind != model.IndexKind:
		return types.Null
	case len(args) == 0 || args[0].Int() == 0:
		return model.Text(r.IndexDefinition(len(args) > 0 && args[1].Bool()))
	case args[0].Int() < 0 || args[0].Int() > int64(len(r.Columns())):
		return model.Text("")
	}
	named := r.Index.NamedAs(r.Table.Snapshot())
	if expr := named.Columns()[args[0].Int()-1].Expr; expr != nil {
		return model.Text(bind.SpellOperand(expr))
	}
	return model.Text(parser.Quote(r.Columns()[args[0].Int()-1].Name))
}
