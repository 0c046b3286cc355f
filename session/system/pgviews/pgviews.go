// Package pgviews serves the views of pg_catalog that give names in place of OIDs, such as pg_tables.
package pgviews

import (
	"slices"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

const schema = model.PGCatalog

// Tables holds every view of the package.
var Tables = []*model.Table{tables, views, materializedViews, indexes, userTableStatistics, zoneNames}

func ofKind(k model.Kind) func(*model.Model) []*model.Relation {
	return func(m *model.Model) []*model.Relation { return m.RelationsOf(k) }
}

func name(r *model.Relation) types.Value       { return model.Text(r.Name) }
func schemaName(r *model.Relation) types.Value { return model.Text(r.Schema.Name) }
func owner(r *model.Relation) types.Value      { return model.Text(r.Model.RoleName(r.Owner())) }

var tables = model.Declare(schema, "pg_tables", `
	schemaname name, tablename name, tableowner name, tablespace name, hasindexes bool, hasrules bool=f, hastriggers bool=f,
	rowsecurity bool=f`,
	ofKind(model.TableKind), model.Cells[*model.Relation]{
		"schemaname": schemaName, "tablename": name, "tableowner": owner,
		"hasindexes": func(r *model.Relation) types.Value { return types.NewBool(len(r.Indexes) > 0) },
	})

var views = model.Declare(schema, "pg_views", "schemaname name, viewname name, viewowner name, definition text",
	ofKind(model.ViewKind), model.Cells[*model.Relation]{
		"schemaname": schemaName, "viewname": name, "viewowner": owner, "definition": (*model.Relation).ViewDefinition,
	})

var materializedViews = model.Declare(schema, "pg_matviews", `
	schemaname name, matviewname name, matviewowner name, tablespace name, hasindexes bool=f, ispopulated bool=t,
	definition text`,
	ofKind(model.MaterializedViewKind), model.Cells[*model.Relation]{
		"schemaname": schemaName, "matviewname": name, "matviewowner": owner, "definition": (*model.Relation).ViewDefinition,
	})

var indexes = model.Declare(schema, "pg_indexes", "schemaname name, tablename name, indexname name, tablespace name, indexdef text",
	ofKind(model.IndexKind), model.Cells[*model.Relation]{
		"schemaname": schemaName, "indexname": name,
		"tablename": func(r *model.Relation) types.Value { return name(r.Table) },
		"indexdef":  func(r *model.Relation) types.Value { return model.Text(r.IndexDefinition(false)) },
	})

// userTableStatistics counts no activity, like a Postgres with track_counts off.
var userTableStatistics = model.Declare(schema, "pg_stat_user_tables", `
	relid oid, schemaname name, relname name, seq_scan int8=0, last_seq_scan timestamptz, seq_tup_read int8=0,
	idx_scan int8=0, last_idx_scan timestamptz, idx_tup_fetch int8=0, n_tup_ins int8=0, n_tup_upd int8=0, n_tup_del int8=0,
	n_tup_hot_upd int8=0, n_tup_newpage_upd int8=0, n_live_tup int8, n_dead_tup int8=0, n_mod_since_analyze int8=0,
	n_ins_since_vacuum int8=0, last_vacuum timestamptz, last_autovacuum timestamptz, last_analyze timestamptz,
	last_autoanalyze timestamptz, vacuum_count int8=0, autovacuum_count int8=0, analyze_count int8=0,
	autoanalyze_count int8=0`,
	func(m *model.Model) []*model.Relation {
		return slices.DeleteFunc(m.RelationsOf(model.TableKind), func(r *model.Relation) bool { return r.Schema.IsSystem() })
	}, model.Cells[*model.Relation]{
		"schemaname": schemaName, "relname": name,
		"relid": func(r *model.Relation) types.Value { return model.Int(r.OID) },
		"n_live_tup": func(r *model.Relation) types.Value {
			rows, _ := r.Size()
			return model.Int(rows)
		},
	})
