package console

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

var (
	schemas = listing{
		columns: "nspname AS name, pg_get_userbyid(nspowner) AS owner, obj_description(oid, 'pg_namespace') AS comment",
		from:    "pg_catalog.pg_namespace", where: "nspname NOT IN ('pg_catalog', 'information_schema', 'dowser')", order: "nspname",
	}
	tables     = listing{from: "dowser.tables", filters: []filter{bySchema}, sorts: []string{"name", "bytes", "rows", "files"}, order: "schema_name, name"}
	partitions = listing{
		from: "dowser.partitions($1::text, $2::text)", order: "name", takes: []string{"filter"},
		arguments: func(r *request) ([]*string, error) { return []*string{r.qualified("table"), r.given("filter")}, nil },
	}
	search = listing{
		from: "dowser.search($1::text)", order: "rank DESC, schema_name, name", takes: []string{"q"},
		arguments: func(r *request) ([]*string, error) {
			if !r.query.Has("q") {
				return nil, missing("q")
			}
			return []*string{r.given("q")}, nil
		},
	}
	history = listing{
		from: "dowser.history", where: "database_name = $1", order: "id DESC", filters: []filter{bySchema, {"name", "name"}, {"kind", "kind"}},
		arguments: func(r *request) ([]*string, error) { return []*string{r.path("database")}, nil },
	}
)

// databases lists those that the caller may connect to. There may be none, so it cannot ask in a session.
func (r *request) databases() (open []*catalog.Database, _ error) {
	state, err := r.server.services.Catalog.State(r.ctx)
	if err != nil {
		return nil, err
	}
	rights := state.Rights(r.actor)
	for _, d := range state.Databases() {
		if rights.Can(catalog.Connect, d) {
			open = append(open, d)
		}
	}
	slices.SortFunc(open, func(a, b *catalog.Database) int { return strings.Compare(a.Name, b.Name) })
	return open, nil
}

func listDatabases(r *request) (http.Handler, error) {
	w, err := r.window()
	if err != nil {
		return nil, err
	}
	all, err := r.databases()
	rows := newPager(w)
	for _, d := range all {
		if rows.admits() {
			item, _ := json.Marshal(map[string]*string{"name": &d.Name, "owner": &d.Owner, "comment": unlessEmpty(d.Comment)}) // It holds only text.
			rows.keep(item)
		}
	}
	return ok(rows.finish([]*message{})), err
}

// relation is a table or a view.
type relation struct {
	Schema  string            `json:"schema_name"`
	Name    string            `json:"name"`
	Kind    string            `json:"kind"`
	Owner   string            `json:"owner"`
	Comment *string           `json:"comment"`
	Columns []json.RawMessage `json:"columns"`
	// Table is its row of dowser.tables, if it has one.
	Table json.RawMessage `json:"table"`
}

const (
	namedRelation = `pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE nspname::text = $1 AND relname::text = $2 AND relkind IN ('r', 'f', 'p', 'v', 'm')`
	relationSQL = `SELECT nspname AS schema_name, relname AS name, CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'table' END AS kind,
		pg_get_userbyid(relowner) AS owner, obj_description(c.oid, 'pg_class') AS comment FROM ` + namedRelation
	columnsSQL = `SELECT attname AS name, format_type(atttypid, atttypmod) AS type, NOT attnotnull AS nullable, col_description(attrelid, attnum) AS comment
		FROM pg_catalog.pg_attribute, ` + namedRelation + ` AND attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`
)

func getRelation(r *request) (http.Handler, error) {
	schema, name := r.path("schema"), r.path("table")
	found, err := itemsAs[relation](r.run(allRows, relationSQL, schema, name))
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, types.Errorf(types.UndefinedTable, `relation "%s.%s" does not exist`, *schema, *name)
	}
	columns, err := r.run(allRows, columnsSQL, schema, name)
	if err != nil {
		return nil, err
	}
	table, err := r.run(allRows, "SELECT * FROM dowser.tables WHERE schema_name = $1 AND name = $2", schema, name)
	if found[0].Columns = columns.Items; len(table.Items) > 0 {
		found[0].Table = table.Items[0]
	}
	return ok(found[0]), err
}
