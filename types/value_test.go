package types

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestInt128AgreesWithBigInt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := Int128{Hi: rapid.Int64().Draw(t, "hi"), Lo: rapid.Uint64().Draw(t, "lo")}
		if back, ok := Int128FromBig(n.Big()); !ok || back != n {
			t.Fatalf("%v came back as %v", n, back)
		}
		if _, ok := n.Int64(); ok != n.Big().IsInt64() {
			t.Fatalf("Int64 of %v reports %v", n.Big(), ok)
		}
		if got := string(n.AppendDigits(nil)); got != new(big.Int).Abs(n.Big()).String() {
			t.Fatalf("%v printed as %s", n.Big(), got)
		}
	})
	if _, ok := Int128FromBig(Pow10(39)); ok {
		t.Error("10^39 fits in 128 bits")
	}
}

func TestIntervalKeepsItsFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := rapid.Make[Span]().Draw(t, "span")
		if got := NewInterval(span).Interval(); got != span {
			t.Fatalf("%v came back as %v", span, got)
		}
	})
}

func TestCloneSharesNoItems(t *testing.T) {
	inner := []Value{NewText("a")}
	clone := NewNested(Array, []Value{NewNested(Array, inner)}).Clone()
	inner[0] = Null
	if got := clone.Items()[0].Items()[0].Str(); got != "a" {
		t.Errorf("the clone now holds %q", got)
	}
}

func TestNumericHasATightType(t *testing.T) {
	for text, want := range map[string]Type{"0": NumericOf(1, 0), "-12.50": NumericOf(4, 2), "0.001": NumericOf(3, 3)} {
		if got := must(Parse(text, Of(Numeric), nil)).Type(); !got.Equal(want) {
			t.Errorf("%s has precision %d and scale %d, want %s", text, got.Precision, got.Scale, want)
		}
	}
}
