// Package lookup checks that queries which are answered from an index's pages
// give what the engine gives on the table's own files.
package lookup
