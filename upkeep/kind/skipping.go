package kind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/rules"
	"github.com/dowser/dowser/types"
)

// skipping keeps a row of sketches for each of the table's files. It has no keys, and a sketch in each included column.
type skipping struct{}

func (skipping) Name() index.Kind { return index.Skipping }

func (skipping) Method() string { return "skipping" }

func (skipping) Define(asked index.Definition) (index.Definition, error) {
	switch {
	case len(asked.Keys) > 0 && len(asked.Included) > 0:
		return asked, types.Errorf(types.FeatureNotSupported, "a skipping index does not support INCLUDE").WithHint("It holds no rows. List every column that queries filter on.")
	case asked.Where != nil:
		return asked, types.Errorf(types.FeatureNotSupported, "a skipping index does not support WHERE").WithHint("List the condition's columns among its sketches.")
	}
	def := asked
	def.Keys, def.Included = nil, nil
	for _, c := range asked.Columns() {
		spec, err := sketch.Parse(c.Summary)
		if err != nil {
			return def, err
		}
		c = c.Summarized(spec.String())
		t, err := bind.StoredType(c.Expr)
		if err != nil {
			return def, err
		}
		if err := checkComparable(c.Name, t); err != nil {
			return def, err
		}
		if c.Type = spec.Type(t); slices.ContainsFunc(def.Included, c.Same) {
			return def, types.Errorf(types.DuplicateColumn, "column %q has the sketch %s more than once", c.Name, spec.Method)
		}
		def.Included = append(def.Included, c)
	}
	return def, nil
}

// checkComparable refuses a type of which the planner draws nothing from a query's conditions.
func checkComparable(name string, t types.Type) error {
	if eval.Alike(t.Kind, t.Kind) {
		return nil
	}
	return types.Errorf(types.FeatureNotSupported, "files cannot be skipped by column %q of type %s", name, t).
		WithHint("Index the field or the cast that queries compare, such as (address).city or code::text.")
}

func (k skipping) Spell(def index.Definition, table string) string {
	return createIndex(k, def, table, def.Columns(), nil)
}

// Store streams the rows through the sketches' builders, and lends the sketches back to the engine.
func (skipping) Store(ctx context.Context, rows Rows) (string, error) {
	s, err := newSketcher(rows)
	if err != nil {
		return "", err
	}
	if err := s.read(ctx); err != nil {
		return "", err
	}
	var stored []types.Type
	var values []string
	for place, c := range rows.Definition.Included {
		stored, values = append(stored, c.Type), append(values, fmt.Sprintf("v%d AS %s", place, ColumnName(place)))
	}
	return fmt.Sprintf("SELECT %s, v%d AS %s, CAST(0 AS BIGINT) AS %s FROM %s", strings.Join(values, ", "), len(stored),
		index.SourceFileColumn, index.SourceRowColumn, duckdb.Lend(ctx, append(stored, types.Of(types.Int4)), s.sketched)), nil
}

func (skipping) Order(context.Context, Rows) ([]string, error) { return nil, nil }

func (skipping) Rules() []planner.Rule { return []planner.Rule{rules.SkipFilesRule{}} }

// sketcher turns rows, which come one file after another, into a row of sketches for each file.
type sketcher struct {
	Rows
	specs    []sketch.Spec
	builders []*sketch.Builder
	// sketched has a batch for each finished file, and bytes is their size.
	sketched []types.Batch
	bytes    int64
	finished map[types.Value]bool
}

func newSketcher(rows Rows) (*sketcher, error) {
	specs, err := sketch.SpecsOf(rows.Definition.Included)
	if err != nil {
		return nil, err
	}
	s := &sketcher{Rows: rows, specs: specs, finished: map[types.Value]bool{}}
	for _, spec := range specs {
		s.builders = append(s.builders, spec.NewBuilder())
	}
	return s, nil
}

func (s *sketcher) read(ctx context.Context) error {
	q := duckdb.Query{SQL: "SELECT * EXCLUDE (" + index.SourceRowColumn + ") FROM (" + s.SQL + ")"}
	for _, c := range s.Definition.Included {
		t, err := bind.StoredType(c.Expr)
		if err != nil {
			return err
		}
		q.Types = append(q.Types, t)
	}
	q.Types = append(q.Types, types.Of(types.Int4))
	stream, err := s.Engine.Query(ctx, q)
	if err != nil {
		return err
	}
	defer stream.Close()
	for source := types.Null; ; {
		batch, err := stream.Next()
		if err != nil {
			return err
		} else if batch == nil {
			return s.finish(source)
		}
		for row := range batch.Len() {
			if next := batch.Value(row, len(s.builders)); next != source {
				if err := s.finish(source); err != nil {
					return err
				}
				source = next
			}
			for i, b := range s.builders {
				b.Add(batch.Value(row, i))
			}
		}
	}
}

// finish ends the sketches of a source, which is NULL before the first.
func (s *sketcher) finish(source types.Value) error {
	if source.IsNull() {
		return nil
	}
	if s.finished[source] {
		return types.Errorf(types.InternalError, "the rows of source %d did not come together", source.Int())
	}
	var row []types.Value
	for i, b := range s.builders {
		k := b.Finish()
		row, s.bytes = append(row, s.specs[i].Stored(&k)), s.bytes+k.Size()
	}
	s.sketched, s.finished[source] = append(s.sketched, types.Table{append(row, source)}), true
	return sketch.CheckSize(s.Definition.Name, s.bytes, s.Engine.Memory())
}
