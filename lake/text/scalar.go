package text

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/dowser/dowser/types"
)

// scalar reads trimmed text that is not NULL. A literal is one of JSON's.
func (c *converter) scalar(m *meaning, text string, literal bool) (types.Value, error) {
	switch kind := m.Type.Kind; {
	case kind.IsNumber():
		return c.number(m, text, literal)
	case kind == types.Date, kind == types.Time, kind == types.Timestamp, kind == types.TimestampTZ:
		return c.moment(m, text)
	case m.Declared, kind == types.JSON:
		return c.parse(m, text)
	case kind == types.Bool:
		if v, ok := readBool(text); ok {
			return types.NewBool(v), nil
		}
	}
	return types.Null, c.misfit(m, types.InvalidTextRepresentation, text, "is not")
}

// parse reads text as Postgres would.
func (c *converter) parse(m *meaning, text string) (types.Value, error) {
	v, err := types.Parse(text, m.Type, c.zone)
	if err != nil {
		return v, c.misfit(m, types.CodeOf(err), text, "is not")
	}
	return v, nil
}

// misfit returns the error for a value that its column's type cannot hold.
func (c *converter) misfit(m *meaning, code types.Code, text, how string) *types.Error {
	if m.Declared {
		return c.fault(code, "%s %s %s", excerpt(text), how, article(m.Type)).
			WithHint("Declare the column with another type. If the value stands for NULL, set the table option null to it.")
	}
	return c.fault(code, "%s %s %s, which the sample showed the column to be", excerpt(text), how, article(m.Type)).
		WithHint("Set the table option sample_rows to 'all', name the column in text_columns, or declare the columns. " +
			"If the value stands for NULL, set the option null to it.")
}

func article(t types.Type) string {
	switch t.Kind {
	case types.Struct:
		return "an object"
	case types.Array:
		return "an array"
	case types.Int4:
		return "an integer"
	case types.JSON, types.JSONB:
		return "JSON"
	}
	return "a " + t.String()
}

func (c *converter) number(m *meaning, text string, literal bool) (types.Value, error) {
	read := readNumber
	if literal {
		read = readLiteral
	}
	n, ok := read(text)
	decimal := m.Mark
	if m.AssumePoint && n.either != comma {
		decimal = point
	}
	switch {
	case !ok, n.unit != "" && n.unit != m.Unit:
		return types.Null, c.misfit(m, types.InvalidTextRepresentation, text, "is not")
	case n.code && !m.Declared:
		return types.Null, c.misfit(m, types.InvalidTextRepresentation, text, "would lose its first character as")
	case n.either != 0 && decimal == 0:
		return types.Null, c.fault(types.InvalidTextRepresentation, "%s is ambiguous: the mark may be for decimals or for thousands", excerpt(text)).
			WithHint("Set the table option decimal to '.' or ','.")
	case n.needs != 0 && decimal != 0 && n.needs != decimal:
		return types.Null, c.fault(types.InvalidTextRepresentation, "%s does not have the decimal mark that the column is read with", excerpt(text)).
			WithHint("Set the table option decimal to '.' or ',', or name the column in text_columns.")
	}
	if m.Borrowed {
		c.noteMark(m, text, &n)
	}
	n.settle(decimal)
	if m.MayBeCode && !literal {
		if err := c.noteCode(m, text, &n); err != nil {
			return types.Null, err
		}
	}
	t := m.Type
	switch t.Kind {
	case types.Int2, types.Int4, types.Int8:
		if v, fits := n.integer(); fits && (t.Kind == types.Int8 || t.Kind == types.Int4 && v == int64(int32(v)) || v == int64(int16(v))) {
			return types.NewInt(t.Kind, v), nil
		}
	case types.Numeric:
		if v, fits := n.unscaled(t.Scale, t.Precision); fits {
			return types.NewNumeric(v, t.Scale), nil
		}
		// A declared scale rounds, as in Postgres.
		if v, err := types.Parse(n.String(), t, nil); err == nil && m.Rounds {
			return v, nil
		}
	case types.Float4:
		if f, err := strconv.ParseFloat(n.String(), 32); err == nil {
			return types.NewFloat(t.Kind, f), nil
		}
	default:
		_, _, significant := n.digits()
		if f, err := strconv.ParseFloat(n.String(), 64); err == nil && (m.Declared || n.scientific || significant <= doubleDigits && !n.roundedByDouble()) {
			return types.NewFloat(t.Kind, f), nil
		}
	}
	return types.Null, c.misfit(m, types.NumericValueOutOfRange, text, "has too many digits for")
}

func (c *converter) moment(m *meaning, text string) (types.Value, error) {
	kind, spelled := m.Type.Kind, text
	if digits, rest := cutDigits(text); m.Declared && len(digits) == len("20060102") && rest == "" {
		spelled = text[:4] + "-" + text[4:6] + "-" + text[6:]
	}
	written, ok := readMoment(spelled)
	if !ok && kind != types.Time && c.options.Format == CSV && c.options.Serial != noSerials {
		if n, isNumber := readNumber(text); isNumber && n.mayBeSerial() && c.options.Serial == 0 {
			return types.Null, c.fault(types.InvalidDatetimeFormat, "%s looks like a spreadsheet's serial number for a date", excerpt(text)).
				WithHint("Set the table option serial_dates to '1900', as in Excel, to '1904', or to 'false' if it is a number.")
		} else if isNumber && c.options.Serial != 0 {
			written, ok = n.serial(c.options.Serial)
		}
	}
	switch {
	case !ok && strings.EqualFold(strings.TrimPrefix(text, "-"), "infinity"):
		return c.parse(m, text)
	case !ok, (kind == types.Time) != (written.orders == 0), written.hasZone && kind != types.TimestampTZ, kind == types.Date && written.clock != 0:
		return types.Null, c.misfit(m, types.InvalidDatetimeFormat, text, "is not")
	case kind == types.Time:
		return types.NewInt(kind, written.clock), nil
	case written.shortYear && c.options.Order == 0:
		return types.Null, c.fault(types.InvalidDatetimeFormat, "%s is ambiguous: its year has no century", excerpt(text)).
			WithHint("Set the table option date_order to 'DMY', 'MDY' or 'YMD' to read such years as 1970 to 2069, or name the column in text_columns.")
	}
	day, readings := written.date(cmp.Or(m.Order, dayFirst|monthFirst))
	if m.Borrowed {
		c.noteOrder(m, text, written)
	}
	local := day*types.MicrosPerDay + written.clock
	switch {
	case readings > 1:
		return types.Null, c.fault(types.InvalidDatetimeFormat, "%s is ambiguous: the day or the month may come first", excerpt(text)).
			WithHint("Set the table option date_order to 'DMY' or 'MDY'.")
	case readings == 0:
		return types.Null, c.fault(types.DatetimeFieldOverflow, "%s is no date in the order that the column is read in", excerpt(text)).
			WithHint("Set the table option date_order to 'DMY', 'MDY' or 'YMD', or name the column in text_columns.")
	case kind == types.Date:
		return types.NewInt(kind, day), nil
	case kind == types.Timestamp, written.hasZone:
		return types.NewInt(kind, local-written.offset), nil
	case c.zone == nil:
		return types.Null, c.fault(types.InvalidDatetimeFormat, "%s is ambiguous: it has no time zone, and the column has", excerpt(text)).
			WithHint("Set the table option timezone, such as 'UTC'.")
	}
	return types.NewInt(kind, types.LocalToInstant(local, c.zone)), nil
}
