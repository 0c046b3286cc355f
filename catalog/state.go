package catalog

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// State is the catalog's objects at one revision. It never changes, and an object
// that is the same in two states of a Store has the same pointer.
type State struct {
	// Revision counts the changes that any process has made.
	Revision int64
	objects  map[Key]Object
	keys     map[int64]Key
	// roles counts the objects of RoleKind.
	roles int
}

// Object returns the object with a key, or nil.
func (s *State) Object(key Key) Object { return s.objects[key] }

// ByID returns the object with an ID, or nil.
func (s *State) ByID(id int64) Object { return s.objects[s.keys[id]] }

// Objects lists all that a database holds, itself included. The empty name stands for every database, and the roles.
func (s *State) Objects(database string) []Object { return list[Object](s, database) }

func find[T Object](s *State, like T) T {
	o, _ := s.objects[like.Key()].(T)
	return o
}

func list[T Object](s *State, database string) []T {
	var all []T
	for key, o := range s.objects {
		if wanted, ok := o.(T); ok && (database == "" || key.Database == database) {
			all = append(all, wanted)
		}
	}
	slices.SortFunc(all, func(a, b T) int { return a.Key().compare(b.Key()) })
	return all
}

func (s *State) clone() *State {
	return &State{Revision: s.Revision, objects: maps.Clone(s.objects), keys: maps.Clone(s.keys), roles: s.roles}
}

// set replaces the object with an ID, or removes it if o is nil. Only a clone that nobody else has may be changed.
func (s *State) set(id int64, o Object) {
	if s.keys[id].Kind == RoleKind {
		s.roles--
	}
	if _, isRole := o.(*Role); isRole {
		s.roles++
	}
	if old := s.ByID(id); old != nil && old.Common().ID == id {
		delete(s.objects, old.Key())
	}
	delete(s.keys, id)
	if o != nil {
		s.objects[o.Key()], s.keys[id] = o, o.Key()
	}
}

// advance returns the state that a transaction sees. It reads only what has changed since s.
func (s *State) advance(tx *sql.Tx) (*State, error) {
	var revision int64
	if err := tx.QueryRow("SELECT number FROM revision").Scan(&revision); err != nil || revision == s.Revision {
		return s, err
	}
	// A newer process may have migrated the database since it was opened.
	if _, err := readFormat(tx); err != nil {
		return nil, err
	}
	rows, err := tx.Query("SELECT id, kind, body FROM objects WHERE revision > $1", s.Revision)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	next := s.clone()
	next.Revision = revision
	for rows.Next() {
		var id int64
		var kind Kind
		var body []byte
		if err := rows.Scan(&id, &kind, &body); err != nil {
			return nil, err
		}
		o, err := decode(id, kind, body)
		if err != nil {
			return nil, err
		}
		next.set(id, o)
	}
	return next, rows.Err()
}

// decode returns nil for the body of an object that was dropped.
func decode(id int64, kind Kind, body []byte) (Object, error) {
	if body == nil {
		return nil, nil
	}
	o := newObject(kind)
	if o == nil {
		return nil, fmt.Errorf("object %d is of the unknown kind %q", id, kind)
	}
	o.Common().ID = id
	return o, json.Unmarshal(body, o)
}

// Clone returns a deep copy of an object, to be changed and Put.
func Clone[T Object](o T) T {
	body, _ := json.Marshal(o) // Objects hold only text, numbers and times.
	clone, _ := decode(o.Common().ID, o.Key().Kind, body)
	return clone.(T)
}
