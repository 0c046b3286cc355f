package catalog

import (
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// pageSize is how many rows a listing reads at a time.
const pageSize = 1000

// partitionSet is the rows that hold a table's partitions. A table gets a new one when all are dropped, or their types change.
type partitionSet struct {
	id, count int64
	types     keyTypes
}

// findSet returns a set with no ID if the table has never had a partition.
func findSet(tx *sql.Tx, t *Table) (partitionSet, error) {
	set := partitionSet{types: keyTypesOf(t)}
	var spelled string
	err := tx.QueryRow("SELECT set_id, size, key_types FROM partition_sets WHERE table_id = $1", t.ID).Scan(&set.id, &set.count, &spelled)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		err = nil
	case err == nil && spelled != set.types.String():
		err = changedMeanwhile(t)
	}
	return set, err
}

func changedMeanwhile(t *Table) error {
	return types.Errorf(types.SerializationFailure, `the partitions of "%s" were dropped or changed their types while they were read`, t.Name)
}

// route is a way to some boxes through one index: that of the keys if the column is the first, and else that of the column's cells.
type route struct {
	column int
	// legs are in order, and do not overlap.
	legs []leg
	// tight is set if the legs use all the spans of the boxes, so that no other route is shorter.
	tight bool
}

// leg is a stretch of an index, and the boxes that lie in it.
type leg struct {
	span
	boxes []box
}

// entryPrefix begins a column's entries in partition_values. Each goes on with a cell, and the key of a partition that has it.
func entryPrefix(column int) string { return string(rune(column)) }

func routeBy(column int, boxes []box) route {
	r := route{column: column, tight: true}
	var legs []leg
	for _, b := range boxes {
		prefix, spans := "", b.spans
		if column > 0 {
			prefix, spans = entryPrefix(column), slices.Concat(spans[column:column+1], spans)
		}
		for len(spans) > 1 && spans[0].isOneCell() {
			prefix, spans = prefix+spans[0].from, spans[1:]
		}
		r.tight = r.tight && box{spans: spans[1:]}.holdsAll()
		legs = append(legs, leg{span{prefix + spans[0].from, prefix + spans[0].to}, []box{b}})
	}
	slices.SortFunc(legs, func(a, b leg) int { return strings.Compare(a.from, b.from) })
	for _, next := range legs {
		if last := len(r.legs) - 1; last >= 0 && next.from < r.legs[last].to {
			r.legs[last].to, r.legs[last].boxes = max(r.legs[last].to, next.to), append(r.legs[last].boxes, next.boxes...)
		} else {
			r.legs = append(r.legs, next)
		}
	}
	return r
}

// length counts the route's rows, up to a limit.
func (r route) length(tx *sql.Tx, set partitionSet, limit int) (int, error) {
	query := "SELECT count(*) FROM (SELECT 1 FROM partitions WHERE set_id = $1 AND key >= $2 AND key < $3 LIMIT $4) AS found"
	if r.column > 0 {
		query = "SELECT count(*) FROM (SELECT 1 FROM partition_values WHERE set_id = $1 AND entry >= $2 AND entry < $3 LIMIT $4) AS found"
	}
	total := 0
	for _, l := range r.legs {
		var n int
		if err := tx.QueryRow(query, set.id, []byte(l.from), []byte(l.to), limit-total).Scan(&n); err != nil {
			return 0, err
		}
		if total += n; total == limit {
			break
		}
	}
	return total, nil
}

// shortestRoute races the routes to a growing limit, so that choosing costs no more than a multiple of the best one.
func shortestRoute(tx *sql.Tx, set partitionSet, boxes []box) (route, error) {
	routes := []route{routeBy(0, boxes)}
	for column := 1; column < len(set.types) && !routes[0].tight; column++ {
		if !slices.ContainsFunc(boxes, func(b box) bool { return b.spans[column] == anyCell }) {
			routes = append(routes, routeBy(column, boxes))
		}
	}
	if len(routes) > 1 && len(routes[0].legs) == 1 && routes[0].legs[0].span == anyCell {
		routes = routes[1:]
	}
	for limit := 256; len(routes) > 1; limit *= 8 {
		for _, r := range routes {
			if n, err := r.length(tx, set, limit); err != nil || n < limit {
				return r, err
			}
		}
	}
	return routes[0], nil
}

// scan is a listing under way. Each of its pages may be read in another transaction.
type scan struct {
	table *Table
	set   partitionSet
	// route loses what has been read.
	route
}

// keyed is a stored partition.
type keyed struct {
	key string
	Partition
}

func startScan(tx *sql.Tx, t *Table, filter *PartitionFilter) (*scan, error) {
	set, err := findSet(tx, t)
	if err != nil {
		return nil, err
	}
	boxes, err := boxer{t.PartitionBy, set.types}.boxes(filter, false)
	s := &scan{table: t, set: set}
	if err == nil && set.count > 0 {
		s.route, err = shortestRoute(tx, set, boxes)
	}
	return s, err
}

func (s *scan) done() bool { return len(s.legs) == 0 }

// choosesAll reports whether the filter plainly holds for every partition. It is for a scan that has read nothing.
func (s *scan) choosesAll() bool {
	return len(s.legs) == 1 && slices.ContainsFunc(s.legs[0].boxes, box.holdsAll)
}

// resume checks, in a new transaction, that the rest is still there to be read.
func (s *scan) resume(tx *sql.Tx) error {
	set, err := findSet(tx, s.table)
	if err == nil && set.id != s.set.id {
		return changedMeanwhile(s.table)
	}
	return err
}

// page does a bounded amount of reading, so it may find nothing before the scan is done.
func (s *scan) page(tx *sql.Tx) (found []keyed, err error) {
	for budget := pageSize; budget > 0 && !s.done(); {
		var read int
		if found, read, err = s.readLeg(tx, found, budget); err != nil {
			return nil, err
		}
		if read < budget {
			s.legs = s.legs[1:]
		}
		budget -= max(read, 1)
	}
	return found, nil
}

func (s *scan) readLeg(tx *sql.Tx, found []keyed, limit int) (_ []keyed, read int, err error) {
	query := "SELECT key, body FROM partitions WHERE set_id = $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT $4"
	if s.column > 0 {
		query = `SELECT entry, (SELECT body FROM partitions p WHERE p.set_id = v.set_id AND p.key = substr(v.entry, v.key_start))
			FROM partition_values v WHERE set_id = $1 AND entry >= $2 AND entry < $3 ORDER BY entry LIMIT $4`
	}
	l, columns := &s.legs[0], len(s.set.types)
	var position, body sql.RawBytes
	var last string
	err = eachRow(tx, query, []any{s.set.id, []byte(l.from), []byte(l.to), limit}, []any{&position, &body}, func() error {
		last, read = string(position), read+1
		key := last
		if s.column > 0 {
			_, key, _ = strings.Cut(last, "\x00")
		}
		p, err := unpack(body, columns)
		if err == nil && anyHolds(l.boxes, cellsOf(key, columns), p.Values) {
			found = append(found, keyed{key, p})
		}
		return err
	})
	l.from = last + "\x00"
	return found, read, err
}
