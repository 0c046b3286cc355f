package service

import (
	"context"
	"encoding/json"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// checkGround fails unless the owner of a table also has a right to its files.
// Whoever may read a table may declare another in the same place, and owns that.
func (s *Service) checkGround(ctx context.Context, state *catalog.State, rights catalog.Rights, t *catalog.Table, table *lake.Snapshot) error {
	deny := func(detail string) error {
		return types.Errorf(types.InsufficientPrivilege, `permission denied to change the files of table %s`, t.Name).
			WithDetail(detail).WithHint("A superuser can make the rule.")
	}
	switch {
	case rights.Superuser():
		return nil
	case len(table.Outlying()) > 0:
		return deny("Some of them lie outside its folder.")
	case t.Found:
		return nil
	}
	if given, err := s.placedBySuperuser(ctx, state, t); err != nil || given {
		return err
	}
	if rights.Unlimited(t.Database) {
		return deny("Its database checks no grants, so anybody may have given it its location.")
	}
	taken, err := s.isTaken(ctx, state, rights, t, s.cfg.Lake.PlaceOf(table.Location))
	if err == nil && taken {
		return deny("Its location overlaps that of another owner's table.")
	}
	return err
}

// isTaken reports whether a place overlaps an older table that rights do not own.
func (s *Service) isTaken(ctx context.Context, state *catalog.State, rights catalog.Rights, t *catalog.Table, place lake.Place) (bool, error) {
	overlaps := func(other lake.Place) bool { return place.Within(other) || other.Within(place) }
	for _, other := range state.Tables("") {
		if location := other.Options["location"]; location != "" && other.ID != t.ID && !rights.Has(other.Owner) && overlaps(s.cfg.Lake.PlaceOf(location)) {
			// A later declaration only reads this table, unless this one has been moved there since.
			if placing, err := s.placing(ctx, t); err != nil || placing.Before != nil || other.ID < t.ID {
				return true, err
			}
		}
	}
	// What engines write in a schema's location shows in the lake as tables too.
	schema, allotted := state.SchemaOrFound(t.Database, t.Schema), false
	if schema.Location != "" && place.Within(s.cfg.Lake.PlaceOf(schema.Location)) {
		var err error
		if allotted, err = s.placedBySuperuser(ctx, state, schema); err != nil {
			return true, err
		}
	}
	found, err := s.cfg.Lake.FoundPlaces(ctx)
	for name, places := range found {
		other := state.TableOrFound(catalog.DefaultDatabase, catalog.Name(name))
		if other.Found && rights.Has(other.Owner) || allotted && (!other.Found || other.ID == 0) {
			continue
		}
		for _, p := range places {
			if overlaps(p) {
				return true, nil
			}
		}
	}
	return false, err
}

func (s *Service) placedBySuperuser(ctx context.Context, state *catalog.State, o catalog.Object) (bool, error) {
	placing, err := s.placing(ctx, o)
	return err == nil && state.RightsOf(placing.Role).Superuser(), err
}

// placing returns the change that gave a table or a schema its present location.
func (s *Service) placing(ctx context.Context, o catalog.Object) (last catalog.Change, _ error) {
	for c, err := range s.cfg.Catalog.History(ctx, catalog.HistoryFilter{ObjectID: o.Common().ID, Kind: o.Key().Kind}) {
		if err != nil {
			return last, err
		}
		if placeIn(c.Before) != placeIn(c.After) {
			last = c
		}
	}
	return last, nil
}

// whereabouts are the parts of a record that say where its files are.
type whereabouts struct {
	Location string
	Options  struct{ Location, Catalog, Table, Warehouse string }
}

func placeIn(record json.RawMessage) (w whereabouts) {
	_ = json.Unmarshal(record, &w) // There is none before an object is made.
	return w
}
