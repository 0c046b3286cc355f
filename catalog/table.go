package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/dowser/dowser/types"
)

// Table is a foreign table: where its files lie, and how to read them. One that a Store returns must not be changed.
type Table struct {
	Name
	Owner string
	// Columns is empty if they are to be found from the files.
	Columns []Column
	// Options include the location and the format.
	Options map[string]string
}

// Column is a declared column.
type Column struct {
	Name string `json:"name"`
	// Type is as SQL spells it.
	Type string `json:"type"`
}

// Table returns the foreign table of exactly this name, or nil.
func (s *Store) Table(ctx context.Context, name Name) (*Table, error) {
	c, err := s.refresh(ctx)
	if err != nil {
		return nil, err
	}
	return c.table(name), nil
}

func (c *contents) table(name Name) *Table {
	if i := slices.IndexFunc(c.tables, func(t *Table) bool { return t.Name == name }); i >= 0 {
		return c.tables[i]
	}
	return nil
}

// Follow gives apply all foreign tables, now and whenever the catalog turns out to have changed.
// Calls never overlap, and the catalog cannot be read while they fail.
func (s *Store) Follow(ctx context.Context, apply func([]*Table) error) error {
	return s.transact(ctx, func(*sql.Tx) error {
		s.follower = apply
		return apply(s.latest.Load().tables)
	})
}

// CreateTable adds a foreign table.
func (s *Store) CreateTable(ctx context.Context, t *Table) error {
	columns, _ := json.Marshal(t.Columns) // Both hold only text.
	options, _ := json.Marshal(t.Options)
	return s.change(ctx, func(tx *sql.Tx, c *contents) error {
		if c.byName[t.Name] != nil || c.table(t.Name) != nil {
			return taken(t.Name)
		}
		_, err := tx.Exec("INSERT INTO foreign_tables (schema_name, name, owner, columns, options) VALUES ($1, $2, $3, $4, $5)",
			t.Schema, t.Name.Name, t.Owner, string(columns), string(options))
		return err
	})
}

// DropTables removes foreign tables as DropViews does views.
func (s *Store) DropTables(ctx context.Context, names []Name, cascade bool) (dependents []Name, err error) {
	return s.drop(ctx, "foreign table", names, cascade)
}

func loadTables(tx *sql.Tx) (tables []*Table, err error) {
	rows, err := tx.Query("SELECT schema_name, name, owner, columns, options FROM foreign_tables ORDER BY schema_name, name")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var t Table
		var columns, options []byte
		if err := rows.Scan(&t.Schema, &t.Name.Name, &t.Owner, &columns, &options); err != nil {
			return nil, err
		}
		if err := errors.Join(json.Unmarshal(columns, &t.Columns), json.Unmarshal(options, &t.Options)); err != nil {
			return nil, err
		}
		tables = append(tables, &t)
	}
	return tables, rows.Err()
}

func taken(name Name) error {
	return types.Errorf(types.DuplicateTable, `relation "%s" already exists`, name.Name)
}
