package catalog

import (
	"bytes"
	"strings"
)

// RewritePartitions lets change alter all but the values of each of a table's partitions. It follows the
// alteration of the table, which the history has, and adds no entry of its own.
func (tx *Tx) RewritePartitions(t *Table, change func(*Partition)) error {
	if tx.PartitionCount(t) == 0 {
		return nil
	}
	listing, err := startScan(tx.sql, t, nil)
	if err != nil {
		return err
	}
	err = listing.eachPage(tx.sql, func(page []keyed) error {
		for _, row := range page {
			before := row.pack()
			if change(&row.Partition); bytes.Equal(before, row.pack()) {
				continue
			}
			if _, err := tx.sql.Exec("UPDATE partitions SET body = $1 WHERE set_id = $2 AND key = $3", row.pack(), listing.set.id, []byte(row.key)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return tx.saveSet(t, listing.set)
}

// SplitPartitionName returns the keys and values of the key=value folders in a path.
func SplitPartitionName(path string) (keys, values []string) {
	for folder := range strings.SplitSeq(path, "/") {
		if key, value, ok := strings.Cut(folder, "="); ok {
			keys, values = append(keys, unescaped(key)), append(values, unescaped(value))
		}
	}
	return keys, values
}
