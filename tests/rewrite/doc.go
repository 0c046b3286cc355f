// Package rewrite checks, over the wire, that an index never changes an answer.
package rewrite
