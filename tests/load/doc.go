// Package load tests the built binary under strain: large results, many
// clients, little memory, signals and hostile SQL. The tests run at a small size,
// and at full size with -full.
package load
