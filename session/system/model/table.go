package model

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Table is a table or view whose rows the server computes.
type Table struct {
	Schema, Name string
	// OID is zero unless Postgres fixes it.
	OID    uint32
	Kind   Kind
	Fields []types.Field
	// Rows is called while a statement is planned. The batch's values may be read later, and concurrently.
	Rows func(*Model) (types.Batch, error)
	// Stream takes the place of Rows if they may be too many to hold.
	Stream func(*Model, plan.StreamRequest) iter.Seq2[types.Batch, error]
}

// Number returns the table's OID.
func (t *Table) Number(n *Numbering) uint32 {
	if t.OID != 0 {
		return t.OID
	}
	return n.Relation(t.Schema, t.Name)
}

// Cells computes columns from the object that a row describes. A key is a
// column's name, or several divided by spaces. A value need only be held as the
// column's type is: Int serves every integer and oid, and Text every string.
type Cells[T any] map[string]func(T) types.Value

// Declare returns a view with a row for each object. Columns are written as in
// ParseColumns. One that has no cell holds its default.
func Declare[T any](schema, name, columns string, objects func(*Model) []T, cells Cells[T]) *Table {
	fields, defaults := ParseColumns(columns)
	readers := make([]func(T) types.Value, len(fields))
	for i, value := range defaults {
		readers[i] = func(T) types.Value { return value }
	}
	for names, cell := range cells {
		for column := range strings.FieldsSeq(names) {
			i := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == column })
			if i < 0 {
				panic("model: " + name + " has no column " + column)
			}
			readers[i] = cell
		}
	}
	return &Table{Schema: schema, Name: name, Kind: ViewKind, Fields: fields, Rows: func(m *Model) (types.Batch, error) {
		rows := batch[T]{objects(m), readers}
		return rows, m.Err()
	}}
}

// Empty returns a view that has no rows.
func Empty(schema, name, columns string) *Table {
	return Declare(schema, name, columns, func(*Model) []*Model { return nil }, nil)
}

// Once lists the objects of a table that has one row.
func Once(m *Model) []*Model { return []*Model{m} }

// ParseColumns reads a list such as "relname name, relacl _aclitem, relchecks int2=0":
// each column's name, its type's name in pg_type, and its default if that is not NULL.
func ParseColumns(columns string) (fields []types.Field, defaults []types.Value) {
	for column := range strings.SplitSeq(columns, ",") {
		column, text, hasDefault := strings.Cut(strings.TrimSpace(column), "=")
		name, typeName, _ := strings.Cut(column, " ")
		t, ok := types.Named(typeName)
		value, err := types.Null, error(nil)
		switch {
		case hasDefault && t.Kind.IsReference():
			value = types.NewReference(t.Kind, 0, noObject)
		case hasDefault:
			value, err = types.Parse(text, t, nil)
		}
		if !ok || err != nil {
			panic("model: cannot read column " + column)
		}
		fields, defaults = append(fields, types.Field{Name: name, Type: t}), append(defaults, value)
	}
	return fields, defaults
}

type batch[T any] struct {
	objects []T
	readers []func(T) types.Value
}

func (b batch[T]) Len() int { return len(b.objects) }

func (b batch[T]) Value(row, column int) types.Value { return b.readers[column](b.objects[row]) }

// Int returns an integer or an oid.
func Int[T int | int16 | int32 | int64 | uint32](n T) types.Value {
	return types.NewInt(types.Int8, int64(n))
}

// Text returns a string.
func Text[T ~string](s T) types.Value { return types.NewText(string(s)) }

// Time returns a timestamp with time zone, or NULL for the zero time.
func Time(t time.Time) types.Value {
	if t.IsZero() {
		return types.Null
	}
	return types.NewInt(types.TimestampTZ, t.UnixMicro())
}

// List returns an array with an element for each item.
func List[T any](items []T, element func(T) types.Value) types.Value {
	values := make([]types.Value, len(items))
	for i, item := range items {
		values[i] = element(item)
	}
	return types.NewNested(types.Array, values)
}
