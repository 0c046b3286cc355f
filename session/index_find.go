package session

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// namesakes are the indexes that have or had one name. There is at least one.
type namesakes struct {
	// live has at most one, except while two race to take the name.
	live []index.Status
	// dropped is sorted from oldest to newest.
	dropped []index.Status
}

// foremost returns the live index. Failing that it returns the newest dropped one, for a refusal that names its state.
func (n namesakes) foremost() index.Status {
	if len(n.live) > 0 {
		return n.live[0]
	}
	return n.dropped[len(n.dropped)-1]
}

// findNamesakes fails with UndefinedObject when no index has or had the name.
func (s *Session) findNamesakes(ctx context.Context, name *pg.RangeVar) (namesakes, error) {
	all, err := s.visibleIndexes(ctx)
	if err != nil {
		return namesakes{}, err
	}
	// A dropped index does not hide a live one further along the search path.
	found, ok := s.matchIndex(slices.DeleteFunc(slices.Clone(all), isDropped), name)
	if !ok {
		if found, ok = s.matchIndex(all, name); !ok {
			return namesakes{}, s.noSuchIndex(ctx, name)
		}
	}
	slices.SortFunc(all, func(a, b index.Status) int { return cmp.Compare(a.ID, b.ID) }) // IDs ascend with time.
	var named namesakes
	for _, ix := range all {
		switch {
		case indexName(ix) != indexName(found):
		case isDropped(ix):
			named.dropped = append(named.dropped, ix)
		default:
			named.live = append(named.live, ix)
		}
	}
	return named, nil
}

// liveIndexes lists the indexes that have not been dropped.
func (s *Session) liveIndexes(ctx context.Context) ([]index.Status, error) {
	all, err := s.services.Indexes.ListAll(ctx)
	return slices.DeleteFunc(all, isDropped), err
}

// findIndex fails with UndefinedObject when no live index has the name.
func (s *Session) findIndex(ctx context.Context, name *pg.RangeVar) (index.Status, error) {
	if err := s.checkDatabase(name.Catalogname); err != nil {
		return index.Status{}, err
	}
	indexes, err := s.visibleIndexes(ctx)
	if err != nil {
		return index.Status{}, err
	}
	if ix, ok := s.matchIndex(slices.DeleteFunc(indexes, isDropped), name); ok {
		return ix, nil
	}
	return index.Status{}, s.noSuchIndex(ctx, name)
}

func isDropped(ix index.Status) bool { return !ix.HoldsName }

func indexName(ix index.Status) lake.TableName {
	return lake.TableName{Schema: ix.Table.Schema, Name: ix.Name}
}

// matchIndex matches names as for tables.
func (s *Session) matchIndex(indexes []index.Status, name *pg.RangeVar) (index.Status, bool) {
	var names []lake.TableName
	for _, ix := range indexes {
		if !slices.Contains(names, indexName(ix)) {
			names = append(names, indexName(ix))
		}
	}
	// An index whose definition is lost has no schema, and comes last.
	for _, schema := range append(s.schemas(name.Schemaname), "") {
		if found, ok := findName(names, schema, name.Relname); ok {
			return indexes[slices.IndexFunc(indexes, func(ix index.Status) bool { return indexName(ix) == found })], true
		}
	}
	return index.Status{}, false
}

func (s *Session) noSuchIndex(ctx context.Context, name *pg.RangeVar) error {
	if _, isTable, _ := s.newResolver(ctx).Relation(name.Schemaname, name.Relname, format.At{}); isTable {
		return types.Errorf(types.WrongObjectType, `"%s" is not an index`, name.Relname)
	}
	return types.Errorf(types.UndefinedObject, `index "%s" does not exist`, name.Relname)
}

// indexedTable returns an index's table as it is now, and passes on its warnings.
func (s *Session) indexedTable(ctx context.Context, ix index.Status) (*lake.Snapshot, error) {
	if ix.Table.Name == "" && ix.Problem != nil {
		return nil, ix.Problem
	}
	table, err := s.services.Lake.Latest(ctx, ix.Table)
	if err != nil {
		return nil, err
	}
	g, err := s.guard(ctx)
	if err == nil {
		s.warn(warningsFor(g, table)...)
	}
	return table, err
}

// requireNoRelation fails with DuplicateTable when a table or a view has the name.
func (s *Session) requireNoRelation(ctx context.Context, schema, name string) error {
	tables, err := s.services.Lake.Tables(ctx)
	if err != nil {
		return err
	}
	state, err := s.services.Catalog.State(ctx)
	if err == nil && (state.View(s.services.Database, catalog.Name{Schema: schema, Name: name}) != nil || slices.Contains(tables, lake.TableName{Schema: schema, Name: name})) {
		return types.Errorf(types.DuplicateTable, `relation "%s" already exists`, name)
	}
	return err
}
