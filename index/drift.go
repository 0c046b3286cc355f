package index

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/lake"
)

// Source is a table file that an index has read. Its bitmaps hold row numbers, never change, and are nil when empty.
type Source struct {
	ID int32
	lake.Identity
	// Rows is the file's, deleted or not.
	Rows int64
	// Dead is set once the file is known to have left the table. Its rows may still lie in data files.
	Dead bool
	// Absent are the rows that the index does not hold: they were deleted when it read the file, or it has dropped them since.
	Absent *roaring64.Bitmap
	// DeadRows are those that it holds, and found deleted at its last refresh. Only upkeep heeds them.
	DeadRows *roaring64.Bitmap
}

// Held returns how many of the file's rows the index holds. For a dead source, that is the most it may.
func (s *Source) Held() int64 { return s.Rows - cardinality(s.Absent) }

// WithoutDeadRows returns the source as it is once its dead rows are in no data file.
func (s *Source) WithoutDeadRows() Source {
	after := *s
	if s.DeadRows != nil {
		after.Absent, after.DeadRows = roaring64.Or(orEmpty(s.Absent), s.DeadRows), nil
	}
	return after
}

// Exclusion is the rows of an index that a reader must drop.
type Exclusion struct {
	// Sources are the sorted IDs of those that are dropped whole.
	Sources []int32
	// Rows has the numbers of the rows that are dropped of other sources.
	Rows map[int32]*roaring64.Bitmap
	// RowCount is how many those are, and Most bounds the dropped rows of both kinds.
	RowCount, Most int64
}

// IsEmpty reports whether every row is kept.
func (e *Exclusion) IsEmpty() bool { return len(e.Sources) == 0 && len(e.Rows) == 0 }

// LineageColumns returns how many of the lineage columns, from the first, tell whether a row is dropped.
func (e *Exclusion) LineageColumns() int {
	if len(e.Rows) > 0 {
		return lineageColumns
	}
	return min(len(e.Sources), 1)
}

// Has reports whether the row with this lineage is dropped.
func (e *Exclusion) Has(source int32, row int64) bool {
	if rows := e.Rows[source]; rows != nil {
		return rows.Contains(uint64(row))
	}
	_, found := slices.BinarySearch(e.Sources, source)
	return found
}

func (e *Exclusion) addSource(s *Source) {
	at, _ := slices.BinarySearch(e.Sources, s.ID)
	e.Sources, e.Most = slices.Insert(e.Sources, at, s.ID), e.Most+s.Held()
}

func (e *Exclusion) addRows(s *Source, rows *roaring64.Bitmap) {
	if rows == nil {
		return
	}
	if e.Rows == nil {
		e.Rows = map[int32]*roaring64.Bitmap{}
	}
	count := cardinality(rows)
	e.Rows[s.ID], e.RowCount, e.Most = rows, e.RowCount+count, e.Most+count
}

// Dead returns what the index has noted as gone from its table.
func (s *Snapshot) Dead() (dead Exclusion) {
	for i := range s.Sources {
		if source := &s.Sources[i]; source.Dead {
			dead.addSource(source)
		} else {
			dead.addRows(source, source.DeadRows)
		}
	}
	return dead
}

// Drift is how a table differs from what an index holds. A file that was overwritten, or has regained
// a row that the index lacks, is both appended and deleted. So is one that has lost a row, if the index Summarizes.
// Callers share a Drift and must not change it.
type Drift struct {
	// Matched has the table's file for each source that stands in for one, by ID.
	Matched  map[int32]*lake.File
	Appended []*lake.File
	// Shrunk has, by their sources' IDs, those of Appended that have only lost rows since they were summarized.
	Shrunk map[int32]*lake.File
	// Deleted are the sources that match no file, and are not marked Dead yet.
	Deleted []Source
	// DeletedRows have left the matched files since the index noted its DeadRows, and RestoredRows have come back.
	DeletedRows, RestoredRows int64
	// Excluded is all that the index holds and the table does not, noted or not.
	Excluded Exclusion
}

// IsEmpty reports whether a refresh would have nothing to read or note.
func (d *Drift) IsEmpty() bool {
	return len(d.Appended)+len(d.Deleted) == 0 && d.DeletedRows+d.RestoredRows == 0
}

type tableDrift struct {
	table *lake.Snapshot
	Drift
}

// Drift compares the index's sources with a table's files, as sets. A source matches a file if it holds
// all the rows that the file has in the table. A dead source matches nothing, even if its file comes back.
func (s *Snapshot) Drift(table *lake.Snapshot) Drift {
	if last := s.lastDrift.Load(); last != nil && last.table == table {
		return last.Drift
	}
	drift := s.match(table.Files)
	for i := range s.Sources {
		source := &s.Sources[i]
		if f := drift.Matched[source.ID]; f != nil {
			rows := without(f.Deleted, source.Absent)
			drift.Excluded.addRows(source, rows)
			drift.DeletedRows += cardinality(without(rows, source.DeadRows))
			drift.RestoredRows += cardinality(without(source.DeadRows, rows))
			continue
		}
		if drift.Excluded.addSource(source); !source.Dead {
			drift.Deleted = append(drift.Deleted, *source)
		}
	}
	drift.Appended, drift.Deleted, drift.Excluded.Sources = slices.Clip(drift.Appended), slices.Clip(drift.Deleted), slices.Clip(drift.Excluded.Sources)
	s.lastDrift.Store(&tableDrift{table, drift})
	return drift
}

func (s *Snapshot) match(files []*lake.File) Drift {
	living := make(map[lake.Identity]*Source, len(s.Sources))
	for i := range s.Sources {
		if source := &s.Sources[i]; !source.Dead {
			living[source.Identity] = source
		}
	}
	drift := Drift{Matched: make(map[int32]*lake.File, len(living))}
	if s.Kind.Summarizes() {
		drift.Shrunk = map[int32]*lake.File{}
	}
	for _, f := range files {
		switch source := living[f.Identity]; {
		case source == nil || without(source.Absent, f.Deleted) != nil:
			drift.Appended = append(drift.Appended, f)
		case s.Kind.Summarizes() && without(f.Deleted, source.Absent) != nil:
			drift.Appended, drift.Shrunk[source.ID] = append(drift.Appended, f), f
		default:
			drift.Matched[source.ID] = f
		}
	}
	return drift
}

// without returns the rows of a that are not in b, or nil if there are none.
func without(a, b *roaring64.Bitmap) *roaring64.Bitmap {
	if a != nil && b != nil {
		a = roaring64.AndNot(a, b)
	}
	if a == nil || a.IsEmpty() {
		return nil
	}
	return a
}

func cardinality(rows *roaring64.Bitmap) int64 {
	if rows == nil {
		return 0
	}
	return int64(rows.GetCardinality())
}

func orEmpty(rows *roaring64.Bitmap) *roaring64.Bitmap {
	if rows == nil {
		return roaring64.New()
	}
	return rows
}
