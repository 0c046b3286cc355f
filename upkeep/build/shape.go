package build

import "github.com/dowser/dowser/index"

// A build ends a file at about FileRows and a row group at about GroupRows. It gives a column
// a dictionary only if the mean value of a row group repeats DictionaryReuse times.
const (
	FileRows        = 1 << 20
	GroupRows       = 64 << 10
	DictionaryReuse = 8
)

// DefaultBuckets returns the bucket count that a full build chooses for so many rows.
func DefaultBuckets(rows int64) int { return defaultSizes.buckets(rows) }

// IsSmall reports whether a quick optimize may merge a file.
func IsSmall(kind index.Kind, f *index.File) bool { return defaultSizes.of(kind).small(f) }

// Rows returns about how many rows a build puts in a file, and in a row group, of a kind of index.
func Rows(kind index.Kind) (file, group float64) {
	s := defaultSizes.of(kind)
	return float64(s.fileRows), float64(s.groupRows)
}
