package build

import "github.com/dowser/dowser/index"

// sizes shapes an index's files. DuckDB pays for every file and row group that
// it is given and decodes whole row groups, while a range of keys touches every
// bucket. Hence few buckets, and files small enough for the manifest to rule most out.
type sizes struct {
	bucketRows int64
	// A file ends at the first change of key after fileRows or fileBytes, and at twice either regardless.
	fileRows, fileBytes int
	// A row group ends at groupBytes, or at the first change of key in the few rows after groupRows.
	groupRows, groupBytes int
}

// Bytes are counted before encoding.
var defaultSizes = sizes{
	bucketRows: 8 << 20,
	fileRows:   FileRows, fileBytes: 256 << 20,
	groupRows: GroupRows, groupBytes: 16 << 20,
}

// curveDivisor shrinks the files and row groups of a z-order index. A filter on one of two keys reads
// about the square root of their number, so four times as many halve the rows that it decodes.
const curveDivisor = 4

// of returns the sizes for a kind of index.
func (s sizes) of(kind index.Kind) sizes {
	if kind == index.ZOrder {
		s.fileRows, s.groupRows = s.fileRows/curveDivisor, s.groupRows/curveDivisor
	}
	return s
}

// A page ends at about pageBytes once encoded, or at pageValues.
const (
	pageBytes  = 8 << 10
	pageValues = 8 << 10
)

// mostGroupRows is where a row group ends whatever its keys. A key that spans two costs a remote lookup four times the bytes.
func (s sizes) mostGroupRows() int { return s.groupRows + s.groupRows/256 }

// buckets returns the default bucket count: a power of two, so that unequal counts nest.
func (s sizes) buckets(rows int64) int {
	buckets := 1
	for buckets < MaxBuckets && rows > int64(buckets)*s.bucketRows {
		buckets *= 2
	}
	return buckets
}

// small reports whether a file is well short of the size at which a build would end it.
// Its bytes are counted after encoding, which often shrinks them several times.
func (s sizes) small(f *index.File) bool {
	return f.Rows < int64(s.fileRows/2) && f.Bytes < int64(s.fileBytes/8)
}
