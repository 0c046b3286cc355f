package catalog

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// patience is how long a database may take to accept a connection, or to say whether anything has changed.
const patience = 10 * time.Second

// transact does work while no other process writes. It can be canceled while it waits its turn, and not afterwards.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	if err := acquire(ctx, s.writing); err != nil {
		return err
	}
	defer func() { <-s.writing }()
	tx, err := s.backend.beginWrite(ctx, s.writer)
	if err != nil {
		return storeError(err)
	}
	defer func() { _ = tx.Rollback() }() // In case of a panic.
	return finish(tx, work(tx))
}

// read does short work that sees one moment of the database.
func (s *Store) read(ctx context.Context, work func(*sql.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return context.Cause(ctx)
	}
	tx, err := s.backend.beginRead(ctx, s.db)
	if err != nil {
		return storeError(err)
	}
	defer func() { _ = tx.Rollback() }() // In case of a panic.
	return finish(tx, work(tx))
}

// finish commits, unless the work failed.
func finish(tx *sql.Tx, failure error) error {
	if failure != nil {
		_ = tx.Rollback() // If it fails the connection is lost, and the transaction with it.
		return storeError(failure)
	}
	return storeError(tx.Commit())
}

func acquire(ctx context.Context, lock chan<- struct{}) error {
	select {
	case lock <- struct{}{}:
		return nil
	default:
	}
	select {
	case lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// eachRow scans each row of a query into the same places, and calls visit.
func eachRow(tx *sql.Tx, query string, args, places []any, visit func() error) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(places...); err == nil {
			err = visit()
		}
	}
	return errors.Join(err, rows.Close(), rows.Err())
}
