package build

import (
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// fileColumns returns the columns of an index's files. Readers go by position,
// so a name that would clash with another, in any letter case, gains underscores.
func fileColumns(def index.Definition) []index.Column {
	taken := map[string]bool{"": true, index.SourceFileColumn: true, index.SourceRowColumn: true}
	columns := def.Columns()
	for i := range columns {
		for taken[strings.ToLower(columns[i].Name)] {
			columns[i].Name += "_"
		}
		taken[strings.ToLower(columns[i].Name)] = true
	}
	return append(columns,
		index.Column{Name: index.SourceFileColumn, Type: types.Of(types.Int4)},
		index.Column{Name: index.SourceRowColumn, Type: types.Of(types.Int8)})
}

// intervalParts is how an interval is stored. emit.IndexColumn reads it back.
var intervalParts = []types.Field{
	{Name: "months", Type: types.Of(types.Int4)},
	{Name: "days", Type: types.Of(types.Int4)},
	{Name: "micros", Type: types.Of(types.Int8)},
}

// The greatest precisions of decimals stored in 32 and 64 bits. The rest take 128.
const maxDecimal32, maxDecimal64 = 9, 18

// scalarNode returns the Parquet type of a scalar other than an interval.
func scalarNode(t types.Type) parquet.Node {
	switch t.Kind {
	case types.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case types.Int2:
		return parquet.Int(16)
	case types.Int4:
		return parquet.Int(32)
	case types.Int8:
		return parquet.Int(64)
	case types.Numeric:
		physical := parquet.FixedLenByteArrayType(16)
		if t.Precision <= maxDecimal32 {
			physical = parquet.Int32Type
		} else if t.Precision <= maxDecimal64 {
			physical = parquet.Int64Type
		}
		return parquet.Decimal(t.Scale, t.Precision, physical)
	case types.Float4:
		return parquet.Leaf(parquet.FloatType)
	case types.Float8, types.Quotient:
		return parquet.Leaf(parquet.DoubleType)
	case types.Bytea:
		return parquet.Leaf(parquet.ByteArrayType)
	case types.Date:
		return parquet.Date()
	case types.Time:
		return parquet.TimeAdjusted(parquet.Microsecond, false)
	case types.Timestamp, types.TimestampTZ:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.Kind == types.TimestampTZ)
	case types.UUID:
		return parquet.UUID()
	default:
		return parquet.String()
	}
}

// schemaOf returns the schema of a file with these columns, given each leaf's encoding in order.
func schemaOf(columns []*column, encodings []encoding) *parquet.Schema {
	var node func(c *column) parquet.Node
	group := func(fields []*column) parquet.Node {
		g := orderedGroup{Group: parquet.Group{}}
		for _, f := range fields {
			g.Group[f.name] = node(f)
			g.fields = append(g.fields, parquet.Group{f.name: g.Group[f.name]}.Fields()...)
		}
		return g
	}
	node = func(c *column) parquet.Node {
		var n parquet.Node
		switch {
		case c.leaf != nil:
			n, encodings = encodings[0].apply(c.leaf.node), encodings[1:]
		case c.kind == types.Array:
			n = parquet.List(node(c.parts[0]))
		case c.kind == types.Map:
			n = parquet.Map(node(c.parts[0]), node(c.parts[1]))
		default:
			n = group(c.parts)
		}
		if c.required {
			return n
		}
		return parquet.Optional(n)
	}
	return parquet.NewSchema("index", group(columns))
}

// orderedGroup is a parquet.Group that does not sort its fields by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return slices.Clone(g.fields) }

// GoType avoids deriving a Go struct, which not every column name allows.
func (orderedGroup) GoType() reflect.Type { return reflect.TypeFor[map[string]any]() }
