package catalog

import (
	"context"
	"database/sql"
)

// Ping reads from the store itself, where State may answer from memory.
func (s *Store) Ping(ctx context.Context) error {
	return s.read(ctx, func(tx *sql.Tx) error {
		var latest int64
		return tx.QueryRow("SELECT coalesce(max(id), 0) FROM history").Scan(&latest)
	})
}
