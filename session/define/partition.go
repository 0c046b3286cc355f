package define

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
)

// registered returns a table whose partitions the actor may change by a privilege.
func (e Editor) registered(ctx context.Context, state *catalog.State, name catalog.Name, p catalog.Privilege) (*catalog.Table, error) {
	t, err := e.table(ctx, state, name)
	if err != nil {
		return nil, err
	}
	if err := RequireOnPartitions(state.Rights(e.Actor), p, t); err != nil {
		return nil, err
	}
	return t, RequireRegistered(t)
}

// RequireOnPartitions checks a privilege to change a table's partitions. Whoever names a partition
// learns whether it exists, and the names and types of its columns, so INSERT also takes SELECT on those.
func RequireOnPartitions(rights catalog.Rights, p catalog.Privilege, t *catalog.Table) error {
	if p == catalog.Insert && !readsKeys(rights, t) {
		return catalog.Denied(t.Key())
	}
	return rights.Require(p, t)
}

func readsKeys(rights catalog.Rights, t *catalog.Table) bool {
	return !slices.ContainsFunc(t.PartitionBy, func(key string) bool { return !rights.CanColumn(catalog.Select, t, key) })
}

// RequireRegistered fails unless a table's partitions are kept in the catalog.
func RequireRegistered(t *catalog.Table) error {
	if len(t.PartitionBy) > 0 {
		return nil
	}
	return types.Errorf(types.WrongObjectType, `table "%s" is not partitioned`, t.Name).
		WithHint("Only a table that is declared with PARTITION BY has registered partitions. Those of any other come from its files.")
}

// changePartitions is Change for work on the partitions of a table, which must be as it was.
func (e Editor) changePartitions(ctx context.Context, t *catalog.Table, p catalog.Privilege, work func(*catalog.Tx, catalog.Rights) error) error {
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if err := unchanged(tx, t); err != nil {
			return err
		}
		if err := rights.Require(p, t); err != nil {
			return err
		}
		return work(tx, rights)
	})
}

// AddPartitions registers all of some partitions or none, and returns those that are new. Any other is an error, unless ifNotExists.
// One without a location lies below the table's, at its name.
func (e Editor) AddPartitions(ctx context.Context, name catalog.Name, parts []catalog.Partition, ifNotExists bool) (added []catalog.Partition, err error) {
	err = e.persist(ctx, func(state *catalog.State) error {
		t, err := e.registered(ctx, state, name, catalog.Insert)
		if err != nil {
			return err
		}
		parts := slices.Clone(parts)
		if err := e.preparePartitions(ctx, state, t, parts); err != nil {
			return err
		}
		return e.changePartitions(ctx, t, catalog.Insert, func(tx *catalog.Tx, _ catalog.Rights) (err error) {
			added, err = tx.AddPartitions(t, parts, ifNotExists)
			return err
		})
	})
	return added, err
}

// preparePartitions checks partitions, and fills in their locations.
func (e Editor) preparePartitions(ctx context.Context, state *catalog.State, t *catalog.Table, parts []catalog.Partition) error {
	keys, home := KeyTypes(t), t.Options["location"]
	locations, superuser := make([]string, len(parts)), state.Rights(e.Actor).Superuser()
	for i, p := range parts {
		if err := e.checkPartition(state, t, keys, p); err != nil {
			return err
		}
		if p.Location == "" && home != "" {
			parts[i].Location = strings.TrimSuffix(home, "/") + "/" + t.PartitionName(p.Values)
		}
		// Nothing below a table's own location is kept from a superuser, and each check looks at the disk.
		if p.Location != "" || !superuser {
			locations[i] = parts[i].Location
		}
	}
	return e.CheckLocation(ctx, state, t.FullName(), locations...)
}

