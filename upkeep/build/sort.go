package build

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// input is the rows to be indexed.
type input struct {
	// sql selects the index's columns, named by columnNames, and their lineage.
	sql string
	// noNulls marks the columns known to hold no NULL, which are quicker to write and to read.
	noNulls []bool
	// rows is how many there should be.
	rows int64
}

// tableInput reads some of a table's files, of which files[i] becomes the source ids[i].
func tableInput(def index.Definition, table *lake.Snapshot, files []*lake.File, ids []int32) (input, error) {
	ordinals, err := locate(def, table)
	if err != nil {
		return input{}, err
	}
	in := input{sql: emit.SourceWithLineage(table, files, ids, ordinals, columnNames(def))}
	for _, ordinal := range ordinals {
		mayBeNull := slices.ContainsFunc(files, func(f *lake.File) bool { return !f.Stats[ordinal].NoNulls })
		in.noNulls = append(in.noNulls, !mayBeNull)
	}
	for _, f := range files {
		in.rows += f.Rows
	}
	return in, nil
}

// indexInput reads the live rows of some of an index's own files.
func indexInput(ix *index.Snapshot, files []*index.File, dead census) input {
	in := input{sql: emit.IndexWithLineage(ix, files, dead.sources(files), columnNames(ix.Definition))}
	for place := range ix.Columns() {
		mayBeNull := slices.ContainsFunc(files, func(f *index.File) bool { return !f.Stats[place].NoNulls })
		in.noNulls = append(in.noNulls, !mayBeNull)
	}
	for _, f := range files {
		in.rows += f.Rows - dead[f].rows
	}
	return in
}

func columnNames(def index.Definition) []string {
	names := make([]string, len(def.Keys)+len(def.Included))
	for i := range names {
		names[i] = fmt.Sprintf("c%d", i)
	}
	return names
}

// sortedRows streams the rows of source in their stored order. Each has the
// columns of an index file and then its bucket.
func (b *Builder) sortedRows(ctx context.Context, c index.Contents, source string) (types.Rows, error) {
	names := columnNames(c.Definition)
	keyTypes := typesOf(c.Definition.Keys)
	bucket := "0"
	var order []string
	if c.Buckets > 1 {
		function, err := b.bucketFunction(keyTypes)
		if err != nil {
			return nil, err
		}
		bucket = fmt.Sprintf("%s(%d, %s)", function, c.Buckets, strings.Join(names[:len(keyTypes)], ", "))
		order = append(order, "bucket")
	}
	for i, t := range keyTypes {
		order = append(order, sortKey(names[i], t)+" NULLS LAST")
	}
	lineage := []string{index.SourceFileColumn, index.SourceRowColumn}
	sql := fmt.Sprintf("SELECT %s, CAST(%s AS SMALLINT) AS bucket FROM (%s) ORDER BY %s",
		strings.Join(slices.Concat(names, lineage), ", "), bucket, source, strings.Join(slices.Concat(order, lineage), ", "))
	return b.engine.Query(ctx, duckdb.Query{SQL: sql, Types: append(typesOf(fileColumns(c.Definition)), types.Of(types.Int2))})
}

// sortKey returns an expression that DuckDB orders as types.Compare orders the column.
func sortKey(column string, t types.Type) string {
	switch {
	case t.Kind.IsFloat():
		// DuckDB rebuilds a bare sort column from its sort key, in which -0 is 0.
		return fmt.Sprintf("(CASE WHEN %[1]s = 0 THEN 0 ELSE %[1]s END)", column)
	case t.Kind == types.Interval:
		return fmt.Sprintf("((CAST(year(%[1]s) AS HUGEINT) * 360 + month(%[1]s) * 30 + day(%[1]s)) * 86400000000"+
			" + CAST(hour(%[1]s) AS HUGEINT) * 3600000000 + minute(%[1]s) * 60000000 + microsecond(%[1]s))", column)
	}
	return column
}

// bucketFunction names an engine function of a bucket count and keys of the given types.
func (b *Builder) bucketFunction(keyTypes []types.Type) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	signature := fmt.Sprintf("%#v", keyTypes)
	if name, ok := b.bucketFunctions[signature]; ok {
		return name, nil
	}
	name := "dowser_bucket_" + rand.Text() // Other Builders may share the engine.
	err := b.engine.Register(duckdb.Function{
		Name: name, Args: []types.Type{types.Of(types.Int4)}, Variadic: true, Result: types.Of(types.Int4), SeesNull: true,
		Call: func(args []types.Value) (types.Value, error) {
			return types.NewInt(types.Int4, int64(types.Bucket(args[1:], keyTypes, int(args[0].Int())))), nil
		},
	})
	if err == nil {
		b.bucketFunctions[signature] = name
	}
	return name, err
}

func typesOf(columns []index.Column) []types.Type {
	all := make([]types.Type, len(columns))
	for i, c := range columns {
		all[i] = c.Type
	}
	return all
}
