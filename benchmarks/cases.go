package main

import (
	"fmt"
	"math/rand/v2"
)

// benchmark is one row of the table.
type benchmark struct {
	name, work string
	// indexes follow CREATE INDEX.
	indexes []string
	// newShare is the share of lineitem's files that arrive after the indexes are built.
	newShare float64
	// query draws a statement, and a run is the mean of perRun of them.
	query  func() string
	perRun int
	// warmUp is how many statements Dowser gets first. One of DuckDB's touches
	// every source file, but it takes many lookups to touch every index file.
	warmUp int
	// target is how many times faster than DuckDB Dowser should be.
	target float64
}

const (
	partsPerScale = 200_000
	partIndex     = "ON lineitem (l_partkey) INCLUDE (l_orderkey, l_quantity, l_extendedprice, l_shipdate)"
)

func cases(scale float64, tpch []string) []benchmark {
	parts := max(2, int(partsPerScale*scale))
	byPart := []string{partIndex}
	lookup := func() string {
		return fmt.Sprintf("SELECT l_partkey, l_orderkey, l_quantity, l_extendedprice, l_shipdate FROM lineitem WHERE l_partkey = %d", 1+rand.IntN(parts))
	}
	return []benchmark{
		{name: "lookup", work: "One `l_partkey`, five columns", indexes: byPart, query: lookup, perRun: 5, warmUp: 400, target: 100},
		{
			name: "range", work: "Totals over 0.1% of `l_partkey`", indexes: byPart, perRun: 5, warmUp: 50, target: 8,
			query: func() string {
				width := max(1, parts/1000)
				from := 1 + rand.IntN(parts-width)
				return fmt.Sprintf("SELECT count(*), max(l_orderkey), sum(l_quantity), sum(l_extendedprice), max(l_shipdate) "+
					"FROM lineitem WHERE l_partkey >= %d AND l_partkey < %d", from, from+width)
			},
		},
		{
			name: "join", work: "All of `lineitem` joined to `partsupp`", perRun: 1, target: 1.4,
			indexes: []string{
				"ON lineitem (l_partkey, l_suppkey) INCLUDE (l_quantity)",
				"ON partsupp (ps_partkey, ps_suppkey) INCLUDE (ps_supplycost)",
			},
			query: func() string {
				return "SELECT count(*), sum(l_quantity * ps_supplycost) FROM lineitem JOIN partsupp ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey"
			},
		},
		{name: "hybrid", work: "The lookup with 5% of the files new", indexes: byPart, newShare: 0.05, query: lookup, perRun: 5, warmUp: 200, target: 10},
		{
			name: "q1", work: "TPC-H Q1 beside a covering ship-date index", perRun: 1, target: 1,
			indexes: []string{"ON lineitem (l_shipdate) INCLUDE (l_returnflag, l_linestatus, l_quantity, l_extendedprice, l_discount, l_tax)"},
			query:   func() string { return tpch[0] },
		},
	}
}
