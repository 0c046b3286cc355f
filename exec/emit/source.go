package emit

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Source returns a SELECT, or a UNION ALL of several, of the table's columns at
// the ordinals, under the given names and each in exactly the table's type.
// With no ordinals it has one dummy column. It leaves out deleted rows, and can be run until ctx ends.
func Source(ctx context.Context, table *lake.Snapshot, files []*lake.File, ordinals []int, names []string) string {
	return sourceRead{table: table, files: files, ordinals: ordinals, names: names}.sql(ctx)
}

// SourceWithLineage is Source followed by the two lineage columns of an index,
// in which files[i] is known as ids[i].
func SourceWithLineage(ctx context.Context, table *lake.Snapshot, files []*lake.File, ids []int32, ordinals []int, names []string) string {
	return sourceRead{table: table, files: files, ordinals: ordinals, names: names, lineage: true, ids: ids}.sql(ctx)
}

// sourceRead is a read of some columns from some of a table's files.
type sourceRead struct {
	table    *lake.Snapshot
	files    []*lake.File
	ordinals []int
	names    []string
	lineage  bool
	ids      []int32
	// distinct is that of a plan.Access.
	distinct []int64
	// conditions are on the engine's f.file_row_number.
	conditions []string
}

// sql reads the files of each layout in one scan, so the engine never has to
// reconcile schemas by rules of its own. Files with deleted rows go apart,
// so that the others pay nothing for them.
func (r sourceRead) sql(ctx context.Context) string {
	if len(r.files) == 0 {
		return r.nothing()
	}
	type kind struct {
		layout *lake.Layout
		whole  bool
	}
	var kinds []kind
	members := map[kind][]int{}
	for i, file := range r.files {
		k := kind{file.Layout, file.Deleted == nil}
		if members[k] == nil {
			kinds = append(kinds, k)
		}
		members[k] = append(members[k], i)
	}
	return join(kinds, unionAll, func(k kind) string {
		scan := r.scan(k.layout, members[k])
		if k.whole {
			return scan + where(r.conditions)
		}
		return scan + where(append([]string{r.notDeleted(ctx, members[k])}, r.conditions...))
	})
}

// notDeleted is the condition that drops the deleted rows of a scan's files. The
// query's own conditions never see those rows, for the reason that indexSQL gives.
func (r sourceRead) notDeleted(ctx context.Context, members []int) string {
	deletions := make([]duckdb.Deletions, len(members))
	for i, member := range members {
		deletions[i] = duckdb.Deletions{Rows: r.files[member].Deleted, FirstRow: firstRow(r.files[member])}
	}
	return duckdb.NotDeleted(ctx, deletions, "f.file_index", "f.file_row_number")
}

// firstRow returns the number, in a table's file, of the first row that the engine reads of it.
func firstRow(f *lake.File) int64 {
	if f.Copy == nil {
		return 0
	}
	return f.Copy.FirstRow
}

