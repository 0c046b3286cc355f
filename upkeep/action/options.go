package action

import (
	"strconv"
	"time"

	"github.com/dowser/dowser/types"
)

// Options are those of a rule, as text. One that was not given is absent.
type Options map[string]string

// Invalid returns the error for an option's value. wanted says what it must be.
func (o Options) Invalid(name, wanted string) *types.Error {
	return types.Errorf(types.InvalidParameterValue, `invalid value for argument "%s": "%s"`, name, o[name]).WithHint("It must be " + wanted + ".")
}

// Count reads a whole number that is not negative.
func (o Options) Count(name string, fallback int64) (int64, error) {
	text, given := o[name]
	if !given {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, o.Invalid(name, "a whole number, zero or more")
	}
	return n, nil
}

// Bool reads a Boolean, which is false unless it is given.
func (o Options) Bool(name string) (bool, error) {
	text, given := o[name]
	if !given {
		return false, nil
	}
	v, err := types.Parse(text, types.Of(types.Bool), nil)
	if err != nil {
		return false, o.Invalid(name, "true or false")
	}
	return v.Bool(), nil
}

// Size reads a number of bytes, which may have a unit: 128MB.
func (o Options) Size(name string, fallback int64) (int64, error) {
	text, given := o[name]
	if !given {
		return fallback, nil
	}
	if n, ok := types.ParseSize(text); ok {
		return n, nil
	}
	if n, err := o.Count(name, 0); err == nil {
		return n, nil
	}
	return 0, o.Invalid(name, "a size, such as 128MB")
}

// Duration reads an SQL interval that is not negative. A month is 30 days, and a year is 365.
func (o Options) Duration(name string, fallback time.Duration) (time.Duration, error) {
	text, given := o[name]
	if !given {
		return fallback, nil
	}
	// A bare number would be seconds, which is too easily taken for days.
	if number, err := strconv.ParseFloat(text, 64); err == nil && number != 0 {
		return 0, o.Invalid(name, "an interval with a unit, such as '7 days'")
	}
	v, err := types.Parse(text, types.Of(types.Interval), time.UTC)
	if err != nil {
		return 0, o.Invalid(name, "an interval, such as '7 days'")
	}
	span := v.Interval()
	days := float64(span.Months/12)*365 + float64(span.Months%12)*30 + float64(span.Days)
	micros := days*24*3600e6 + float64(span.Micros)
	if micros < 0 || micros > float64(maxDuration.Microseconds()) {
		return 0, o.Invalid(name, "an interval of 0 to 200 years")
	}
	return time.Duration(micros) * time.Microsecond, nil
}

const maxDuration = 200 * 365 * 24 * time.Hour
