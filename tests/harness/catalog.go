package harness

import (
	"flag"
	"testing"

	"github.com/dowser/dowser/tests/catalogtest"
)

var catalogDatabase = flag.String("catalog", "", "keep every server's catalog in a schema of the PostgreSQL database at this `URL`")

// Catalog returns the Config.Catalog of the servers with a state folder. It is empty without the flag -catalog.
func Catalog(t testing.TB, state string) string {
	if *catalogDatabase == "" {
		return ""
	}
	return catalogtest.URL(t, *catalogDatabase, state)
}
