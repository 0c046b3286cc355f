package catalog

import (
	"encoding/json"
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
	_, err := tx.sql.Exec(`INSERT INTO history (at, role_name, door, action, kind, database_name, schema_name, name, variant, object_id, before, after)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		tx.Now.UnixMicro(), tx.Actor.Role, tx.Actor.Door, c.Action, c.Kind, c.Database, c.Schema, c.Name, c.Variant, c.ObjectID,
		textOrNull(c.Before), textOrNull(c.After))
	return err
}