func (e Editor) checkPartition(state *catalog.State, t *catalog.Table, keys []types.Type, p catalog.Partition) error {
	// Another delimiter would put a column that is not granted in the place of one that is.
	if p.Storage != nil && !state.Rights(e.Actor).Can(catalog.Select, t) && (t.Hive == nil || !readsAlike(*p.Storage, t.Hive.Storage)) {
		return catalog.Denied(t.Key()).WithDetail("A partition with a format of its own needs SELECT on the whole table.")
	}
	// Hive takes any text for a value.
	for i := 0; e.Actor.Door == catalog.SQLDoor && i < min(len(keys), len(p.Values)); i++ {
		if text := p.Values[i]; text != catalog.NullPartition && catalog.PartitionValue(text, keys[i]).IsNull() {
			_, err := types.Parse(text, keys[i], nil)
			return orElse(err, types.Errorf(types.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, keys[i], text))
		}
	}
	return nil
}

func readsAlike(a, b catalog.HiveStorage) bool {
	return a.InputFormat == b.InputFormat && a.SerDe == b.SerDe && maps.Equal(a.SerDeParameters, b.SerDeParameters)
}

// KeyTypes returns the type of each partition column. One that SQL lacks is text.
func KeyTypes(t *catalog.Table) []types.Type {
	keys := slices.Repeat([]types.Type{types.Of(types.Text)}, len(t.PartitionBy))
	for i, name := range t.PartitionBy {
		if key, err := bind.TypeSpelled(t.Column(name).Type); err == nil {
			keys[i] = key
		}
	}
	return keys
}

// AlterPartition lets change alter a copy of a partition, its values too, and keeps that.
func (e Editor) AlterPartition(ctx context.Context, name catalog.Name, values []string, change func(*catalog.Partition) error) error {
	return e.persist(ctx, func(state *catalog.State) error {
		t, err := e.registered(ctx, state, name, catalog.Insert)
		if err != nil {
			return err
		}
		old, err := e.Catalog.Partition(ctx, t, values)
		if old == nil {
			return orElse(err, catalog.NoPartition(t, values))
		}
		altered := []catalog.Partition{old.Clone()}
		if err := change(&altered[0]); err != nil {
			return err
		}
		if err := e.preparePartitions(ctx, state, t, altered); err != nil {
			return err
		}
		if !reflect.DeepEqual(altered[0], *old) {
			e.stamp(old.Properties, altered[0].Properties)
		}
		return e.changePartitions(ctx, t, catalog.Insert, func(tx *catalog.Tx, _ catalog.Rights) error {
			if now, err := tx.Partition(t, values); err != nil || !reflect.DeepEqual(now, old) {
				return orElse(err, errOvertaken)
			}
			if err := tx.ReplacePartition(t, values, altered[0]); err != nil {
				return err
			}
			for _, view := range namedPartitions(tx.State, t) {
				if slices.Equal(view.Partition, values) {
					return tx.Put(partitionView(t, catalog.Clone(view), altered[0].Values))
				}
			}
			return nil
		})
	})
}

// DropPartitions forgets those that a filter chooses, and counts them. Their files stay.
// As in a DELETE, the actor must be able to read the columns that the filter looks at.
func (e Editor) DropPartitions(ctx context.Context, name catalog.Name, filter *catalog.PartitionFilter) (count int64, err error) {
	err = e.persist(ctx, func(state *catalog.State) error {
		t, err := e.registered(ctx, state, name, catalog.Delete)
		if err != nil {
			return err
		}
		return e.changePartitions(ctx, t, catalog.Delete, func(tx *catalog.Tx, rights catalog.Rights) (err error) {
			if slices.ContainsFunc(filter.Columns(), func(column string) bool { return !rights.CanColumn(catalog.Select, t, column) }) {
				return catalog.Denied(t.Key())
			}
			if err := e.dropPartitionNames(tx, rights, t, filter); err != nil {
				return err
			}
			count, err = tx.DropPartitions(t, filter)
			return err
		})
	})
	return count, err
}
