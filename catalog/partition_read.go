package catalog

import (
	"context"
	"database/sql"
	"iter"
)

// Partitions lists those of a table that a filter chooses. They come in the order of their values, though
// a filter on a later column may put that column first. No connection is held while the caller has one.
//
// A partition that exists throughout is listed once. One that is added or dropped meanwhile may or may not be.
func (s *Store) Partitions(ctx context.Context, t *Table, filter *PartitionFilter) iter.Seq2[Partition, error] {
	return func(yield func(Partition, error) bool) {
		for listing := (*scan)(nil); listing == nil || !listing.done(); {
			var page []keyed
			err := s.read(ctx, func(tx *sql.Tx) (err error) {
				if listing == nil {
					listing, err = startScan(tx, t, filter)
				} else {
					err = listing.resume(tx)
				}
				if err == nil {
					page, err = listing.page(tx)
				}
				return err
			})
			if err != nil {
				yield(Partition{}, err)
				return
			}
			for _, p := range page {
				if !yield(p.Partition, nil) {
					return
				}
			}
		}
	}
}

// CountPartitions returns how many of a table's partitions a filter chooses.
func (s *Store) CountPartitions(ctx context.Context, t *Table, filter *PartitionFilter) (count int64, err error) {
	if filter == nil {
		state, err := s.State(ctx)
		if err != nil {
			return 0, err
		}
		return state.PartitionCount(t), nil
	}
	for _, err := range s.Partitions(ctx, t, filter) {
		if err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}

// Partition returns the partition whose values are spelled so, or nil.
func (s *Store) Partition(ctx context.Context, t *Table, values []string) (p *Partition, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		p, err = findPartition(tx, t, values)
		return err
	})
	return p, err
}

// Partition is Store.Partition, and sees what the Tx has done.
func (tx *Tx) Partition(t *Table, values []string) (*Partition, error) {
	return findPartition(tx.sql, t, values)
}

func findPartition(tx *sql.Tx, t *Table, values []string) (found *Partition, err error) {
	set, err := findSet(tx, t)
	if err != nil || len(values) != len(set.types) {
		return nil, err
	}
	if err := checkText(values); err != nil {
		return nil, err
	}
	var body sql.RawBytes
	err = eachRow(tx, "SELECT body FROM partitions WHERE set_id = $1 AND key = $2", []any{set.id, []byte(set.types.key(values))}, []any{&body}, func() error {
		p, err := unpack(body, len(values))
		found = &p
		return err
	})
	return found, err
}

// eachPage calls visit with all that is left of a scan. It may change the partitions that it is given.
func (s *scan) eachPage(tx *sql.Tx, visit func([]keyed) error) error {
	for !s.done() {
		page, err := s.page(tx)
		if err == nil {
			err = visit(page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
