package hivetest

import (
	"context"
	"fmt"
)

// Exec runs statements in the metastore's database.
func (m *MariaDB) Exec(ctx context.Context, statements string) error {
	if said, err := m.client(ctx, "mariadb", "--execute", statements, mariaDatabase).CombinedOutput(); err != nil {
		return fmt.Errorf("mariadb: %w: %s", err, said)
	}
	return nil
}
