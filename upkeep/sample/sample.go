// Package sample estimates what an index would hold from a bounded part of its table.
//
// The part is a few stretches of adjacent rows, spread evenly over the table, so that the engine decodes
// only some row groups. Short runs of each stretch are kept at random. A column is read when it is first asked for,
// and always at the same rows.
package sample

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/kind"
)

const (
	// There are at most so many stretches, of at most stretchRows each. Files that must first be copied give fewer.
	stretches, copiedStretches = 16, 8
	stretchRows                = 32 << 10
	// About sampleRows of those are kept, or as many as take sampleBytes in the table's files.
	sampleRows  = 16 << 10
	sampleBytes = 16 << 20
	// They are kept in runs of runRows, which show how neighbours differ. Even of wide rows there are about leastRuns.
	runRows, leastRuns = 64, 16
)

// Sample is a sample of one snapshot of a table. It implements kind.Sample, and is safe for concurrent use.
type Sample struct {
	table  *lake.Snapshot
	engine *duckdb.Engine
	// rows and files count those of the table, without files that have no row left.
	rows, files float64
	stretches   []stretch
	// One run in every thinning is kept.
	thinning int64

	mu      sync.Mutex
	columns []*column
	// sources has the stretch of each sampled row, and numbers its place in its file.
	sources []int32
	numbers []int64
	orders  map[string]*order
	groups  map[string]float64
}

// stretch is the rows of a file from first up to end.
type stretch struct {
	file       *lake.File
	first, end int64
}

// New returns a sample of a table. It reads nothing yet.
func New(table *lake.Snapshot, engine *duckdb.Engine) *Sample {
	s := &Sample{table: table, engine: engine, orders: map[string]*order{}, groups: map[string]float64{}}
	var bytes float64
	for _, f := range table.Files {
		s.rows, s.files, bytes = s.rows+float64(f.Live()), s.files+float64(min(f.Live(), 1)), bytes+float64(f.Size)
	}
	count := stretches
	if table.Copied(table.Files) {
		count = copiedStretches
	}
	s.stretches = spread(lake.Readable(table.Files), count, stretchRows)
	var read float64
	for _, st := range s.stretches {
		read += float64(st.end-st.first) * float64(st.file.Live()) / float64(st.file.Rows)
	}
	wanted := min(sampleRows, sampleBytes*max(s.rows, 1)/max(bytes, 1))
	s.thinning = max(1, int64(read/max(wanted, leastRuns*runRows)))
	return s
}

// spread returns up to count stretches, evenly spaced among the files' rows. None overlaps another.
func spread(files []*lake.File, count int, length int64) (found []stretch) {
	var total, before int64
	for _, f := range files {
		total += f.Live()
	}
	next := 0
	for _, f := range files {
		var taken int64
		for ; next < count && f.Live() > 0; next++ {
			at := total * int64(2*next+1) / int64(2*count)
			if at >= before+f.Live() {
				break
			}
			middle := int64(float64(at-before) / float64(f.Live()) * float64(f.Rows))
			if first := max(taken, min(middle-length/2, f.Rows-length)); first < f.Rows {
				taken = min(f.Rows, first+length)
				found = append(found, stretch{f, first, taken})
			}
		}
		before += f.Live()
	}
	return found
}

// Table implements kind.Sample.
func (s *Sample) Table() *lake.Snapshot { return s.table }

// Memory returns the limit of the engine, in bytes.
func (s *Sample) Memory() int64 { return s.engine.Memory() }

