package lake

import (
	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// narrows reports whether a stored number is wider than the table's type, in a way that a format.Field with
// Narrows allows. The engine's cast rounds a decimal or a double, and fails on a value that is out of range.
func narrows(stored, t types.Type) bool {
	alike := stored.Kind.IsInteger() && t.Kind.IsInteger() || stored.Kind.IsFloat() && t.Kind.IsFloat() ||
		stored.Kind == types.Numeric && t.Kind == types.Numeric
	return alike && !readsAs(stored, t)
}

// narrowStats restates a file's bounds as that cast would, which keeps their order.
func narrowStats(own footer.Stats, stored, t types.Type) ColumnStats {
	narrow := func(v types.Value) types.Value {
		switch {
		case v.IsNull():
			return v
		case t.Kind == types.Float4:
			return types.NewFloat(t.Kind, float64(float32(v.Float())))
		}
		narrowed, err := types.Parse(string(types.AppendText(nil, v, stored, nil)), t, nil)
		if err != nil {
			return types.Null
		}
		return narrowed
	}
	stats := ColumnStats(own)
	stats.Min, stats.Max = narrow(own.Min), narrow(own.Max)
	stats.Ordered = own.Ordered && !stats.Min.IsNull() && !stats.Max.IsNull()
	return stats
}
