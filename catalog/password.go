package catalog

import (
	"context"
	"crypto/rand"
	"database/sql"
	"time"
)

// SetVerifier keeps what checks the password of a role, and Puts the role. An empty verifier leaves it none.
func (tx *Tx) SetVerifier(role *Role, verifier string) error {
	if role.PasswordSet = tx.Now; verifier == "" {
		role.PasswordSet = time.Time{}
	}
	if err := tx.Put(role); err != nil {
		return err
	}
	if _, err := tx.sql.Exec("DELETE FROM passwords WHERE role_id = $1", role.ID); err != nil || verifier == "" {
		return err
	}
	_, err := tx.sql.Exec("INSERT INTO passwords (role_id, verifier) VALUES ($1, $2)", role.ID, verifier)
	return err
}

// RemoveRole is Remove for a role, whose verifier goes with it.
func (tx *Tx) RemoveRole(role *Role) error {
	if _, err := tx.sql.Exec("DELETE FROM passwords WHERE role_id = $1", role.ID); err != nil {
		return err
	}
	return tx.Remove(role)
}

// Verifier returns what checks the password of the role with an ID, or nothing if it has none.
func (s *Store) Verifier(ctx context.Context, roleID int64) (verifier string, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow("SELECT coalesce(max(verifier), '') FROM passwords WHERE role_id = $1", roleID).Scan(&verifier)
	})
	return verifier, err
}

// decoyRole is the ID, which no role has, under which DecoySecret is kept.
const decoyRole = -1

// DecoySecret returns a random text that is the same on every server of the catalog, and after a restart.
func (s *Store) DecoySecret(ctx context.Context) (string, error) {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO passwords (role_id, verifier) VALUES ($1, $2) ON CONFLICT DO NOTHING", decoyRole, rand.Text())
		return err
	})
	if err != nil {
		return "", err
	}
	return s.Verifier(ctx, decoyRole)
}