// selection returns a SELECT of a definition's values in some stretches, as kind.Rows has
// them, with the number of its stretch for each row's source. It can be run until release is called.
func (s *Sample) selection(ctx context.Context, def index.Definition, parts []stretch, condition string) (sql string, release func(), err error) {
	var ordinals []int
	for _, c := range def.Inputs() {
		ordinals = append(ordinals, c.Ordinal(s.table))
	}
	inputs := kind.InputsOf(def)
	var releases []func()
	release = func() {
		for _, each := range releases {
			each()
		}
	}
	scans := make([]string, len(parts))
	for i, st := range parts {
		wanted := func(_ *lake.File, first, rows int64, _ []lake.ColumnStats) bool {
			return first < st.end && first+rows > st.first
		}
		staged, done, err := s.table.Stage(ctx, []*lake.File{st.file}, lake.Need{Columns: ordinals, Wanted: wanted})
		if err != nil {
			release()
			return "", nil, err
		}
		releases = append(releases, done)
		source := emit.SourceWithLineage(ctx, s.table, staged, slices.Repeat([]int32{int32(i)}, len(staged)), ordinals, inputs.Names())
		scans[i] = fmt.Sprintf("SELECT * FROM (%s) WHERE %[2]s >= %d AND %[2]s < %[4]d AND %s", source, index.SourceRowColumn, st.first, st.end, condition)
	}
	if sql, err = inputs.Values(ctx, strings.Join(scans, " UNION ALL ")); err != nil {
		release()
	}
	return sql, release, err
}

func (s *Sample) collect(ctx context.Context, sql string, columns []types.Type) (types.Table, error) {
	rows, err := s.engine.Query(ctx, duckdb.Query{SQL: sql, Types: columns})
	if err != nil {
		return nil, err
	}
	return types.Collect(rows, len(columns))
}

// Load reads those of some columns that the sample lacks. Asking for many at once is quicker.
func (s *Sample) Load(ctx context.Context, wanted []index.Column) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.load(ctx, wanted)
	return err
}

func (s *Sample) load(ctx context.Context, wanted []index.Column) ([]*column, error) {
	var missing index.Definition
	for _, c := range wanted {
		if s.find(c) == nil && !slices.ContainsFunc(missing.Included, c.Same) {
			missing.Included = append(missing.Included, c)
		}
	}
	if len(missing.Included) > 0 {
		rows, err := s.read(ctx, missing)
		if err != nil {
			return nil, err
		}
		s.sources, s.numbers = s.sources[:0], s.numbers[:0]
		for _, row := range rows {
			s.sources, s.numbers = append(s.sources, int32(row[len(row)-2].Int())), append(s.numbers, row[len(row)-1].Int())
		}
		for place, c := range missing.Included {
			s.columns = append(s.columns, s.newColumn(c, rows, place))
		}
	}
	columns := make([]*column, len(wanted))
	for i, c := range wanted {
		columns[i] = s.find(c)
	}
	return columns, nil
}

func (s *Sample) find(c index.Column) *column {
	if i := slices.IndexFunc(s.columns, func(known *column) bool { return known.Same(c) }); i >= 0 {
		return s.columns[i]
	}
	return nil
}

// read returns the sampled rows, in the table's order. Each ends with the number of its stretch and its own.
func (s *Sample) read(ctx context.Context, def index.Definition) (types.Table, error) {
	if len(s.stretches) == 0 {
		return nil, nil
	}
	lineage := index.SourceFileColumn + ", " + index.SourceRowColumn
	sql, release, err := s.selection(ctx, def, s.stretches, fmt.Sprintf("hash(%s // %d) %% %d = 0", lineage, runRows, s.thinning))
	if err != nil {
		return nil, err
	}
	defer release()
	var columns []types.Type
	for _, c := range def.Columns() {
		columns = append(columns, c.Type)
	}
	return s.collect(ctx, fmt.Sprintf("SELECT * FROM (%s) ORDER BY %s", sql, lineage), append(columns, types.Of(types.Int4), types.Of(types.Int8)))
}

// Values returns the sampled values of a column that are not NULL, in ascending order. Callers must not change them.
func (s *Sample) Values(ctx context.Context, c index.Column) ([]types.Value, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	columns, err := s.load(ctx, []index.Column{c})
	if err != nil {
		return nil, err
	}
	return columns[0].ascending, nil
}
