package index

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/dowser/dowser/types"
)

func TestBoundsAreStoredExactly(t *testing.T) {
	for want, v := range map[string]types.Value{
		`"true"`:                  types.NewBool(true),
		`"-9223372036854775808"`:  types.NewInt(types.Int8, math.MinInt64),
		`"2147483647"`:            types.NewInt(types.Date, types.DateInfinity),
		`"-18446744073709551615"`: types.NewNumeric(types.Int128{Hi: -1, Lo: 1}, 2),
		`"-0"`:                    types.NewFloat(types.Float8, math.Copysign(0, -1)),
		`"-Inf"`:                  types.NewFloat(types.Float8, math.Inf(-1)),
		`"0.10000000149011612"`:   types.NewFloat(types.Float4, float64(float32(0.1))),
		`"-1 2 -3"`:               types.NewInterval(types.Span{Months: -1, Days: 2, Micros: -3}),
		`"ff00"`:                  types.NewString(types.Bytea, "\xff\x00"),
		`""`:                      types.NewText(""),
		`null`:                    types.Null,
	} {
		text := storeBound(v)
		stored, err := json.Marshal(text)
		must(t, err)
		back, err := loadBound(text, types.Type{Kind: v.Kind(), Scale: 2})
		if err != nil || string(stored) != want || back != v {
			t.Errorf("%v was stored as %s, want %s, and came back as %v, %v", v, stored, want, back, err)
		}
	}
}

func TestEveryKindOfATableHasAStoredName(t *testing.T) {
	for kind := types.Unknown; kind <= types.Map; kind++ {
		if kind >= types.Name && kind <= types.Void || kind >= types.OID && kind <= types.Regrole {
			continue // Only the catalog has these.
		}
		if back, ok := kindNamed(typeNames[kind]); !ok || back != kind {
			t.Errorf("%s came back as %s", kind, back)
		}
	}
}
