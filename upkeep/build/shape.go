package build

import "github.com/dowser/dowser/index"

// DefaultBuckets returns the bucket count that a full build chooses for so many rows.
func DefaultBuckets(rows int64) int { return defaultSizes.buckets(rows) }

// IsSmall reports whether a quick optimize may merge a file.
func IsSmall(f *index.File) bool { return defaultSizes.small(f) }
