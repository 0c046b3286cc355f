// Package state tests what a connection remembers: settings, transactions,
// cursors, prepared statements, views and functions.
//
// Each line of a script in testdata is one simple query. The file beside it holds
// what PostgreSQL answered. To record those again, give -postgres the URL of a database.
package state
