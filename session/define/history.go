package define

import (
	"context"
	"iter"
	"math"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/session/access"
)

// History is the changes to every database, and to the roles, as one actor may know them at one time. It is not safe for concurrent use.
//
// An entry shows if its object still exists and the actor may see it. The grants of today decide,
// so a revoke also takes the past away. Only an actor from whom nothing is kept sees what was dropped.
type History struct {
	editor Editor
	state  *catalog.State
	rights catalog.Rights

	// The rest keeps what has been worked out.
	sights  map[sightKey]*sight
	indexes map[string][]index.Status
	// named has, for each database, the entry that gave it its name.
	named map[string]int64
}

// History returns the history as the actor may see it now.
func (e Editor) History(ctx context.Context) (*History, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	return &History{
		editor: e, state: state, rights: state.Rights(e.Actor),
		sights: map[sightKey]*sight{}, indexes: map[string][]index.Status{}, named: map[string]int64{},
	}, nil
}

// Entries lists those that a filter chooses, oldest first, a page of the store at a time.
func (h *History) Entries(ctx context.Context, filter catalog.HistoryFilter) iter.Seq2[catalog.Change, error] {
	return func(yield func(catalog.Change, error) bool) {
		for c, err := range h.editor.Catalog.History(ctx, filter) {
			shown := false
			if err == nil {
				shown, err = h.reveal(ctx, &c)
			}
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(catalog.Change{}, err)
				return
			}
			if shown && !yield(asTold(c), nil) {
				return
			}
		}
	}
}

// asTold calls it an alteration when something that lies in the lake gets its first record.
func asTold(c catalog.Change) catalog.Change {
	if c.Action == catalog.Created && c.ObjectID != 0 && (c.Kind == catalog.IndexKind || c.Kind == catalog.TableKind && decode[catalog.Table](c.After).Found) {
		c.Action = catalog.Altered
	}
	return c
}

// reveal reports whether the actor may know of an entry, and takes out of it what the actor may not.
func (h *History) reveal(ctx context.Context, c *catalog.Change) (bool, error) {
	if h.rights.Superuser() {
		return true, nil
	}
	if c.Schema != "" && h.rights.Unlimited(c.Database) {
		// An earlier database of that name may have been a closed one.
		if since, err := h.namedSince(ctx, c.Database); err != nil || c.ID > since {
			return err == nil, err
		}
	}
	key := sightKey{object: c.ObjectID}
	if c.Kind == catalog.IndexKind {
		key = sightKey{database: c.Database, index: c.Variant}
	}
	s, known := h.sights[key]
	if !known {
		var err error
		if s, err = h.sightOf(ctx, key); err != nil {
			return false, err
		}
		h.sights[key] = s
	}
	return s != nil && s.reveal(c), nil
}

func (h *History) namedSince(ctx context.Context, database string) (int64, error) {
	if since, known := h.named[database]; known {
		return since, nil
	}
	var since int64
	for c, err := range h.editor.Catalog.History(ctx, catalog.HistoryFilter{ObjectID: h.state.Database(database).ID}) {
		if err != nil {
			return 0, err
		}
		if decode[catalog.Database](c.Before).Name != c.Database {
			since = c.ID
		}
	}
	h.named[database] = since
	return since, nil
}

// sightKey is the ID of a record, or else that of an index in a database.
type sightKey struct {
	object          int64
	database, index string
}

