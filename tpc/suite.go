// Package tpc makes lakes of TPC-H and TPC-DS data, and gives those suites'
// queries and a way to compare their answers. The demo, the benchmarks and the
// tests share it.
//
// Data, queries and answers all come from the generators linked into DuckDB, so
// nothing is downloaded.
package tpc

import (
	"context"
	"fmt"
	"strings"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/types"
)

// Suite is a benchmark: its tables and its queries.
type Suite string

// The suites.
const (
	H  Suite = "tpch"
	DS Suite = "tpcds"
)

// Queries returns the suite's queries in order, so that query 1 is first.
func (s Suite) Queries(ctx context.Context) ([]string, error) {
	return texts(ctx, fmt.Sprintf("SELECT rtrim(query, '; ' || chr(10)) FROM %s_queries() ORDER BY query_nr", s))
}

// AnswersH returns the generator's own answers to TPC-H's queries, in order.
// It has them for the scales 0.01, 0.1 and 1.
func AnswersH(ctx context.Context, scale float64) ([]Answer, error) {
	tables, err := texts(ctx, fmt.Sprintf("SELECT answer FROM tpch_answers() WHERE scale_factor = %g ORDER BY query_nr", scale))
	if err != nil {
		return nil, err
	}
	if len(tables) == 0 {
		return nil, fmt.Errorf("TPC-H has no answers at scale %g", scale)
	}
	answers := make([]Answer, len(tables))
	for i, table := range tables {
		lines := strings.Split(strings.TrimSuffix(table, "\n"), "\n")
		answers[i].Columns = strings.Split(lines[0], "|")
		for _, line := range lines[1:] {
			row := strings.Split(line, "|")
			for c, cell := range row {
				if cell == "" {
					row[c] = Null
				}
			}
			answers[i].Rows = append(answers[i].Rows, row)
		}
	}
	return answers, nil
}

// texts runs a query of one text column on an engine of its own.
func texts(ctx context.Context, sql string) ([]string, error) {
	engine, err := duckdb.Open(duckdb.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	table, err := collect(ctx, engine, sql, types.Of(types.Text))
	if err != nil {
		return nil, err
	}
	result := make([]string, len(table))
	for i, row := range table {
		result[i] = row[0].Str()
	}
	return result, nil
}

func collect(ctx context.Context, engine *duckdb.Engine, sql string, columns ...types.Type) (types.Table, error) {
	rows, err := engine.Query(ctx, duckdb.Query{SQL: sql, Types: columns})
	if err != nil {
		return nil, err
	}
	return types.Collect(rows, len(columns))
}
