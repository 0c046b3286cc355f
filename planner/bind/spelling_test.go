package bind

import (
	"testing"

	"github.com/dowser/dowser/types"
)

func TestSpellingRoundTrips(t *testing.T) {
	inner := types.StructOf(types.Field{Name: `a "b", (c)`, Type: types.NumericOf(9, 2)}, types.Field{Name: "at", Type: types.Of(types.TimestampTZ)})
	for _, want := range []types.Type{
		{Kind: types.Varchar, Length: 3}, types.ArrayOf(types.ArrayOf(types.Of(types.Float8))), types.StructOf(), types.MapOf(types.Of(types.Text), types.ArrayOf(inner)),
	} {
		if got, err := TypeSpelled(Spelling(want)); err != nil || !got.Equal(want) {
			t.Errorf("%s came back as %s, %v", Spelling(want), got, err)
		}
	}
	for _, spelling := range []string{"", "struct(a integer", "map(key text)", "integer; SELECT 1", "uniontype<int>"} {
		if got, err := TypeSpelled(spelling); err == nil {
			t.Errorf("%q passed as %s", spelling, got)
		}
	}
}