// sightOf returns nil for an object that the actor may not know of.
func (h *History) sightOf(ctx context.Context, key sightKey) (*sight, error) {
	if key.index != "" {
		return h.sightOfIndex(ctx, key)
	}
	o := h.state.ByID(key.object)
	if role, ok := o.(*catalog.Role); ok && h.rights.Has(role.Name) {
		return &sight{whole: true}, nil
	}
	if rule, ok := o.(*catalog.Rule); ok {
		if !h.enters(rule.Database) || !h.guard(rule.Database).Reads(h.state.TableOf(rule)) {
			return nil, nil
		}
		return &sight{whole: true}, nil
	}
	if o == nil || o.Key().Kind == catalog.RoleKind || !h.rights.Sees(o) || o.Key().Schema != "" && !h.enters(o.Key().Database) {
		return nil, nil
	}
	g := h.guard(o.Key().Database)
	switch o := o.(type) {
	case *catalog.Table:
		return h.sightOfTable(ctx, g, o)
	case *catalog.View:
		if g.Reads(o) && g.ReadsSources(o) {
			return &sight{whole: true, reads: sourceNames(o.Sources), limited: true, everyColumn: true}, nil
		}
		return h.sightOfColumns(ctx, o, o.Columns)
	case *catalog.Function:
		return &sight{whole: g.ReadsBody(o), reads: o.Reads, limited: !g.Unlimited()}, nil
	}
	return &sight{whole: true}, nil
}

func (h *History) enters(database string) bool {
	d := h.state.Database(database)
	return d != nil && h.rights.Can(catalog.Connect, d)
}

func (h *History) guard(database string) access.Guard {
	return access.Guard{State: h.state, Rights: h.rights, Database: database}
}

func (h *History) sightOfTable(ctx context.Context, g access.Guard, t *catalog.Table) (*sight, error) {
	if g.Reads(t) {
		return &sight{whole: true}, nil
	}
	home, err := h.editor.Server.EditorOf(ctx, t.Database, h.editor.Actor)
	if err != nil {
		return nil, err
	}
	return h.sightOfColumns(ctx, t, home.readableColumns(ctx, g, t))
}

// sightOfColumns lets the actor see those of a relation's present columns that it may read, each from when its grant
// has stood under that name without a break. A grant follows a rename, so before that the name may have been another column's.
func (h *History) sightOfColumns(ctx context.Context, o catalog.Object, columns []string) (*sight, error) {
	s := &sight{everyColumn: h.rights.Can(catalog.Select, o), since: map[string]int64{}}
	for _, column := range columns {
		if !s.everyColumn && h.rights.CanColumn(catalog.Select, o, column) {
			s.since[column] = math.MaxInt64
		}
	}
	if len(s.since) == 0 {
		return s, nil
	}
	for c, err := range h.editor.Catalog.History(ctx, catalog.HistoryFilter{ObjectID: o.Common().ID, Kind: o.Key().Kind}) {
		if err != nil {
			return nil, err
		}
		then := &catalog.View{Meta: *decode[catalog.Meta](c.After)}
		for column, since := range s.since {
			if s.since[column] = min(since, c.ID); !h.rights.CanColumn(catalog.Select, then, column) {
				s.since[column] = math.MaxInt64
			}
		}
	}
	return s, nil
}

// sightOfIndex shows all of an index whose columns the actor reads, and the outside of a materialized view that was granted to it.
func (h *History) sightOfIndex(ctx context.Context, key sightKey) (*sight, error) {
	if !h.enters(key.database) {
		return nil, nil
	}
	home, err := h.editor.Server.EditorOf(ctx, key.database, h.editor.Actor)
	if err != nil {
		return nil, err
	}
	all, known := h.indexes[key.database]
	if !known {
		if all, err = home.Indexes.List(ctx); err != nil {
			return nil, err
		}
		h.indexes[key.database] = all
	}
	g := h.guard(key.database)
	for _, ix := range all {
		switch {
		case ix.ID != key.index:
		case g.Indexes(ctx, home.Lake)(ix):
			return &sight{whole: true}, nil
		case ix.Query != nil && h.rights.Sees(g.Index(ix.ID, &ix.Definition)):
			return h.sightOfColumns(ctx, g.Index(ix.ID, &ix.Definition), ix.Query.Columns)
		}
	}
	return nil, nil
}

func sourceNames(sources []catalog.Source) []catalog.Name {
	names := make([]catalog.Name, len(sources))
	for i, source := range sources {
		names[i] = source.Meant
	}
	return names
}
