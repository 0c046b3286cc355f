package tpc

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/types"
)

const (
	// generatorMemory is the generator's limit. Beyond it, tables spill.
	generatorMemory = 2 << 30
	// roundsPerScale cuts TPC-H into rounds of 1.5 million line items.
	roundsPerScale = 4
	// minFiles is the fewest files that the largest table has.
	minFiles = 20
)

// MinScaleDS is the least scale of TPC-DS. At a tenth of it, the generator never ends.
const MinScaleDS = 0.01

// smallTables are kept from round to round, and written once at the end.
var smallTables = []string{"nation", "region", "supplier"}

// CacheDir returns the folder in which the suite's lake of that scale is kept between runs.
func (s Suite) CacheDir(scale float64) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "dowser", fmt.Sprintf("%s-%g", s, scale)), err
}

// generating is held while one of the engine's generators runs: their state belongs to the process.
var generating sync.Mutex

// Generate makes dir a lake with a folder of Parquet files for each table, in
// the generator's order. The folder appears only once it is complete, and one
// that exists is left as it is. Progress, unless nil, is told the share done.
func (s Suite) Generate(ctx context.Context, dir string, scale float64, progress func(share float64)) error {
	generating.Lock()
	defer generating.Unlock()
	if !(scale > 0) || math.IsInf(scale, 0) {
		return fmt.Errorf("the scale must be a positive number, not %g", scale)
	}
	if s == DS && scale < MinScaleDS {
		return fmt.Errorf("the scale of %s must be at least %g, not %g", s, MinScaleDS, scale)
	}
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), ".generating-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	engine, err := duckdb.Open(duckdb.Options{Memory: generatorMemory, TempDir: filepath.Join(work, "spill")})
	if err != nil {
		return err
	}
	defer engine.Close()

	g := generator{engine: engine, dir: filepath.Join(work, "lake"), files: map[string]int{}}
	calls := s.calls(scale)
	for round, call := range calls {
		if progress != nil {
			progress(float64(round) / float64(len(calls)))
		}
		if err := engine.Exec(ctx, call); err != nil {
			return fmt.Errorf("could not generate %s: %w", s, err)
		}
		if err := g.drain(ctx, ceilDiv(minFiles, int64(len(calls))), round == len(calls)-1); err != nil {
			return fmt.Errorf("could not write %s: %w", s, err)
		}
	}
	return os.Rename(g.dir, dir)
}

// calls returns a statement for each round. TPC-DS's generator cannot be split.
func (s Suite) calls(scale float64) []string {
	if s == DS {
		return []string{fmt.Sprintf("CALL dsdgen(sf = %g)", scale)}
	}
	calls := make([]string, int(math.Ceil(scale*roundsPerScale)))
	for round := range calls {
		calls[round] = fmt.Sprintf("CALL dbgen(sf = %g, children = %d, step = %d)", scale, len(calls), round)
	}
	return calls
}

// generator moves the engine's tables to Parquet files.
type generator struct {
	engine *duckdb.Engine
	dir    string
	files  map[string]int // how many each table has so far
}

// drain writes and drops the tables: the largest in the given number of files,
// and the others in proportion.
func (g *generator) drain(ctx context.Context, files int64, last bool) error {
	tables, err := collect(ctx, g.engine, "SELECT table_name, estimated_size FROM duckdb_tables() ORDER BY 2 DESC",
		types.Of(types.Text), types.Of(types.Int8))
	if err != nil {
		return err
	}
	for _, table := range tables {
		name, rows, largest := table[0].Str(), table[1].Int(), max(1, tables[0][1].Int())
		if !last && slices.Contains(smallTables, name) {
			continue
		}
		if err := g.write(ctx, name, max(1, ceilDiv(files*rows, largest))); err != nil {
			return err
		}
	}
	return nil
}

func (g *generator) write(ctx context.Context, table string, files int64) error {
	if err := os.MkdirAll(filepath.Join(g.dir, table), 0o755); err != nil {
		return err
	}
	// Row ids are unbroken, but need not start at 0.
	bounds, err := collect(ctx, g.engine, "SELECT min(rowid), count(*) FROM "+emit.Quote(table), types.Of(types.Int8), types.Of(types.Int8))
	if err != nil {
		return err
	}
	first, rows := bounds[0][0].Int(), bounds[0][1].Int()
	for i := range files {
		path := filepath.Join(g.dir, table, fmt.Sprintf("part-%04d.parquet", g.files[table]))
		g.files[table]++
		sql := fmt.Sprintf("COPY (FROM %s WHERE rowid >= %d AND rowid < %d) TO %s (FORMAT parquet)",
			emit.Quote(table), first+rows*i/files, first+rows*(i+1)/files, emit.String(path))
		if err := g.engine.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return g.engine.Exec(ctx, "DROP TABLE "+emit.Quote(table))
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
