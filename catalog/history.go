package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
)

// Action is what a change did.
type Action string

// The actions of Put and Remove.
const (
	Created Action = "create"
	Altered Action = "alter"
	Dropped Action = "drop"
)

// Change is an entry of the history.
type Change struct {
	// ID grows with each entry.
	ID   int64
	At   time.Time
	Role string
	Door Door

	Action Action
	// Key is the object's name after the change, and ObjectID its ID if it has a record.
	Key
	ObjectID int64
	// Before and After are JSON, or nil where there was nothing.
	Before, After json.RawMessage
}

// Record adds to the history, and fills in who made the change and when. Put and Remove call it themselves.
func (tx *Tx) Record(c Change) error {
	if err := checkText([]string{tx.Actor.Role, c.Database, c.Schema, c.Name, c.Variant, string(c.Before), string(c.After)}); err != nil {
		return err
	}
	_, err := tx.sql.Exec(`INSERT INTO history (at, role_name, door, action, kind, database_name, schema_name, name, variant, object_id, before, after)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		tx.Now.UnixMicro(), tx.Actor.Role, tx.Actor.Door, c.Action, c.Kind, c.Database, c.Schema, c.Name, c.Variant, c.ObjectID,
		textOrNull(c.Before), textOrNull(c.After))
	return err
}

// historyPage is small, since an entry may hold a wide table twice.
const historyPage = 200

// HistoryFilter chooses entries of the history. A zero field chooses all.
type HistoryFilter struct {
	Kind                   Kind
	Database, Schema, Name string
	ObjectID               int64
	Door                   Door
	// After and Before are IDs, which are left out.
	After, Before int64
	// Since and Until are included.
	Since, Until time.Time
}

// conditions returns SQL that follows another condition, and its arguments.
func (f HistoryFilter) conditions() (where string, args []any) {
	add := func(given bool, condition string, value any) {
		if given {
			args = append(args, value)
			where += fmt.Sprintf(" AND %s $%d", condition, len(args))
		}
	}
	add(true, "id >", f.After)
	add(f.Before != 0, "id <", f.Before)
	add(f.Kind != "", "kind =", f.Kind)
	add(f.Database != "", "database_name =", f.Database)
	add(f.Schema != "", "schema_name =", f.Schema)
	add(f.Name != "", "name =", f.Name)
	add(f.ObjectID != 0, "object_id =", f.ObjectID)
	add(f.Door != "", "door =", f.Door)
	// The sums keep the index on times from being chosen: its entries would be sorted again for each page.
	add(!f.Since.IsZero(), "at + 0 >=", f.Since.UnixMicro())
	add(!f.Until.IsZero(), "at + 0 <=", f.Until.UnixMicro())
	return where, args
}

// narrow has the IDs of a filter enclose its times. The two need not be in one order, since the clocks of servers differ.
func (f *HistoryFilter) narrow(tx *sql.Tx) error {
	if f.Since.IsZero() && f.Until.IsZero() || f.Name != "" || f.ObjectID != 0 {
		return nil
	}
	since, until := int64(math.MinInt64), int64(math.MaxInt64)
	if !f.Since.IsZero() {
		since = f.Since.UnixMicro()
	}
	if !f.Until.IsZero() {
		until = f.Until.UnixMicro()
	}
	var first, last int64
	err := tx.QueryRow("SELECT coalesce(min(id + 0), 0), coalesce(max(id + 0), 0) FROM history WHERE at BETWEEN $1 AND $2", since, until).Scan(&first, &last)
	f.After, f.Before = max(f.After, first-1), min(cmp.Or(f.Before, math.MaxInt64), last+1)
	return err
}

// History lists the entries that a filter chooses, oldest first. No connection is held while the caller has one.
func (s *Store) History(ctx context.Context, filter HistoryFilter) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for rest, begun := filter, false; checkText(rest) == nil; begun = true {
			var page []Change
			err := s.read(ctx, func(tx *sql.Tx) (err error) {
				if !begun {
					err = rest.narrow(tx)
				}
				if err == nil {
					page, err = readHistory(tx, rest)
				}
				return err
			})
			if err != nil {
				yield(Change{}, err)
				return
			}
			if slices.ContainsFunc(page, func(c Change) bool { return !yield(c, nil) }) || len(page) < historyPage {
				return
			}
			rest.After = page[len(page)-1].ID
		}
	}
}

func readHistory(tx *sql.Tx, filter HistoryFilter) (page []Change, err error) {
	where, args := filter.conditions()
	var c Change
	var at int64
	var before, after []byte
	err = eachRow(tx, fmt.Sprintf(`SELECT id, at, role_name, door, action, kind, database_name, schema_name, name, variant, object_id, before, after
		FROM history WHERE TRUE%s ORDER BY id LIMIT %d`, where, historyPage), args,
		[]any{&c.ID, &at, &c.Role, &c.Door, &c.Action, &c.Kind, &c.Database, &c.Schema, &c.Name, &c.Variant, &c.ObjectID, &before, &after},
		func() error {
			c.At, c.Before, c.After = time.UnixMicro(at).UTC(), before, after
			page = append(page, c)
			return nil
		})
	return page, err
}
