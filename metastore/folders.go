package metastore

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
)

// The metastore moves or removes files only within the Folder of a table. It notes that when it makes a managed
// table on ground of its own, and looks again before each use that nothing else has come to lie there.

// databaseHome returns where a database's schemas lie by default.
func (s *scope) databaseHome(d *catalog.Database) string {
	if d.Location != "" || d.Name == catalog.DefaultDatabase {
		return s.shownLocation(cmp.Or(d.Location, s.warehouse))
	}
	return below(s.shownLocation(s.warehouse), url.PathEscape(d.Name)+".catalog")
}

// schemaHome returns where a schema's managed tables lie.
func (s *scope) schemaHome(schema *catalog.Schema) string {
	if schema.Location != "" {
		return s.shownLocation(schema.Location)
	}
	home := s.databaseHome(cmp.Or(s.state.Database(s.Database), &catalog.Database{Name: s.Database}))
	if schema.Name == lake.DefaultSchema {
		return home
	}
	return below(home, url.PathEscape(DatabaseName(schema.Name))+".db")
}

// tableHome returns where a managed table of a name lies by default.
func (s *scope) tableHome(name catalog.Name) string {
	return below(s.schemaHome(s.state.SchemaOrFound(s.Database, name.Schema)), url.PathEscape(name.Name))
}

func below(folder, name string) string { return strings.TrimRight(folder, "/") + "/" + name }

func overlap(a, b lake.Place) bool { return a.Within(b) || b.Within(a) }

func inside(inner, outer lake.Place) bool { return inner != outer && inner.Within(outer) }

// mayManage reports whether a managed table at a location is the metastore's to move and remove. The place may
// have files, since an engine may write them first. So it must lie in a schema's folder that was empty at first, or in the warehouse.
func (s *scope) mayManage(ctx context.Context, schema, location string) (bool, error) {
	place, record := s.Lake.PlaceOf(location), s.state.SchemaOrFound(s.Database, schema)
	if s.importing() || location == "" || !s.Lake.Manageable(place) {
		return false, nil
	}
	if folder := valueOf(record.Hive).Folder; folder != "" && inside(place, lake.Place(folder)) {
		return true, nil
	}
	if !inside(place, s.Lake.PlaceOf(s.warehouse)) {
		return s.isFree(ctx, place)
	}
	found, err := s.Lake.FoundPlaces(ctx)
	for _, places := range found {
		if slices.ContainsFunc(places, func(p lake.Place) bool { return overlap(p, place) }) {
			return s.isFree(ctx, place)
		}
	}
	return true, err
}

// isFree reports whether a place is empty, and no part of a table that is found.
func (s *scope) isFree(ctx context.Context, place lake.Place) (bool, error) {
	taken, err := s.Lake.InFoundTable(ctx, place)
	return err == nil && !taken && s.Lake.IsEmpty(ctx, place), err
}

// folderOf returns a managed table's Folder if it still lies there, and else nothing.
func (s *scope) folderOf(record *catalog.Table) lake.Place {
	hive := valueOf(record.Hive)
	if s.importing() || hive.Type != catalog.HiveManaged || s.Lake.PlaceOf(record.Options[locationOption]) != lake.Place(hive.Folder) {
		return ""
	}
	return lake.Place(hive.Folder)
}

// partitionFolder returns the place of a partition if that is within its table's Folder, and else nothing.
func (s *scope) partitionFolder(record *catalog.Table, location string) lake.Place {
	if folder, place := s.folderOf(record), s.Lake.PlaceOf(location); folder != "" && inside(place, folder) {
		return place
	}
	return ""
}

// isAlone reports whether a table has a place to itself. No other table or partition, of any database, lies
// in it or around it, and no schema in it. A found table counts once anything has been said of it.
func (s *scope) isAlone(ctx context.Context, record *catalog.Table, place lake.Place) (bool, error) {
	if place == "" || !s.Lake.Manageable(place) {
		return false, nil
	}
	state, err := s.Catalog.State(ctx)
	if err != nil {
		return false, err
	}
	for _, schema := range state.Schemas("") {
		if schema.Location != "" && s.Lake.PlaceOf(schema.Location).Within(place) {
			return false, nil
		}
	}
	found, err := s.Lake.FoundPlaces(ctx)
	if err != nil {
		return false, err
	}
	for _, other := range state.Tables("") {
		var places []lake.Place
		switch location := other.Options[locationOption]; {
		case other.ID == record.ID:
			continue
		case other.Found:
			places = found[lake.TableName(other.FullName())]
		case location != "":
			places = []lake.Place{s.Lake.PlaceOf(location)}
		}
		roots, err := s.roots.of(ctx, s, state, other)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(slices.Concat(places, mapped(roots, s.Lake.PlaceOf)), func(p lake.Place) bool { return overlap(p, place) }) {
			return false, nil
		}
	}
	return true, nil
}

// discard removes the files at a place in a table's Folder, if the table is alone there.
func (s *scope) discard(ctx context.Context, record *catalog.Table, place lake.Place, request *hms.EnvironmentContext) error {
	if alone, err := s.isAlone(ctx, record, place); err != nil || !alone {
		return err
	}
	return s.Lake.Discard(ctx, place, purges(record, request))
}

// purges reports whether a client wants files deleted, and not put in the trash.
func purges(record *catalog.Table, request *hms.EnvironmentContext) bool {
	return strings.EqualFold(valueOf(request).Properties["ifPurge"], "true") || strings.EqualFold(record.Properties["auto.purge"], "true")
}

// move is a folder on its way to another place.
type move struct{ from, to lake.Place }

// moving moves folders and then makes a change. If anything fails, it moves them back.
func (s *scope) moving(moves []move, change func() error) (err error) {
	if len(moves) > 0 {
		// Else a request that is sent twice could find the folder gone, win, and see its twin move that back.
		s.mover.Lock()
		defer s.mover.Unlock()
	}
	var done []move
	for _, m := range moves {
		var moved bool
		if moved, err = s.Lake.MoveFolder(m.from, m.to); err != nil {
			break
		} else if moved {
			done = append(done, m)
		}
	}
	if err == nil {
		err = change()
	}
	for i := 0; err != nil && i < len(done); i++ {
		if _, stuck := s.Lake.MoveFolder(done[i].to, done[i].from); stuck != nil {
			err = errors.Join(err, stuck)
		}
	}
	return err
}

// canMove reports whether a table has both ends of a move to itself. It fails if the far one holds anything.
func (s *scope) canMove(ctx context.Context, source, target *catalog.Table, m move) (bool, error) {
	if m.from == "" || m.to == "" || overlap(m.from, m.to) || !s.Lake.CanMove(m.from, m.to) {
		return false, nil
	}
	if alone, err := s.isAlone(ctx, source, m.from); err != nil || !alone {
		return false, err
	}
	alone, err := s.isAlone(ctx, target, m.to)
	if err == nil && (!alone || !s.Lake.IsEmpty(ctx, m.to)) {
		err = invalid("New location for this table %s.%s already exists : %s", DatabaseName(target.Schema), target.Name, m.to)
	}
	return err == nil, err
}

// makeFolder makes that of a schema, a table or a partition, which engines expect to exist.
func (s *scope) makeFolder(location string) error {
	if s.importing() || location == "" {
		return nil
	}
	return s.Lake.MakeFolder(s.Lake.PlaceOf(location))
}
