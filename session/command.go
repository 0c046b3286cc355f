package session

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/types"
)

// commandSets run the commands on one subject each, and return nothing for any other statement.
// Each is added by the file that has it.
var commandSets []func(*Session, context.Context, *Statement) (*result, error)

// run starts a statement of any kind.
func (s *Session) run(ctx context.Context, st *Statement, params []types.Value) (*result, error) {
	if err := refuseWrite(st); err != nil {
		return nil, err
	}
	if query := st.syntax.Tree.GetSelectStmt(); query != nil {
		return s.query(ctx, st, query, params)
	}
	if err := s.admitCommand(ctx, st); err != nil {
		return nil, err
	}
	for _, commands := range commandSets {
		if res, err := commands(s, ctx, st); res != nil || err != nil {
			return res, err
		}
	}
	switch node := st.syntax.Tree.GetNode().(type) {
	case nil:
		return &result{}, nil
	case *pg.Node_ExplainStmt:
		return s.explain(ctx, st, node.ExplainStmt, params)
	case *pg.Node_CopyStmt:
		return s.copyOut(ctx, st, node.CopyStmt)
	case *pg.Node_IndexStmt:
		return &result{tag: "CREATE INDEX"}, s.createIndex(ctx, node.IndexStmt)
	case *pg.Node_ReindexStmt:
		return &result{tag: "REINDEX"}, s.reindex(ctx, node.ReindexStmt)
	case *pg.Node_CallStmt:
		return s.call(ctx, st, node.CallStmt, params)
	case *pg.Node_AlterTableStmt:
		if node.AlterTableStmt.Objtype == pg.ObjectType_OBJECT_INDEX {
			return &result{tag: "ALTER INDEX"}, s.alterIndex(ctx, node.AlterTableStmt)
		}
		if node.AlterTableStmt.Objtype == pg.ObjectType_OBJECT_MATVIEW {
			return &result{tag: "ALTER MATERIALIZED VIEW"}, s.alterMaterializedView(ctx, node.AlterTableStmt)
		}
	case *pg.Node_RenameStmt:
		if node.RenameStmt.RenameType == pg.ObjectType_OBJECT_INDEX {
			return nil, unsupportedAlteration()
		}
		if node.RenameStmt.RenameType == pg.ObjectType_OBJECT_MATVIEW || node.RenameStmt.RelationType == pg.ObjectType_OBJECT_MATVIEW {
			return nil, types.Errorf(types.FeatureNotSupported, "a materialized view and its columns cannot be renamed").WithHint("Drop it and create it again.")
		}
	case *pg.Node_DropStmt:
		if node.DropStmt.RemoveType == pg.ObjectType_OBJECT_INDEX {
			return &result{tag: "DROP INDEX"}, s.dropIndexes(ctx, node.DropStmt)
		}
		if node.DropStmt.RemoveType == pg.ObjectType_OBJECT_MATVIEW {
			return &result{tag: "DROP MATERIALIZED VIEW"}, s.dropMaterializedViews(ctx, node.DropStmt)
		}
	case *pg.Node_CreateTableAsStmt:
		return s.createMaterializedView(ctx, st, node.CreateTableAsStmt)
	case *pg.Node_RefreshMatViewStmt:
		return &result{tag: "REFRESH MATERIALIZED VIEW"}, s.refreshMaterializedView(ctx, node.RefreshMatViewStmt)
	case *pg.Node_ViewStmt:
		return &result{tag: "CREATE VIEW"}, s.createView(ctx, st, node.ViewStmt)
	case *pg.Node_DeclareCursorStmt:
		return s.declare(ctx, st, node.DeclareCursorStmt, params)
	case *pg.Node_FetchStmt:
		return s.fetch(ctx, node.FetchStmt)
	case *pg.Node_ClosePortalStmt:
		return s.closeCursor(node.ClosePortalStmt)
	case *pg.Node_PrepareStmt:
		return &result{tag: "PREPARE"}, s.prepare(ctx, st, node.PrepareStmt)
	case *pg.Node_ExecuteStmt:
		return s.execute(ctx, st, node.ExecuteStmt, params)
	case *pg.Node_DiscardStmt:
		return s.discard(st, node.DiscardStmt)
	case *pg.Node_UnlistenStmt:
		return &result{tag: "UNLISTEN"}, nil // LISTEN is refused, so there is nothing to stop.
	case *pg.Node_VariableSetStmt:
		return s.set(st, node.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return s.show(node.VariableShowStmt)
	case *pg.Node_TransactionStmt:
		return s.transaction(ctx, node.TransactionStmt)
	case *pg.Node_DeallocateStmt:
		return s.deallocate(node.DeallocateStmt)
	}
	return nil, unsupported(st)
}

// describe fills in the parameters and columns of the statements that return rows.
func (s *Session) describe(ctx context.Context, st *Statement) error {
	if err := refuseWrite(st); err != nil {
		return err
	}
	switch node := st.syntax.Tree.GetNode().(type) {
	case *pg.Node_SelectStmt:
		return s.describeQuery(ctx, st, node.SelectStmt)
	case *pg.Node_ExplainStmt:
		return s.describeExplain(ctx, st, node.ExplainStmt)
	case *pg.Node_CallStmt:
		return s.describeCall(ctx, st, node.CallStmt)
	case *pg.Node_DeclareCursorStmt:
		query := st.inner(node.DeclareCursorStmt.Query)
		err := s.describe(ctx, query)
		st.Params = query.Params
		return err
	case *pg.Node_ExecuteStmt:
		if target := s.statements[node.ExecuteStmt.Name]; target != nil {
			st.Columns = target.Columns
		}
	case *pg.Node_VariableShowStmt:
		shown, err := s.show(node.VariableShowStmt)
		if err != nil {
			return err
		}
		st.Columns = shown.columns
	}
	return nil
}

func refuseWrite(st *Statement) error {
	command := tableWrite(st.syntax.Tree)
	if command == "" {
		return nil
	}
	return readOnlyTables(command)
}

func readOnlyTables(command string) error {
	return types.Errorf(types.ReadOnlySQLTransaction, "cannot execute %s: tables are read-only", command).
		WithHint("Dowser never changes a table's rows. Add, replace or remove its files, and the next query sees them.")
}

// tableWrite names a statement that would change a table, and returns "" for others.
func tableWrite(tree *pg.Node) string {
	switch {
	case tree.GetInsertStmt() != nil:
		return "INSERT"
	case tree.GetUpdateStmt() != nil:
		return "UPDATE"
	case tree.GetDeleteStmt() != nil:
		return "DELETE"
	case tree.GetMergeStmt() != nil:
		return "MERGE"
	case tree.GetTruncateStmt() != nil:
		return "TRUNCATE TABLE"
	case tree.GetCopyStmt().GetIsFrom():
		return "COPY FROM"
	case tree.GetCreateStmt() != nil && tree.GetCreateStmt().Partspec == nil && tree.GetCreateStmt().Partbound == nil,
		tree.GetCreateTableAsStmt().GetObjtype() == pg.ObjectType_OBJECT_TABLE:
		return "CREATE TABLE"
	case tree.GetExplainStmt() != nil:
		return tableWrite(tree.GetExplainStmt().Query)
	case tree.GetSelectStmt().GetIntoClause() != nil:
		return "SELECT INTO"
	}
	for _, cte := range tree.GetSelectStmt().GetWithClause().GetCtes() {
		if write := tableWrite(cte.GetCommonTableExpr().GetCtequery()); write != "" {
			return write
		}
	}
	return ""
}

// leadingWords do not name a statement until another word follows them.
var leadingWords = strings.Fields("ALTER CREATE DROP EXPLAIN FOREIGN GLOBAL LOCAL MATERIALIZED OR RECURSIVE REFRESH REPLACE ROLLBACK TEMP TEMPORARY")

// unsupported returns an error that names the statement by its first words.
func unsupported(st *Statement) error {
	text := st.syntax.Text
	scanned, err := pg.Scan(text)
	if err != nil {
		return err
	}
	var words []string
	for _, token := range scanned.Tokens {
		if token.KeywordKind == pg.KeywordKind_NO_KEYWORD {
			continue
		}
		word := strings.ToUpper(text[token.Start:token.End])
		if words = append(words, word); !slices.Contains(leadingWords, word) {
			break
		}
	}
	return types.Errorf(types.FeatureNotSupported, "%s is not supported", strings.Join(words, " "))
}
