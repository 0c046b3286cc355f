package delta

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// maxStatedText is the longest string that is written as a bound. None is cut short, since engines disagree on how.
const maxStatedText = 256

// statisticsOf describes a merged file. It covers the simple columns that the table's own writers
// covered in the files that it replaces, and so follows the table's settings.
func (s *schema) statisticsOf(r format.Rewrite, inputs []*dataFile) statistics {
	covered := map[string]bool{}
	for _, in := range inputs {
		var old statistics
		_ = json.Unmarshal([]byte(in.Stats), &old) // Statistics are optional.
		for name := range old.Nulls {
			covered[name] = true
		}
	}
	stats := statistics{Rows: &r.Output.Rows, Min: map[string]json.RawMessage{}, Max: map[string]json.RawMessage{}, Nulls: map[string]json.RawMessage{}}
	for i, c := range s.columns {
		leaf := leafOf(s.fields[i], r.Output.Leaves)
		if c.partition || c.t.Kind.IsNested() || !covered[c.physical] || leaf == nil {
			continue
		}
		stats.Nulls[c.physical] = strconv.AppendInt(nil, leaf.Nulls, 10)
		low, high := leaf.Min, leaf.Max
		if leaf.RawMin == nil && leaf.Nulls < leaf.Values && (c.t.Kind == types.TimestampTZ || c.t.Kind == types.Timestamp) {
			low, high = loggedBounds(r.Inputs, i) // INT96 has no order in Parquet.
		}
		if least, greatest := c.state(low, lower), c.state(high, upper); least != nil && greatest != nil && leaf.NaNs == 0 {
			stats.Min[c.physical], stats.Max[c.physical] = least, greatest
		}
	}
	return stats
}

// leafOf returns the one leaf that is certain to hold a top-level field, or nil.
func leafOf(f format.Field, leaves []format.Leaf) *format.Leaf {
	found := slices.DeleteFunc(slices.Clone(leaves), func(l format.Leaf) bool {
		return len(l.Path) > 1 || l.Repeated || !strings.EqualFold(l.Path[0], f.Stored[0]) || f.HasID && l.ID != f.ID
	})
	if len(found) != 1 {
		return nil
	}
	return &found[0]
}

// loggedBounds joins what the log says of one column in some files.
func loggedBounds(files []format.Candidate, column int) (low, high types.Value) {
	var bounds []types.Value
	for _, f := range files {
		if f.Bounds == nil {
			return types.Null, types.Null
		}
		if b := f.Bounds[column]; !b.OnlyNulls {
			bounds = append(bounds, b.Min, b.Max)
		}
	}
	if len(bounds) == 0 || slices.ContainsFunc(bounds, types.Value.IsNull) {
		return types.Null, types.Null
	}
	return slices.MinFunc(bounds, types.Compare), slices.MaxFunc(bounds, types.Compare)
}

// state spells a bound in the column's type. It returns nil if the value is unknown, or not of the column's kind.
func (c column) state(v types.Value, s side) json.RawMessage {
	switch k, own := c.t.Kind, v.Kind(); {
	case v.IsNull():
	case k.IsInteger() && own.IsInteger():
		return strconv.AppendInt(nil, v.Int(), 10)
	case k.IsFloat() && own.IsFloat() && (k == own || k == types.Float8) && !math.IsInf(v.Float(), 0):
		return strconv.AppendFloat(nil, v.Float(), 'g', -1, 64)
	case k == types.Numeric && own == k:
		if _, scale := v.Numeric(); scale <= c.t.Scale {
			return types.AppendText(nil, v, types.NumericOf(types.MaxPrecision, scale), nil)
		}
	case k == types.Text && own == k && len(v.Str()) <= maxStatedText:
		quoted, _ := json.Marshal(v.Str()) // A string cannot fail.
		return quoted
	case k == types.Date && own == k:
		return stateTime(time.Unix(v.Int()*86400, 0), time.DateOnly)
	case (k == types.Timestamp || k == types.TimestampTZ) && (own == types.Timestamp || own == types.TimestampTZ):
		t := time.UnixMicro(v.Int())
		if s == upper {
			t = t.Add(time.Millisecond - time.Microsecond)
		}
		if k == types.Timestamp {
			return stateTime(t, "2006-01-02T15:04:05.000")
		}
		return stateTime(t, "2006-01-02T15:04:05.000Z")
	}
	return nil
}

// stateTime gives no bound before 1900, as timeBound takes none.
func stateTime(t time.Time, layout string) json.RawMessage {
	if t = t.UTC(); t.Year() < 1900 || t.Year() > 9999 {
		return nil
	}
	return strconv.AppendQuote(nil, t.Format(layout))
}
