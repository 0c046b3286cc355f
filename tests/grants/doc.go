// Package grants tests roles and privileges: how they are defined, and that they hold everywhere.
package grants
