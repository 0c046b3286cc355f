package catalog

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"
)

const (
	// sweepSize is how many rows of each table go in one transaction.
	sweepSize = 5000
	// sweepPause lets the writers of other processes in.
	sweepPause = 25 * time.Millisecond
	sweepRetry = time.Minute
)

// sweep deletes the rows of abandoned partition sets, a few at a time, until ctx ends.
func (s *Store) sweep(ctx context.Context) {
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.litter:
		case <-again:
		}
		var more bool
		err := s.transact(ctx, func(tx *sql.Tx) (err error) {
			more, err = sweepOnce(tx)
			return err
		})
		switch again = nil; {
		case err != nil && ctx.Err() == nil:
			slog.Warn("dropped partitions are not yet deleted from the catalog", "error", err)
			again = time.After(sweepRetry)
		case more:
			again = time.After(sweepPause)
		}
	}
}

func (s *Store) wakeSweeper() {
	select {
	case s.litter <- struct{}{}:
	default:
	}
}

// sweepOnce reports whether there was anything to do.
func sweepOnce(tx *sql.Tx) (bool, error) {
	var set int64
	if err := tx.QueryRow("SELECT set_id FROM abandoned_sets LIMIT 1").Scan(&set); errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var deleted int64
	for table, key := range map[string]string{"partitions": "key", "partition_values": "entry", "engine_statistics": "key"} {
		first := "SELECT " + key + " FROM " + table + " WHERE set_id = $1 ORDER BY " + key + " LIMIT $2"
		result, err := tx.Exec("DELETE FROM "+table+" WHERE set_id = $1 AND "+key+" <= (SELECT "+key+" FROM ("+first+") AS head ORDER BY 1 DESC LIMIT 1)", set, sweepSize)
		if err != nil {
			return false, err
		}
		n, err := result.RowsAffected()
		if err != nil {
			return false, err
		}
		deleted = max(deleted, n)
	}
	if deleted >= sweepSize {
		return true, nil
	}
	_, err := tx.Exec("DELETE FROM abandoned_sets WHERE set_id = $1", set)
	return true, err
}
