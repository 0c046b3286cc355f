package parser

import (
	"sync"

	pg_query "github.com/pganalyze/pg_query_go/v6"
)

// treeVersion is what the printer checks a tree for.
var treeVersion = sync.OnceValue(func() int32 {
	empty, _ := pg_query.Parse("")
	return empty.GetVersion()
})

// Print returns a query's text in one spelling, whatever it was parsed from.
func Print(query *pg_query.SelectStmt) (string, error) {
	stmt := &pg_query.Node{Node: &pg_query.Node_SelectStmt{SelectStmt: query}}
	return pg_query.Deparse(&pg_query.ParseResult{Version: treeVersion(), Stmts: []*pg_query.RawStmt{{Stmt: stmt}}})
}
