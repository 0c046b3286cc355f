package delta

import "github.com/dowser/dowser/types"

// typeChange records that files may hold a field, or a part of it, in an earlier type.
type typeChange struct {
	From dataType `json:"fromType"`
	To   dataType `json:"toType"`
}

// integerDigits is the room that the protocol demands of a decimal that takes over from an integer.
var integerDigits = map[types.Kind]int{types.Int2: 10, types.Int4: 10, types.Int8: 20}

// widens reports whether the change is one of the protocol's, none of which alters a value.
func (c typeChange) widens() bool {
	from, knownFrom := simpleType(c.From.Name)
	to, knownTo := simpleType(c.To.Name)
	switch {
	case !knownFrom || !knownTo:
		return false
	case from.Equal(to):
		return c.From.Name != "short" || c.To.Name != "byte"
	case to.Kind.IsInteger():
		return from.Kind.IsInteger() && from.Kind < to.Kind
	case to.Kind == types.Float8:
		return from.Kind == types.Float4 || from.Kind == types.Int2 || from.Kind == types.Int4
	case to.Kind == types.Numeric && from.Kind == types.Numeric:
		return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case to.Kind == types.Numeric:
		return from.Kind.IsInteger() && to.Precision-to.Scale >= integerDigits[from.Kind]
	}
	return from.Kind == types.Date && to.Kind == types.Timestamp
}