func where(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func (r sourceRead) nothing() string {
	values := make([]string, len(r.ordinals))
	for i, ordinal := range r.ordinals {
		values[i] = castTo("NULL", r.table.Columns[ordinal].Type)
	}
	if r.lineage {
		values = append(values, "CAST(NULL AS INTEGER)", "CAST(NULL AS BIGINT)")
	}
	return r.selectList(values) + " WHERE false"
}

// scan reads the files at the given places in r.files, which share a layout.
// It renames their columns by position. That keeps any name in a file from
// clashing with another, or hiding the engine's file_index and file_row_number.
func (r sourceRead) scan(layout *lake.Layout, members []int) string {
	byFile := func(t types.Type, of func(member int) types.Value) string {
		values := make([]types.Value, len(members))
		for i, member := range members {
			values[i] = of(member)
		}
		return valueByFile(values, t)
	}
	values := make([]string, len(r.ordinals))
	for i, ordinal := range r.ordinals {
		if column := r.table.Columns[ordinal]; layout.Parts[ordinal].Constant {
			values[i] = byFile(column.Type, func(m int) types.Value { return r.files[m].Partition[ordinal] })
		} else {
			values[i] = storedColumn(layout, ordinal, column.Type)
		}
	}
	if r.lineage {
		id := byFile(types.Of(types.Int4), func(m int) types.Value { return types.NewInt(types.Int4, int64(r.ids[m])) })
		first := byFile(types.Of(types.Int8), func(m int) types.Value { return types.NewInt(types.Int8, firstRow(r.files[m])) })
		values = append(values, id, "f.file_row_number + "+first)
	}
	paths := make([]string, len(members))
	for i, member := range members {
		if file := r.files[member]; file.Copy != nil {
			paths[i] = file.Copy.Path
		} else {
			paths[i] = stampedPath(r.table.Path(file), file.Stamp)
		}
	}
	aliases := make([]string, len(layout.Fields))
	for i := range aliases {
		aliases[i] = "f" + strconv.Itoa(i)
	}
	return fmt.Sprintf("%s FROM %s AS f(%s)", r.selectList(values), readParquet(paths, sourceHints(r, layout, members)), strings.Join(aliases, ", "))
}

func (r sourceRead) selectList(values []string) string {
	if len(values) == 0 {
		return "SELECT true AS dummy"
	}
	names := r.names
	if r.lineage {
		names = slices.Concat(names, []string{index.SourceFileColumn, index.SourceRowColumn})
	}
	for i := range values {
		values[i] += " AS " + Quote(names[i])
	}
	return "SELECT " + strings.Join(values, ", ")
}

// valueByFile is the expression that gives values[i] in the scan's i-th file.
func valueByFile(values []types.Value, t types.Type) string {
	texts := make([]*string, len(values))
	same := true
	for i, v := range values {
		if !v.IsNull() {
			texts[i] = new(engineText(v))
		}
		same = same && v.IsNull() == values[0].IsNull() && (v.IsNull() || *texts[i] == *texts[0])
	}
	if same {
		return Literal(values[0], t)
	}
	return castTo(constantList(texts, `"VARCHAR"`), types.ArrayOf(t)) + "[CAST(f.file_index AS BIGINT) + 1]"
}

// constantList returns a list whose elements have the given from_json shape.
// The engine reads one JSON text far faster than a literal for each element.
func constantList[T *string | fileEntry](elements []T, shape string) string {
	text, _ := json.Marshal(elements) // Strings cannot fail.
	return "from_json(" + String(string(text)) + ", '[" + shape + "]')"
}

// fileEntry names a file to read_parquet. A bare string would be read as a glob.
type fileEntry struct {
	Filename string `json:"filename"`
}

// ReadParquet returns the call that reads exactly the named files, which have
// one schema and never change, and takes nothing from the folders' names.
func ReadParquet(paths []string) string { return readParquet(paths, "") }

func readParquet(paths []string, options string) string {
	entries := make([]fileEntry, len(paths))
	for i, p := range paths {
		entries[i].Filename = p
	}
	// Without can_have_nan, filters trust statistics that leave NaN out.
	return "read_parquet(" + constantList(entries, `{"filename":"VARCHAR"}`) + ", hive_partitioning = false, can_have_nan = true" + options + ")"
}

// stampBits is how much of a stamp's hash goes into a path.
const stampBits = 40

// stampedPath spells a file's path differently for each version of the file.
// The engine caches footers by path and misses an overwrite that keeps the
// size and the second, so the stamp is written in, in binary, with steps that
// lead nowhere: "./" for 1 and "/" for 0.
func stampedPath(address, stamp string) string {
	hash := fnv.New64a()
	hash.Write([]byte(stamp))
	bits := hash.Sum64()
	folder, name := path.Split(filepath.ToSlash(address))
	spelled := []byte(folder)
	for i := range stampBits {
		if bits>>i&1 == 1 {
			spelled = append(spelled, '.')
		}
		spelled = append(spelled, '/')
	}
	return string(spelled) + name
}
