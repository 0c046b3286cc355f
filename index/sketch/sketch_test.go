package sketch

import (
	"math"
	"reflect"
	"testing"

	"github.com/dowser/dowser/types"
)

func bigint(n int) types.Value { return types.NewInt(types.Int8, int64(n)) }

func TestFiltersKeepToTheirRate(t *testing.T) {
	const values, probes = 50_000, 400_000
	// The sizes are those that Parquet's specification gives for its filter.
	for rate, bits := range map[float64]float64{0.1: 6, 0.01: 10.5, 0.001: 16.9} {
		spec := Spec{Bloom, rate}
		b := spec.NewBuilder()
		for i := range 3 * values { // Repeats take no room.
			b.Add(bigint(i % values))
		}
		built := b.Finish()
		k, ok := spec.Load(spec.Stored(&built))
		if size := len(k.Filter) * blockBytes; !ok || int64(size) != spec.FilterBytes(values) || math.Abs(float64(8*size)/values/bits-1) > 0.03 {
			t.Errorf("at %v, the filter has %d bytes", rate, size)
		}
		var admitted float64
		for i := range values + probes {
			if in := k.Filter.Admits(Hash(bigint(i))); !in && i < values {
				t.Fatalf("at %v, %d is denied", rate, i)
			} else if in && i >= values {
				admitted++
			}
		}
		if got := admitted / probes; got > 1.15*rate || got < 0.7*rate {
			t.Errorf("at %v, the rate is %v", rate, got)
		}
	}
}

func TestEqualValuesHashAlike(t *testing.T) {
	decimal := func(text string, scale int) types.Value {
		v, err := types.Parse(text, types.NumericOf(types.MaxPrecision, scale), nil)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	seen := map[uint64]bool{}
	for _, pair := range [][2]types.Value{
		{types.NewInt(types.Int2, -7), bigint(-7)},
		{decimal("1.5", 1), decimal("1.5", 30)},
		{decimal("15", 0), decimal("15", 2)},
		{decimal("-1e25", 0), decimal("-1e25", 9)},
		{types.NewFloat(types.Float8, 0), types.NewFloat(types.Float4, math.Copysign(0, -1))},
		{types.NewFloat(types.Float8, math.NaN()), types.NewFloat(types.Float8, math.Float64frombits(0xfff8<<48|5))},
		{types.NewInterval(types.Span{Months: 1}), types.NewInterval(types.Span{Days: 31, Micros: -types.MicrosPerDay})},
		{types.NewText("a"), types.NewString(types.Varchar, "a")},
	} {
		hash := Hash(pair[0])
		if hash != Hash(pair[1]) || seen[hash] {
			t.Errorf("%v hash to %x and %x", pair, hash, Hash(pair[1]))
		}
		seen[hash] = true
	}
}

func TestABuilderStartsEachFileAfresh(t *testing.T) {
	for _, spec := range []Spec{{Method: MinMax}, {Bloom, DefaultRate}, {Method: ValueList}} {
		used, fresh := spec.NewBuilder(), spec.NewBuilder()
		for i := range 2 * leastPending {
			used.Add(bigint(i))
		}
		used.Finish()
		for _, b := range []*Builder{used, fresh} {
			b.Add(bigint(-1))
			b.Add(types.Null)
		}
		if got, want := used.Finish(), fresh.Finish(); !reflect.DeepEqual(got, want) || got.Values != 1 || got.Nulls != 1 {
			t.Errorf("%s: got %+v, want %+v", spec, got, want)
		}
	}
}

func TestAFilterStopsGrowing(t *testing.T) {
	spec := Spec{Bloom, DefaultRate}
	b := spec.NewBuilder()
	for i := range uint64(mostHashed) { // In order, to spare the sort.
		b.hashes = append(b.hashes, i<<40)
	}
	for i := range 2 * leastPending {
		b.Add(bigint(i))
	}
	k := b.Finish()
	if int64(len(k.Filter))*blockBytes != spec.FilterBytes(2*mostHashed) {
		t.Errorf("the filter has %d blocks", len(k.Filter))
	}
	for i := range 2 * leastPending {
		if !k.Filter.Admits(Hash(bigint(i))) || !k.Filter.Admits(uint64(i)<<40) {
			t.Fatalf("%d is denied", i)
		}
	}
}
