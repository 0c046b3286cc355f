package session

import (
	"context"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Statement is one parsed statement, which can be run many times.
type Statement struct {
	// Source is the whole text that it came in, where the positions of errors count from.
	Source string
	// Params and Columns are known once the statement is prepared. Columns is
	// nil when the statement returns no rows.
	Params  []types.Type
	Columns []plan.Output

	syntax parser.Statement
	// template is set when syntax is not that of Source, but has parameters for these literals.
	template *template
	literals []parser.Literal
	prepared bool
	// fromSQL is set when PREPARE made it.
	fromSQL bool
	created time.Time
	// grouped is set when Source holds other statements too.
	grouped bool
}

// inner returns the statement that st wraps, such as the query of a DECLARE.
func (st *Statement) inner(tree *pg.Node) *Statement {
	return &Statement{Source: st.Source, Params: st.Params, syntax: parser.Statement{Tree: tree, Text: st.syntax.Text}}
}

// checkColumns refuses a result that is not what a prepared statement was described as.
func (st *Statement) checkColumns(columns []plan.Output) error {
	sameOID := func(a, b plan.Output) bool { return a.Type.OID() == b.Type.OID() }
	if st.prepared && !slices.EqualFunc(st.Columns, columns, sameOID) {
		// Drivers know these words, and prepare the statement again.
		return types.Errorf(types.FeatureNotSupported, "cached plan must not change result type")
	}
	return nil
}

// Empty reports whether the text held no statement at all.
func (st *Statement) Empty() bool { return st.syntax.Tree == nil }

// Parse splits text into statements that take no parameters. Text with none gives one that is Empty.
func (s *Session) Parse(sql string) ([]*Statement, error) {
	if st := s.services.plans.fromTemplate(sql); st != nil {
		return []*Statement{st}, nil
	}
	return s.parseAsWritten(sql)
}

func (s *Session) parseAsWritten(sql string) ([]*Statement, error) {
	parsed, err := s.services.plans.parse(sql)
	if err != nil {
		return nil, redactError(sql, err)
	}
	if len(parsed) == 0 {
		return []*Statement{{Source: sql}}, nil
	}
	statements := make([]*Statement, len(parsed))
	for i, syntax := range parsed {
		statements[i] = &Statement{Source: sql, syntax: syntax, grouped: len(parsed) > 1}
	}
	return statements, nil
}

// Prepare parses one statement, works out the types of its parameters and
// columns, and keeps it under a name. The empty name may be used again and again.
// A parameter that is not declared, or declared Unknown, gets the type that its place calls for.
func (s *Session) Prepare(name, sql string, declared []types.Type) error {
	if name == "" {
		s.CloseStatement(name)
	} else if s.statements[name] != nil {
		return types.Errorf(types.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	parse := s.parseAsWritten
	if name == "" && len(declared) == 0 {
		parse = s.Parse // It is run once, and the next may differ only in its literals.
	}
	statements, err := parse(sql)
	if err != nil {
		return err
	}
	if len(statements) > 1 {
		return types.Errorf(types.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	st := statements[0]
	if err := s.admit(st); err != nil {
		return err
	}
	st.Params, st.prepared, st.created = declared, true, time.Now()
	ctx, cancel := context.WithCancelCause(s.lifetime)
	defer cancel(nil)
	if err := s.interruptibly(ctx, cancel, func() error { return s.describe(ctx, st) }); err != nil {
		return err
	}
	return s.keepStatement(name, st)
}

// These bound a session's named statements and their SQL. Drivers keep some hundreds.
const (
	maxStatements     = 10_000
	maxStatementBytes = 64 << 20
)

func (s *Session) keepStatement(name string, st *Statement) error {
	if name != "" {
		count, size := 1, len(st.syntax.Text)
		for other, kept := range s.statements {
			if other != "" {
				count, size = count+1, size+len(kept.syntax.Text)
			}
		}
		if count > maxStatements || size > maxStatementBytes {
			return types.Errorf(types.ProgramLimitExceeded, "a session can have at most %d prepared statements, with %d MB of SQL in all",
				maxStatements, maxStatementBytes>>20).WithHint("Deallocate one first.")
		}
	}
	s.statements[name] = st
	return nil
}

// Statement finds a prepared statement.
func (s *Session) Statement(name string) (*Statement, error) {
	st := s.statements[name]
	switch {
	case st != nil && st.syntax.Tree.GetFetchStmt() != nil:
		// Its columns are those of whichever cursor now has the name.
		current := *st
		current.Columns = nil
		if cursor := s.fetchedFrom(st); cursor != nil {
			current.Columns = cursor.Statement.Columns
		}
		return &current, nil
	case st != nil:
		return st, nil
	case name == "":
		return nil, types.Errorf(types.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, types.Errorf(types.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// CloseStatement forgets a prepared statement, if there is one of that name.
func (s *Session) CloseStatement(name string) { delete(s.statements, name) }
