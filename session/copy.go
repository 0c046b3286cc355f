package session

import (
	"context"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
)

// CopyDestination takes the rows of a COPY TO STDOUT.
type CopyDestination interface {
	Destination
	// End follows the last row, unless the statement has failed.
	End()
}

// copyOut runs COPY … TO STDOUT to its end. It is a command that returns no
// rows: they reach the client by another way, on which a row limit has no hold.
func (s *Session) copyOut(ctx context.Context, st *Statement, stmt *pg.CopyStmt) (*result, error) {
	if stmt.IsProgram || stmt.Filename != "" {
		return nil, types.Errorf(types.InsufficientPrivilege, "permission denied to COPY to a file or program").
			WithHint(`Use COPY TO STDOUT, or psql's \copy.`)
	}
	format, err := readCopyOptions(stmt.Options)
	if err != nil {
		return nil, err
	}
	query, err := copySource(stmt)
	if err != nil {
		return nil, err
	}
	// COPY takes no parameters, whatever was declared.
	source, err := s.query(ctx, &Statement{Source: st.Source, syntax: st.syntax}, query, nil)
	if err != nil {
		return nil, err
	}
	defer source.rows.Close()
	if err := format.resolve(source.columns); err != nil {
		return nil, err
	}
	to := s.client.CopyOut(format)
	to.Begin(source.columns)
	count, err := copyRows(source.rows, to)
	if err != nil {
		return nil, err
	}
	to.End()
	return &result{tag: "COPY " + strconv.Itoa(count)}, nil
}

func copyRows(rows types.Rows, to Destination) (count int, err error) {
	for {
		batch, err := rows.Next()
		if batch == nil {
			return count, err
		}
		for row := range batch.Len() {
			if err := to.Row(batch, row); err != nil {
				return count, err
			}
		}
		count += batch.Len()
	}
}

// copySource returns the query whose rows are copied. For a table, it selects the listed columns, or all.
func copySource(stmt *pg.CopyStmt) (*pg.SelectStmt, error) {
	if stmt.Query != nil {
		return stmt.Query.GetSelectStmt(), refuseWrite(&Statement{syntax: parser.Statement{Tree: stmt.Query}})
	}
	if _, err := distinctNames(stmt.Attlist); err != nil {
		return nil, err
	}
	fields := stmt.Attlist
	if len(fields) == 0 {
		fields = []*pg.Node{pg.MakeAStarNode()}
	}
	query := &pg.SelectStmt{
		FromClause: []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: stmt.Relation}}},
		Op:         pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}
	for _, field := range fields {
		query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode([]*pg.Node{field}, -1), -1))
	}
	return query, nil
}

// distinctNames reads a list of columns, which must name none twice.
func distinctNames(list []*pg.Node) ([]string, error) {
	var names []string
	for _, node := range list {
		name := node.GetString_().GetSval()
		if slices.Contains(names, name) {
			return nil, types.Errorf(types.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		names = append(names, name)
	}
	return names, nil
}
