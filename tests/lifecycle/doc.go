// Package lifecycle tests the commands and the background work that keep indexes current, as a client sees them.
package lifecycle
