package session

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/build"
)

func (s *Session) buildJob(table *lake.Snapshot) build.Job {
	return build.Job{Table: table, User: s.client.User, Progress: func(message string) { s.notice("%s", message) }}
}

func (s *Session) createIndex(ctx context.Context, stmt *pg.IndexStmt) error {
	if err := s.beginChange("CREATE INDEX"); err != nil {
		return err
	}
	table, err := s.table(ctx, stmt.Relation)
	if err != nil {
		return err
	}
	request, err := indexRequest(stmt, s.buildJob(table))
	if err != nil {
		return err
	}
	for attempt := 0; ; attempt++ {
		if stmt.Idxname == "" {
			request.Name = defaultIndexName(request, attempt)
		}
		switch err := s.createNamedIndex(ctx, request); {
		case types.CodeOf(err) != types.DuplicateTable:
			return err
		case stmt.IfNotExists:
			s.notify(Notice, types.Errorf(types.DuplicateTable, `relation "%s" already exists, skipping`, request.Name))
			return nil
		case stmt.Idxname != "":
			return err
		}
	}
}

// createNamedIndex fails with DuplicateTable when a table, a view or an index has the name.
func (s *Session) createNamedIndex(ctx context.Context, request build.Request) error {
	tables, err := s.services.Lake.Tables(ctx)
	if err != nil {
		return err
	}
	schema := request.Table.Table.Schema
	_, isView, err := s.newResolver(ctx).newestView([]string{schema}, request.Name)
	if err != nil {
		return err
	}
	if isView || slices.Contains(tables, lake.TableName{Schema: schema, Name: request.Name}) {
		return types.Errorf(types.DuplicateTable, `relation "%s" already exists`, request.Name)
	}
	return s.blameBuild(ctx, request.Table, s.services.Builder.Create(ctx, request))
}

// liveIndexes lists the indexes that have not been dropped.
func (s *Session) liveIndexes(ctx context.Context) ([]index.Status, error) {
	all, err := s.services.Indexes.List(ctx)
	return slices.DeleteFunc(all, func(ix index.Status) bool { return ix.State == index.Deleted }), err
}

// findIndex matches names as for tables. It fails with UndefinedObject when there is no such index.
func (s *Session) findIndex(ctx context.Context, name *pg.RangeVar) (index.Status, error) {
	if err := s.checkDatabase(name.Catalogname); err != nil {
		return index.Status{}, err
	}
	indexes, err := s.liveIndexes(ctx)
	if err != nil {
		return index.Status{}, err
	}
	names := make([]lake.TableName, len(indexes))
	for i, ix := range indexes {
		names[i] = lake.TableName{Schema: ix.Table.Schema, Name: ix.Name}
	}
	// An index whose definition is lost has no schema, and comes last.
	for _, schema := range append(s.schemas(name.Schemaname), "") {
		if found, ok := findName(names, schema, name.Relname); ok {
			return indexes[slices.Index(names, found)], nil
		}
	}
	if _, isTable, _ := s.newResolver(ctx).Relation(name.Schemaname, name.Relname); isTable {
		return index.Status{}, types.Errorf(types.WrongObjectType, `"%s" is not an index`, name.Relname)
	}
	return index.Status{}, types.Errorf(types.UndefinedObject, `index "%s" does not exist`, name.Relname)
}

// dropIndexes finds every index before it drops any.
func (s *Session) dropIndexes(ctx context.Context, stmt *pg.DropStmt) error {
	if err := s.beginChange("DROP INDEX"); err != nil {
		return err
	}
	var ids []string
	for _, object := range stmt.Objects {
		name, err := s.droppedName(object)
		if err != nil {
			return err
		}
		ix, err := s.findIndex(ctx, name)
		switch {
		case stmt.MissingOk && types.CodeOf(err) == types.UndefinedObject:
			s.notice("%s, skipping", err)
		case err != nil:
			return err
		case !slices.Contains(ids, ix.ID):
			ids = append(ids, ix.ID)
		}
	}
	for _, id := range ids {
		if err := s.services.Indexes.Drop(ctx, id, s.client.User); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) reindex(ctx context.Context, stmt *pg.ReindexStmt) error {
	if err := s.beginChange("REINDEX"); err != nil {
		return err
	}
	for _, option := range stmt.Params {
		// A rebuild always reports its progress, and never blocks a query.
		if name := option.GetDefElem().Defname; name != "verbose" && name != "concurrently" {
			return types.Errorf(types.FeatureNotSupported, `REINDEX option "%s" is not supported`, name)
		}
	}
	switch stmt.Kind {
	case pg.ReindexObjectType_REINDEX_OBJECT_INDEX:
		return s.reindexIndex(ctx, stmt.Relation)
	case pg.ReindexObjectType_REINDEX_OBJECT_TABLE:
		return s.reindexTable(ctx, stmt.Relation)
	default:
		return types.Errorf(types.FeatureNotSupported, "only REINDEX INDEX and REINDEX TABLE are supported")
	}
}

func (s *Session) reindexIndex(ctx context.Context, name *pg.RangeVar) error {
	ix, err := s.findIndex(ctx, name)
	if err != nil {
		return err
	}
	if ix.Table.Name == "" && ix.Problem != nil {
		return ix.Problem
	}
	table, err := s.table(ctx, &pg.RangeVar{Schemaname: ix.Table.Schema, Relname: ix.Table.Name})
	if err != nil {
		return err
	}
	return s.rebuild(ctx, ix, table)
}

func (s *Session) rebuild(ctx context.Context, ix index.Status, table *lake.Snapshot) error {
	_, err := s.services.Builder.Refresh(ctx, ix, build.Full, s.buildJob(table))
	return s.blameBuild(ctx, table, err)
}

func (s *Session) reindexTable(ctx context.Context, name *pg.RangeVar) error {
	table, err := s.table(ctx, name)
	if err != nil {
		return err
	}
	indexes, err := s.liveIndexes(ctx)
	if err != nil {
		return err
	}
	indexes = slices.DeleteFunc(indexes, func(ix index.Status) bool { return ix.Table != table.Table })
	if len(indexes) == 0 {
		s.notice(`table "%s" has no indexes to reindex`, table.Table.Name)
	}
	for _, ix := range indexes {
		if err := s.rebuild(ctx, ix, table); err != nil {
			return err
		}
	}
	return nil
}
