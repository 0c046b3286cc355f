package iceberg

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	ice "github.com/apache/iceberg-go"

	"github.com/dowser/dowser/lake/format"
)

type modelRow struct {
	K *int32 `parquet:"k,id(1)"`
	V int32  `parquet:"v,id(2)"`
}

// modelFile is a file together with its contents.
type modelFile struct {
	*listed
	rows []modelRow
	// bothKeys says that an equality delete compares v as well as k.
	bothKeys  bool
	positions []position
}

// modelDeleted applies the specification's rules of scope to one row.
func modelDeleted(files []*modelFile, d *modelFile, n int) bool {
	var byEquality, byPosition, byVector, hasVector bool
	for _, del := range files {
		together := del.spec == d.spec && slices.Equal(del.partition, d.partition)
		switch {
		case del.content == ice.EntryContentEqDeletes && d.sequence < del.sequence && (together || del.spec == 0):
			byEquality = byEquality || slices.ContainsFunc(del.rows, func(r modelRow) bool {
				own := d.rows[n]
				return (r.K == nil && own.K == nil || r.K != nil && own.K != nil && *r.K == *own.K) && (!del.bothKeys || r.V == own.V)
			})
		case del.content != ice.EntryContentPosDeletes || d.sequence > del.sequence:
		case del.format == ice.ParquetFile:
			byPosition = byPosition || slices.Contains(del.positions, d.row(int64(n)))
		case del.positions[0].Path == d.row(0).Path:
			hasVector, byVector = true, slices.Contains(del.positions, d.row(int64(n)))
		}
	}
	return byEquality || byVector || byPosition && !hasVector
}

// model changes a table at random.
type model struct {
	*fixture
	*rand.Rand
	files []*modelFile
}

func (m *model) dataFiles() []*modelFile {
	return slices.DeleteFunc(slices.Clone(m.files), func(f *modelFile) bool { return f.content != ice.EntryContentData })
}

// addRows adds a data file or an equality delete file, with true bounds on k.
func (m *model) addRows(sequence int64, deletes bool) {
	file := &modelFile{bothKeys: m.IntN(2) == 0}
	var ks []int32
	var nulls int64
	for floor, count := m.Int32N(6), 1+m.IntN(7); len(file.rows) < count; {
		row := modelRow{V: m.Int32N(2)}
		if m.IntN(8) == 0 {
			nulls++
		} else {
			ks = append(ks, floor+m.Int32N(3))
			row.K = &ks[len(ks)-1]
		}
		file.rows = append(file.rows, row)
	}
	switch {
	case !deletes:
		file.listed = data(m.fixture, sequence, file.rows...)
	case file.bothKeys:
		file.listed = equalityDeletes(m.fixture, sequence, []int{2, 1}, file.rows...)
	default:
		file.listed = equalityDeletes(m.fixture, sequence, []int{1}, file.rows...)
	}
	if ks != nil {
		file.with(between(slices.Min(ks), slices.Max(ks)))
	}
	file.with(func(b *ice.DataFileBuilder) { b.NullValueCounts(map[int]int64{1: nulls}) })
	if spec := m.IntN(3); spec > 0 {
		file.in(spec, []any{nil, "<nil>"}[m.IntN(2)])
	}
	m.files = append(m.files, file)
}

// addPositions adds a deletion vector for a file, or position deletes for all in its partition.
func (m *model) addPositions(sequence int64, target *modelFile) {
	file := new(modelFile)
	if m.IntN(3) == 0 {
		row := m.IntN(len(target.rows))
		file.listed, file.positions = m.vector(sequence, target.listed, uint64(row)), []position{target.row(int64(row))}
		m.files = slices.DeleteFunc(m.files, func(f *modelFile) bool {
			return f.format == ice.PuffinFile && f.positions[0].Path == file.positions[0].Path
		})
	} else {
		for _, d := range m.dataFiles() {
			if d.spec == target.spec && slices.Equal(d.partition, target.partition) {
				file.positions = append(file.positions, d.row(m.Int64N(int64(len(d.rows)))))
			}
		}
		file.listed = m.positionDeletes(sequence, file.positions...).in(target.spec, target.partition...)
	}
	m.files = append(m.files, file)
}

// change commits a few changes, and returns the rows that are then deleted.
func (m *model) change() [][]uint64 {
	for range 1 + m.IntN(3) {
		// A compaction's files have a sequence number that is older than their commit.
		sequence := max(1, int64(len(m.snapshots)+1-m.IntN(4)/3*m.IntN(5)))
		switch choice, data := m.IntN(8), m.dataFiles(); {
		case choice < 3 || len(data) == 0:
			m.addRows(sequence, false)
		case choice < 5:
			m.addRows(sequence, true)
		case choice < 7:
			m.addPositions(sequence, data[m.IntN(len(data))])
		default:
			i := m.IntN(len(m.files))
			m.files = slices.Delete(m.files, i, i+1)
		}
	}
	var all []*listed
	for _, file := range m.files {
		all = append(all, file.listed)
	}
	m.commit(all...)
	want := make([][]uint64, len(m.dataFiles()))
	for i, d := range m.dataFiles() {
		for n := range d.rows {
			if modelDeleted(m.files, d, n) {
				want[i] = append(want[i], uint64(n))
			}
		}
	}
	return want
}

func TestRandomDeletesFollowTheSpecification(t *testing.T) {
	defer func(usual int64) { batchKeys = usual }(batchKeys)
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			batchKeys = []int64{6, 1000}[seed%2]
			m := &model{fixture: newFixture(t, "1 k int", "2 v int", "3 p string"), Rand: rand.New(rand.NewPCG(seed, 0))}
			m.partition("3 identity")
			m.partition("3 truncate[9]")
			var wants [][][]uint64
			for range 20 {
				wants = append(wants, m.change())
				m.wantDeleted(wants[len(wants)-1]...)
				past := m.IntN(len(wants))
				if got := deletedRows(m.read(format.At{Version: strconv.Itoa(past + 1)})); !slices.EqualFunc(got, wants[past], slices.Equal) {
					t.Fatalf("snapshot %d of %d deletes %v, want %v", past+1, len(wants), got, wants[past])
				}
			}
			m.reader = New(m.folder, Options{})
			m.wantDeleted(wants[len(wants)-1]...)
		})
	}
}
