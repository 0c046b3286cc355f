package iceberg

import (
	"context"
	"fmt"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/parquet-go/parquet-go"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/dowser/dowser/types"
)

// unixJulianDay is 1970-01-01 as INT96 timestamps count days.
const unixJulianDay = 2_440_588

// keyPart gives one field of a key: from a column of the file, or else the same for every row.
type keyPart struct {
	field    *field
	column   *parquet.Column
	constant types.Value
	// unit and unsigned say how to read the column's integers.
	unit     time.Duration
	unsigned bool
}

// scanKeys visits the key of each row of a data or delete file, in order. Keys are equal as bytes
// when their values are, with NULL equal to NULL, whatever types the files were written under.
func (b *builder) scanKeys(ctx context.Context, e *entry, fields []keyField, visit func(key []byte)) error {
	return b.withParquet(ctx, e, func(file *parquetFile) (err error) {
		parts := make([]keyPart, len(fields))
		var columns []*parquet.Column
		for i, key := range fields {
			if parts[i], err = findPart(file, e, key); err != nil {
				return err
			}
			if parts[i].column != nil {
				columns = append(columns, parts[i].column)
			}
		}
		var key []byte
		return file.scan(ctx, columns, func(row []parquet.Value) error {
			key = key[:0]
			for i := range parts {
				part := &parts[i]
				v := part.constant
				if part.column != nil {
					var fits bool
					if v, fits = part.read(row[0]); !fits {
						return fmt.Errorf("the value %v in column %q is not of type %s", row[0], part.field.Name, part.field.Type)
					}
					row = row[1:]
				}
				key = types.AppendPacked(key, v)
			}
			visit(key)
			return nil
		})
	})
}

// findPart reads a field as a query would: from the partition, the file, or its default.
func findPart(file *parquetFile, e *entry, key keyField) (keyPart, error) {
	part := keyPart{field: key.leaf()}
	isData := e.content == ice.EntryContentData
	v, constant, err := e.constant(part.field)
	if err != nil || constant && isData && len(key) == 1 {
		part.constant = v
		return part, err
	}
	switch part.column = file.find(key); {
	case part.column != nil:
		return part, part.readLogicalType()
	case !isData:
		return part, fmt.Errorf("it lacks column %q, which it is said to compare", part.field.Name)
	case !file.hasIDs && !file.mapped:
		return part, unsupported("%q has no field IDs, and the Iceberg table has no name mapping", e.path)
	case len(key) > 1 && !part.field.initial.IsNull():
		return part, unsupported("Iceberg equality deletes on a nested field with a default are not supported: %q", part.field.Name)
	}
	part.constant = part.field.initial
	return part, nil
}

func (p *keyPart) readLogicalType() error {
	logical := p.column.Type().LogicalType()
	if logical == nil {
		return nil
	}
	switch t := logical.Value.(type) {
	case *pq.DateType:
		p.unit = day
	case *pq.TimeType:
		p.unit = t.Unit.Value.Duration()
	case *pq.TimestampType:
		p.unit = t.Unit.Value.Duration()
	case *pq.IntType:
		p.unsigned = !t.IsSigned
	case *pq.DecimalType:
		if p.field.Type.Kind != types.Numeric || int(t.Scale) != p.field.Type.Scale {
			return fmt.Errorf("column %q is a decimal of scale %d, not %s", p.field.Name, t.Scale, p.field.Type)
		}
	}
	return nil
}

func (p *keyPart) read(v parquet.Value) (types.Value, bool) {
	if v.IsNull() {
		return types.Null, true
	}
	switch f := p.field; v.Kind() {
	case parquet.Boolean:
		return types.NewBool(v.Boolean()), f.Type.Kind == types.Bool
	case parquet.Int32:
		if p.unsigned {
			return f.fromInteger(int64(v.Uint32()), p.unit)
		}
		return f.fromInteger(int64(v.Int32()), p.unit)
	case parquet.Int64:
		return f.fromInteger(v.Int64(), p.unit)
	case parquet.Int96:
		words := v.Int96()
		days, nanos := int64(int32(words[2]))-unixJulianDay, int64(words[1])<<32|int64(words[0])
		midnight, fits := f.fromInteger(days, day)
		return types.NewInt(f.Type.Kind, midnight.Int()+nanos/int64(f.unit())), fits
	case parquet.Float:
		return f.fromFloat(float64(v.Float()))
	case parquet.Double:
		return f.fromFloat(v.Double())
	default:
		return f.fromBytes(v.ByteArray())
	}
}
