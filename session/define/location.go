package define

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// CheckLocation returns an error unless the actor may give locations to a table or its partitions, or to a schema if name
// has only that. It reads the lake and the store, so call it before a Change, and once for all of a statement's locations.
//
// Whoever owns a table reads all of its files. So a location must be the actor's to give, and
// must keep clear of every table that the actor may not wholly read.
func (e Editor) CheckLocation(ctx context.Context, state *catalog.State, name catalog.Name, locations ...string) error {
	rights := state.Rights(e.Actor)
	locations = slices.DeleteFunc(slices.Clone(locations), func(location string) bool { return location == "" })
	for _, location := range locations {
		if err := e.Lake.RefusePrivate(location); err != nil {
			return err
		}
	}
	if rights.Superuser() || len(locations) == 0 {
		return nil
	}
	own, schema := state.Table(e.Database, name), state.SchemaOrFound(e.Database, name.Schema)
	var home, schemaHome lake.Place
	if own != nil && own.Options["location"] != "" {
		home = e.Lake.PlaceOf(own.Options["location"])
	}
	if schema.Location != "" && rights.Can(catalog.Create, schema) {
		schemaHome = e.Lake.PlaceOf(schema.Location)
	}
	anywhere, atHome := rights.Can(catalog.Usage, state.Server()), true
	places := make([]lake.Place, len(locations))
	for i, location := range locations {
		places[i] = e.Lake.PlaceOf(location)
		if home != "" && places[i].Within(home) {
			continue
		}
		if atHome = false; !anywhere && (schemaHome == "" || !places[i].Within(schemaHome)) {
			return deniedLocation(location).WithHint("A location outside that of the schema needs USAGE on the foreign server " + catalog.ServerName + ".")
		}
	}
	closed, err := e.closedGround(ctx, state, rights, own, !atHome)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(places, closed.overlaps); i >= 0 {
		return deniedLocation(locations[i]).WithDetail("It overlaps a table that the role may not wholly read.")
	}
	return nil
}

// locationsOf returns each place to which a table's record sends the server: its location, its entry
// in an Iceberg catalog, and the metadata file that a Hive client's table is read from instead.
func locationsOf(t *catalog.Table) []string {
	locations := []string{t.Options["location"]}
	if address := t.Options["catalog"]; address != "" {
		locations = append(locations, strings.TrimSuffix(address, "/")+"/"+url.PathEscape(t.Options["warehouse"]+"/"+t.Options["table"]))
	}
	if t.Hive != nil {
		locations = append(locations, t.Properties[metadataLocation])
	}
	return slices.DeleteFunc(locations, func(location string) bool { return location == "" })
}

// CheckFiles returns an error if a link or a log leads a table to files that its owner may not read.
// Those can change after the table is made, so it is asked of each snapshot.
func (e Editor) CheckFiles(ctx context.Context, state *catalog.State, table *catalog.Table, files *lake.Snapshot) error {
	rights := state.RightsOf(table.Owner)
	if rights.Superuser() || table.Found {
		return nil
	}
	places := files.Outlying()
	if len(places) == 0 {
		return nil
	}
	closed, err := e.closedGround(ctx, state, rights, table, false)
	if err == nil && slices.ContainsFunc(places, closed.overlaps) {
		return catalog.Denied(table.Key()).WithDetail("Some of its files lie in a table that its owner may not wholly read.")
	}
	return err
}

func deniedLocation(location string) *types.Error {
	return types.Errorf(types.InsufficientPrivilege, `permission denied for location "%s"`, location)
}

// ground is a set of places.
type ground struct {
	taken map[lake.Place]bool
	// above has the folders that hold one.
	above map[lake.Place]bool
}

func newGround() ground { return ground{taken: map[lake.Place]bool{}, above: map[lake.Place]bool{}} }

func (g ground) add(places ...lake.Place) {
	for _, place := range places {
		g.taken[place] = true
		for outer := range place.Outwards {
			g.above[outer] = true
		}
	}
}

func (g ground) overlaps(place lake.Place) bool {
	for outer := range place.Outwards {
		if g.taken[outer] {
			return true
		}
	}
	return g.above[place]
}

// closedGround returns the locations of the tables, other than own, that rights do not wholly read.
// With outlying, it has their files and partitions that lie elsewhere too. It always has the files that only an Iceberg catalog knows of.
func (e Editor) closedGround(ctx context.Context, state *catalog.State, rights catalog.Rights, own *catalog.Table, outlying bool) (ground, error) {
	closed := newGround()
	var tables []*catalog.Table
	// An engine's files show in the lake as tables too. They go with the table or the schema whose location holds them.
	var claimed []lake.Place
	for _, t := range state.Tables("") {
		switch location := t.Options["location"]; {
		case t.Found:
		// Declared columns may be only some of those in the files, and only the owner can declare more.
		case own != nil && t.Key() == own.Key() || readsWholly(state, rights, t) && (len(t.Columns) == 0 || rights.Owns(t)):
			if location != "" {
				claimed = append(claimed, e.Lake.PlaceOf(location))
			}
		default:
			tables = append(tables, t)
			for _, location := range locationsOf(t) {
				closed.add(e.Lake.PlaceOf(location))
			}
		}
	}
	for _, schema := range state.Schemas("") {
		if schema.Location != "" && rights.Has(schema.Owner) {
			claimed = append(claimed, e.Lake.PlaceOf(schema.Location))
		}
	}
	found, err := e.Lake.FoundPlaces(ctx)
	if err != nil {
		return closed, err
	}
	for name, places := range found {
		t := state.TableOrFound(catalog.DefaultDatabase, catalog.Name(name))
		unrecorded := !t.Found || t.ID == 0
		if t.Found && readsWholly(state, rights, t) || unrecorded && slices.ContainsFunc(claimed, places[0].Within) {
			continue
		}
		if closed.add(places...); t.Found {
			tables = append(tables, t)
		}
	}
	for _, t := range tables {
		if !outlying && t.Options["catalog"] == "" {
			continue
		}
		if err := e.addOutlying(ctx, closed, t); err != nil {
			return closed, err
		}
	}
	return closed, nil
}

func (e Editor) addOutlying(ctx context.Context, g ground, t *catalog.Table) error {
	if len(t.PartitionBy) > 0 { // Its snapshot would list every partition's folder.
		for p, err := range e.Catalog.Partitions(ctx, t, nil) {
			if err != nil {
				return err
			}
			if p.Location == "" || strings.HasPrefix(p.Location, t.Options["location"]+"/") && !strings.Contains(p.Location, "..") {
				continue
			}
			g.add(e.Lake.PlaceOf(p.Location))
		}
		return nil
	}
	home, err := e.Server.EditorOf(ctx, t.Database, e.Actor)
	if err != nil {
		return err
	}
	// Of a table that cannot be read, only the location is known.
	if files, err := home.Lake.Snapshot(ctx, lake.TableName(t.FullName())); err == nil {
		g.add(files.Outlying()...)
	}
	return ctx.Err()
}

func readsWholly(state *catalog.State, rights catalog.Rights, t *catalog.Table) bool {
	database := state.Database(t.Database)
	return rights.Sees(t) && rights.Can(catalog.Select, t) && (database == nil || rights.Can(catalog.Connect, database))
}
