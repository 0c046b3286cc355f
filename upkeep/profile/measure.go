package profile

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
)

// SmallFile is the size below which a data file counts as small.
const SmallFile = 32 << 20

// Storage is what a table or a partition takes in storage.
type Storage struct {
	// Partition is empty for the whole table.
	Partition string
	// These are bytes, by lake.Purpose. Live includes the files of deleted rows.
	Live, Old, Log, Other int64
	// Files counts those with live data, and Small those of them below SmallFile.
	Files, Small int64
	// Classes has the bytes in each storage class. It is nil on a disk.
	Classes map[string]int64
	// Modified is when a file with live data was last written.
	Modified time.Time

	// written is what its files come to on each day that they were written, and growth what the catalog has of it.
	written map[int64]amount
	growth  []catalog.Growth
}

// Bytes is all that it takes.
func (s *Storage) Bytes() int64 { return s.Live + s.Old + s.Log + s.Other }

// Measure lists a table's storage, and records its growth. It returns the whole table, and then its partitions by name.
func (p *Profiler) Measure(ctx context.Context, table *lake.Snapshot) ([]*Storage, error) {
	began, ground := time.Now(), table.Ground()
	entries, err := ground.List(ctx)
	if err != nil {
		return nil, err
	}
	byPart, nameOf := map[int64]*Storage{wholeTable: {}}, map[*lake.File]string{nil: ""}
	for _, f := range table.Files {
		name := catalog.PartitionOf(table, f)
		if nameOf[f] = name; byPart[hash(name)] == nil {
			byPart[hash(name)] = &Storage{Partition: name}
		}
	}
	for _, e := range entries {
		purpose, file, _ := ground.Holds(e.Path)
		if byPart[wholeTable].add(e, purpose); nameOf[file] != "" {
			byPart[hash(nameOf[file])].add(e, purpose)
		}
	}
	growth, err := p.cfg.Catalog.Measure(ctx, p.subjectOf(p.cfg.Catalog.Known(), table), began, func(known []catalog.Growth, measured time.Time) []catalog.Growth {
		return changes(known, byPart, catalog.DayOf(measured), catalog.DayOf(began))
	})
	if err != nil {
		return nil, err
	}
	for _, g := range growth {
		if s := byPart[g.Part]; s != nil {
			s.growth = append(s.growth, g)
		}
	}
	return slices.SortedFunc(maps.Values(byPart), func(a, b *Storage) int { return strings.Compare(a.Partition, b.Partition) }), nil
}

func (s *Storage) add(e format.Entry, purpose lake.Purpose) {
	if s.written == nil {
		s.written = map[int64]amount{}
	}
	written := amount{bytes: e.Size}
	switch purpose {
	case lake.LiveData:
		if s.Live, s.Files, written.files = s.Live+e.Size, s.Files+1, 1; e.Size < SmallFile {
			s.Small++
		}
		if e.Modified.After(s.Modified) {
			s.Modified = e.Modified
		}
	case lake.LiveDeletes:
		s.Live += e.Size
	case lake.OldData:
		s.Old += e.Size
	case lake.LogData:
		s.Log += e.Size
	case lake.OtherData:
		s.Other += e.Size
	}
	s.written[catalog.DayOf(e.Modified)] = s.written[catalog.DayOf(e.Modified)].plus(written)
	if e.Class != "" {
		if s.Classes == nil {
			s.Classes = map[string]int64{}
		}
		s.Classes[e.Class] += e.Size
	}
}
