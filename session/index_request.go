package session

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/build"
)

// maxNameBytes is the length at which the parser cuts a name.
const maxNameBytes = 63

// indexRequest turns CREATE INDEX into a request, whose name may yet be empty.
func indexRequest(stmt *pg.IndexStmt, table *lake.Snapshot) (request build.Request, err error) {
	request = build.Request{Job: build.Job{Table: table}, Name: stmt.Idxname}
	if feature := unsupportedIndexFeature(stmt); feature != "" {
		return request, types.Errorf(types.FeatureNotSupported, "CREATE INDEX does not support %s", feature)
	}
	if request.Keys, err = columnOrdinals(table, stmt.IndexParams); err != nil {
		return request, err
	}
	if request.Included, err = columnOrdinals(table, stmt.IndexIncludingParams); err != nil {
		return request, err
	}
	var options indexOptions
	err = options.read(stmt.Options, false)
	request.Buckets, request.Manual = options.buckets, options.manual != nil && *options.manual
	return request, err
}

func columnOrdinals(table *lake.Snapshot, elems []*pg.Node) ([]int, error) {
	names := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		names[i] = column.Name
	}
	ordinals := make([]int, len(elems))
	for i, elem := range elems {
		var found bool
		if ordinals[i], found = bind.FindName(elem.GetIndexElem().Name, names); !found {
			return nil, types.Errorf(types.UndefinedColumn, `column "%s" does not exist`, elem.GetIndexElem().Name)
		}
	}
	return ordinals, nil
}

// defaultIndexName names an index as Postgres does: table_columns_idx, with a
// number after the first attempt, and the longer part cut to fit.
func defaultIndexName(request build.Request, attempt int) string {
	var names []string
	for _, ordinal := range slices.Concat(request.Keys, request.Included) {
		names = append(names, request.Table.Columns[ordinal].Name)
	}
	table, columns, suffix := request.Table.Table.Name, strings.Join(names, "_"), "_idx"
	if attempt > 0 {
		suffix += strconv.Itoa(attempt)
	}
	for len(table)+len("_")+len(columns)+len(suffix) > maxNameBytes {
		if len(table) > len(columns) {
			table = table[:len(table)-1]
		} else {
			columns = columns[:len(columns)-1]
		}
	}
	return strings.ToValidUTF8(table+"_"+columns+suffix, "")
}

// unsupportedIndexFeature names the first thing in stmt that an index cannot do, if any.
// CONCURRENTLY is not among them: a build never blocks a query.
func unsupportedIndexFeature(stmt *pg.IndexStmt) string {
	switch {
	case stmt.Unique:
		return "UNIQUE"
	case stmt.NullsNotDistinct:
		return "NULLS NOT DISTINCT"
	case stmt.AccessMethod != "btree":
		return "USING " + stmt.AccessMethod
	case stmt.WhereClause != nil:
		return "WHERE"
	case stmt.TableSpace != "":
		return "TABLESPACE"
	}
	for _, node := range slices.Concat(stmt.IndexParams, stmt.IndexIncludingParams) {
		switch elem := node.GetIndexElem(); {
		case elem.Expr != nil:
			return "expressions"
		case elem.Ordering == pg.SortByDir_SORTBY_DESC:
			return "DESC"
		case elem.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_FIRST:
			return "NULLS FIRST"
		case len(elem.Collation) > 0:
			return "COLLATE"
		case len(elem.Opclass) > 0:
			return "operator classes"
		}
	}
	return ""
}
