package catalog

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/types"
)

// A cell is a partition's value as bytes that sort as its type does. It begins with one of these tags, and its only NUL ends it.
// A key is a partition's cells, and then the spellings that they do not imply.
const (
	validTag = "\x01"
	// invalidTag marks text that is no value of the column's type. It counts as NULL.
	invalidTag = "\x02"
	nullTag    = "\x03"
	pastTags   = "\x04"
)

// Limits that keep a key within what PostgreSQL can index.
const (
	maxPartitionColumns = 32
	maxPartitionBytes   = 800
)

// keyKinds are the types that do not sort as their text.
var keyKinds = []types.Kind{
	types.Bool, types.Int2, types.Int4, types.Int8, types.Numeric, types.Float4, types.Float8, types.Char,
	types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.UUID, types.Bytea,
}

// keyType reads a type as types.Type.String spells it. One that is not of keyKinds is text.
func keyType(spelling string) types.Type {
	name, bounds, _ := strings.Cut(spelling, "(")
	i := slices.IndexFunc(keyKinds, func(k types.Kind) bool { return k.String() == name })
	if i < 0 || strings.HasSuffix(spelling, "]") {
		return types.Of(types.Text)
	}
	t := types.Of(keyKinds[i])
	if precision, scale, bounded := strings.Cut(strings.TrimSuffix(bounds, ")"), ","); bounded {
		t.Precision, _ = strconv.Atoi(precision)
		t.Scale, _ = strconv.Atoi(scale)
	}
	return t
}

// keyTypes are the types of a table's partition columns.
type keyTypes []types.Type

func keyTypesOf(t *Table) keyTypes {
	all := make(keyTypes, len(t.PartitionBy))
	for i, name := range t.PartitionBy {
		all[i] = types.Of(types.Text)
		if at := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); at >= 0 {
			all[i] = keyType(t.Columns[at].Type)
		}
	}
	return all
}

func (k keyTypes) String() string {
	names := make([]string, len(k))
	for i, t := range k {
		names[i] = t.String()
	}
	return strings.Join(names, ";")
}

// key returns the key of the partition with these values.
func (k keyTypes) key(values []string) string {
	var cells, spellings strings.Builder
	for i, text := range values {
		cell, usual := storedCell(text, k[i])
		cells.WriteString(cell)
		if !usual {
			spellings.WriteString(text)
		}
		spellings.WriteByte(0)
	}
	return cells.String() + strings.TrimRight(spellings.String(), "\x00")
}

// cellsOf returns the first n cells of a key.
func cellsOf(key string, n int) []string { return strings.SplitAfterN(key, "\x00", n+1)[:n] }

// PartitionValue reads a partition's value as filters do. It is NULL if the text is NullPartition, or no value of the type.
func PartitionValue(text string, t types.Type) types.Value {
	// A word such as "today" would mean something else tomorrow.
	dated := t.Kind == types.Date || t.Kind == types.Time || t.Kind == types.Timestamp || t.Kind == types.TimestampTZ
	if text == NullPartition || dated && strings.IndexAny(strings.TrimSpace(text), "0123456789") != 0 && !strings.HasSuffix(text, "infinity") {
		return types.Null
	}
	v, err := types.Parse(text, t, nil)
	if err != nil {
		return types.Null
	}
	return v
}

// storedCell also reports whether the text is the one spelling that the cell implies.
func storedCell(text string, t types.Type) (cell string, usual bool) {
	switch v := PartitionValue(text, t); {
	case text == NullPartition:
		return nullTag + "\x00", true
	case v.IsNull():
		return invalidTag + text + "\x00", true
	case t.Kind.IsFloat():
		// The two zeros share a cell.
		return cellOf(v, t), false
	case t.Kind == types.Char:
		return cellOf(v, t), v.Str() == text
	default:
		return cellOf(v, t), string(types.AppendText(nil, v, t, nil)) == text
	}
}

// constantCell returns the cell of what a filter compares with. A number need not fit the column.
func constantCell(text string, t types.Type) (string, error) {
	if text == NullPartition {
		return nullTag + "\x00", nil
	}
	if t.Kind.IsExact() {
		t = types.Of(types.Numeric)
	}
	v, err := types.Parse(text, t, nil)
	if err != nil {
		return "", err
	}
	return cellOf(v, t), nil
}

func cellOf(v types.Value, t types.Type) string {
	switch t.Kind {
	case types.Text, types.Char, types.UUID, types.Bytea:
		return validTag + string(types.AppendText(nil, v, t, nil)) + "\x00"
	case types.Float4, types.Float8:
		return numberCell(types.Int128Of(floatRank(v.Float())), 0)
	}
	return numberCell(v.Numeric())
}

// floatRank orders floats as Postgres does: the zeros are equal, and NaN is greatest.
func floatRank(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return math.MaxInt64
	case f < 0:
		return -int64(math.Float64bits(-f))
	}
	return int64(math.Float64bits(math.Abs(f)))
}

// numberCell has a byte for the sign and the place of the point, and then the digits. Those of a negative number are inverted.
func numberCell(unscaled types.Int128, scale int) string {
	const zero, pointBias = 0x80, 40
	digits := string(unscaled.AppendDigits(nil))
	magnitude := byte(pointBias + len(digits) - scale)
	digits = strings.TrimRight(digits, "0")
	cell := []byte(validTag)
	switch {
	case digits == "":
		cell = append(cell, zero)
	case unscaled.Hi >= 0:
		cell = append(append(cell, zero+magnitude), digits...)
	default:
		cell = append(cell, zero-magnitude)
		for i := range len(digits) {
			cell = append(cell, '0'+'9'-digits[i])
		}
		cell = append(cell, '9'+1)
	}
	return string(append(cell, 0))
}
