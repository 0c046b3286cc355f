package eval

import (
	"math/big"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
	"github.com/dowser/dowser/types/picture"
)

// maxSeries bounds a series that is built in memory.
const maxSeries = 2_000_000

func init() {
	define("generate_series", types.ArrayOf(types.Of(types.Timestamp)), timeSeries)
	define("generate_series", types.ArrayOf(types.Of(types.TimestampTZ)), inNamedZone(3, timeSeries))
	define("generate_series", types.ArrayOf(types.Of(types.Numeric)), decimalSeries)
}

// series collects values for as long as next has one.
func series(direction int, next func() (types.Value, bool, error)) (types.Value, error) {
	if direction == 0 {
		return types.Null, types.Errorf(types.InvalidParameterValue, "step size cannot equal zero")
	}
	var items []types.Value
	for len(items) <= maxSeries {
		v, ok, err := next()
		if !ok || err != nil {
			return types.NewNested(types.Array, items), err
		}
		items = append(items, v)
	}
	return types.Null, types.Errorf(types.ProgramLimitExceeded, "this kind of series cannot have more than %d values", maxSeries)
}

func timeSeries(z *calendar.Zone, a []types.Value) (types.Value, error) {
	at, direction := a[0], types.Compare(a[2], types.NewInterval(types.Span{}))
	return series(direction, func() (v types.Value, ok bool, err error) {
		if v = at; types.Compare(v, a[1])*direction > 0 {
			return v, false, nil
		}
		at, err = calendar.Add(at, a[2].Interval(), z)
		return v, true, err
	})
}

func decimalSeries(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	at, end, step := picture.Rational(a[0]), picture.Rational(a[1]), big.NewRat(1, 1)
	if len(a) > 2 {
		step = picture.Rational(a[2])
	}
	return series(step.Sign(), func() (types.Value, bool, error) {
		v, ok := decimalText(at), at.Cmp(end)*step.Sign() <= 0
		at.Add(at, step)
		return v, ok, nil
	})
}
