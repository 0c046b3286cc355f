package iceberg

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	ice "github.com/apache/iceberg-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// uncounted stands for a count that a manifest leaves out.
const uncounted = -1

// metric is what a manifest says of one field in one file. A missing bound is nil.
type metric struct {
	id                 int
	bytes, nulls, nans int64
	lower, upper       []byte
}

// metrics is sorted by field ID.
type metrics []metric

func metricsOf(file ice.DataFile) metrics {
	sizes, nulls, nans := file.ColumnSizes(), file.NullValueCounts(), file.NaNValueCounts()
	lower, upper := file.LowerBoundValues(), file.UpperBoundValues()
	ids := slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(sizes)), maps.Keys(nulls)), maps.Keys(lower))
	slices.Sort(ids)
	ids = slices.Compact(ids)
	count := func(counts map[int]int64, id int) int64 {
		if n, ok := counts[id]; ok {
			return n
		}
		return uncounted
	}
	all := make(metrics, len(ids))
	for i, id := range ids {
		all[i] = metric{id, max(sizes[id], 0), count(nulls, id), count(nans, id), lower[id], upper[id]}
	}
	return all
}

func (all metrics) of(f *field) metric {
	if i, found := slices.BinarySearchFunc(all, f.id(), func(m metric, id int) int { return cmp.Compare(m.id, id) }); found {
		return all[i]
	}
	return metric{nulls: uncounted, nans: uncounted}
}

func (all metrics) bytes(f *field) int64 {
	bytes := all.of(f).bytes
	for _, part := range f.parts {
		bytes += all.bytes(part)
	}
	return bytes
}

// bounds describes a top-level column of the file, and leaves out whatever is in doubt.
func (e *entry) bounds(f *field) format.Bounds {
	b := format.Bounds{Bytes: e.metrics.bytes(f)}
	if f.Type.Kind.IsNested() || f.Revision != "" { // The file may give the field other values than when it was added.
		return b
	}
	m := e.metrics.of(f)
	b.NoNulls = m.nulls == 0
	b.OnlyNulls = m.nulls == e.rows && e.rows > 0 && m.lower == nil && m.upper == nil
	low, high := f.bound(m.lower), f.bound(m.upper)
	// A writer that let NaN into one bound compared with it, and spoiled the other.
	spoiled := f.Type.Kind.IsFloat() && (math.IsNaN(low.Float()) || math.IsNaN(high.Float()))
	if spoiled || !low.IsNull() && types.Compare(low, high) > 0 {
		return b
	}
	b.Min, b.Max = f.toSQL(low), f.toSQL(high)
	switch {
	case f.Type.Kind.IsFloat() && m.nans != 0:
		b.Max = types.Null
	case f.nanos && !high.IsNull() && high.Int()%1000 != 0: // The engine may round up.
		b.Max = types.NewInt(f.Type.Kind, b.Max.Int()+1)
	}
	return b
}

// bound decodes one bound, whose length tells the type that the field had when it was written.
// A string's may be cut short, and is then still a bound, since writers raise the upper one.
func (f *field) bound(raw []byte) types.Value {
	var v types.Value
	var ok bool
	switch kind := f.Type.Kind; {
	case len(raw) == 0:
	case kind == types.UUID: // Java orders them as signed numbers, and other writers as bytes.
	case kind == types.Text && !utf8.Valid(raw):
	case kind == types.Text, kind == types.Bytea, kind == types.Numeric:
		v, ok = f.fromBytes(raw)
	case kind == types.Bool:
		v, ok = types.NewBool(raw[0] != 0), len(raw) == 1
	case len(raw) == 4 && kind.IsFloat():
		v, ok = f.fromFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))))
	case len(raw) == 8 && kind == types.Float8:
		v, ok = f.fromFloat(math.Float64frombits(binary.LittleEndian.Uint64(raw)))
	case len(raw) == 4 && kind.IsInteger():
		v, ok = f.fromInteger(int64(int32(binary.LittleEndian.Uint32(raw))), noUnit)
	case len(raw) == 4 && (kind == types.Date || kind == types.Timestamp):
		v, ok = f.fromInteger(int64(int32(binary.LittleEndian.Uint32(raw))), day)
	case len(raw) == 8 && kind != types.Int4 && kind != types.Date:
		v, ok = f.fromInteger(int64(binary.LittleEndian.Uint64(raw)), noUnit)
	}
	if !ok {
		return types.Null
	}
	return v
}

// mayMeet reports whether two files may share a value of a column, where NULL equals NULL.
func mayMeet(a, b format.Bounds) bool {
	below := func(a, b format.Bounds) bool { return !b.Min.IsNull() && types.Compare(a.Max, b.Min) < 0 }
	return !a.NoNulls && !b.NoNulls || !a.OnlyNulls && !b.OnlyNulls && !below(a, b) && !below(b, a)
}
