// Package catalogtest gives tests catalogs of their own in a PostgreSQL database.
package catalogtest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
)

// URL returns that of the catalog which stands in for a state folder's, and drops it when the test ends.
// Those who share the folder share the catalog.
func URL(t testing.TB, database, folder string) string {
	t.Helper()
	address, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	schema := fmt.Sprintf("dowser_test_%.8x", sha256.Sum256([]byte(folder)))
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		conn, err := pgx.Connect(ctx, database)
		if err == nil {
			defer func() { _ = conn.Close(ctx) }()
			_, err = conn.Exec(ctx, "DROP SCHEMA IF EXISTS "+schema+" CASCADE")
		}
		if err != nil {
			t.Error(err)
		}
	})
	parameters := address.Query()
	parameters.Set("schema", schema)
	address.RawQuery = parameters.Encode()
	return address.String()
}
