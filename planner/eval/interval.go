package eval

import (
	"math"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

func init() {
	interval := types.Of(types.Interval)
	for name, justify := range map[string]func(types.Span) (types.Value, error){
		"justify_hours": calendar.JustifyHours, "justify_days": calendar.JustifyDays, "justify_interval": calendar.Justify,
	} {
		define(name, interval, func(_ *calendar.Zone, a []types.Value) (types.Value, error) { return justify(a[0].Interval()) })
	}
	define("age", interval, func(z *calendar.Zone, a []types.Value) (types.Value, error) { return calendar.Age(a[0], a[1], z) })
	define("*", interval, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		span, factor := a[0], a[1]
		if factor.Kind() == types.Interval {
			span, factor = factor, span
		}
		return times(span.Interval(), factor.Float())
	})
	define("/", interval, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		if a[1].Float() == 0 {
			return types.Null, divisionByZero()
		}
		return calendar.Scale(a[0].Interval(), func(f float64) float64 { return f / a[1].Float() })
	})
	define("percentile_cont", interval, intervalPercentile)
}

func times(span types.Span, factor float64) (types.Value, error) {
	return calendar.Scale(span, func(f float64) float64 { return f * factor })
}

// intervalPercentile interpolates, at the fraction a[1], in the sorted list a[0].
func intervalPercentile(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	sorted, fraction := a[0].Items(), a[1].Float()
	if fraction < 0 || fraction > 1 || math.IsNaN(fraction) {
		return types.Null, types.Errorf(types.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction)
	}
	if len(sorted) == 0 {
		return types.Null, nil
	}
	at, part := math.Modf(fraction * float64(len(sorted)-1))
	if part == 0 {
		return sorted[int(at)], nil
	}
	low, high := sorted[int(at)].Interval(), sorted[int(at)+1].Interval()
	scaled, err := times(types.Span{Months: high.Months - low.Months, Days: high.Days - low.Days, Micros: high.Micros - low.Micros}, part)
	step := scaled.Interval()
	return types.NewInterval(types.Span{Months: low.Months + step.Months, Days: low.Days + step.Days, Micros: low.Micros + step.Micros}), err
}
