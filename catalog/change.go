package catalog

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/dowser/dowser/types"
)

// Tx is one atomic change. No other is made meanwhile, by any process, and its State has what it has done so far.
// It keeps names unique and writes the history. It checks no privilege.
type Tx struct {
	*State
	Actor Actor
	// Now is the time of all that it does.
	Now time.Time

	sql *sql.Tx
	// changed is set once the State differs, and abandoned once the sweeper has work.
	changed, abandoned bool
}

// Change does work in a Tx, all of it or none. The work must not use the Store, and should not wait for storage.
func (s *Store) Change(ctx context.Context, actor Actor, work func(*Tx) error) error {
	tx := &Tx{Actor: actor}
	err := s.transact(ctx, func(inner *sql.Tx) error {
		before, err := s.latest.Load().advance(inner, s.dialect)
		if err != nil {
			return err
		}
		tx.State, tx.Now, tx.sql = before.clone(), time.Now().UTC().Truncate(time.Microsecond), inner
		tx.Revision++
		if err := work(tx); err != nil || !tx.changed {
			return err
		}
		if _, err = inner.Exec("UPDATE revision SET number = $1, last_id = $2", tx.Revision, tx.lastID); err == nil {
			s.backend.announce(tx.Revision)
		}
		return err
	})
	if err != nil {
		return err
	}
	// Work that found nothing to do may rest on another's change, which must hold everywhere as well.
	if s.backend.settle(); tx.abandoned {
		s.wakeSweeper()
	}
	_, err = s.State(context.WithoutCancel(ctx))
	return err
}

func (tx *Tx) newID() int64 {
	tx.lastID++
	return tx.lastID
}

// Put stores an object, which must not be changed afterwards. One with an ID
// replaces the object of that ID, and may rename it. Any other is new.
func (tx *Tx) Put(o Object) error {
	key, meta := o.Key(), o.Common()
	if err := checkText(o); err != nil {
		return err
	}
	before := tx.ByID(meta.ID)
	if before == nil && meta.ID != 0 {
		return types.Errorf(types.SerializationFailure, `%s "%s" was dropped meanwhile`, key.Kind, key.OwnName())
	}
	if rival := tx.rival(key); rival != nil && rival != before {
		return Taken(key)
	}
	if meta.Created.IsZero() {
		meta.Created = tx.Now
	}
	change := Change{Key: key, Action: Created, After: encode(o)}
	if before == nil {
		meta.ID = tx.newID()
	} else if change.Action, change.Before = Altered, encode(before); bytes.Equal(change.Before, change.After) {
		return nil
	}
	if table, ok := before.(*Table); ok {
		if err := tx.forgetStatistics(table, o.(*Table)); err != nil {
			return err
		}
		if err := tx.rekey(table, o.(*Table)); err != nil {
			return err
		}
	}
	return tx.write(meta.ID, o, change)
}

// Remove drops a stored object, and a table's partitions and rules. What else depends on it is the caller's concern.
func (tx *Tx) Remove(o Object) error {
	if _, isRule := o.(*Rule); isRule && tx.ByID(o.Common().ID) == nil {
		return nil // It went with its table.
	}
	if err := tx.removeRules(o); err != nil {
		return err
	}
	if table, ok := o.(*Table); ok && tx.PartitionsRevision(table) != 0 {
		if err := tx.abandon(table); err != nil {
			return err
		}
	}
	if _, err := tx.sql.Exec("DELETE FROM engine_statistics WHERE set_id = $1", o.Common().ID); err != nil {
		return err
	}
	if _, err := tx.sql.Exec("DELETE FROM objects WHERE body IS NULL AND revision <= $1", tx.Revision-tombstoneLife); err != nil {
		return err
	}
	return tx.write(o.Common().ID, nil, Change{Key: o.Key(), Action: Dropped, Before: encode(o)})
}

func (tx *Tx) write(id int64, o Object, change Change) error {
	_, err := tx.sql.Exec(`INSERT INTO objects (id, kind, revision, body) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET revision = excluded.revision, body = excluded.body`,
		id, change.Kind, tx.Revision, textOrNull(change.After))
	if err != nil {
		return err
	}
	tx.set(id, o)
	change.ObjectID, tx.changed = id, true
	return tx.Record(change)
}

// rival returns the object that holds a name. Tables and views share theirs.
func (s *State) rival(key Key) Object {
	if o := s.Object(key); o != nil {
		return o
	}
	key.Kind = map[Kind]Kind{TableKind: ViewKind, ViewKind: TableKind}[key.Kind]
	return s.Object(key)
}

// Taken returns the error for a name that is in use.
func Taken(key Key) *types.Error {
	switch key.Kind {
	case DatabaseKind:
		return types.Errorf(types.DuplicateDatabase, `database "%s" already exists`, key.Database)
	case SchemaKind:
		return types.Errorf(types.DuplicateSchema, `schema "%s" already exists`, key.Schema)
	case FunctionKind:
		return types.Errorf(types.DuplicateFunction, `function "%s" already exists with same argument types`, key.Name)
	case RoleKind, RuleKind:
		return types.Errorf(types.DuplicateObject, `%s "%s" already exists`, key.Kind, key.Name)
	}
	return types.Errorf(types.DuplicateTable, `relation "%s" already exists`, key.Name)
}

func encode(o Object) json.RawMessage {
	body, _ := json.Marshal(o) // Objects hold only text, numbers and times.
	return body
}

func textOrNull(body json.RawMessage) sql.NullString {
	return sql.NullString{String: string(body), Valid: body != nil}
}
