package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// row gathers an action from the columns of a checkpoint. Writers differ in which
// columns they have, and in the names of the levels inside maps and lists.
type row struct {
	action
	// keys and values are the entries of the action's one map that is read.
	keys   []string
	values []nullable
	stats  *statistics
}

// setter puts a column's value into its row.
type setter func(*row, parquet.Value)

func made[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

func text(v parquet.Value) string { return string(v.ByteArray()) }

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func (r *row) vector() *vector { return made(&made(&r.Add).Vector) }

func (r *row) removedVector() *vector { return made(&made(&r.Remove).Vector) }

// setters are found by the start of a column's path.
var setters = map[string]setter{
	"add.path":                          func(r *row, v parquet.Value) { made(&r.Add).Path = text(v) },
	"add.size":                          func(r *row, v parquet.Value) { made(&r.Add).Size = integer(v) },
	"add.modificationTime":              func(r *row, v parquet.Value) { made(&r.Add).ModificationTime = integer(v) },
	"add.stats":                         func(r *row, v parquet.Value) { made(&r.Add).Stats = text(v) },
	"add.deletionVector.storageType":    func(r *row, v parquet.Value) { r.vector().Storage = text(v) },
	"add.deletionVector.pathOrInlineDv": func(r *row, v parquet.Value) { r.vector().Place = text(v) },
	"add.deletionVector.offset":         func(r *row, v parquet.Value) { r.vector().Offset = new(integer(v)) },
	"add.deletionVector.sizeInBytes":    func(r *row, v parquet.Value) { r.vector().Size = integer(v) },
	"add.deletionVector.cardinality":    func(r *row, v parquet.Value) { r.vector().Cardinality = integer(v) },
	"metaData.id":                       func(r *row, v parquet.Value) { made(&r.Metadata).ID = text(v) },
	"metaData.format.provider":          func(r *row, v parquet.Value) { made(&r.Metadata).Format.Provider = text(v) },
	"metaData.schemaString":             func(r *row, v parquet.Value) { made(&r.Metadata).Schema = text(v) },
	"protocol.minReaderVersion":         func(r *row, v parquet.Value) { made(&r.Protocol).ReaderVersion = integer(v) },
	"protocol.minWriterVersion":         func(r *row, v parquet.Value) { made(&r.Protocol).WriterVersion = integer(v) },
	"sidecar.path":                      func(r *row, v parquet.Value) { made(&r.Sidecar).Path = text(v) },
	"sidecar.sizeInBytes":               func(r *row, v parquet.Value) { made(&r.Sidecar).Size = integer(v) },
	"checkpointMetadata.version":        func(r *row, v parquet.Value) { made(&r.Checkpoint).Version = integer(v) },

	"remove.path":                          func(r *row, v parquet.Value) { made(&r.Remove).Path = text(v) },
	"remove.deletionTimestamp":             func(r *row, v parquet.Value) { made(&r.Remove).Millis = integer(v) },
	"remove.deletionVector.storageType":    func(r *row, v parquet.Value) { r.removedVector().Storage = text(v) },
	"remove.deletionVector.pathOrInlineDv": func(r *row, v parquet.Value) { r.removedVector().Place = text(v) },

	"metaData.partitionColumns": func(r *row, v parquet.Value) { appendText(&made(&r.Metadata).PartitionColumns, v) },
	"protocol.readerFeatures":   func(r *row, v parquet.Value) { appendText(&made(&r.Protocol).ReaderFeatures, v) },
	"protocol.writerFeatures":   func(r *row, v parquet.Value) { appendText(&made(&r.Protocol).WriterFeatures, v) },
}

func appendText(list *[]string, v parquet.Value) { *list = append(*list, text(v)) }

// parseParquetActions reads a checkpoint, a part of one or a sidecar.
func parseParquetActions(data []byte, removals bool) (actions []action, err error) {
	defer func() {
		if cause := recover(); cause != nil { // The decoders trust their input.
			err = fmt.Errorf("it cannot be decoded: %v", cause)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	leaves := slices.DeleteFunc(leavesOf(file.Root()), func(leaf *parquet.Column) bool {
		return !removals && slices.Index(leaf.Path(), "remove") == 0
	})
	for _, group := range file.RowGroups() {
		rows, err := readGroup(group, leaves)
		if err != nil {
			return nil, err
		}
		for i := range rows {
			if err := rows[i].finish(); err != nil {
				return nil, err
			}
			actions = append(actions, rows[i].action)
		}
	}
	return actions, nil
}

func leavesOf(column *parquet.Column) (leaves []*parquet.Column) {
	if column.Leaf() {
		return []*parquet.Column{column}
	}
	for _, child := range column.Columns() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

func readGroup(group parquet.RowGroup, leaves []*parquet.Column) (rows []row, err error) {
	read := func(choose func(*parquet.Column) (set setter, nulls bool)) error {
		for _, leaf := range leaves {
			if set, nulls := choose(leaf); set != nil {
				if rows, err = readColumn(group, leaf, rows, set, nulls); err != nil {
					return fmt.Errorf("column %s: %w", strings.Join(leaf.Path(), "."), err)
				}
			}
		}
		return nil
	}
	if err := read(actionSetter); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(rows, func(r row) bool { return r.Add != nil && r.Add.Stats == "" }) {
		err = read(func(leaf *parquet.Column) (setter, bool) { return statsSetter(leaf), false })
	}
	return rows, err
}

// readColumn passes a column's values to set, its NULLs too if asked, and returns the rows with any that it had to add.
func readColumn(group parquet.RowGroup, leaf *parquet.Column, rows []row, set setter, nulls bool) ([]row, error) {
	values := parquet.NewColumnChunkValueReader(group.ColumnChunks()[leaf.Index()])
	defer values.Close()
	buffer := make([]parquet.Value, 256)
	for at := -1; ; {
		n, err := values.ReadValues(buffer)
		for _, v := range buffer[:n] {
			if v.RepetitionLevel() == 0 {
				if at++; at == len(rows) {
					rows = append(rows, row{})
				}
			}
			if nulls || !v.IsNull() {
				set(&rows[at], v)
			}
		}
		switch {
		case errors.Is(err, io.EOF) && int64(at+1) == group.NumRows():
			return rows, nil
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("it has %d rows instead of %d", at+1, group.NumRows())
		case err != nil:
			return nil, err
		}
	}
}

// actionSetter returns the setter of a column that is needed, and whether it takes NULLs.
func actionSetter(leaf *parquet.Column) (set setter, nulls bool) {
	path := leaf.Path()
	start := strings.Join(path[:min(2, len(path))], ".")
	if start != "add.partitionValues" && start != "metaData.configuration" {
		if set = setters[start]; set == nil {
			set = setters[strings.Join(path, ".")]
		}
		return set, false
	}
	// An entry is there, even if its value is NULL, when no more than the value's own level is undefined.
	entryLevel := leaf.MaxDefinitionLevel()
	if leaf.Optional() {
		entryLevel--
	}
	return func(r *row, v parquet.Value) {
		switch {
		case v.DefinitionLevel() < entryLevel:
		case leaf.Name() == "key":
			appendText(&r.keys, v)
		default:
			r.values = append(r.values, nullable{text(v), !v.IsNull()})
		}
	}, true
}

// finish completes the row's action.
func (r *row) finish() error {
	if len(r.keys) != len(r.values) {
		return errors.New("a map's keys and values do not pair up")
	}
	var entries map[string]nullable
	if len(r.keys) > 0 {
		entries = make(map[string]nullable, len(r.keys))
		for i, key := range r.keys {
			entries[key] = r.values[i]
		}
	}
	switch {
	case r.Add != nil && r.Metadata != nil:
		return errors.New("a row holds two actions")
	case r.Metadata != nil:
		r.Metadata.Configuration = make(map[string]string, len(entries))
		for key, value := range entries {
			r.Metadata.Configuration[key] = value.text
		}
	case r.Add != nil:
		r.Add.PartitionValues = entries
		if r.stats != nil && r.Add.Stats == "" {
			stats, err := json.Marshal(r.stats)
			r.Add.Stats = string(stats)
			return err
		}
	}
	return nil
}
