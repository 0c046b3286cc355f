package catalog

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
)

// tombstoneLife is for how many revisions a dropped object keeps its row. It is part of the format.
const tombstoneLife = 1000

// State is the catalog's objects at one revision. It never changes, and an object
// that is the same in two states of a Store has the same pointer.
type State struct {
	// Revision counts the changes that any process has made.
	Revision int64
	// objects has a map for each kind, so that listing the few of one does not pass the many of another.
	objects    map[Kind]shards[Key, Object]
	byID       shards[int64, Object]
	partitions shards[int64, partitionSummary]
	// lastID is the greatest that an object or a set of partitions has had.
	lastID int64
	// roles counts the objects of RoleKind.
	roles int
}

// Object returns the object with a key, or nil.
func (s *State) Object(key Key) Object { return s.objects[key.Kind].get(key) }

// ByID returns the object with an ID, or nil.
func (s *State) ByID(id int64) Object { return s.byID.get(id) }

// Objects lists all that a database holds, itself included. The empty name stands for every database, and the roles.
func (s *State) Objects(database string) []Object { return list[Object](s, database) }

// Since yields each object that differs from an earlier State of the Store, as it was and as it is. Either may be nil.
// A table whose partitions have changed is among them. It takes time in proportion to the changes. A nil State is empty.
func (s *State) Since(earlier *State) iter.Seq2[Object, Object] {
	if earlier == nil {
		earlier = &State{}
	}
	return func(yield func(before, after Object) bool) {
		ids := slices.Concat(s.byID.differences(earlier.byID), s.partitions.differences(earlier.partitions))
		slices.Sort(ids)
		for _, id := range slices.Compact(ids) {
			if !yield(earlier.ByID(id), s.ByID(id)) {
				return
			}
		}
	}
}

func find[T Object](s *State, like T) T {
	o, _ := s.Object(like.Key()).(T)
	return o
}

func list[T Object](s *State, database string) []T {
	var all []T
	for _, objects := range s.objects {
		for key, o := range objects.all() {
			wanted, ok := o.(T)
			if !ok {
				break
			}
			if database == "" || key.Database == database {
				all = append(all, wanted)
			}
		}
	}
	slices.SortFunc(all, func(a, b T) int { return a.Key().compare(b.Key()) })
	return all
}

func (s *State) clone() *State {
	next := *s
	next.objects, next.byID, next.partitions = make(map[Kind]shards[Key, Object], len(s.objects)), s.byID.fork(), s.partitions.fork()
	for kind, objects := range s.objects {
		next.objects[kind] = objects.fork()
	}
	return &next
}

// set replaces the object with an ID, or removes it if o is nil. Only a clone that nobody else has may be changed.
func (s *State) set(id int64, o Object) {
	old := s.ByID(id)
	if _, isRole := old.(*Role); isRole {
		s.roles--
	}
	if _, isRole := o.(*Role); isRole {
		s.roles++
	}
	// While changes are read, another object may have taken the name already.
	if old != nil && s.Object(old.Key()) == old {
		s.name(old.Key(), nil)
	}
	if s.byID.set(id, o); o != nil {
		s.name(o.Key(), o)
	} else {
		s.partitions.set(id, partitionSummary{})
	}
}

func (s *State) name(key Key, o Object) {
	objects := s.objects[key.Kind]
	objects.set(key, o)
	s.objects[key.Kind] = objects
}

// advance returns the state that a transaction sees. It reads only what has changed since s.
func (s *State) advance(tx *sql.Tx, d *dialect) (*State, error) {
	var revision, lastID int64
	if err := tx.QueryRow("SELECT number, last_id FROM revision").Scan(&revision, &lastID); err != nil || revision == s.Revision {
		return s, err
	}
	// A newer process may have migrated the database since it was opened.
	if _, err := d.format(tx); err != nil {
		return nil, err
	}
	if revision < s.Revision {
		s = &State{} // The database was restored from a backup.
	}
	next := s.clone()
	next.Revision, next.lastID = revision, lastID
	if s.Revision > 0 && revision-s.Revision >= tombstoneLife {
		if err := next.forgetDropped(tx, s); err != nil {
			return nil, err
		}
	}
	var id int64
	var kind Kind
	var body []byte
	err := eachRow(tx, "SELECT id, kind, body FROM objects WHERE revision > $1", []any{s.Revision}, []any{&id, &kind, &body}, func() error {
		o, err := decode(id, kind, body)
		if err == nil {
			next.set(id, o)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var summary partitionSummary
	return next, eachRow(tx, "SELECT table_id, revision, size FROM partition_sets WHERE revision > $1", []any{s.Revision},
		[]any{&id, &summary.revision, &summary.count}, func() error { next.partitions.set(id, summary); return nil })
}

// forgetDropped removes the objects of an earlier State that have no row any more.
func (s *State) forgetDropped(tx *sql.Tx, earlier *State) error {
	stored := map[int64]bool{}
	var id int64
	if err := eachRow(tx, "SELECT id FROM objects", nil, []any{&id}, func() error { stored[id] = true; return nil }); err != nil {
		return err
	}
	for id := range earlier.byID.all() {
		if !stored[id] {
			s.set(id, nil)
		}
	}
	return nil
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
