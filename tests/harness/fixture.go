package harness

import _ "embed" // for the fixture

// Fixture makes the tables events, users and countries, in PostgreSQL and in DuckDB alike.
//
//go:embed fixture.sql
var Fixture string
