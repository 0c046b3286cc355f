// Package catalog keeps what users define and the lake's files cannot say: views and foreign tables.
//
// A Store is one SQLite database, which any number of processes may share. Every
// change is one write transaction that checks what it depends on. Readers use a
// copy in memory, because names are looked up on every query's path.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"

	_ "github.com/mattn/go-sqlite3" // the driver

	"github.com/dowser/dowser/types"
)

// fileName is the database's name in the state folder.
const fileName = "catalog.db"

// migrations[n] takes the database from format n to n+1. Add to the end, and never edit one.
var migrations = []string{
	`CREATE TABLE revision (number INTEGER NOT NULL);
	INSERT INTO revision VALUES (0);
	CREATE TABLE views (
		schema_name TEXT NOT NULL,
		name        TEXT NOT NULL,
		owner       TEXT NOT NULL,
		definition  TEXT NOT NULL,
		columns     TEXT NOT NULL, -- JSON
		sources     TEXT NOT NULL, -- JSON
		PRIMARY KEY (schema_name, name)
	)`,
	`CREATE TABLE foreign_tables (
		schema_name TEXT NOT NULL,
		name        TEXT NOT NULL,
		owner       TEXT NOT NULL,
		columns     TEXT NOT NULL, -- JSON
		options     TEXT NOT NULL, -- JSON
		PRIMARY KEY (schema_name, name)
	)`,
}

// Store is an open catalog. It is safe for concurrent use.
type Store struct {
	db     *sql.DB
	latest atomic.Pointer[contents]
	// follower is used only in a transaction, of which there is one at a time.
	follower func([]*Table) error
}

// Open opens the catalog in a folder, and creates both if need be. With no folder it lives in memory.
func Open(ctx context.Context, folder string) (*Store, error) {
	source := ":memory:"
	if folder != "" {
		path, err := createPrivately(folder)
		if err != nil {
			return nil, fmt.Errorf("cannot write to the state folder: %w", err)
		}
		source = (&url.URL{Scheme: "file", Path: path}).String()
	}
	db, err := sql.Open("sqlite3", source+"?_txlock=immediate&_busy_timeout=10000&_synchronous=FULL")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // A database in memory belongs to its connection.
	s := &Store{db: db}
	if err = s.transact(ctx, migrate); err == nil {
		_, err = s.refresh(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", filepath.Join(folder, fileName), err), db.Close())
	}
	return s, nil
}

// Close releases the database.
func (s *Store) Close() error { return s.db.Close() }

// createPrivately makes the file before SQLite does, which would let everyone read it.
func createPrivately(folder string) (string, error) {
	path, err := filepath.Abs(filepath.Join(folder, fileName))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return path, nil
	}
	if err != nil {
		return "", err
	}
	return path, file.Close()
}

func migrate(tx *sql.Tx) error {
	format, err := readFormat(tx)
	if err != nil {
		return err
	}
	for ; format < len(migrations); format++ {
		if _, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[format], format+1)); err != nil {
			return err
		}
	}
	return nil
}

func readFormat(tx *sql.Tx) (int, error) {
	var format int
	if err := tx.QueryRow("PRAGMA user_version").Scan(&format); err != nil {
		return 0, err
	}
	if format < 0 || format > len(migrations) {
		return 0, types.Errorf(types.FeatureNotSupported,
			"the catalog has format %d, and this version of Dowser reads up to %d: use a newer version", format, len(migrations))
	}
	return format, nil
}

// transact does work while no other process writes. Once begun it is not
// interrupted, which would cost the connection.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return storeError(err)
	}
	if err := work(tx); err != nil {
		return errors.Join(storeError(err), tx.Rollback())
	}
	return storeError(tx.Commit())
}

// storeError gives a SQLSTATE to an error that has none.
func storeError(err error) error {
	if types.CodeOf(err) == types.InternalError {
		return types.Errorf(types.IOError, "could not access the catalog: %w", err)
	}
	return err
}
