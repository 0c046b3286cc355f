// Package catalog tests what pg_catalog says of things that PostgreSQL cannot be asked about: a lake's files, and Dowser's sessions.
package catalog
