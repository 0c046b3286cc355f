package lookup

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

const (
	// memoryPageRows is the length of the pages that an appended file is held in.
	memoryPageRows = 1024
	// valueBytes guesses what a value takes there.
	valueBytes = 3
	// maxAppendedFiles bounds the searches that each lookup must make in them.
	maxAppendedFiles = 1024
)

// appendedLimit is the memory that the appended files of one lookup may take.
func (e *Executor) appendedLimit() int64 { return e.cache.limit / 2 }

// appendedFiles returns those that may hold a row of the search, or false if they are too much to keep in memory.
func (s *search) appendedFiles(limit int64) (files []*lake.File, ok bool) {
	var size int64
	for _, f := range s.Drift.Appended {
		if f.Live() == 0 || !s.mayMatch(f) {
			continue
		}
		files = append(files, f)
		for _, c := range s.Columns {
			size += max(f.Live()*valueBytes, statsOf(f, c).Bytes)
		}
	}
	return files, size <= limit && len(files) <= maxAppendedFiles
}

func (s *search) mayMatch(f *lake.File) bool {
	for _, test := range s.filters {
		if !test.values.mayMatch(statsOf(f, s.Columns[test.column])) {
			return false
		}
	}
	return true
}

// unknownStats are those of an expression in a file of the table.
var unknownStats lake.ColumnStats

func statsOf(f *lake.File, c plan.LookupColumn) *lake.ColumnStats {
	if c.Ordinal < 0 {
		return &unknownStats
	}
	return &f.Stats[c.Ordinal]
}

// shapeOf spells all but the index and the file that the contents of an appended segment depend on.
func shapeOf(l *plan.Lookup) string {
	b := binary.AppendUvarint(make([]byte, 0, 256), uint64(len(l.Keys)))
	for _, c := range l.Columns {
		var id string // An expression is known by its place.
		if c.Ordinal >= 0 {
			id = l.Scan.Table.Columns[c.Ordinal].ID
		}
		for _, n := range [...]int{c.Place, int(c.Type.Kind), c.Type.Precision, c.Type.Scale, len(id)} {
			b = binary.AppendVarint(b, int64(n))
		}
		b = append(b, id...)
	}
	return string(b)
}

// loadAppended has the engine read and sort a file, so that its values are
// exactly those that a query would see. If they turn out too large, the segment has no columns.
func (e *Executor) loadAppended(ctx context.Context, l *plan.Lookup, f *lake.File) (*segment, error) {
	staged, release, err := l.Scan.Table.Stage(ctx, []*lake.File{f}, needOf(l))
	if err != nil {
		return nil, err
	}
	defer release()
	query, err := appendedQuery(ctx, l, staged)
	if err != nil {
		return nil, err
	}
	rows, err := e.engine.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	const bareSize = 512
	s := &segment{columns: make([]column, sourcePlace(l.Index)), size: bareSize}
	builders := make([]pageBuilder, len(l.Columns))
	for i, c := range l.Columns {
		s.columns[c.Place] = column{layout: layoutOf(c.Type), firsts: []int{0}}
		builders[i] = pageBuilder{segment: s, column: &s.columns[c.Place], withLows: c.Place == 0}
	}
	for s.size <= e.appendedLimit() {
		batch, err := rows.Next()
		if err != nil {
			return nil, err
		}
		if batch == nil {
			for i := range builders {
				builders[i].finishPage()
			}
			if _, changed := l.Scan.Table.Changed([]*lake.File{f}); changed {
				return nil, errUnsuited
			}
			return s, nil
		}
		for i := range builders {
			for row := range batch.Len() {
				builders[i].add(batch.Value(row, i))
			}
		}
		s.rows += batch.Len()
	}
	return &segment{size: bareSize}, nil
}

// stageAhead has the files that are not in memory copied all at once, and not one by one as they are loaded.
func (e *Executor) stageAhead(ctx context.Context, l *plan.Lookup, key segmentKey, files []*lake.File) (release func(), err error) {
	var missing []*lake.File
	for _, f := range files {
		if key.appended, key.deleted = f.Identity, f.Deleted; !e.cache.has(key) {
			missing = append(missing, f)
		}
	}
	_, release, err = l.Scan.Table.Stage(ctx, missing, needOf(l))
	return release, err
}

// pageBuilder gathers values into the pages of a column that is held in memory.
type pageBuilder struct {
	segment  *segment
	column   *column
	withLows bool

	rows, count int
	present     [memoryPageRows / 64]uint64
	words       []int64
	bytes       []byte
	starts      []int32
}

func (b *pageBuilder) add(v types.Value) {
	if b.rows == 0 && b.withLows {
		b.column.lows = append(b.column.lows, v.Clone())
		b.segment.size += int64(len(v.Str()))
	}
	if !v.IsNull() {
		b.present[b.rows/64] |= 1 << (b.rows % 64)
		b.count++
		b.store(v)
	}
	if b.rows++; b.rows == memoryPageRows || len(b.bytes) > maxPageBytes {
		b.finishPage()
	}
}

func (b *pageBuilder) store(v types.Value) {
	switch physical := b.column.physical; {
	case physical == format.Float:
		b.words = append(b.words, int64(math.Float32bits(float32(v.Float()))))
	case physical == format.Double:
		b.words = append(b.words, int64(math.Float64bits(v.Float())))
	case physical == format.ByteArray:
		b.bytes = append(binary.LittleEndian.AppendUint32(b.bytes, uint32(len(v.Str()))), v.Str()...)
		b.starts = append(b.starts, int32(len(b.bytes)))
	case v.Kind() == types.UUID:
		b.bytes = append(b.bytes, v.Str()...)
	case physical == format.FixedLenByteArray:
		n, _ := v.Numeric()
		b.bytes = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b.bytes, uint64(n.Hi)), n.Lo)
	default:
		n, _ := v.Numeric()
		b.words = append(b.words, int64(n.Lo))
	}
}

func (b *pageBuilder) finishPage() {
	if b.rows == 0 {
		return
	}
	c, p := b.column, &page{count: b.count}
	if b.count < b.rows {
		p.present = append(p.present, b.present[:]...)
	}
	if c.width() > 0 {
		p.numbers = packNumbers(b.words)
	} else {
		p.bytes = append([]byte{}, b.bytes...)
	}
	if c.physical == format.ByteArray {
		p.starts = append([]int32{0}, b.starts...)
	}
	const slotBytes = 128 // For the page's entries in the column's lists.
	b.segment.size += p.measure(cap(p.bytes)+cap(p.numbers.data)).size + slotBytes
	c.firsts, c.slots = append(c.firsts, c.firsts[len(c.slots)]+b.rows), append(c.slots, slot{})
	c.slots[len(c.slots)-1].page.Store(p)
	clear(b.present[:])
	b.rows, b.count, b.words, b.bytes, b.starts = 0, 0, b.words[:0], b.bytes[:0], b.starts[:0]
}
