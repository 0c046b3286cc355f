// Package catalog keeps what users define and the lake's files cannot say: databases, schemas,
// foreign tables, views, functions and roles, with their comments, properties, grants and history.
//
//	Store ─State─▶ State ─Rights─▶ Rights      what there is, and who may use it
//	Store ─Change─▶ Tx ─▶ objects + history    one writer at a time
//
// Any number of processes may share a Store. Readers use a State in memory,
// because names and grants are looked up on every query's path.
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
	`CREATE TABLE objects (
		id       INTEGER PRIMARY KEY,
		kind     TEXT NOT NULL,
		revision INTEGER NOT NULL,
		body     TEXT -- JSON, or NULL once dropped
	);
	CREATE INDEX objects_by_revision ON objects (revision);
	CREATE TABLE history (
		id INTEGER PRIMARY KEY, at INTEGER NOT NULL, role_name TEXT NOT NULL, door TEXT NOT NULL, action TEXT NOT NULL,
		kind TEXT NOT NULL, database_name TEXT NOT NULL, schema_name TEXT NOT NULL, name TEXT NOT NULL, variant TEXT NOT NULL,
		object_id INTEGER NOT NULL, before TEXT, after TEXT
	);
	UPDATE revision SET number = number + 1;
	INSERT INTO objects (kind, revision, body) VALUES
		('database', 1, '{"name":"lake","owner":"dowser","grants":[{"grantee":"public","privilege":"CONNECT"}]}'),
		('schema', 1, '{"database":"lake","name":"public","owner":"dowser","grants":[{"grantee":"public","privilege":"USAGE"}]}');
	INSERT INTO objects (kind, revision, body) SELECT 'view', 1, json_object('database', 'lake', 'schema', schema_name, 'name', name,
		'owner', owner, 'definition', definition, 'columns', json(columns), 'sources', json(sources)) FROM views;
	INSERT INTO objects (kind, revision, body) SELECT 'table', 1, json_object('database', 'lake', 'schema', schema_name, 'name', name,
		'owner', owner, 'columns', json(columns), 'options', json(options)) FROM foreign_tables;
	DROP TABLE views;
	DROP TABLE foreign_tables`,
	`CREATE TABLE passwords (role_id BIGINT PRIMARY KEY, verifier TEXT NOT NULL)`,
}

// Store is an open catalog. It is safe for concurrent use.
type Store struct {
	db     *sql.DB
	latest atomic.Pointer[State]
	// followers are used only in a transaction, of which there is one at a time.
	followers []func(*State)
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
	s.latest.Store(&State{objects: map[Key]Object{}, keys: map[int64]Key{}})
	if err = s.transact(ctx, migrate); err == nil {
		_, err = s.State(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", filepath.Join(folder, fileName), err), db.Close())
	}
	return s, nil
}

// State returns the catalog with every change that any process had made before the call.
func (s *Store) State(ctx context.Context) (*State, error) {
	known := s.latest.Load()
	var revision int64
	if err := s.db.QueryRowContext(context.WithoutCancel(ctx), "SELECT number FROM revision").Scan(&revision); err != nil {
		return nil, storeError(err)
	}
	if revision == known.Revision {
		return known, nil
	}
	err := s.transact(ctx, func(tx *sql.Tx) (err error) {
		if known, err = s.latest.Load().advance(tx); err == nil && known != s.latest.Load() {
			for _, follow := range s.followers {
				follow(known)
			}
			s.latest.Store(known)
		}
		return err
	})
	return known, err
}

// Known returns the latest state that this process has seen.
func (s *Store) Known() *State { return s.latest.Load() }

// Follow gives apply the present state, and each later one before State returns it. Calls never overlap, and must not use the Store.
func (s *Store) Follow(ctx context.Context, apply func(*State)) error {
	return s.transact(ctx, func(*sql.Tx) error {
		s.followers = append(s.followers, apply)
		apply(s.latest.Load())
		return nil
	})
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
