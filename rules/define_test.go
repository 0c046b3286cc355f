package rules_test

import (
	"testing"

	"github.com/cockroachdb/datadriven"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
)

// define adds the index of a CREATE INDEX, with so many rows in so many buckets, and so many bits for each value.
func (w *world) define(t *testing.T, d *datadriven.TestData) {
	parsed, err := parser.Parse(d.Input)
	check := func() {
		if err != nil {
			d.Fatalf(t, "%v", err)
		}
	}
	check()
	stmt := parsed[0].Tree.GetIndexStmt()
	over := bind.Over{Table: w.tables[stmt.Relation.Relname]}
	ix := &index.Snapshot{ID: stmt.Idxname, Version: 2, Buckets: int(number(d, "buckets"))}
	ix.Kind, ix.Name, ix.Table, ix.Location = index.Covering, ix.ID, over.Table.Table, over.Table.Location
	rows := number(d, "rows") / int64(ix.Buckets)
	var stats []lake.ColumnStats
	capture := func(listed []*pg.Node) []index.Column {
		columns := make([]index.Column, len(listed))
		for i, item := range listed {
			e := item.GetIndexElem().Expr
			if e == nil {
				e = pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(item.GetIndexElem().Name)}, -1)
			}
			columns[i], err = over.Column(e)
			check()
			stats = append(stats, lake.ColumnStats{Bytes: rows * number(d, "bits") / 8})
		}
		return columns
	}
	ix.Keys, ix.Included = capture(stmt.IndexParams), capture(stmt.IndexIncludingParams)
	if stmt.WhereClause != nil {
		ix.Where, err = over.Condition(stmt.WhereClause)
		check()
	}
	for i, f := range over.Table.Files {
		ix.Sources = append(ix.Sources, index.Source{ID: int32(i), Identity: f.Identity})
	}
	for bucket := range ix.Buckets {
		ix.Files = append(ix.Files, &index.File{Bucket: bucket, Rows: rows, RowGroups: int(rows/rowsPerGroup) + 1, Stats: stats})
	}
	w.indexes = append(w.indexes, ix)
}
