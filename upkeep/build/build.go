// Package build writes covering indexes.
//
//	table snapshot ─▶ DuckDB ─▶ cutter ─▶ row groups ─▶ fileWriter ─▶ index.Operation
//
// DuckDB reads the source files and sorts their rows by bucket, keys and
// lineage, spilling as it needs. The cutter takes that one stream apart into
// row groups and files. Meanwhile a second goroutine encodes the row group
// before, its columns in parallel. Only a few row groups are in memory at once.
//
// DuckDB could write the files itself, but not with the small pages and the
// page index that a lookup needs.
package build

import (
	"context"
	"fmt"
	"sync"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Builder builds the indexes of one repository. It is safe for concurrent use.
type Builder struct {
	repo   *index.Repository
	engine *duckdb.Engine
	sizes  sizes

	mu sync.Mutex
	// bucketFunctions names the functions registered with the engine, by their key types.
	bucketFunctions map[string]string
}

// New returns a Builder.
func New(repo *index.Repository, engine *duckdb.Engine) *Builder {
	return &Builder{repo: repo, engine: engine, sizes: defaultSizes, bucketFunctions: map[string]string{}}
}

// Job is what any build needs.
type Job struct {
	Table *lake.Snapshot
	// User is recorded in the index's log.
	User string
	// Progress, if not nil, is told a few times how far the build is, on the caller's goroutine.
	Progress func(message string)
}

func (j Job) report(format string, args ...any) {
	if j.Progress != nil {
		j.Progress(fmt.Sprintf(format, args...))
	}
}

func (j Job) intent() index.Intent { return index.Intent{User: j.User, Sources: len(j.Table.Files)} }

// Create builds a new index. It fails with DuplicateTable if another index has the name.
func (b *Builder) Create(ctx context.Context, req Request) error {
	def, err := req.definition()
	if err != nil {
		return err
	}
	op, err := b.repo.Create(ctx, def, req.intent())
	if err != nil {
		return err
	}
	return b.run(op, def, req.Job)
}

// Rebuild builds an index again from the whole of its table, with the types
// that its columns have now. Queries use the old version until it is done.
func (b *Builder) Rebuild(ctx context.Context, ix index.Status, job Job) error {
	def, err := redefine(ix, job.Table)
	if err != nil {
		return err
	}
	op, err := b.repo.Refresh(ctx, ix.ID, job.intent())
	if err != nil {
		return err
	}
	return b.run(op, def, job)
}

// run writes the index's files and commits them, or else aborts op.
func (b *Builder) run(op *index.Operation, def index.Definition, job Job) error {
	defer op.Abort()
	contents := index.Contents{Definition: def, Buckets: def.FixedBuckets}
	var rows int64
	for i, f := range job.Table.Files {
		contents.Sources = append(contents.Sources, index.Source{ID: op.FirstSource() + int32(i), Identity: f.Identity, Rows: f.Rows})
		rows += f.Rows
	}
	if contents.Buckets == 0 {
		contents.Buckets = b.sizes.buckets(rows)
	}
	job.report("index %q: sorting %s from %s into %s", def.Name,
		count(rows, "row"), count(int64(len(job.Table.Files)), "file"), count(int64(contents.Buckets), "bucket"))

	var err error
	if rows > 0 {
		contents.Files, err = b.indexTable(op, contents, job, rows)
	}
	if cause := context.Cause(op.Context()); cause != nil {
		return cause
	}
	// A changed file explains any error in reading, so it comes first.
	if f, changed := job.Table.Changed(job.Table.Files); changed {
		return types.Errorf(types.SerializationFailure, "file %q of table %q changed while index %q was being built",
			f.Path, job.Table.Table.Name, def.Name).WithHint("Run the command again.")
	}
	if err != nil {
		return err
	}
	if err := op.Commit(contents); err != nil {
		return err
	}
	var bytes int64
	for _, f := range contents.Files {
		bytes += f.Bytes
	}
	job.report("index %q: wrote %s, %.1f MB", def.Name, count(int64(len(contents.Files)), "file"), float64(bytes)/1e6)
	return nil
}

// indexTable writes the data files for a table of total rows.
func (b *Builder) indexTable(op *index.Operation, c index.Contents, job Job, total int64) ([]*index.File, error) {
	in, err := tableInput(c, job.Table)
	if err != nil {
		return nil, err
	}
	var done, reported int64
	step := max(total/4, int64(b.sizes.fileRows))
	files, err := b.writeFiles(op, c, in, func(rows int64) {
		if done = rows; done-reported >= step && done < total {
			job.report("index %q: %d%% of the rows written", c.Definition.Name, 100*done/total)
			reported = done
		}
	})
	if err == nil && done != total {
		err = types.Errorf(types.DataCorrupted, "the files of table %q gave %d rows, but their footers count %d", job.Table.Table.Name, done, total)
	}
	return files, err
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
