package service

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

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
	place := s.cfg.Lake.PlaceOf(table.Location)
	if given, err := s.placedBySuperuser(ctx, state, t, place); err != nil || given {
		return err
	}
	if rights.Unlimited(t.Database) {
		return deny("Its database checks no grants, so anybody may have given it its location.")
	}
	taken, err := s.isTaken(ctx, state, rights, t, place)
	if err == nil && taken {
		return deny("Its location overlaps that of another owner's table.")
	}
	return err
}

// isTaken reports whether a place overlaps an older table that rights do not own.
func (s *Service) isTaken(ctx context.Context, state *catalog.State, rights catalog.Rights, t *catalog.Table, place lake.Place) (bool, error) {
	overlaps := func(other lake.Place) bool { return place.Within(other) || other.Within(place) }
	meets := func(location string) bool { return location != "" && overlaps(s.cfg.Lake.PlaceOf(location)) }
	for _, other := range state.Tables("") {
		if other.ID != t.ID && !rights.Has(other.Owner) && (meets(other.Options["location"]) || meets(metadataHome(other.Properties))) {
			// A later declaration only reads this table, unless this one has been moved there since.
			if placing, err := s.placing(ctx, t, place); err != nil || placing.Before != nil || other.ID < t.ID {
				return true, err
			}
		}
	}
	// What engines write in a schema's location shows in the lake as tables too.
	schema, allotted := state.SchemaOrFound(t.Database, t.Schema), false
	if schema.Location != "" && place.Within(s.cfg.Lake.PlaceOf(schema.Location)) {
		var err error
		if allotted, err = s.placedBySuperuser(ctx, state, schema, s.cfg.Lake.PlaceOf(schema.Location)); err != nil {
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

func (s *Service) placedBySuperuser(ctx context.Context, state *catalog.State, o catalog.Object, place lake.Place) (bool, error) {
	placing, err := s.placing(ctx, o, place)
	return err == nil && state.RightsOf(placing.Role).Superuser(), err
}

// placing returns the last change that led a table or a schema to a place.
func (s *Service) placing(ctx context.Context, o catalog.Object, place lake.Place) (last catalog.Change, _ error) {
	leads := func(location string) bool { return location != "" && s.cfg.Lake.PlaceOf(location) == place }
	for c, err := range s.cfg.Catalog.History(ctx, catalog.HistoryFilter{ObjectID: o.Common().ID, Kind: o.Key().Kind}) {
		if err != nil {
			return last, err
		}
		before, after := locationsIn(c.Before), locationsIn(c.After)
		if !slices.Equal(before, after) && slices.ContainsFunc(after, leads) && !slices.ContainsFunc(before, leads) {
			last = c
		}
	}
	return last, nil
}

// locationsIn returns those of a table's or a schema's record in the history. Some may be empty.
func locationsIn(record json.RawMessage) []string {
	var r struct {
		Location            string
		Options, Properties map[string]string
	}
	_ = json.Unmarshal(record, &r) // There is none before an object is made.
	return []string{r.Location, r.Options["location"], metadataHome(r.Properties)}
}

// metadataHome returns the folder to which an Iceberg table's metadata_location leads, in place of its location, or "".
func metadataHome(properties map[string]string) string {
	file := properties["metadata_location"]
	folder := file[:max(0, strings.LastIndexByte(file, '/'))]
	return strings.TrimSuffix(folder, "/metadata")
}
