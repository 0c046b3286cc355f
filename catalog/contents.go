package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// trustFor is how long the copy in memory is believed when it lacks a name.
const trustFor = time.Second

// contents is a copy of the catalog. It never changes.
type contents struct {
	// revision counts the changes that any process has made.
	revision int64
	checked  time.Time
	// views are ordered by schema and name.
	views  []*View
	byName map[Name]*View
	tables []*Table
}

// refresh returns the present contents. It reads them again only if they have changed.
func (s *Store) refresh(ctx context.Context) (*contents, error) {
	if known := s.latest.Load(); known != nil {
		var revision int64
		if err := s.db.QueryRowContext(ctx, "SELECT number FROM revision").Scan(&revision); err != nil {
			return nil, storeError(err)
		}
		if revision == known.revision {
			checked := *known
			checked.checked = time.Now()
			s.latest.CompareAndSwap(known, &checked)
			return known, nil
		}
	}
	var present *contents
	err := s.transact(ctx, func(tx *sql.Tx) (err error) {
		if present, err = load(tx); err == nil && s.follower != nil {
			err = s.follower(present.tables)
		}
		if err == nil {
			s.latest.Store(present)
		}
		return err
	})
	return present, err
}

// change makes one atomic change, which may rely on the contents that it is given.
func (s *Store) change(ctx context.Context, work func(*sql.Tx, *contents) error) error {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		before, err := load(tx)
		if err != nil {
			return err
		}
		if err := work(tx, before); err != nil {
			return err
		}
		_, err = tx.Exec("UPDATE revision SET number = number + 1")
		return err
	})
	if err == nil {
		_, err = s.refresh(context.WithoutCancel(ctx))
	}
	return err
}

func load(tx *sql.Tx) (*contents, error) {
	// A newer process may have migrated the database since it was opened.
	if _, err := readFormat(tx); err != nil {
		return nil, err
	}
	c := &contents{checked: time.Now(), byName: map[Name]*View{}}
	if err := tx.QueryRow("SELECT number FROM revision").Scan(&c.revision); err != nil {
		return nil, err
	}
	var err error
	if c.tables, err = loadTables(tx); err != nil {
		return nil, err
	}
	rows, err := tx.Query("SELECT schema_name, name, owner, definition, columns, sources FROM views ORDER BY schema_name, name")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var v View
		var columns, sources []byte
		if err := rows.Scan(&v.Schema, &v.Name, &v.Owner, &v.Definition, &columns, &sources); err != nil {
			return nil, err
		}
		if err := errors.Join(json.Unmarshal(columns, &v.Columns), json.Unmarshal(sources, &v.Sources)); err != nil {
			return nil, err
		}
		c.views, c.byName[v.FullName()] = append(c.views, &v), &v
	}
	return c, rows.Err()
}
