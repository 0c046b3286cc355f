package lake

import "context"

// Need says which parts of a table's files a statement reads.
type Need struct {
	// Columns are places in Snapshot.Columns.
	Columns []int
	// Wanted, if not nil, reports whether some adjacent rows of a file may matter. Stats is as File.Stats.
	Wanted func(f *File, firstRow, rows int64, stats []ColumnStats) bool
}

// Stage returns the files in the form in which the engine reads them, which lasts until release is called.
func (s *Snapshot) Stage(_ context.Context, files []*File, _ Need) (staged []*File, release func(), err error) {
	return files, func() {}, nil
}
