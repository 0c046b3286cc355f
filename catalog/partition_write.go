package catalog

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// PartitionKind is the kind of the history's entries for partitions, which have the name and the ID of their table.
const PartitionKind Kind = "partition"

// maxRecorded is how many partitions one entry of the history spells out.
const maxRecorded = 100

// partitionRecord is the Before or After of an entry for partitions.
type partitionRecord struct {
	Count      int64       `json:"count"`
	Filter     string      `json:"filter,omitempty"`
	Partitions []Partition `json:"partitions"`
}

func (r *partitionRecord) add(parts []keyed) {
	r.Count += int64(len(parts))
	for _, p := range parts[:min(len(parts), maxRecorded-len(r.Partitions))] {
		r.Partitions = append(r.Partitions, p.Partition)
	}
}

func (r *partitionRecord) encode() json.RawMessage {
	if r == nil {
		return nil
	}
	body, _ := json.Marshal(r) // Partitions hold only text, numbers and times.
	return body
}

// AddPartitions registers partitions of a stored table, and returns those that are new. Any other is an error, unless ifNotExists.
func (tx *Tx) AddPartitions(t *Table, parts []Partition, ifNotExists bool) (added []Partition, err error) {
	set, err := tx.setToChange(t)
	if err != nil {
		return nil, err
	}
	var record partitionRecord
	for batch := range slices.Chunk(parts, batchSize) {
		rows := make([]keyed, len(batch))
		for i, p := range batch {
			if rows[i], err = tx.keyed(t, set, p); err != nil {
				return nil, err
			}
		}
		fresh, known, err := tx.insertPartitions(set, rows)
		if err != nil {
			return nil, err
		}
		if len(known) > 0 && !ifNotExists {
			return nil, partitionTaken(t, known[0].Values)
		}
		record.add(fresh)
		for _, p := range fresh {
			added = append(added, p.Partition)
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	set.count += record.Count
	return added, tx.notePartitions(t, set, Created, nil, &record)
}

// ReplacePartition puts p in the place of the partition with the old values, which may differ from its own.
func (tx *Tx) ReplacePartition(t *Table, oldValues []string, p Partition) error {
	set, err := tx.setToChange(t)
	if err != nil {
		return err
	}
	old, err := tx.Partition(t, oldValues)
	if err != nil {
		return err
	}
	if old == nil {
		return NoPartition(t, oldValues)
	}
	if p.Created.IsZero() {
		p.Created = old.Created
	}
	row, err := tx.keyed(t, set, p)
	if err != nil || bytes.Equal(old.pack(), p.pack()) {
		return err
	}
	if err := tx.deletePartitions(set, []keyed{{set.types.key(oldValues), *old}}); err != nil {
		return err
	}
	_, known, err := tx.insertPartitions(set, []keyed{row})
	if err != nil {
		return err
	}
	if len(known) > 0 {
		return partitionTaken(t, p.Values)
	}
	if err := tx.moveStatistics(set, set.types.key(oldValues), row.key); err != nil {
		return err
	}
	return tx.notePartitions(t, set, Altered, &partitionRecord{Count: 1, Partitions: []Partition{*old}}, &partitionRecord{Count: 1, Partitions: []Partition{p}})
}

// DropPartitions forgets the partitions that a filter chooses, and counts them. With no filter it takes no longer for millions than for a few.
func (tx *Tx) DropPartitions(t *Table, filter *PartitionFilter) (int64, error) {
	listing, err := startScan(tx.sql, t, filter)
	if err != nil {
		return 0, err
	}
	set, record := listing.set, partitionRecord{Filter: filter.String()}
	if listing.choosesAll() {
		first, err := listing.page(tx.sql)
		if err != nil {
			return 0, err
		}
		record.add(first)
		record.Count = set.count
		if err := tx.abandon(t); err != nil {
			return 0, err
		}
		set.id = tx.newID()
	} else if err := listing.eachPage(tx.sql, func(page []keyed) error {
		record.add(page)
		if err := tx.dropStatistics(set, page); err != nil {
			return err
		}
		return tx.deletePartitions(set, page)
	}); err != nil || record.Count == 0 {
		return 0, err
	}
	set.count -= record.Count
	return record.Count, tx.notePartitions(t, set, Dropped, &record, nil)
}

// rekey follows a change of a table's partition columns.
func (tx *Tx) rekey(before, after *Table) error {
	set := partitionSet{count: tx.PartitionCount(before), types: keyTypesOf(after)}
	if tx.PartitionsRevision(before) == 0 || set.types.String() == keyTypesOf(before).String() {
		return nil
	}
	if set.count > 0 && len(before.PartitionBy) != len(after.PartitionBy) {
		return types.Errorf(types.InvalidTableDefinition, `cannot change the number of partition columns of "%s" while it has partitions`, before.Name)
	}
	listing, err := startScan(tx.sql, before, nil)
	if err != nil {
		return err
	}
	set.id = tx.newID()
	err = listing.eachPage(tx.sql, func(page []keyed) error {
		for i, p := range page {
			page[i].key = set.types.key(p.Values)
		}
		_, _, err := tx.insertPartitions(set, page)
		return err
	})
	if err == nil {
		err = tx.abandon(before)
	}
	if err != nil {
		return err
	}
	return tx.saveSet(after, set)
}

func (tx *Tx) setToChange(t *Table) (partitionSet, error) {
	switch {
	case len(t.PartitionBy) == 0:
		return partitionSet{}, types.Errorf(types.WrongObjectType, `table "%s" is not partitioned`, t.Name)
	case len(t.PartitionBy) > maxPartitionColumns:
		return partitionSet{}, types.Errorf(types.TooManyColumns, "cannot partition using more than %d columns", maxPartitionColumns)
	}
	if stored, _ := tx.ByID(t.ID).(*Table); stored == nil || keyTypesOf(stored).String() != keyTypesOf(t).String() {
		return partitionSet{}, types.Errorf(types.SerializationFailure, `table "%s" was dropped or altered meanwhile`, t.Name)
	}
	set, err := findSet(tx.sql, t)
	if set.id == 0 {
		set.id = tx.newID()
	}
	return set, err
}

// keyed checks a partition, and makes it ready to be stored.
func (tx *Tx) keyed(t *Table, set partitionSet, p Partition) (keyed, error) {
	if len(p.Values) != len(set.types) {
		return keyed{}, types.Errorf(types.InvalidParameterValue, `a partition of "%s" needs %d values, not %d`, t.Name, len(set.types), len(p.Values))
	}
	if size := len(strings.Join(p.Values, "")); size > maxPartitionBytes {
		return keyed{}, types.Errorf(types.ProgramLimitExceeded, "the values of a partition have %d bytes, and the limit is %d", size, maxPartitionBytes)
	}
	if err := checkText(&p); err != nil {
		return keyed{}, err
	}
	if p.Created.IsZero() {
		p.Created = tx.Now
	}
	return keyed{set.types.key(p.Values), p}, nil
}

func (tx *Tx) notePartitions(t *Table, set partitionSet, action Action, before, after *partitionRecord) error {
	if err := tx.saveSet(t, set); err != nil {
		return err
	}
	key := t.Key()
	key.Kind = PartitionKind
	return tx.Record(Change{Action: action, Key: key, ObjectID: t.ID, Before: before.encode(), After: after.encode()})
}

func partitionTaken(t *Table, values []string) error {
	return types.Errorf(types.DuplicateObject, `partition (%s) of "%s" already exists`, strings.Join(values, ", "), t.Name)
}

// NoPartition returns the error for values that no partition has.
func NoPartition(t *Table, values []string) error {
	return types.Errorf(types.UndefinedObject, `partition (%s) of "%s" does not exist`, strings.Join(values, ", "), t.Name)
}
