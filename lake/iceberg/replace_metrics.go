package iceberg

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	ice "github.com/apache/iceberg-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	metricsProperty = "write.metadata.metrics."
	// blockBytes is what format version 1 requires of a file, and nothing reads.
	blockBytes = 64 << 20
)

var truncateMode = regexp.MustCompile(`^truncate\((\d{1,9})\)$`)

// output is a new data file, with its metrics by field ID.
type output struct {
	*format.Written
	tuple                      map[int]any
	sizes, values, nulls, nans map[int]int64
	lower, upper               map[int][]byte
}

func (o *output) describe(spec ice.PartitionSpec, recorded string) (ice.DataFile, error) {
	file, err := ice.NewDataFileBuilder(spec, ice.EntryContentData, recorded, ice.ParquetFile, o.tuple, nil, nil, o.Rows, o.Size)
	if err != nil {
		return nil, err
	}
	return file.BlockSizeInBytes(blockBytes).SplitOffsets(o.Offsets).ColumnSizes(o.sizes).ValueCounts(o.values).
		NullValueCounts(o.nulls).NaNValueCounts(o.nans).LowerBoundValues(o.lower).UpperBoundValues(o.upper).Build(), nil
}

// measure gives the outputs their metrics. It finds fields and reads values as a query would, since a file keeps the types that it was written under.
func (e *editor) measure(ctx context.Context, m *metadata, outputs []*output) (err error) {
	reader := e.manifestReader(m, m.current())
	if reader.maker, err = newFieldMaker(m); err != nil {
		return err
	}
	columns, err := reader.maker.columns(m.schema(*m.CurrentSchema))
	if err != nil {
		return err
	}
	return each(ctx, outputs, func(ctx context.Context, o *output) error {
		o.sizes, o.values, o.nulls, o.nans = map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}
		o.lower, o.upper = map[int][]byte{}, map[int][]byte{}
		return reader.withParquet(ctx, &entry{fileID: fileID{path: o.Path}, rows: o.Rows}, func(file *parquetFile) error {
			for _, column := range columns {
				o.measure(m, file, keyField{column})
			}
			return nil
		})
	})
}

// measure adds the metrics of a field, or of those within it.
func (o *output) measure(m *metadata, file *parquetFile, key keyField) {
	f := key.leaf()
	for _, part := range f.parts {
		o.measure(m, file, append(slices.Clip(key), part))
	}
	counted, length := m.metricsMode(key)
	if !counted || len(f.parts) > 0 {
		return
	}
	if slices.ContainsFunc(key, func(f *field) bool { return f.Type.Kind == types.Array || f.Type.Kind == types.Map }) {
		if i := slices.IndexFunc(o.Leaves, func(l format.Leaf) bool { return l.ID == f.ID }); i >= 0 {
			o.sizes[f.id()] = o.Leaves[i].Bytes
		}
		return
	}
	part := keyPart{field: f, column: file.find(key)}
	i := slices.IndexFunc(o.Leaves, func(l format.Leaf) bool { return part.column != nil && slices.Equal(l.Path, part.column.Path()) })
	if i < 0 {
		return
	}
	leaf, id := o.Leaves[i], f.id()
	o.sizes[id], o.values[id], o.nulls[id] = leaf.Bytes, leaf.Values, leaf.Nulls
	if f.Type.Kind.IsFloat() {
		o.nans[id] = leaf.NaNs
	}
	if length == 0 || leaf.RawMin == nil || leaf.RawMax == nil || part.readLogicalType() != nil {
		return
	}
	physical := part.column.Type().Kind()
	low, lowFits := part.read(physical.Value(leaf.RawMin))
	high, highFits := part.read(physical.Value(leaf.RawMax))
	if !lowFits || !highFits || types.Compare(low, high) > 0 {
		return
	}
	if lower, upper := encodeBound(low, length, false), encodeBound(high, length, true); lower != nil && upper != nil {
		o.lower[id], o.upper[id] = lower, upper
	}
}

// metricsMode says whether the table wants a field's counts, and how much of its bounds. A mode that is not known gives neither.
func (m *metadata) metricsMode(key keyField) (counted bool, length int) {
	names := make([]string, len(key))
	for i, f := range key {
		names[i] = f.Name
	}
	mode := cmp.Or(m.Properties[metricsProperty+"column."+strings.Join(names, ".")], m.Properties[metricsProperty+"default"], "truncate(16)")
	mode = strings.ToLower(strings.TrimSpace(mode))
	if match := truncateMode.FindStringSubmatch(mode); match != nil {
		length, _ = strconv.Atoi(match[1])
	} else if mode == "full" {
		length = math.MaxInt
	}
	return length > 0 || mode == "counts", length
}

// encodeBound is the inverse of field.bound. It cuts strings to a length, and returns nil if there is no such bound.
func encodeBound(v types.Value, length int, upper bool) []byte {
	switch kind := v.Kind(); kind {
	case types.Bool:
		return []byte{byte(v.Int())}
	case types.Int4, types.Date:
		return binary.LittleEndian.AppendUint32(nil, uint32(v.Int()))
	case types.Int8, types.Time, types.Timestamp, types.TimestampTZ:
		return binary.LittleEndian.AppendUint64(nil, uint64(v.Int()))
	case types.Float4, types.Float8:
		x := v.Float()
		if x == 0 && upper { // Iceberg puts -0 below +0, and the file may have both.
			x = 0
		} else if x == 0 {
			x = math.Copysign(0, -1)
		}
		if kind == types.Float4 {
			return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(x)))
		}
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(x))
	case types.Numeric:
		unscaled, _ := v.Numeric()
		return twosComplement(unscaled.Big())
	case types.Bytea:
		return cut([]byte(v.Str()), length, upper, func(b byte) (byte, bool) { return b + 1, b < math.MaxUint8 })
	case types.Text:
		if runes := cut([]rune(v.Str()), length, upper, nextRune); runes != nil && utf8.ValidString(v.Str()) {
			return []byte(string(runes))
		}
	}
	return nil // Writers disagree on the order of UUIDs.
}

// twosComplement returns a number in the fewest bytes, big-endian.
func twosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	size := new(big.Int).Not(n).BitLen()/8 + 1
	return new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
}

// cut shortens a string. For an upper bound it then raises the last unit that can be raised.
func cut[T byte | rune](s []T, length int, upper bool, next func(T) (T, bool)) []T {
	if len(s) <= length || !upper {
		return s[:min(len(s), length)]
	}
	for i := length - 1; i >= 0; i-- {
		if raised, ok := next(s[i]); ok {
			return append(s[:i], raised)
		}
	}
	return nil
}

func nextRune(r rune) (rune, bool) {
	const beforeSurrogates, afterSurrogates = 0xd7ff, 0xe000
	if r == beforeSurrogates {
		return afterSurrogates, true
	}
	return r + 1, r < utf8.MaxRune
}
