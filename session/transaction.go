package session

import (
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/types"
)

// Status says whether a session is in a transaction block. Tables are never
// written, so a transaction only bounds the lives of portals and settings.
type Status int

// The statuses.
const (
	Idle Status = iota
	InBlock
	// Failed is a block in which a statement has failed. It can only be ended.
	Failed
)

// Status returns the state of the session's transaction.
func (s *Session) Status() Status { return s.status }

// Sync commits the implicit transaction that statements outside a block run in.
func (s *Session) Sync() {
	if s.status == Idle {
		s.endTransaction(s.kept)
	}
}

// Fail aborts the transaction. It is called for every error that the client is sent.
func (s *Session) Fail() {
	if s.status == Idle {
		s.endTransaction(s.committed)
	} else {
		s.status = Failed
	}
}

func (s *Session) endTransaction(surviving *settings) {
	s.closePortals()
	s.status, s.began = Idle, time.Time{}
	s.settings, s.kept, s.committed = surviving, surviving, surviving
}

// now returns the time that holds for the whole transaction.
func (s *Session) now() time.Time {
	if s.began.IsZero() {
		s.began = time.Now()
	}
	return s.began
}

// admit refuses, in a failed block, every statement that does not end it.
func (s *Session) admit(st *Statement) error {
	kind := st.syntax.Tree.GetTransactionStmt().GetKind()
	if s.status != Failed || st.Empty() ||
		kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT || kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK {
		return nil
	}
	return types.Errorf(types.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
}

func (s *Session) transaction(st *Statement, stmt *pg.TransactionStmt) (*result, error) {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return &result{tag: "BEGIN"}, s.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return &result{tag: "START TRANSACTION"}, s.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
	default:
		return nil, unsupported(st)
	}
	if stmt.Chain {
		return nil, types.Errorf(types.FeatureNotSupported, "AND CHAIN is not supported")
	}
	if s.status == Idle {
		s.notify(Warning, types.Errorf(types.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	if s.status == Failed || stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK {
		s.endTransaction(s.committed)
		return &result{tag: "ROLLBACK"}, nil
	}
	s.endTransaction(s.kept)
	return &result{tag: "COMMIT"}, nil
}

func (s *Session) begin(modes []*pg.Node) error {
	if s.status == InBlock {
		s.notify(Warning, types.Errorf(types.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	// The grammar names each mode after the setting that it changes.
	for _, node := range modes {
		mode := node.GetDefElem()
		if err := s.Assign(mode.Defname, constantText(mode.Arg), true); err != nil {
			return err
		}
	}
	s.status, s.began = InBlock, s.now()
	return nil
}
