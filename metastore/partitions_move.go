package metastore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// RenamePartition gives a partition other values. That of a managed table moves to the folder of its new name.
func (h *Handler) RenamePartition(ctx context.Context, database, name string, values []string, sent *hms.Partition) (err error) {
	defer altering.raise(&err)
	t, err := h.open(ctx, database, name)
	if err != nil {
		return err
	}
	old, err := t.partition(ctx, values)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.rights.Require(catalog.Insert, t.record), t.checkValues(valueOf(sent).Values)); err != nil {
		return err
	}
	if _, err := t.partition(ctx, sent.Values); err == nil {
		return invalid("Partition already exists:%s.%s.[%s]", DatabaseName(t.schema), t.record.Name, strings.Join(sent.Values, ", "))
	}
	var moves []move
	location := old.Location
	ends, err := t.ownFolders(ctx, []catalog.Partition{old, {Values: sent.Values, Location: t.home(sent.Values)}})
	if err != nil {
		return err
	}
	m := move{ends[0], ends[1]}
	if movable, err := t.canMove(ctx, t.record, t.record, m); err != nil {
		return err
	} else if movable {
		moves, location = []move{m}, t.home(sent.Values)
	}
	return t.moving(moves, func() error {
		return t.AlterPartition(ctx, t.record.FullName(), values, func(p *catalog.Partition) error {
			err := t.keepPartition(p, sent)
			p.Location = location
			return err
		})
	})
}

// ExchangePartitions moves the partitions that begin with some values, and their folders, from one managed table to another like it.
func (h *Handler) ExchangePartitions(ctx context.Context, spec map[string]string, sourceDatabase, sourceName, targetDatabase, targetName string) (_ []*hms.Partition, err error) {
	defer updating.raise(&err)
	source, err := h.open(ctx, sourceDatabase, sourceName)
	if err != nil {
		return nil, err
	}
	target, err := h.open(ctx, targetDatabase, targetName)
	if err != nil {
		return nil, err
	}
	parts, err := source.exchanged(ctx, target, spec)
	if err != nil {
		return nil, err
	}
	from, err := source.ownFolders(ctx, parts)
	if err != nil {
		return nil, err
	}
	for i, p := range parts {
		parts[i].Location = target.home(p.Values)
	}
	to, err := target.ownFolders(ctx, parts)
	if err != nil {
		return nil, err
	}
	moves := make([]move, len(parts))
	for i, p := range parts {
		moves[i] = move{from[i], to[i]}
		if movable, err := source.canMove(ctx, source.record, target.record, moves[i]); !movable {
			return nil, cmp.Or(err, unmanaged("exchange the partitions of", source.record))
		}
		if former := source.form.Hive.Storage; p.Storage == nil && !readsAlike(former, target.form.Hive.Storage) {
			former.Columns = nil
			parts[i].Storage = &former
		}
	}
	err = source.moving(moves, func() error {
		return source.ExchangePartitions(ctx, source.record.FullName(), target.record.FullName(), parts)
	})
	if err != nil {
		return nil, err
	}
	return target.partitionsInHive(parts)
}

// exchanged returns the partitions that an exchange would move, once it has checked all that needs no look at their folders.
func (t *table) exchanged(ctx context.Context, target *table, spec map[string]string) ([]catalog.Partition, error) {
	if err := cmp.Or(t.rights.Require(catalog.Select, t.record), t.rights.Require(catalog.Delete, t.record), t.rights.Require(catalog.Insert, target.record)); err != nil {
		return nil, err
	}
	alike := func(a, b catalog.Column) bool { return strings.EqualFold(a.Name, b.Name) && a.Type == b.Type }
	if t.Database != target.Database || len(t.form.PartitionBy) != len(target.form.PartitionBy) || !slices.EqualFunc(t.form.Columns, target.form.Columns, alike) {
		return nil, types.Errorf(types.DatatypeMismatch, "The tables have different schemas. Their partitions cannot be exchanged.")
	}
	values := mapped(t.form.Hive.Keys, func(key catalog.HiveColumn) string { return spec[key.Name] })
	if len(spec) == 0 || len(spec) > len(values) || slices.Contains(values[:len(spec)], "") {
		return nil, types.Errorf(types.InvalidParameterValue, "an exchange needs values for the first of the table's keys, and for nothing else")
	}
	parts, err := t.collect(ctx, catalog.WithValues(t.form, values[:len(spec)]...))
	if err == nil && len(parts) == 0 {
		err = types.Errorf(types.InvalidParameterValue, "No partition is found with the values %v for the table %s", spec, t.record.Name)
	}
	return parts, err
}

// ExchangePartition is ExchangePartitions, and returns the first.
func (h *Handler) ExchangePartition(ctx context.Context, spec map[string]string, sourceDatabase, sourceName, targetDatabase, targetName string) (*hms.Partition, error) {
	moved, err := h.ExchangePartitions(ctx, spec, sourceDatabase, sourceName, targetDatabase, targetName)
	if err != nil {
		return nil, err
	}
	return moved[0], nil
}
