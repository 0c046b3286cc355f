package define

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// The actions of a Finding.
const (
	added   = "added"
	changed = "changed"
	dropped = "dropped"
	skipped = "skipped"
)

// Crawl says what to discover.
type Crawl struct {
	Location string
	// Schema is that of new tables. If it is empty, each goes by the folder that holds it.
	Schema string
	DryRun bool
}

// Finding is a change that a crawl makes, or something that it has to leave as it is.
type Finding struct {
	// Action is added, changed, dropped or skipped, and Kind is schema, table, column or partition.
	Action, Kind string
	Table        catalog.Name
	// Name is that of a column or a partition.
	Name, Detail string
}

// crawler brings the catalog up to date with one crawl, a table at a time.
type crawler struct {
	Editor
	Crawl
	findings []Finding
	// schemas and names are those that the crawl has added, or would have.
	schemas map[string]bool
	names   map[catalog.Name]bool
}

// Discover registers the tables at a location, and updates those that it registered before. It changes no other.
func (e Editor) Discover(ctx context.Context, crawl Crawl) ([]Finding, error) {
	if crawl.Location == "" {
		return nil, types.Errorf(types.InvalidParameterValue, "the path is empty").WithHint("Write '.' for the whole lake.")
	}
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.CheckLocation(ctx, state, catalog.Name{Schema: cmp.Or(crawl.Schema, lake.DefaultSchema)}, crawl.Location); err != nil {
		return nil, err
	}
	c := &crawler{Editor: e, Crawl: crawl, schemas: map[string]bool{}, names: map[catalog.Name]bool{}}
	own, declared, top := map[lake.Place]*catalog.Table{}, newGround(), e.Lake.PlaceOf(crawl.Location)
	var known []string
	for _, t := range state.Tables(e.Database) {
		if location := t.Options["location"]; isDiscovered(state, t) {
			own[e.Lake.PlaceOf(location)], known = t, append(known, location)
		} else if location != "" {
			declared.add(e.Lake.PlaceOf(location))
		}
	}
	found, err := e.Lake.Crawl(ctx, crawl.Location, known)
	if err != nil {
		return nil, err
	}
	// Whatever still has data, or could not be looked at, keeps its table.
	present := newGround()
	for i, f := range found {
		present.add(e.Lake.PlaceOf(f.Location))
		found[i].Fault = cmp.Or(c.checkReach(ctx, state, f), f.Fault)
	}
	kept := newGround()
	for _, t := range state.Tables(e.Database) {
		switch place := e.Lake.PlaceOf(t.Options["location"]); {
		case own[place] != t:
		case place.Within(top) && !present.overlaps(place):
			err = c.attempt(ctx, t.FullName(), func() error { return c.dropTable(ctx, state, t) })
		default:
			kept.add(place)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, f := range found {
		switch place := e.Lake.PlaceOf(f.Location); {
		case own[place] != nil:
			err = c.attempt(ctx, own[place].FullName(), func() error { return c.update(ctx, state, own[place], f) })
		case declared.overlaps(place):
		case kept.overlaps(place):
			c.note(skipped, "table", c.nameOf(f), "", fmt.Sprintf("%q overlaps a table that was discovered before", f.Location))
		default:
			err = c.attempt(ctx, c.nameOf(f), func() error { return c.addTable(ctx, f) })
		}
		if err != nil {
			return nil, err
		}
	}
	return c.findings, nil
}

func (c *crawler) note(action, kind string, table catalog.Name, name, detail string) {
	c.findings = append(c.findings, Finding{Action: action, Kind: kind, Table: table, Name: name, Detail: detail})
}

// attempt reports a failure as a finding, so that one table does not hold up the others.
func (c *crawler) attempt(ctx context.Context, table catalog.Name, work func() error) error {
	if err := work(); err != nil && ctx.Err() == nil {
		c.note(skipped, "table", table, "", types.AsError(err).Message)
	}
	return ctx.Err()
}

// checkReach keeps a link or a log from showing the actor the columns of a table that it may not read.
func (c *crawler) checkReach(ctx context.Context, state *catalog.State, f lake.Crawled) error {
	rights, name := state.Rights(c.Actor), c.nameOf(f)
	if rights.Superuser() {
		return nil
	}
	declaration := lake.Declaration{Name: lake.TableName(name), Location: f.Location}
	if f.Fault == nil {
		declaration.Format = f.Format
	}
	t := &catalog.Table{Database: c.Database, Schema: name.Schema, Name: name.Name, Meta: catalog.Meta{Owner: rights.Role()}}
	files, err := c.Lake.Check(ctx, declaration)
	if err != nil {
		return types.Errorf(types.CodeOf(err), "the files at %q cannot be read", f.Location) // What is said of a file may quote any column.
	}
	return c.CheckFiles(ctx, state, t, files)
}

func (c *crawler) nameOf(f lake.Crawled) catalog.Name {
	return catalog.Name{Schema: cmp.Or(c.Crawl.Schema, strings.TrimSuffix(f.Parent, ".db"), lake.DefaultSchema), Name: f.Name}
}

func (c *crawler) dropTable(ctx context.Context, state *catalog.State, t *catalog.Table) error {
	if err := state.Rights(c.Actor).RequireOwner(t); err != nil {
		return err
	}
	if len(state.Dependents(c.Database, []catalog.Name{t.FullName()})) > 0 {
		return types.Errorf(types.DependentObjectsStillExist, "its files are gone, but a view depends on it")
	}
	if !c.DryRun {
		if err := c.DropTables(ctx, []catalog.Name{t.FullName()}, false); err != nil {
			return err
		}
	}
	c.note(dropped, "table", t.FullName(), "", fmt.Sprintf("%q has no data any more", t.Options["location"]))
	return nil
}

func (c *crawler) addTable(ctx context.Context, f lake.Crawled) error {
	if f.Fault != nil {
		return f.Fault
	}
	name := c.nameOf(f)
	t := &catalog.Table{Database: c.Database, Schema: name.Schema, Name: name.Name}
	describeCrawled(t, f)
	state, err := c.Catalog.State(ctx)
	if err != nil {
		return err
	}
	if err := c.addSchema(ctx, state, name.Schema); err != nil {
		return err
	}
	found, err := c.foundInPlace(ctx, state, t)
	if err != nil {
		return err
	}
	markDiscovered(state, t)
	switch {
	case c.DryRun:
		err = c.CheckLocation(ctx, state, name, f.Location)
	case found != nil && found.ID != 0:
		// Altering its record keeps all that was said of it.
		err = c.AlterTable(ctx, name, func(recorded *catalog.Table) error {
			describeCrawled(recorded, f)
			markDiscovered(state, recorded)
			return nil
		}, Unread)
	default:
		err = c.CreateTable(ctx, t, Unread)
	}
	if err != nil {
		return err
	}
	c.names[name] = true
	c.note(added, "table", name, "", fmt.Sprintf("%s at %q", f.Format, f.Location))
	c.noteColumns(&catalog.Table{}, t)
	return c.updatePartitions(ctx, t, nil, f)
}

// foundInPlace returns the found table that a new one replaces, if there is one, or why the name cannot be had.
func (c *crawler) foundInPlace(ctx context.Context, state *catalog.State, t *catalog.Table) (*catalog.Table, error) {
	if c.names[t.FullName()] {
		return nil, catalog.Taken(t.Key())
	}
	if c.schemas[t.Schema] {
		return nil, nil
	}
	claim, err := c.claimName(ctx, state, t.FullName())
	if err != nil || claim.found == nil {
		return nil, err
	}
	return claim.found, c.checkReplaces(ctx, state.Rights(c.Actor), claim, t)
}

func (c *crawler) addSchema(ctx context.Context, state *catalog.State, name string) error {
	if _, err := c.schema(ctx, state, name); c.schemas[name] || types.CodeOf(err) != types.InvalidSchemaName {
		return nil // Any other failure comes again when the name is claimed.
	}
	schema := &catalog.Schema{Database: c.Database, Name: name}
	err := c.checkSchemaName(ctx, state, schema)
	if err == nil && !c.DryRun {
		err = c.CreateSchema(ctx, schema)
	}
	if c.schemas[name] = err == nil; err == nil {
		c.note(added, "schema", catalog.Name{Schema: name}, "", "")
	}
	return err
}
