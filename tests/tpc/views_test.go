package tpc_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/tpc"
	"github.com/dowser/dowser/upkeep/kind"
)

func TestViewsOfTPCH(t *testing.T)  { checkViews(t, tpc.H, 20) }
func TestViewsOfTPCDS(t *testing.T) { checkViews(t, tpc.DS, 85) }

// tables is a lake as a bind.Catalog.
type tables struct {
	ctx context.Context
	*lake.Lake
}

func (c tables) Relation(_, name string, _ format.At) (bind.Relation, bool, error) {
	table, err := c.Snapshot(c.ctx, lake.TableName{Schema: lake.DefaultSchema, Name: name})
	return bind.Relation{Schema: lake.DefaultSchema, Name: name, Table: table}, err == nil, err
}

// checkViews creates every view that a query could use. When forced, at least minServed queries must use one.
func checkViews(t *testing.T, which tpc.Suite, minServed int) {
	if !*full {
		t.Skip("needs -full")
	}
	s := start(t, which, nil)
	files, err := lake.Open(s.lake, lake.Options{})
	s.must(err)
	defer files.Close()
	bare, err := tpc.OpenBare(s.Context(), s.lake, duckdb.Options{})
	s.must(err)
	defer bare.Close()
	var made []string
	want := make([]tpc.Answer, len(s.queries))
	for i, sql := range s.queries {
		want[i], err = bare.Ask(s.Context(), sql)
		s.must(err)
		parsed, err := parser.Parse(sql)
		s.must(err)
		query, err := bind.Select(parsed[0].Tree.GetSelectStmt(), bind.Env{Catalog: tables{s.Context(), files}, Printed: true})
		s.must(err)
		for _, c := range planner.Choose(query, planner.Inputs{}).Choices {
			view, ok := kind.ViewFor(c.Demand)
			if table := view.Table.Name; ok && !slices.Contains(made, kind.Spell(view, table)) {
				made, view.Name = append(made, kind.Spell(view, table)), fmt.Sprint("ix", len(made))
				s.ask(kind.Spell(view, table))
				s.indexes = append(s.indexes, index{table: table})
			}
		}
	}
	s.compare("fresh", "force", want)
	s.requirePlans("Materialized View Scan", minServed)
	s.makeIndexesStale()
	s.compare("stale", "force", want)
	s.requirePlans("Hybrid Scan", minServed)
}
