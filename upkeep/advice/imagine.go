package advice

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/upkeep/build"
	"github.com/dowser/dowser/upkeep/kind"
	"github.com/dowser/dowser/upkeep/sample"
)

const (
	// sampleLife is how long a table's sample stays in memory.
	sampleLife = 5 * time.Minute
	// Besides its values, a file takes fileBytes, chunkBytes for each column of each row group, and pageShare more for its pages.
	fileBytes  = 300
	chunkBytes = 170
	pageShare  = 0.01
)

// Samples keeps a sample of each table that was lately asked about. Its zero value is ready, and is safe for concurrent use.
type Samples struct {
	mu      sync.Mutex
	byTable map[lake.TableName]*sample.Sample
}

// Of returns the sample of a snapshot.
func (s *Samples) Of(table *lake.Snapshot, engine *duckdb.Engine) *sample.Sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byTable[table.Table]; known != nil && known.Table() == table {
		return known
	}
	if s.byTable == nil {
		s.byTable = map[lake.TableName]*sample.Sample{}
	}
	made, name := sample.New(table, engine), table.Table
	s.byTable[name] = made
	time.AfterFunc(sampleLife, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.byTable, name)
	})
	return made
}

// Forget drops every sample, and with them any row that has been erased since.
func (s *Samples) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.byTable)
}

var lastImagined atomic.Int64

// Imagine returns an index as a full build would leave it, with estimates in place of files. Asked is as in a build.Request.
func Imagine(ctx context.Context, asked index.Definition, from *sample.Sample) (*index.Snapshot, error) {
	table := from.Table()
	def, err := build.Define(asked, table)
	if err != nil {
		return nil, err
	}
	k, err := kind.Of(def.Kind)
	if err != nil {
		return nil, err
	}
	estimate, err := k.Estimate(ctx, def, from)
	if err != nil {
		return nil, err
	}
	ix := &index.Snapshot{ID: "imagined-" + strconv.FormatInt(lastImagined.Add(1), 10), Definition: def, Buckets: 1, Hypothetical: &index.Guess{Admits: estimate.Admits}}
	var tableRows int64
	ix.Sources = make([]index.Source, len(table.Files))
	for i, f := range table.Files {
		ix.Sources[i] = index.Source{ID: int32(i), Identity: f.Identity, Rows: f.Rows, Absent: f.Deleted}
		tableRows += f.Live()
	}
	if def.Kind.Bucketed() {
		ix.Buckets = cmp.Or(def.FixedBuckets, build.DefaultBuckets(tableRows))
	}
	for bucket := range ix.Buckets {
		for _, f := range imagineBucket(def.Kind, estimate, estimate.Rows/float64(ix.Buckets)) {
			f.Bucket, ix.Files = bucket, append(ix.Files, f)
		}
	}
	if def.Kind == index.View && estimate.Distinct*build.TotalsGain <= estimate.Rows {
		for _, f := range imagineBucket(def.Kind, estimate, estimate.Distinct) {
			f.Totals, ix.Files = true, append(ix.Files, f)
		}
	}
	if def.Kind == index.Skipping {
		return ix, sketch.CheckSize(def.Name, Bytes(ix), from.Memory())
	}
	return ix, nil
}

// imagineBucket cuts so many of an estimate's rows into files.
func imagineBucket(k index.Kind, e kind.Estimate, rows float64) (files []*index.File) {
	fileRows, groupRows := build.Rows(k)
	for first := 0.0; first < rows; first += fileRows {
		count := min(fileRows, rows-first)
		f := &index.File{Rows: int64(math.Ceil(count)), RowGroups: int(math.Ceil(count / groupRows)), Bytes: fileBytes}
		f.Stats = make([]lake.ColumnStats, len(e.Widths))
		if e.Stats != nil {
			copy(f.Stats, e.Stats(first/rows, (first+count)/rows))
		}
		for i, width := range e.Widths {
			f.Stats[i].Bytes = int64(width * count * (1 + pageShare))
			f.Bytes += f.Stats[i].Bytes + int64(f.RowGroups)*chunkBytes
		}
		files = append(files, f)
	}
	return files
}

// Bytes returns the size of an index's files.
func Bytes(ix *index.Snapshot) (bytes int64) {
	for _, f := range ix.Files {
		bytes += f.Bytes
	}
	return bytes
}
