package catalog

import (
	"database/sql"
	"slices"
	"strconv"
	"strings"
)

// batchSize is how many rows one statement writes.
const batchSize = 100

// insertPartitions stores the rows whose keys are new, and tells them from the others.
func (tx *Tx) insertPartitions(set partitionSet, rows []keyed) (fresh, known []keyed, err error) {
	for batch := range slices.Chunk(rows, batchSize) {
		args := []any{set.id}
		for _, row := range batch {
			args = append(args, []byte(row.key), row.pack())
		}
		stored := make(map[string]bool, len(batch))
		var key sql.RawBytes
		query := "INSERT INTO partitions (set_id, key, body) VALUES " + placeholders("($1, ?, ?)", len(batch)) + " ON CONFLICT DO NOTHING RETURNING key"
		if err := eachRow(tx.sql, query, args, []any{&key}, func() error { stored[string(key)] = true; return nil }); err != nil {
			return nil, nil, err
		}
		for _, row := range batch {
			if stored[row.key] {
				fresh = append(fresh, row)
			} else {
				known = append(known, row)
			}
			delete(stored, row.key)
		}
	}
	for batch := range slices.Chunk(entriesOf(fresh), batchSize) {
		args := []any{set.id}
		for _, entry := range batch {
			args = append(args, []byte(entry), strings.IndexByte(entry, 0)+2)
		}
		if _, err := tx.sql.Exec("INSERT INTO partition_values (set_id, entry, key_start) VALUES "+placeholders("($1, ?, ?)", len(batch)), args...); err != nil {
			return nil, nil, err
		}
	}
	return fresh, known, nil
}

func (tx *Tx) deletePartitions(set partitionSet, rows []keyed) error {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = row.key
	}
	if err := tx.deleteRows("partitions", "key", set, keys); err != nil {
		return err
	}
	return tx.deleteRows("partition_values", "entry", set, entriesOf(rows))
}

func (tx *Tx) deleteRows(table, column string, set partitionSet, keys []string) error {
	for batch := range slices.Chunk(keys, batchSize) {
		args := []any{set.id}
		for _, key := range batch {
			args = append(args, []byte(key))
		}
		if _, err := tx.sql.Exec("DELETE FROM "+table+" WHERE set_id = $1 AND "+column+" IN ("+placeholders("?", len(batch))+")", args...); err != nil {
			return err
		}
	}
	return nil
}

// entriesOf returns what partition_values holds for some partitions. The first column needs none, since keys begin with it.
func entriesOf(rows []keyed) []string {
	var entries []string
	for _, row := range rows {
		for i, cell := range cellsOf(row.key, len(row.Values))[1:] {
			entries = append(entries, entryPrefix(i+1)+cell+row.key)
		}
	}
	return entries
}

// placeholders lists n copies of an item, with each ? numbered from $2.
func placeholders(item string, n int) string {
	var list []byte
	number := int64(1)
	for _, c := range []byte(strings.Repeat(", "+item, n)[2:]) {
		if c != '?' {
			list = append(list, c)
			continue
		}
		number++
		list = strconv.AppendInt(append(list, '$'), number, 10)
	}
	return string(list)
}

func (tx *Tx) saveSet(t *Table, set partitionSet) error {
	_, err := tx.sql.Exec(`INSERT INTO partition_sets (table_id, set_id, key_types, size, revision) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (table_id) DO UPDATE SET set_id = excluded.set_id, key_types = excluded.key_types, size = excluded.size, revision = excluded.revision`,
		t.ID, set.id, set.types.String(), set.count, tx.Revision)
	tx.partitions.set(t.ID, partitionSummary{revision: tx.Revision, count: set.count})
	tx.changed = true
	return err
}

// abandon takes a table's set from it, and leaves the rows to the sweeper.
func (tx *Tx) abandon(t *Table) error {
	tx.abandoned = true
	if _, err := tx.sql.Exec("INSERT INTO abandoned_sets SELECT set_id FROM partition_sets WHERE table_id = $1", t.ID); err != nil {
		return err
	}
	_, err := tx.sql.Exec("DELETE FROM partition_sets WHERE table_id = $1", t.ID)
	return err
}
