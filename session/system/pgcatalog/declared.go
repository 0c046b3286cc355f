package pgcatalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

func init() {
	serve("pg_foreign_table", tablesWhere(func(r relation) bool { return declarationOf(r) != nil }), model.Cells[relation]{
		"ftrelid":   func(r relation) value { return oid(r.OID) },
		"ftserver":  func(relation) value { return oid(model.ServerOID) },
		"ftoptions": tableOptions,
	})
	eachPart := func(element func(column) value) func(relation) value {
		return func(r relation) value { return model.List(partitionKey(r), element) }
	}
	serve("pg_partitioned_table", tablesWhere(func(r relation) bool { return partitionKey(r) != nil }), model.Cells[relation]{
		"partrelid":     func(r relation) value { return oid(r.OID) },
		"partstrat":     func(relation) value { return model.Text("l") },
		"partnatts":     func(r relation) value { return model.Int(len(partitionKey(r))) },
		"partdefid":     func(relation) value { return oid(0) },
		"partattrs":     eachPart(func(c column) value { return model.Int(c.Number) }),
		"partclass":     eachPart(func(column) value { return oid(operatorClassOID) }),
		"partcollation": eachPart(func(c column) value { return oid(typeOf(c).Collation) }),
	})
	ofRelation("pg_get_partkeydef", "oid -> text", func(r relation, _ []value) value {
		var names []string
		for _, c := range partitionKey(r) {
			names = append(names, parser.Quote(c.Name))
		}
		if names == nil {
			return types.Null
		}
		return model.Text("LIST (" + strings.Join(names, ", ") + ")")
	})
}

func tablesWhere(keep func(relation) bool) func(*model.Model) []relation {
	return func(m *model.Model) []relation {
		return slices.DeleteFunc(m.RelationsOf(model.TableKind), func(r relation) bool { return !keep(r) })
	}
}

// declarationOf returns the record of a declared table, and nil for any other relation.
func declarationOf(r relation) *catalog.Table {
	if t, isTable := r.Object.(*catalog.Table); isTable && !t.Found && !catalog.IsSystemSchema(t.Schema) {
		return t
	}
	return nil
}

// tableOptions is NULL without SELECT on the whole table, since an option may name a column.
func tableOptions(r relation) value {
	t := declarationOf(r)
	if len(t.Options) == 0 || !r.Model.Rights.Can(catalog.Select, t) {
		return types.Null
	}
	return model.List(slices.Sorted(maps.Keys(t.Options)), func(key string) value { return model.Text(key + "=" + t.Options[key]) })
}

// partitionKey returns the columns of PARTITION BY, or none unless the role may read them all.
func partitionKey(r relation) (key []column) {
	t := declarationOf(r)
	if t == nil {
		return nil
	}
	for _, name := range t.PartitionBy {
		i := slices.IndexFunc(r.Columns(), func(c column) bool { return c.Name == name })
		if i < 0 {
			return nil
		}
		key = append(key, r.Columns()[i])
	}
	return key
}
